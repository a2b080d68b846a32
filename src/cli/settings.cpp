#include "cli/settings.h"

#include <algorithm>

#include "base/csv.h"
#include "cli/config_text.h"
#include "erelong/base/error.h"

namespace erelong::cli {
namespace {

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

bool parse_switch(const std::string& key, const std::string& value) {
  if (value != "1" && value != "0" && value != "true" && value != "false") {
    throw InputError(key + " is \"" + value + "\"; it must be true or false");
  }
  return value == "1" || value == "true";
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
    const std::vector<std::string> items = texts_of(node);
    const bool is_one_text = node.is_array() && list_named(*verb_, key) == nullptr;
    settings_->set(key, is_one_text ? std::vector{csv_list(items)} : items);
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
  if (values.empty() || (!find(key) && verb_->take(key, values))) return;
  for (const std::string& value : values) given_.insert(set_one(key, value));
}

std::string Settings::set_one(const std::string& key, const std::string& value) {
  for (const Switch& flag : verb_->switches()) {
    if (flag.name != key) continue;
    *flag.field = parse_switch(key, value);
    return key;
  }
  for (const Section& section : verb_->sections()) {
    if (key != std::string(section.key) + ".name") continue;
    if (value == section.name) return key;
    throw InputError("these settings are for " + value + ", not for " + section.name);
  }
  const std::optional<Setting> setting = find(key);
  if (!setting) refuse(key);
  setting->set(value);
  return setting->key;
}

std::optional<Setting> Settings::find(const std::string& key) const {
  for (const Option& option : verb_->options()) {
    if (option.name == key) return Setting{key, std::string(verb_->name()), option};
  }
  std::vector<Setting> meanings;
  for (const Section& section : verb_->sections()) {
    const std::string prefix = std::string(section.key) + ".";
    const std::string name = key.substr(key.starts_with(prefix) ? prefix.size() : 0);
    const auto option = std::ranges::find(section.options, name, &Option::name);
    if (option != section.options.end()) meanings.push_back({prefix + name, section.name, *option});
  }
  if (meanings.empty()) return {};
  if (meanings.size() == 1) return meanings.front();
  throw InputError(key + " is ambiguous; write " + meanings.front().key + " or " +
                   meanings.back().key);
}

void Settings::refuse(const std::string& key, const Options& more) const {
  std::string owner(verb_->name());
  std::string name = key;
  Options known = verb_->options();
  known.insert(known.end(), more.begin(), more.end());
  for (const Section& section : verb_->sections()) {
    if (key.starts_with(std::string(section.key) + ".")) {
      owner = section.name;
      name = key.substr(section.key.size() + 1);
      known = section.options;
      break;
    }
    known.insert(known.end(), section.options.begin(), section.options.end());
  }
  set_option(owner, known, name, "");
  throw InputError(key + " is not a setting here");
}

void Settings::read(const std::string& path, const std::vector<std::string>& verbs) {
  const toml::table file = parse_toml(read_small_file(path), path);
  const ConfigReader reader(*this, *verb_, path);
  reader.apply(file, "", verbs);
  if (const toml::table* own = file[verb_->name()].as_table()) reader.apply(*own, "", {});
}

}  // namespace erelong::cli
