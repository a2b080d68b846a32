#include "logs/names.h"

#include <fmt/core.h>

#include <map>
#include <set>

#include "logs/text.h"

namespace erelong::logs {
namespace {

bool opens_bracket(std::string_view text) { return text.starts_with('(') || text.starts_with('['); }

/// Joins each cell to the one before where `belongs(gap, cell)` says so.
template <class Test>
Cells joined(const Cells& cells, Test belongs) {
  Cells result;
  for (const std::string_view cell : cells) {
    if (!result.empty() && belongs(std::string_view(result.back().end(), cell.begin()), cell)) {
      result.back() = {result.back().begin(), cell.end()};
    } else {
      result.push_back(cell);
    }
  }
  return result;
}

}  // namespace

Cells header_cells(std::string_view line, char separator, std::size_t width) {
  if (line.starts_with("# ") && separator != '#') line.remove_prefix(2);
  Cells cells = split(line, separator);
  if (separator != kBlanks || cells.size() <= width) return cells;
  for (const Cells& whole :
       {joined(cells, [](std::string_view gap, std::string_view) { return gap == " "; }),
        joined(cells,
               [](std::string_view, std::string_view cell) { return opens_bracket(cell); })}) {
    if (whole.size() == width) return whole;
  }
  return cells;
}

Cells header_names(std::string_view line, char separator, std::size_t width) {
  Cells cells = header_cells(line, separator, width);
  if (separator != kBlanks || width == 1) return cells;
  Cells by_commas = header_cells(line, ',', width);
  const bool fits_better =
      by_commas.size() == width || (by_commas.size() > 1 && cells.size() > width);
  return fits_better ? by_commas : cells;
}

void make_distinct(std::vector<std::string>& names) {
  std::set<std::string> taken(names.begin(), names.end());
  std::map<std::string, int> repeats;
  for (std::size_t column = 0; column < names.size(); ++column) {
    std::string& name = names[column];
    if (!name.empty() && repeats.try_emplace(name, 0).second) continue;
    const std::string stem = name.empty() ? fmt::format("c{}", column + 1) : name;
    name = stem;
    while (!taken.insert(name).second) name = fmt::format("{}.{}", stem, ++repeats[stem]);
  }
}

bool is_bare_t(std::string_view name) {
  // A capital T is a temperature.
  return name.starts_with('t') && words_of(name).front() == "t" &&
         (name.size() == 1 || !is_digit(name[1]));
}

bool is_duration_name(std::string_view name) {
  return has_word(name,
                  "response reaction cycle lap rise fall settling delay latency duration wait "
                  "waiting dwell residence travel exposure processing remaining left");
}

bool is_time_name(std::string_view name) {
  return is_bare_t(name) ||
         has_word(name,
                  "time timestamp datetime date stamp ts epoch unix unixtime utc elapsed "
                  "uptime clock seconds secs sec millis micros zeit datum temps tiempo");
}

bool is_counter_name(std::string_view name) {
  return has_word(name,
                  "record rec row line index idx id no nr num number n i count counter cnt sample "
                  "scan seq sequence frame packet tick ticks step iteration iter cycle unnamed "
                  "minutes hours days");
}

bool is_unit(std::string_view cell) {
  return opens_bracket(cell) || cell.starts_with("\u00B0") ||
         is_among(cell,
                  "s ms us sec min h c f k degc deg v mv a ma w kw % m mm cm m/s g kg pa hpa kpa "
                  "bar psi hz rpm ppm - unit units");
}

}  // namespace erelong::logs
