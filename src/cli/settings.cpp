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

std::string value_text(const toml::node& node) {
  if (!node.is_array()) return scalar_text(node);
  std::string list;
  for (const toml::node& item : *node.as_array()) list += csv_cell(scalar_text(item)) + ",";
  return list.substr(0, list.size() - 1);
}

}  // namespace

void set(Verb& verb, std::string key, std::string_view value) {
  std::ranges::replace(key, '-', '_');
  if (const std::string own = std::string(verb.name()) + "."; key.starts_with(own)) {
    key.erase(0, own.size());
  }
  set_option(verb.name(), verb.options(), key, value);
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
          set(verb, std::string(key.str()), value_text(node));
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
