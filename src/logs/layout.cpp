#include "logs/layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <utility>

#include "erelong/base/error.h"
#include "erelong/logs/reader.h"
#include "logs/choices.h"
#include "logs/encoding.h"
#include "logs/names.h"
#include "logs/stamps.h"
#include "logs/table_shape.h"
#include "logs/text.h"

namespace erelong::logs {
namespace {

constexpr std::size_t kSettleRows = 20;
/// How many lines like "Rate,100" it takes to believe that they are the table.
constexpr std::size_t kMaxSettingLines = 200;
constexpr std::size_t kKeptPreambleLines = 64;

constexpr std::array<std::string_view, 4> kSeparatorNames{"comma", "semicolon", "tab", "blanks"};
constexpr std::string_view kNamedSeparators = ",;\t ";

ShapeHints hints_of(const LogOptions& options) {
  ShapeHints hints;
  if (options.separator.size() == 1) {
    hints.separator = options.separator.front();
  } else if (options.separator == "\\t") {
    hints.separator = '\t';
  } else if (const int at = choose("--separator", options.separator, kSeparatorNames); at >= 0) {
    hints.separator = kNamedSeparators[at];
  }
  if (!options.header.empty()) {
    const double line = options.header == "none" ? 0 : parse_number(options.header, Decimal::point);
    if (!(line >= 0 && line <= 1e9 && line == std::floor(line))) {
      throw InputError(fmt::format("--header is {}; it must be a line's number, or none",
                                   excerpt(options.header)));
    }
    hints.header = static_cast<std::int64_t>(line);
  }
  if (options.first_row) hints.first_row = static_cast<std::int64_t>(*options.first_row);
  return hints;
}

std::size_t rows_to_settle(const LogOptions& options) {
  if (options.settle_rows) return static_cast<std::size_t>(*options.settle_rows);
  const bool all_given = !options.separator.empty() && !options.decimal.empty() &&
                         !options.header.empty() && !options.clock.empty();
  return all_given ? 1 : kSettleRows;
}

/// Reads lines into `held` until they have a table with enough rows, or the log ends.
TableShape read_table(Lines& lines, const LogOptions& options, std::vector<Line>& held) {
  const ShapeHints hints = hints_of(options);
  const std::size_t wanted = rows_to_settle(options);
  const auto skipped = std::max(hints.header.value_or(0), hints.first_row.value_or(0));
  const std::size_t most = static_cast<std::size_t>(skipped) + kMaxPreambleLines + wanted;
  std::size_t bytes = 0;
  std::size_t target = wanted;
  while (true) {
    while (held.size() < std::min(target, most) && bytes < kMaxSampleBytes) {
      const std::optional<std::string_view> line = lines.next();
      if (!line) break;
      if (held.empty() && line->find('\0') != std::string_view::npos) {
        throw InputError(
            "it is not UTF-8 text; unpack or export it, or name its encoding, as in "
            "--encoding utf-16");
      }
      held.push_back({lines.number(), std::string(*line)});
      bytes += sizeof(Line) + line->size();
    }
    const bool no_more = held.size() < target;
    const std::optional<TableShape> shape = find_table(held, hints);
    if (!shape && no_more) {
      throw InputError(held.empty() ? "it is empty, so it has no numeric rows"
                                    : fmt::format("it has no numeric rows up to line {}; if it "
                                                  "has some, give --separator or --first-row",
                                                  held.back().number));
    }
    target = (shape ? shape->first_row : held.size()) + wanted;
    if (shape && shape->like_settings && !hints.header && !hints.first_row &&
        held.size() < kMaxSettingLines) {
      target = std::max(target, held.size() + wanted);
    }
    if (shape && (no_more || target <= held.size())) return *shape;
  }
}

/// Whether a header that is one name short leaves out the first column: R writes row labels so,
/// and a date and a time with a blank between them share one name.
bool omits_first_name(const Cells& names, const std::vector<Cells>& rows) {
  const auto cell = [&](std::size_t row, std::size_t column) {
    return column < rows[row].size() ? rows[row][column] : std::string_view();
  };
  if (parse_stamp(cell(0, 1))) return true;
  const auto rises = [&](std::size_t column) {
    for (std::size_t row = 1; row < rows.size(); ++row) {
      const double before = parse_number(cell(row - 1, column), Decimal::either);
      if (!(parse_number(cell(row, column), Decimal::either) > before)) return false;
    }
    return true;
  };
  if (is_time_name(names.front()) || is_counter_name(names.front())) return rises(0) && rises(1);
  return parse_stamp(cell(0, 0)) || kind_of(cell(0, 0)) == CellKind::word || rises(0);
}

void name_columns(Sample& sample, const TableShape& shape, const Line* header,
                  const LogOptions& options) {
  std::string& origin = sample.layout.header_origin;
  origin = "none";
  if (!options.names.empty()) {
    sample.names = split_list(options.names);
    origin = "given by --names";
    if (sample.names.size() < shape.filled_width ||
        (shape.separator == kBlanks && sample.names.size() > shape.width)) {
      throw InputError(fmt::format("--names has {} names, but the rows have {} cells",
                                   sample.names.size(), shape.filled_width));
    }
  } else if (header != nullptr) {
    if (!is_utf8(header->text)) {
      throw InputError(fmt::format(
          "line {} is not UTF-8; name the encoding, as in --encoding cp1252", header->number));
    }
    Cells cells = header_names(header->text, shape.separator, shape.width);
    origin = fmt::format("line {}", header->number);
    const bool is_short = cells.size() < shape.width && filled_width(cells) < shape.filled_width;
    const bool is_long = shape.separator == kBlanks && cells.size() > shape.width;
    cells.resize(filled_width(cells));
    if (is_long || (is_short && cells.size() + 1 < shape.filled_width)) {
      throw InputError(fmt::format(
          "line {} has {} names, but the rows have {} cells; give --names, --header or --separator",
          header->number, cells.size(), shape.filled_width));
    }
    if (is_short) {
      const bool first = omits_first_name(cells, sample.rows);
      if (first) sample.names.emplace_back();
      origin += fmt::format(", with no name for the {} column", first ? "first" : "last");
    }
    for (const std::string_view cell : cells) sample.names.push_back(cell_text(cell));
  }
  sample.names.resize(std::max(sample.names.size(), shape.filled_width));
  if (sample.names.size() > LogReader::kMaxColumns) {
    throw InputError(fmt::format("it has more than {} columns", LogReader::kMaxColumns));
  }
  for (const std::string& name : sample.names) sample.named.push_back(!name.empty());
  make_distinct(sample.names);
}

void find_decimal(Sample& sample, const LogOptions& options) {
  static constexpr std::array<std::string_view, 4> kMarks{"point", "comma", ".", ","};
  if (const int at = choose("--decimal", options.decimal, kMarks); at >= 0) {
    sample.layout.decimal = at % 2 == 0 ? Decimal::point : Decimal::comma;
    return;
  }
  DecimalEvidence evidence;
  for (std::size_t row = 0; row < sample.rows.size(); ++row) {
    for (const std::string_view cell : sample.rows[row]) {
      evidence.add(cell, sample.lines[row].number);
    }
  }
  sample.layout.take_decimal(evidence);
}

}  // namespace

Sample settle(Lines& lines, const LogOptions& options) {
  std::vector<Line> held;
  const TableShape shape = read_table(lines, options, held);

  Sample sample;
  Layout& layout = sample.layout;
  layout.separator = shape.separator;
  if (shape.header) layout.header = held[*shape.header].text;
  for (std::size_t line = 0; line < held.size(); ++line) {
    const std::string& text = held[line].text;
    if (line >= shape.first_row) {
      const bool repeats = std::ranges::find(layout.preamble, text) != layout.preamble.end();
      if (!repeats && text != layout.header) sample.lines.push_back(held[line]);
    } else if (line + kKeptPreambleLines >= shape.first_row) {
      // A row that --first-row skips may well recur as a row.
      const Cells cells = split(text, shape.separator);
      if (std::ranges::count(cells, CellKind::word, kind_of) > 0) layout.preamble.push_back(text);
    }
  }
  if (sample.lines.empty()) throw InputError("it has no numeric rows");
  for (const Line& line : sample.lines) sample.rows.push_back(split(line.text, shape.separator));

  name_columns(sample, shape, shape.header ? &held[*shape.header] : nullptr, options);
  for (Cells& row : sample.rows) row.resize(sample.names.size());
  if (shape.header && *shape.header + 1 < shape.first_row) {
    const Cells units = split(held[*shape.header + 1].text, shape.separator);
    sample.units.assign(units.begin(), units.end());
  }
  sample.units.resize(sample.names.size());
  find_decimal(sample, options);
  return sample;
}

void Layout::take_decimal(const DecimalEvidence& evidence) {
  decimal = evidence.decide(separator);
  points_may_group = separator != ',' && evidence.only_open_points();
}

void Layout::check_points(const DecimalEvidence& evidence, std::int64_t line) {
  points_may_group = !evidence.proves_points();
  if (!points_may_group || evidence.first_comma().empty()) return;
  throw InputError(fmt::format(
      "line {}: {} has a comma, but the points above it were read as decimal marks; if 1.000 is a "
      "thousand, give --decimal comma, else --decimal point",
      line, excerpt(evidence.first_comma())));
}

void Layout::transfer(Archive& archive) {
  int letter = static_cast<unsigned char>(separator);
  archive.bounded(letter, 0, UCHAR_MAX);
  separator = static_cast<char>(letter);
  archive.bounded(decimal, Decimal::unknown, Decimal::either);
  archive(points_may_group, header, header_origin);
  archive.list(preamble, kKeptPreambleLines);
}

std::string separator_name(char separator) {
  const std::size_t at = kNamedSeparators.find(separator);
  return at == std::string_view::npos ? excerpt({&separator, 1}) : std::string(kSeparatorNames[at]);
}

}  // namespace erelong::logs
