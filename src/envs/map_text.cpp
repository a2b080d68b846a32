#include "envs/map_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "erelong/base/error.h"
#include "erelong/envs/grid_map.h"
#include "logs/lines.h"
#include "logs/text.h"

namespace erelong {
namespace {

using MapRows = std::vector<logs::Line>;

/// What spreadsheets and lists in a program put between and around the cells.
constexpr std::string_view kMapPadding = " \t,;\"'[]";

bool pads_map(char letter) { return kMapPadding.find(letter) != std::string_view::npos; }

bool is_padding(std::string_view line) { return std::ranges::all_of(line, pads_map); }

/// The usual spelling of a mark; 0 for any other letter.
char map_mark(char letter) {
  constexpr std::string_view kTyped = "#wx.fsgh";
  const std::size_t at = kTyped.find(logs::lower(letter));
  return at == std::string_view::npos ? '\0' : "###..SGH"[at];
}

/// A title or a legend has words. A row with a slip of the finger has one wrong letter, and one
/// with marks that we do not know has no space between its walls or floors.
bool is_map_note(std::string_view line) {
  const auto is_plain = [](char letter) { return letter == '#' || letter == '.'; };
  if (!line.empty() && is_plain(line.front()) && is_plain(line.back()) &&
      line.find(' ') == std::string_view::npos) {
    return false;
  }
  std::set<char> foreign;
  for (const std::string& word : logs::words_of(line)) {
    for (const char letter : word) {
      if (word.size() >= 3 && map_mark(letter) == 0) foreign.insert(letter);
    }
  }
  return foreign.size() >= 2;
}

[[noreturn]] void refuse_gap(std::int64_t line) {
  throw InputError(fmt::format("line {} has a tab or an empty cell; type . for each floor", line));
}

bool is_rectangle(const MapRows& rows) {
  return std::ranges::all_of(
      rows, [&](const logs::Line& row) { return row.text.size() == rows.front().text.size(); });
}

/// Without blank rows, and padding at the ends. A full rectangle whose floors are spaces keeps
/// both.
MapRows trimmed(MapRows rows) {
  const auto length = [](const logs::Line& row) {
    return row.text.find_last_not_of(kMapPadding) + 1;
  };
  const bool keeps_spaces =
      is_rectangle(rows) && std::ranges::all_of(rows, [](const logs::Line& row) {
        return row.text.find_first_of(".fF\t,;\"'[]") == std::string::npos;
      });
  std::size_t widest = 0;
  for (const logs::Line& row : rows) widest = std::max(widest, length(row));
  for (logs::Line& row : rows) row.text.resize(keeps_spaces ? widest : length(row));
  std::erase_if(rows, [](const logs::Line& row) { return row.text.empty(); });
  return rows;
}

/// The lines between any notes above and below.
MapRows map_rows(std::string_view text) {
  logs::Lines lines(LogSource::text(std::string(text), "the map"));
  MapRows rows;
  while (const std::optional<std::string_view> line = lines.next_of_all()) {
    if (line->empty()) continue;
    if (is_map_note(*line) && std::ranges::all_of(rows, is_padding, &logs::Line::text)) {
      rows.clear();
    } else {
      rows.push_back({lines.number(), std::string(*line)});
    }
  }
  for (std::size_t last = rows.size(); last-- > 0;) {
    if (is_map_note(rows[last].text)) {
      rows.resize(last);
    } else if (!is_padding(rows[last].text)) {
      break;
    }
  }
  rows = trimmed(std::move(rows));
  if (rows.empty()) throw InputError("the map has no rows; type # for a wall and . for a floor");
  for (const auto& [number, row] : rows) {
    if (is_padding(row)) continue;
    const auto both_part = [](char left, char right) {
      return left == right && (left == ',' || left == ';' || left == '\t');
    };
    const std::string_view cells = std::string_view(row).substr(row.find_first_not_of(kMapPadding));
    if (std::ranges::adjacent_find(cells, both_part) != cells.end()) refuse_gap(number);
    for (std::size_t at = 0; at < row.size(); ++at) {
      if (pads_map(row[at]) || map_mark(row[at]) != 0) continue;
      throw InputError(fmt::format(
          "line {}, character {}: {} starts with no mark of a map; type # for a wall, . for a "
          "floor, S for a start, G for a goal and H for a hole",
          number, at + 1, logs::excerpt(std::string_view(row).substr(at))));
    }
  }
  return rows;
}

MapRows without_padding(MapRows rows) {
  for (logs::Line& row : rows) std::erase_if(row.text, pads_map);
  return rows;
}

/// Takes off the margin, and any space between all cells, and reads the other spaces as floors.
MapRows with_spaces_as_floors(MapRows rows) {
  std::size_t margin = std::string::npos;
  for (const logs::Line& row : rows)
    margin = std::min(margin, row.text.find_first_not_of(kMapPadding));
  bool spaced = true;
  for (logs::Line& row : rows) {
    row.text.erase(0, margin);
    for (std::size_t at = 1; at < row.text.size(); at += 2) spaced &= row.text[at] == ' ';
  }
  for (logs::Line& row : rows) {
    std::string cells;
    for (std::size_t at = 0; at < row.text.size(); at += spaced ? 2 : 1) {
      if (row.text[at] != ' ' && pads_map(row.text[at])) refuse_gap(row.number);
      cells += row.text[at] == ' ' ? '.' : row.text[at];
    }
    row.text = std::move(cells);
  }
  return rows;
}

[[noreturn]] void refuse_ragged(const MapRows& rows) {
  std::map<std::size_t, int> widths;
  for (const logs::Line& row : rows) ++widths[row.text.size()];
  const auto usual = std::ranges::max_element(
      rows, {}, [&](const logs::Line& row) { return widths[row.text.size()]; });
  const auto odd = std::ranges::find_if(
      rows, [&](const logs::Line& row) { return row.text.size() != usual->text.size(); });
  throw InputError(fmt::format(
      "line {} has {} cells, but line {} has {}; make every row as long, with # or . at its ends",
      odd->number, odd->text.size(), usual->number, usual->text.size()));
}

}  // namespace

Matrix<char> read_map(std::string_view text) {
  const MapRows typed = map_rows(text);
  const auto any_row = [&](const auto& test) {
    return std::ranges::any_of(typed, test, &logs::Line::text);
  };
  const bool marks_floors =
      any_row([](const std::string& row) { return row.find_first_of(".fF") != std::string::npos; });
  const bool has_spaces = any_row([](const std::string& row) {
    return row.back() == ' ' ||
           row.find(' ', row.find_first_not_of(kMapPadding)) != std::string::npos;
  });
  const MapRows rows =
      has_spaces && !marks_floors ? with_spaces_as_floors(typed) : without_padding(typed);
  if (!is_rectangle(rows)) refuse_ragged(rows);

  Matrix<char> cells{rows.size(), rows.front().text.size(), {}};
  if (cells.rows * cells.columns > GridMap::kMostCells) {
    throw InputError(fmt::format("the map has {} rows of {} cells, and the limit is {} cells",
                                 cells.rows, cells.columns, GridMap::kMostCells));
  }
  for (const logs::Line& row : rows) {
    for (const char letter : row.text) cells.data.push_back(map_mark(letter));
  }
  if (std::ranges::none_of(cells.data, [](char mark) { return mark == '.' || mark == 'S'; })) {
    throw InputError("the map has no floor to start from; type . or S for one");
  }
  return cells;
}

bool looks_like_map(std::string_view text) {
  logs::Lines lines(LogSource::text(std::string(text), "the map"));
  std::int64_t with_marks = 0;
  std::int64_t with_digits = 0;
  while (const std::optional<std::string_view> line = lines.next_of_all()) {
    if (std::ranges::any_of(*line, logs::is_digit)) {
      if (with_marks > 0) ++with_digits;
    } else if (std::ranges::any_of(*line, map_mark) && !is_map_note(*line)) {
      ++with_marks;
    }
  }
  return with_marks > with_digits;
}

}  // namespace erelong
