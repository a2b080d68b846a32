#include "cli/settings.h"

#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include <algorithm>
#include <array>

#include "cli/csv.h"
#include "erelong/base/error.h"
#include "erelong/logs/source.h"

namespace erelong::cli {
namespace {

std::string read_small_file(const std::string& path) {
  constexpr std::size_t kMostBytes = std::size_t{1} << 20;
  const LogSource source = LogSource::file(path);
  std::string text;
  std::array<char, 4096> chunk{};
  while (const std::size_t count = source.read(chunk)) {
    text.append(chunk.data(), count);
    if (text.size() > kMostBytes) throw InputError(path + " is over 1 MiB; is it a TOML file?");
  }
  return text;
}

std::string located(const std::string& path, const toml::source_region& at, std::string_view what) {
  return path + ": line " + std::to_string(at.begin.line) + ": " + std::string(what);
}

std::string scalar_text(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* whole = node.as_integer()) return std::to_string(whole->get());
  if (const auto* real = node.as_floating_point()) {
    double number = real->get();
    return to_string(Option{.name = {}, .field = &number, .range = {}, .help = {}});
  }
  throw InputError("a setting must be a text, a number or a list of those");
}

/// The key as the verb's options spell it.
std::string option_name(const Verb& verb, std::string key) {
  std::ranges::replace(key, '-', '_');
  const std::string own = std::string(verb.name()) + ".";
  return key.starts_with(own) ? key.substr(own.size()) : key;
}

std::vector<std::string>* list_named(Verb& verb, const std::string& key) {
  for (const ListOption& list : verb.lists()) {
    if (list.name == option_name(verb, key)) return list.field;
  }
  return nullptr;
}

void set_from(Verb& verb, const std::string& key, const toml::node& node) {
  if (!node.is_array()) return set(verb, key, {scalar_text(node)});
  std::vector<std::string> items;
  for (const toml::node& item : *node.as_array()) items.push_back(scalar_text(item));
  set(verb, key, list_named(verb, key) != nullptr ? items : std::vector{csv_list(items)});
}

}  // namespace

void set(Verb& verb, std::string key, const std::vector<std::string>& values) {
  if (std::vector<std::string>* list = list_named(verb, key)) {
    *list = values;
    return;
  }
  key = option_name(verb, std::move(key));
  for (const std::string& value : values) set_option(verb.name(), verb.options(), key, value);
}

void read_config(const std::string& path, Verb& verb, const std::vector<std::string>& verbs) {
  toml::table file;
  try {
    file = toml::parse(read_small_file(path));
  } catch (const toml::parse_error& error) {
    throw InputError(located(path, error.source(), error.description()));
  }
  const auto apply = [&](const toml::table& table) {
    for (const auto& [key, node] : table) {
      try {
        if (!node.is_table() || &table != &file) {
          set_from(verb, std::string(key.str()), node);
        } else if (std::ranges::find(verbs, key.str()) == verbs.end()) {
          throw InputError("[" + std::string(key.str()) + "] is not a verb; " +
                           suggest(key, verbs));
        }
      } catch (const InputError& error) {
        throw InputError(located(path, node.source(), error.what()));
      }
    }
  };
  apply(file);
  if (const toml::table* own = file[verb.name()].as_table()) apply(*own);
}

}  // namespace erelong::cli
