#include "logs/reader_state.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "erelong/base/error.h"
#include "logs/names.h"

namespace erelong::logs {
namespace {

std::vector<std::string> names_in(const std::string& line, char separator, std::size_t width) {
  const Cells cells = header_names(line, separator, width);
  return {cells.begin(), cells.begin() + static_cast<std::ptrdiff_t>(filled_width(cells))};
}

std::vector<std::string> only_in(std::vector<std::string> names, std::vector<std::string> others) {
  std::ranges::sort(names);
  std::ranges::sort(others);
  std::vector<std::string> only;
  std::ranges::set_difference(names, others, std::back_inserter(only));
  return only;
}

}  // namespace

ReaderState::ReaderState(const Sample& sample, const LogOptions& given)
    : options(given),
      layout(sample.layout),
      clock(sample, given),
      missing(given.missing),
      columns(make_columns(sample, clock.columns(), missing, given)) {
  if (std::ranges::none_of(columns, &Column::has_place)) {
    throw InputError(fmt::format(
        "it has no numeric rows, or no signal among its columns: {}; see --keep, --decimal and "
        "--separator",
        excerpts(sample.names)));
  }
}

ReaderState::ReaderState(const Checkpoint& checkpoint, const std::string& prefix) {
  Archive archive(checkpoint, prefix + "state");
  transfer(archive);
  missing = MissingRule(options.missing);
}

void ReaderState::save(Checkpoint& checkpoint, const std::string& prefix) const {
  Archive archive;
  ReaderState(*this).transfer(archive);
  archive.put(checkpoint, prefix + "state");
}

void ReaderState::transfer(Archive& archive) {
  std::string settings = format_options(options.options());
  archive(settings, layout, rows, first_line, last_line);
  parse_options("log", options.options(), settings);
  archive.list(columns, LogReader::kMaxColumns);
  Archive::expect(std::ranges::any_of(columns, &Column::has_place));
  clock.transfer(archive, columns.size());
}

LogDescription ReaderState::describe() const {
  constexpr std::array<const char*, 4> kMarks{"none seen yet", "point", "comma", "point and comma"};
  LogDescription description{
      .separator = columns.size() > 1 ? separator_name(layout.separator) : "none",
      .decimal = kMarks[static_cast<std::size_t>(layout.decimal)],
      .header = layout.header_origin,
      .clock = clock.description(),
      .period = clock.period(),
      .left_out = {}};
  if (layout.points_may_group && layout.separator == ';') {
    description.decimal += " (if 1.000 is a thousand, give --decimal comma)";
  }
  for (const Column& column : columns) {
    std::string reason = column.reason();
    if (!reason.empty()) description.left_out.push_back({column.info().name, std::move(reason)});
  }
  return description;
}

RowTest ReaderState::row_test() const {
  std::vector<bool> value_columns;
  value_columns.reserve(columns.size());
  for (const Column& column : columns) value_columns.push_back(column.holds_values());
  return RowTest(std::move(value_columns));
}

bool ReaderState::looks_like_header(const Cells& cells) const {
  const std::size_t width = filled_width(cells);
  // Blanks also part the words of a logger's messages.
  if (width < 2 || (layout.separator == kBlanks && width != columns.size())) return false;
  if (std::ranges::count(cells, CellKind::value, kind_of) > 0) return false;
  std::size_t numeric = 0;
  std::size_t complaints = 0;
  std::set<std::string_view> words;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    const LogColumn& info = columns[column].info();
    if (info.role == Role::clock && std::ranges::count(cells, info.name) > 0) return true;
    if (!columns[column].holds_values()) continue;
    ++numeric;
    if (!missing.has_word(cells[column])) words.insert(cells[column]);
    if (is_complaint(cells[column])) ++complaints;
  }
  return numeric > 1 && words.size() == numeric && 2 * complaints < numeric;
}

bool ReaderState::can_place(const Cells& cells, std::size_t width) const {
  const bool is_long = width > columns.size();
  if (width == columns.size() || (!is_long && layout.separator != kBlanks)) return true;
  // A remark at the line's end may hold the separator, or be absent, and shifts no number.
  const auto is_remark = [&](Role role) {
    return role == Role::text || role == Role::category || (is_long && role == Role::empty);
  };
  std::size_t remark = columns.size();
  while (remark > 1 && is_remark(columns[remark - 1].role())) --remark;
  if (remark == columns.size() || remark > width) return false;
  return kind_of(cells[remark - 1]) != CellKind::word && kind_of(cells[remark]) != CellKind::value;
}

bool ReaderState::is_header(const Line& line, bool must_be) const {
  std::vector<std::string> before;
  if (layout.header.empty()) {
    for (const Column& column : columns) before.push_back(column.info().name);
  } else {
    before = names_in(layout.header, layout.separator, columns.size());
  }
  const std::vector<std::string> now = names_in(line.text, layout.separator, columns.size());
  if (now == before) return true;

  const std::vector<std::string> gone = only_in(before, now);
  const std::vector<std::string> added = only_in(now, before);
  const std::size_t shared = before.size() - gone.size();
  if (!must_be && (shared < 2 || 2 * shared < before.size())) return false;
  std::vector<std::string> changes;
  if (!gone.empty()) changes.push_back("it lacks " + excerpts(gone));
  if (!added.empty()) changes.push_back("it adds " + excerpts(added));
  if (changes.empty()) changes.emplace_back("it has them in another order: " + excerpts(now));
  throw InputError(
      fmt::format("line {} names other columns than before: {}. Learn these rows as a new log",
                  line.number, fmt::join(changes, "; ")));
}

}  // namespace erelong::logs
