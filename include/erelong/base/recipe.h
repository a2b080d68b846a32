#pragma once

#include <any>
#include <string>
#include <string_view>
#include <utility>

#include "erelong/base/options.h"

namespace erelong {

/// A name and settings, from which a product can be made. It holds a copy of any settings struct
/// that has `kName`, `kHelp`, `Options options()` and `Product make(Inputs...) const`.
template <class Product, class... Inputs>
class Recipe {
 public:
  template <class Settings>
  requires requires { Settings::kName; }
  Recipe(Settings settings) : Recipe(Settings::kName, Settings::kHelp, std::move(settings)) {}

  template <class Settings>
  Recipe(std::string_view name, std::string_view help, Settings settings)
      : name_(name),
        help_(help),
        settings_(std::move(settings)),
        options_([](std::any& held) { return std::any_cast<Settings&>(held).options(); }),
        make_([](const std::any& held, Inputs... inputs) -> Product {
          return std::any_cast<const Settings&>(held).make(inputs...);
        }) {}

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& help() const { return help_; }
  /// They point into this recipe.
  Options options() { return options_(settings_); }

  /// Throws InputError, with near names for an unknown key.
  Recipe& set(std::string_view key, std::string_view text) {
    set_option(name_, options(), key, text);
    return *this;
  }
  /// Sets each of "name=value, name=value".
  Recipe& parse(std::string_view settings) {
    parse_options(name_, options(), settings);
    return *this;
  }
  /// Every setting, as `parse` reads it.
  [[nodiscard]] std::string settings() const { return format_options(Recipe(*this).options()); }

  /// Throws InputError for a setting out of range.
  Product make(Inputs... inputs) const {
    check_options(name_, Recipe(*this).options());
    return make_(settings_, inputs...);
  }

 private:
  std::string name_;
  std::string help_;
  std::any settings_;
  Options (*options_)(std::any&);
  Product (*make_)(const std::any&, Inputs...);
};

}  // namespace erelong
