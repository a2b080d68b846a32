#include "cli/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ostream>
#include <span>

#include "base/csv.h"

namespace erelong::cli {
namespace {

/// A list or a table shows people no more lines than this.
constexpr std::size_t kMostLines = 80;

template <class Item>
std::span<const Item> first_lines(const std::vector<Item>& items) {
  return std::span(items).first(std::min(items.size(), kMostLines));
}

std::string lines_left_off(std::size_t lines) {
  if (lines <= kMostLines) return "";
  return fmt::format("  and {} more lines; --json has them all\n", lines - kMostLines);
}

std::string spaced(std::string key) {
  std::ranges::replace(key, '_', ' ');
  return key;
}

/// Names come from files, and must not steer the terminal.
std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](char letter) { return static_cast<unsigned char>(letter) < ' '; }, ' ');
  return text;
}

std::string shown(const Report::Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return printable(*text);
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return fmt::to_string(*whole);
  const double number = std::get<double>(value);
  if (std::isnan(number)) return "-";
  const bool is_large = std::abs(number) >= 1e3 && std::abs(number) < 1e9;
  return is_large ? fmt::format("{:.0f}", number) : fmt::format("{:.4g}", number);
}

std::string shown(const Report::Table& table) {
  // One very long name should not push every other row off the screen.
  constexpr std::size_t kWidest = 48;
  std::vector<std::vector<std::string>> lines(1);
  for (const std::string& column : table.columns) lines.front().push_back(spaced(column));
  for (const auto& row : first_lines(table.rows)) {
    lines.emplace_back();
    for (const Report::Value& value : row) lines.back().push_back(shown(value));
  }
  std::vector<std::size_t> widths(table.columns.size());
  for (const auto& line : lines) {
    for (std::size_t i = 0; i < widths.size(); ++i) {
      widths[i] = std::max(widths[i], std::min(line[i].size(), kWidest));
    }
  }
  std::string text;
  for (const auto& line : lines) {
    std::size_t indent = 0;
    for (std::size_t i = 0; i < widths.size(); ++i) {
      text += std::holds_alternative<std::string>(table.rows.front()[i])
                  ? fmt::format("  {:<{}}", line[i], widths[i])
                  : fmt::format("  {:>{}}", line[i], widths[i]);
      indent += 2 + widths[i];
      const bool overflows = line[i].size() > widths[i] && i + 1 < widths.size();
      if (overflows) text += "\n" + std::string(indent, ' ');
    }
    text.resize(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text + lines_left_off(table.rows.size());
}

}  // namespace

std::string to_csv(const Report::Table& table) {
  std::string text;
  for (const std::string& column : table.columns) text += csv_name(column) + ",";
  text.back() = '\n';
  for (const std::vector<Report::Value>& row : table.rows) {
    for (const Report::Value& value : row) {
      if (const auto* words = std::get_if<std::string>(&value)) text += csv_name(*words);
      if (const auto* whole = std::get_if<std::int64_t>(&value)) text += fmt::to_string(*whole);
      if (const auto* real = std::get_if<double>(&value)) text += csv_number(*real);
      text += ',';
    }
    text.back() = '\n';
  }
  return text;
}

void Report::print(std::ostream& stream, bool json) const {
  stream << (json ? to_json() : to_text()) << std::flush;
}

std::string Report::to_text() const {
  std::string text;
  for (const auto& [key, entry] : entries_) {
    if (const auto* value = std::get_if<Value>(&entry)) {
      text += fmt::format("{}: {}\n", spaced(key), shown(*value));
    } else if (const auto* list = std::get_if<List>(&entry)) {
      if (!list->empty()) text += spaced(key) + ":\n";
      for (const std::string& item : first_lines(*list)) text += "  " + printable(item) + "\n";
      text += lines_left_off(list->size());
    } else if (const auto* object = std::get_if<Object>(&entry)) {
      if (!object->empty()) text += spaced(key) + ":\n";
      for (const auto& [name, held] : *object)
        text += fmt::format("  {}: {}\n", printable(name), shown(held));
    } else if (const auto& table = std::get<Table>(entry); !table.rows.empty()) {
      text += spaced(key) + ":\n" + shown(table);
    }
  }
  return text;
}

}  // namespace erelong::cli
