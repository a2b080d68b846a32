#pragma once

#include <fmt/format.h>

#include <cmath>
#include <string>
#include <string_view>
#include <vector>

namespace erelong {

/// A text as a cell, in quotes where any usual separator would cut it.
inline std::string csv_cell(std::string_view text) {
  if (text.find_first_of(",;\t\"\r\n") == std::string_view::npos) return std::string(text);
  std::string cell = "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

/// The fewest digits that read back exactly; an empty cell for NaN.
inline std::string csv_number(double number) {
  return std::isnan(number) ? "" : fmt::to_string(number);
}

/// A list as one option's text.
inline std::string csv_list(const std::vector<std::string>& items) {
  std::string list;
  for (const std::string& item : items) list += csv_cell(item) + ",";
  return list.substr(0, list.size() - 1);
}

/// A cell with an apostrophe before what a spreadsheet would run as a formula.
inline std::string csv_name(const std::string& name) {
  const std::size_t start = name.find_first_not_of(" \t\r\n");
  const bool is_formula = start != std::string::npos && name.find_first_of("=+-@") == start;
  return csv_cell(is_formula ? "'" + name : name);
}

}  // namespace erelong
