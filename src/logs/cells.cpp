#include "logs/cells.h"

#include <algorithm>

#include "erelong/logs/reader.h"
#include "logs/text.h"

namespace erelong::logs {
namespace {

bool is_padding(char letter, char separator) {
  return is_blank(letter) && (letter != separator || separator == kBlanks);
}

/// Where the cell that starts with a quote at `start` has its closing one; npos when it has none,
/// so that a stray quote spoils one cell only.
std::size_t closing_quote(std::string_view line, std::size_t start, char separator) {
  std::size_t quote = line.find('"', start + 1);
  while (quote != std::string_view::npos && line.substr(quote + 1).starts_with('"')) {
    quote = line.find('"', quote + 2);
  }
  if (quote == std::string_view::npos) return quote;
  std::size_t after = quote + 1;
  while (after < line.size() && is_padding(line[after], separator)) ++after;
  const bool ends_cell = after == line.size() || line[after] == separator ||
                         (separator == kBlanks && after > quote + 1);
  return ends_cell ? quote : std::string_view::npos;
}

std::size_t cell_end(std::string_view line, std::size_t at, char separator) {
  if (separator != kBlanks) return std::min(line.find(separator, at), line.size());
  while (at < line.size() && !is_blank(line[at])) ++at;
  return at;
}

}  // namespace

void split(std::string_view line, char separator, Cells& cells) {
  const auto is_stray = [&](char letter) {
    return is_padding(letter, separator) ||
           (letter != separator && (letter == ',' || letter == ';' || letter == '|'));
  };
  while (!line.empty() && is_stray(line.back())) line.remove_suffix(1);

  cells.clear();
  for (std::size_t at = 0; at <= line.size() && cells.size() <= LogReader::kMaxColumns;) {
    while (at < line.size() && is_padding(line[at], separator)) ++at;
    const std::size_t quote = at < line.size() && line[at] == '"'
                                  ? closing_quote(line, at, separator)
                                  : std::string_view::npos;
    const bool quoted = quote != std::string_view::npos;
    const std::size_t end = cell_end(line, quoted ? quote : at, separator);
    cells.push_back(trim(quoted ? line.substr(at + 1, quote - at - 1) : line.substr(at, end - at)));
    at = end + 1;
  }
}

Cells split(std::string_view line, char separator) {
  Cells cells;
  split(line, separator, cells);
  return cells;
}

std::size_t filled_width(std::span<const std::string_view> cells) {
  std::size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

std::string cell_text(std::string_view cell) {
  std::string text;
  for (std::size_t i = 0; i < cell.size(); ++i) {
    text += static_cast<unsigned char>(cell[i]) < ' ' ? ' ' : cell[i];
    if (cell.substr(i).starts_with(R"("")")) ++i;
  }
  return text;
}

std::vector<std::string> split_list(std::string_view list) {
  std::vector<std::string> items;
  if (trim(list).empty()) return items;
  for (const std::string_view cell : split(list, ',')) items.push_back(cell_text(cell));
  return items;
}

}  // namespace erelong::logs
