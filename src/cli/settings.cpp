#include "cli/settings.h"

#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include <algorithm>
#include <array>

#include "base/csv.h"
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
  if (const auto* flag = node.as_boolean()) return flag->get() ? "1" : "0";
  if (const auto* real = node.as_floating_point()) {
    double number = real->get();
    return to_string(Option{.name = {}, .field = &number, .range = {}, .help = {}});
  }
  throw InputError("a setting must be a text, a number, true, false or a list of those");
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

bool has_option(const Options& options, std::string_view name) {
  return std::ranges::find(options, name, &Option::name) != options.end();
}

bool parse_switch(const std::string& key, const std::string& value) {
  if (value != "1" && value != "0" && value != "true" && value != "false") {
    throw InputError(key + " is \"" + value + "\"; it must be true or false");
  }
  return value == "1" || value == "true";
}

void set_in(const Section& section, const std::string& key, const std::string& value) {
  if (key != "name") return set_option(section.name, section.options, key, value);
  if (value == section.name) return;
  throw InputError("these settings are for " + value + ", not for " + section.name);
}

/// Applies the tables of a TOML file.
class ConfigReader {
 public:
  ConfigReader(Settings& settings, Verb& verb, const std::string& path)
      : settings_(&settings), verb_(&verb), path_(path) {}

  /// Tables with one of the `skipped` names are not its own.
  void apply(const toml::table& table, const std::string& prefix,
             std::vector<std::string> skipped) const {
    if (prefix.empty()) skipped.insert(skipped.end(), {"agent", "env", "study"});
    const std::vector<Section> sections = verb_->sections();
    for (const auto& [name, node] : table) {
      const std::string key = prefix + std::string(name.str());
      if (node.is_table() && std::ranges::find(sections, key, &Section::key) != sections.end()) {
        apply(*node.as_table(), key + ".", {});
        continue;
      }
      try {
        if (!node.is_table()) {
          set(key, node);
        } else if (std::ranges::find(skipped, key) == skipped.end()) {
          throw InputError("[" + key + "] is not a verb; " + suggest(key, skipped));
        }
      } catch (const InputError& error) {
        throw InputError(located(path_, node.source(), error.what()));
      }
    }
  }

 private:
  void set(const std::string& key, const toml::node& node) const {
    if (!node.is_array()) return settings_->set(key, {scalar_text(node)});
    std::vector<std::string> items;
    for (const toml::node& item : *node.as_array()) items.push_back(scalar_text(item));
    settings_->set(key, list_named(*verb_, key) != nullptr ? items : std::vector{csv_list(items)});
  }

  Settings* settings_;
  Verb* verb_;
  const std::string& path_;
};

}  // namespace

void Settings::set(std::string key, const std::vector<std::string>& values) {
  if (std::vector<std::string>* list = list_named(*verb_, key)) {
    *list = values;
    return;
  }
  key = option_name(*verb_, std::move(key));
  for (const std::string& value : values) given_.insert(set_one(key, value));
}

std::string Settings::set_one(const std::string& key, const std::string& value) {
  for (const Switch& flag : verb_->switches()) {
    if (flag.name != key) continue;
    *flag.field = parse_switch(key, value);
    return key;
  }
  const std::vector<Section> sections = verb_->sections();
  Options known = verb_->options();
  std::vector<std::string> meanings;
  for (const Section& section : has_option(known, key) ? std::vector<Section>() : sections) {
    const std::string prefix = std::string(section.key) + ".";
    if (key.starts_with(prefix)) {
      set_in(section, key.substr(prefix.size()), value);
      return key;
    }
    if (has_option(section.options, key)) meanings.push_back(prefix + key);
    known.insert(known.end(), section.options.begin(), section.options.end());
  }
  if (meanings.size() == 1) return set_one(meanings.front(), value);
  if (!meanings.empty()) {
    throw InputError(key + " is ambiguous; write " + meanings.front() + " or " + meanings.back());
  }
  set_option(verb_->name(), known, key, value);
  return key;
}

void Settings::read(const std::string& path, const std::vector<std::string>& verbs) {
  toml::table file;
  try {
    file = toml::parse(read_small_file(path));
  } catch (const toml::parse_error& error) {
    throw InputError(located(path, error.source(), error.description()));
  }
  const ConfigReader reader(*this, *verb_, path);
  reader.apply(file, "", verbs);
  if (const toml::table* own = file[verb_->name()].as_table()) reader.apply(*own, "", {});
}

}  // namespace erelong::cli
