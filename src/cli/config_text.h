#pragma once

#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include <string>
#include <string_view>
#include <vector>

// What the readers of TOML files share. They throw InputError.

namespace erelong::cli {

/// Refuses a file of over 1 MiB.
std::string read_small_file(const std::string& path);
toml::table parse_toml(std::string_view text, const std::string& path);
/// A message with the file's name and a line before it, unless the name is empty.
std::string located(const std::string& path, const toml::source_region& at, std::string_view what);
/// A value, or each item of a list, as an Option reads it.
std::vector<std::string> texts_of(const toml::node& node);

}  // namespace erelong::cli
