#include "cli/config_text.h"

#include <array>

#include "erelong/base/error.h"
#include "erelong/base/options.h"
#include "erelong/logs/source.h"

namespace erelong::cli {
namespace {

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

}  // namespace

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

toml::table parse_toml(std::string_view text, const std::string& path) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw InputError(located(path, error.source(), error.description()));
  }
}

std::string located(const std::string& path, const toml::source_region& at, std::string_view what) {
  if (path.empty()) return std::string(what);
  return path + ": line " + std::to_string(at.begin.line) + ": " + std::string(what);
}

std::vector<std::string> texts_of(const toml::node& node) {
  if (!node.is_array()) return {scalar_text(node)};
  std::vector<std::string> items;
  for (const toml::node& item : *node.as_array()) items.push_back(scalar_text(item));
  return items;
}

}  // namespace erelong::cli
