#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/verb.h"

namespace erelong::cli {

/// An option of a verb, or of one of its sections.
struct Setting {
  /// With its section and a dot before it, if it has one.
  std::string key;
  std::string owner;
  Option option;

  void set(std::string_view text) const { set_option(owner, {&option, 1}, option.name, text); }
};

/// Sets a verb's options by name, and remembers which.
class Settings {
 public:
  explicit Settings(Verb& verb) : verb_(&verb) {}

  /// A key may have dashes for its underscores, and the verb's name and a dot before it. A key of a
  /// section needs "agent.", "env." or "study." before it only where it would be ambiguous. The
  /// values replace those of a list; any other option takes the last. Throws InputError, with near
  /// names for an unknown key.
  void set(std::string key, const std::vector<std::string>& values);

  /// The option that a key names. Throws InputError when it names two.
  [[nodiscard]] std::optional<Setting> find(const std::string& key) const;
  /// Throws InputError for a key that names none, with near names among them and `more`.
  [[noreturn]] void refuse(const std::string& key, const Options& more = {}) const;

  /// Sets the keys at the top of a TOML file, and then those in the table named after the verb. The
  /// tables of the other `verbs`, and of sections that this verb lacks, are left alone.
  void read(const std::string& path, const std::vector<std::string>& verbs);

  [[nodiscard]] const std::set<std::string>& given() const { return given_; }

 private:
  /// Returns the key, with its section.
  std::string set_one(const std::string& key, const std::string& value);

  Verb* verb_;
  std::set<std::string> given_;
};

}  // namespace erelong::cli
