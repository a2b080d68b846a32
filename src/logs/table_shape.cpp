#include "logs/table_shape.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "logs/cells.h"
#include "logs/names.h"
#include "logs/numbers.h"
#include "logs/stamps.h"
#include "logs/text.h"

namespace erelong::logs {
namespace {

/// Those that are least likely to stand inside a cell come first.
constexpr std::string_view kSeparators = "\t;,| ";
/// The last lines with values show what a row looks like.
constexpr std::size_t kTypicalLines = 20;
/// A row of readings may count 0, 1, 2 for this many cells.
constexpr std::size_t kChanceRun = 3;

bool is_value(std::string_view cell) { return kind_of(cell) == CellKind::value; }

/// The search for a table under one separator.
class Search {
 public:
  Search(std::span<const Line> lines, const ShapeHints& hints, char separator)
      : lines_(lines), hints_(hints), shape_{.separator = separator, .header = {}} {
    const std::int64_t start = hints.first_row.value_or(hints.header.value_or(0) + 1);
    while (earliest_ < lines.size() && lines[earliest_].number < start) ++earliest_;
  }

  std::optional<TableShape> run() {
    if (!find_typical_rows()) return std::nullopt;
    shape_.first_row = hints_.first_row ? earliest_ : find_first_row();
    if (shape_.first_row == lines_.size()) return std::nullopt;
    shape_.header = find_header(shape_.first_row);
    if (shape_.header && !hints_.first_row) {
      std::size_t& first = shape_.first_row;
      while (first > *shape_.header + 1 && test_.may_be_row(cells(first - 1))) --first;
    }
    if (!shape_.header && !hints_.header && !hints_.first_row && starts_with_column_numbers()) {
      shape_.header = 0;
      shape_.first_row = 1;
    }
    shape_.fit = fit();
    return shape_;
  }

 private:
  [[nodiscard]] Cells cells(std::size_t line) const {
    return split(lines_[line].text, shape_.separator);
  }

  bool find_typical_rows() {
    std::map<std::size_t, std::size_t> widths;
    for (std::size_t line = lines_.size(); line > earliest_ && typical_.size() < kTypicalLines;) {
      Cells row = cells(--line);
      if (std::ranges::none_of(row, is_value)) continue;
      ++widths[row.size()];
      typical_.push_back(std::move(row));
    }
    if (typical_.empty()) return false;
    shape_.width = typical_.front().size();
    for (const auto& [width, count] : widths) {
      if (count > widths[shape_.width]) shape_.width = width;
    }

    std::vector<int> balance(shape_.width);
    std::set<std::string_view> keys;
    for (const Cells& row : typical_) {
      if (kind_of(row.front()) == CellKind::word) keys.insert(row.front());
      if (row.size() != shape_.width) continue;
      shape_.filled_width = std::max(shape_.filled_width, filled_width(row));
      for (std::size_t column = 0; column < row.size(); ++column) {
        const CellKind kind = kind_of(row[column]);
        if (kind != CellKind::missing) balance[column] += kind == CellKind::value ? 1 : -1;
      }
    }
    shape_.like_settings = shape_.filled_width <= 2 && 4 * keys.size() > 3 * typical_.size();
    std::vector<bool> value_columns(shape_.width);
    for (std::size_t i = 0; i < balance.size(); ++i) value_columns[i] = balance[i] > 0;
    test_ = RowTest(std::move(value_columns));
    return true;
  }

  [[nodiscard]] bool is_row(const Cells& row) const {
    return 2 * row.size() > shape_.width && test_.is_row(row);
  }

  /// Whether a line has a word for every column, but perhaps one.
  [[nodiscard]] bool names_every_column(const Cells& row) const {
    const auto words = static_cast<std::size_t>(std::ranges::count(row, CellKind::word, kind_of));
    return words + (shape_.filled_width > 2 ? 1 : 0) >= shape_.filled_width && !is_row(row);
  }

  /// A title can pass for a row. The rows start below the first full header, if there is one.
  [[nodiscard]] std::size_t find_first_row() const {
    std::size_t line = earliest_;
    if (!hints_.header && shape_.filled_width > 1) {
      while (line < lines_.size() && !names_every_column(cells(line))) ++line;
      if (line + 1 >= lines_.size()) line = earliest_;
    }
    while (line < lines_.size() && !is_row(cells(line))) ++line;
    return line;
  }

  /// Whether the first line is "0,1,2" or ",0,1,2", as pandas heads columns that have no names.
  /// Above whole numbers a short run may be chance, and is then a row.
  [[nodiscard]] bool starts_with_column_numbers() const {
    const Cells first = cells(0);
    if (lines_.size() < 2 || first.size() < 2 || first.size() != shape_.width) return false;
    const std::size_t indexes = first.front().empty() ? 1 : 0;
    for (std::size_t column = indexes; column < first.size(); ++column) {
      if (first[column] != std::to_string(column - indexes)) return false;
    }
    std::vector<bool> never_whole(first.size(), true);
    for (std::size_t line = 1; line < lines_.size(); ++line) {
      const Cells row = cells(line);
      if (row == first) return false;
      for (std::size_t column = 0; column < std::min(row.size(), first.size()); ++column) {
        const bool whole = row[column].find_first_not_of("-0123456789") == std::string_view::npos;
        if (whole) never_whole[column] = false;
      }
    }
    return indexes > 0 || first.size() > kChanceRun || std::ranges::count(never_whole, true) > 0;
  }

  /// Names are many and distinct. Titles are few, and units and groups repeat.
  [[nodiscard]] double header_merit(const Cells& row) const {
    if (row.front() == "TOA5") return 0;
    double merit = std::ranges::any_of(row, is_time_name) ? 0.75 : 0;
    for (const std::string_view cell : std::set(row.begin(), row.end())) {
      if (cell.empty() || cell.ends_with(':')) continue;
      merit += is_value(cell) || is_unit(cell) ? 0.4 : 1;
    }
    const auto excess = static_cast<double>(filled_width(row)) - static_cast<double>(shape_.width);
    return std::max(merit - 2 * std::max(excess, 0.0), 0.1);
  }

  [[nodiscard]] std::optional<std::size_t> find_header(std::size_t first_row) const {
    std::optional<std::size_t> best;
    double best_merit = 0;
    for (std::size_t line = 0; line < first_row; ++line) {
      if (hints_.header) {
        if (lines_[line].number == *hints_.header) best = line;
        continue;
      }
      const Cells row = header_cells(lines_[line].text, shape_.separator, shape_.width);
      const bool is_title = shape_.width > 1 && filled_width(row) < 2 && !row.front().empty() &&
                            (shape_.filled_width > 1 || row.size() == 1);
      if (std::ranges::count(row, CellKind::word, kind_of) == 0) continue;
      if (is_title &&
          header_names(lines_[line].text, shape_.separator, shape_.width).size() == row.size()) {
        continue;
      }
      // Of two equal lines the upper has the names, unless an empty line sets it apart. Above a
      // single column every title is as good, so the nearest is taken.
      const bool apart = line > 0 && lines_[line].number > lines_[line - 1].number + 1;
      const double merit = header_merit(row);
      if (merit > best_merit ||
          (merit == best_merit && merit > 0 && (apart || shape_.width == 1))) {
        best = line;
        best_merit = merit;
      }
    }
    return best;
  }

  /// Mostly the share of cells that are values. A header of the same width adds to it, and a
  /// likelier separator inside the words takes from it.
  [[nodiscard]] double fit() const {
    const std::string_view likelier = kSeparators.substr(0, kSeparators.find(shape_.separator));
    double sum = 0;
    for (const Cells& row : typical_) {
      double values = 0;
      double words = 0;
      bool hides_separator = false;
      for (const std::string_view cell : row) {
        const CellKind kind = kind_of(cell);
        values += kind == CellKind::value ? 1 : 0;
        if (kind != CellKind::word) continue;
        ++words;
        hides_separator |= cell.find_first_of(likelier) != std::string_view::npos;
      }
      sum += values / (values + words) - (hides_separator ? 0.5 : 0);
    }
    // A separator that finds values in only a few lines has found them by chance.
    const std::size_t expected = std::min(lines_.size() - earliest_, kTypicalLines);
    double fit = sum / static_cast<double>(expected);
    if (shape_.width > 1) fit += 0.1;
    if (shape_.header) {
      const Cells names = cells(*shape_.header);
      if (names.size() == shape_.width || filled_width(names) == shape_.filled_width) fit += 0.25;
    }
    return fit;
  }

  std::span<const Line> lines_;
  ShapeHints hints_;
  TableShape shape_;
  /// The first line that the hints allow to be a row.
  std::size_t earliest_ = 0;
  std::vector<Cells> typical_;
  RowTest test_;
};

}  // namespace

CellKind kind_of(std::string_view cell) {
  const bool is_number = !std::isnan(parse_number(cell, Decimal::point)) ||
                         !std::isnan(parse_number(cell, Decimal::comma));
  if (is_number || parse_stamp(cell)) return CellKind::value;
  return says_missing(cell) ? CellKind::missing : CellKind::word;
}

RowTest::Counts RowTest::count(std::span<const std::string_view> cells) const {
  Counts counts;
  for (std::size_t column = 0; column < std::min(cells.size(), value_columns_.size()); ++column) {
    if (!value_columns_[column]) continue;
    const CellKind kind = kind_of(cells[column]);
    if (counts.first.empty()) counts.first = cells[column];
    counts.values += kind == CellKind::value ? 1 : 0;
    counts.words += kind == CellKind::word ? 1 : 0;
  }
  return counts;
}

bool RowTest::is_row(std::span<const std::string_view> cells) const {
  const Counts counts = count(cells);
  // In "time,400,500,600" the numbers are names.
  if (counts.words > 0) return counts.values > counts.words && !is_time_name(counts.first);
  return counts.values > 0 || std::ranges::count(cells, CellKind::word, kind_of) == 0;
}

bool RowTest::may_be_row(std::span<const std::string_view> cells) const {
  const Counts counts = count(cells);
  if (is_row(cells) || kind_of(counts.first) == CellKind::value) return true;
  return counts.values > 0 && counts.values >= counts.words && !is_time_name(counts.first);
}

std::optional<TableShape> find_table(std::span<const Line> lines, const ShapeHints& hints) {
  if (hints.separator) return Search(lines, hints, *hints.separator).run();
  std::optional<TableShape> best;
  for (const char separator : kSeparators) {
    const std::optional<TableShape> shape = Search(lines, hints, separator).run();
    // Blanks cut at tabs too, and find one value more in each date with a time.
    const bool rivals_tabs =
        separator == kBlanks && best && best->separator == '\t' && best->width > 1;
    if (shape && (!best || shape->fit > best->fit + (rivals_tabs ? 0.15 : 0))) best = shape;
  }
  return best;
}

}  // namespace erelong::logs
