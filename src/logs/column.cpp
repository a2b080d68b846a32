#include "logs/column.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "erelong/base/error.h"
#include "logs/choices.h"
#include "logs/names.h"

namespace erelong::logs {
namespace {

constexpr std::size_t kMaxLabelBytes = 256;
/// Fewer rows than this can rise evenly, or all differ, by chance.
constexpr std::size_t kTellingRows = 10;

/// Whether a word may be a label, or may as well stand in for a sensor's first numbers.
bool is_stand_in(std::string_view cell) {
  return is_complaint(cell) ||
         has_word(cell,
                  "calm vrb trace dry init initializing initialising boot booting startup starting "
                  "warmup warm warming wait waiting pending cal calibration offline disconnected "
                  "nodata unknown undefined bdl lod loq nd ol ovl underrange");
}

bool is_truth(std::string_view cell) { return is_among(cell, "true false"); }

/// 1 or 0 for a word that says how a switch stands; else NaN.
double switch_value(std::string_view cell) {
  if (is_among(cell, "true on yes")) return 1;
  return is_among(cell, "false off no") ? 0 : kMissing;
}

/// What a column holds in the sample.
struct Contents {
  Contents(const Sample& sample, std::size_t column, const MissingRule& missing) {
    for (const Cells& row : sample.rows) {
      const double number = parse_number(row[column], sample.layout.decimal);
      if (!std::isnan(number)) {
        numbers.push_back(number);
      } else if (!missing.has_word(row[column]) && !is_complaint(row[column])) {
        ++words;
        labels.insert(row[column]);
      }
    }
  }

  [[nodiscard]] bool rises() const {
    return numbers.size() >= 3 &&
           std::ranges::adjacent_find(numbers, std::greater_equal()) == numbers.end();
  }

  /// The whole number by which it rises in every row, or 0.
  [[nodiscard]] double even_step() const {
    if (!rises() || !std::ranges::all_of(numbers, [](double x) { return x == std::floor(x); })) {
      return 0;
    }
    const double step = numbers[1] - numbers[0];
    const auto uneven = [&](double before, double after) { return after - before != step; };
    return std::ranges::adjacent_find(numbers, uneven) == numbers.end() ? step : 0;
  }

  /// Whether its words, if any, all say how a switch stands, and no number says otherwise.
  [[nodiscard]] bool fits_a_switch() const {
    return (words > 0 || numbers.empty()) &&
           std::ranges::all_of(numbers, [](double x) { return x == 0 || x == 1; }) &&
           std::ranges::none_of(labels, [](auto cell) { return std::isnan(switch_value(cell)); });
  }

  std::vector<double> numbers;
  std::size_t words = 0;
  std::set<std::string_view> labels;
};

Role guess_role(const Sample& sample, std::size_t column, const Contents& contents) {
  if (contents.numbers.empty() && contents.words == 0) {
    return sample.named[column] || sample.layout.header.empty() ? Role::empty : Role::unused;
  }
  if (contents.words > 0 && std::ranges::all_of(contents.labels, is_truth)) return Role::signal;
  // One word among numbers is a bad cell, however often it stands there.
  const bool few_numbers = contents.labels.size() > 1 &&
                           contents.words > 3 * contents.numbers.size() &&
                           !std::ranges::all_of(contents.labels, is_stand_in);
  if (contents.numbers.empty() || few_numbers) {
    return contents.labels.size() > kTellingRows ? Role::text : Role::category;
  }
  const std::string& name = sample.names[column];
  const double step = contents.even_step();
  const bool telling = contents.numbers.size() >= kTellingRows;
  const bool is_index = column == 0 && step == 1 && (telling || !sample.named[column]);
  if (is_index || (step > 0 && is_counter_name(name)) ||
      (telling && contents.rises() && is_time_name(name) &&
       !may_be_reading(name, contents.numbers))) {
    return Role::counter;
  }
  return telling && step > 0 ? Role::ramp : Role::signal;
}

}  // namespace

bool is_complaint(std::string_view cell) {
  if (cell.starts_with('<') || cell.starts_with('>')) {
    const std::string_view limit = trim(cell.substr(cell.substr(1).starts_with('=') ? 2 : 1));
    if (!std::isnan(parse_number(limit, Decimal::either))) return true;
  }
  return (cell.starts_with('#') && cell.ends_with('!')) ||
         has_word(cell,
                  "err error bad fault fail failed invalid missing timeout inf overflow "
                  "overrange calibrating");
}

Column::Column(const Sample& sample, std::size_t index, const MissingRule& missing,
               std::optional<Role> role) {
  const Contents contents(sample, index, missing);
  info_ = {sample.names[index], role ? *role : guess_role(sample, index, contents)};
  const bool awaits_numbers =
      !role && info_.role == Role::category && std::ranges::all_of(contents.labels, is_stand_in);
  has_place_ = info_.role <= Role::ramp || awaits_numbers;
  is_switch_ = info_.role == Role::signal && contents.fits_a_switch();
  has_numeric_labels_ = !contents.numbers.empty();
  step_ = contents.even_step();
  // The first rows are read in the light of the whole sample, so a code in row one is known.
  for (const double number : contents.numbers) {
    if (!is_conventional_code(number)) judge_.add_reading(number);
  }
}

double Column::read(std::string_view cell, Decimal decimal, const MissingRule& missing,
                    std::int64_t line) {
  // A count goes on through rows that lack it.
  if (cell.empty() && role() == Role::ramp) last_ = kMissing;
  if (cell.empty() || role() == Role::clock || role() == Role::excluded) return kMissing;
  const double number = parse_number(cell, decimal);
  const bool is_number = !std::isnan(number);
  if (role() == Role::signal && is_number) return screen(number, cell, missing, line);
  if (!is_number && missing.has_word(cell)) return kMissing;

  switch (role()) {
    case Role::empty:
      if (is_complaint(cell)) {
        bad_.add(line, cell);
        break;
      }
      is_switch_ = is_truth(cell);
      become(is_number || is_switch_ ? Role::signal : Role::category, line);
      return read(cell, decimal, missing, line);
    case Role::ramp:
      if (is_number && !std::isnan(last_) && number - last_ != step_) {
        become(Role::signal, line);
        return screen(number, cell, missing, line);
      }
      last_ = number;
      break;
    case Role::signal:
      if (is_switch_ && !std::isnan(switch_value(cell))) return switch_value(cell);
      bad_.add(line, cell);
      break;
    case Role::category:
      if (is_number && has_place_ && std::ranges::all_of(spellings_, is_stand_in)) {
        become(Role::signal, line);
        return screen(number, cell, missing, line);
      }
      if (is_number && !has_numeric_labels_) unused_.add(line, cell);
      return read_label(cell, line);
    case Role::counter:
      if (number <= last_) unused_.add(line, cell);
      last_ = number;
      break;
    default:
      if (is_number) unused_.add(line, cell);
  }
  return kMissing;
}

double Column::screen(double number, std::string_view cell, const MissingRule& missing,
                      std::int64_t line) {
  auto verdict = CodeJudge::Verdict::reading;
  if (!missing.conventional) {
    if (missing.has_number(number)) verdict = CodeJudge::Verdict::missing;
  } else if (is_conventional_code(number)) {
    verdict = judge_.judge(number);
  }
  if (verdict == CodeJudge::Verdict::missing) {
    codes_.add(line, cell);
    return kMissing;
  }
  // A doubtful level stays out of the range, so that it is judged again when more is known.
  if (verdict == CodeJudge::Verdict::level) {
    kept_codes_.add(line, cell);
  } else {
    judge_.add_reading(number);
  }
  return number;
}

double Column::read_label(std::string_view cell, std::int64_t line) {
  const std::size_t index = std::ranges::find(spellings_, cell) - spellings_.begin();
  if (index == spellings_.size()) {
    if (index == LogReader::kMaxLabels || cell.size() > kMaxLabelBytes) {
      become(Role::text, line);
      return kMissing;
    }
    spellings_.emplace_back(cell);
    info_.labels.push_back(cell_text(cell));
  }
  return static_cast<double>(index);
}

void Column::become(Role role, std::int64_t line) {
  info_.role = role;
  changed_on_line_ = line;
}

bool Column::holds_values() const {
  return (role() == Role::signal && !is_switch_) || role() == Role::ramp ||
         role() == Role::counter || role() == Role::clock;
}

std::string Column::reason() const {
  switch (role()) {
    case Role::empty:
      return "empty so far";
    case Role::ramp:
      return "a counter so far";
    case Role::category:
      return "labels: not predicted, but usable in questions";
    case Role::counter:
      return "a counter";
    case Role::text:
      return "free text";
    case Role::excluded:
      return "excluded";
    case Role::unused:
      return "no name and no values";
    default:
      return "";
  }
}

void Column::report(std::vector<std::string>& notes) const {
  const std::string name = excerpt(info_.name);
  if (changed_on_line_ > 0) {
    std::string kind = role() == Role::signal ? "a signal" : reason();
    if (role() == Role::category) kind = "labels";
    notes.push_back(fmt::format("{} is read as {} from line {}", name, kind, changed_on_line_));
  }
  bad_.report(notes, "bad cells in " + name, "they are read as missing");
  codes_.report(notes, "missing-value codes in " + name, "--missing says which numbers are codes");
  kept_codes_.report(notes, "possible missing-value codes in " + name,
                     "they are kept, since the column has few levels (--missing)");
  unused_.report(notes,
                 (role() == Role::counter ? "breaks in the count of " : "numbers in ") + name,
                 "it is left out (--keep)");
}

void Column::transfer(Archive& archive) {
  archive.bounded(info_.role, Role::signal, Role::unused);
  archive(info_.name, has_place_, is_switch_, has_numeric_labels_, step_, last_, judge_);
  archive.list(spellings_, LogReader::kMaxLabels);
  info_.labels.clear();
  for (const std::string& spelling : spellings_) info_.labels.push_back(cell_text(spelling));
}

std::vector<Column> make_columns(const Sample& sample, const ClockColumns& clock,
                                 const MissingRule& missing, const LogOptions& options) {
  const std::vector<std::string>& names = sample.names;
  std::vector<std::optional<Role>> roles(names.size());
  const auto assign = [&](std::string_view flag, const std::string& list, Role role) {
    for (const std::size_t column : match_columns(flag, list, names)) roles[column] = role;
  };
  assign("--exclude", options.exclude, Role::excluded);
  assign("--categories", options.categories, Role::category);
  assign("--keep", options.keep, Role::signal);
  std::map<std::string_view, std::size_t> places;
  for (std::size_t column = 0; column < names.size(); ++column) {
    places[names[column]] = column;
    if (clock.uses(column) && roles[column] != Role::signal) roles[column] = Role::clock;
  }
  std::vector<std::string> absent;
  for (const std::string& name : options.required) {
    if (const auto place = places.find(name); place != places.end()) {
      roles[place->second] = Role::signal;
    } else {
      absent.push_back(name);
    }
  }
  if (!absent.empty()) {
    throw InputError(fmt::format("it lacks columns that the model needs: {}. For {}, {}",
                                 excerpts(absent), excerpt(absent.front()),
                                 suggest(absent.front(), names)));
  }

  std::vector<Column> columns;
  for (std::size_t column = 0; column < names.size(); ++column) {
    columns.emplace_back(sample, column, missing, roles[column]);
  }
  // Where nothing else has numbers, what rises evenly must be what the log is about.
  if (std::ranges::count(columns, Role::signal, &Column::role) == 0) {
    const bool has_ramps = std::ranges::count(columns, Role::ramp, &Column::role) > 0;
    for (std::size_t column = 0; column < names.size(); ++column) {
      const Role role = columns[column].role();
      if (role == Role::ramp ||
          (role == Role::counter && !has_ramps && !is_counter_name(names[column]))) {
        columns[column] = Column(sample, column, missing, Role::signal);
      }
    }
  }
  return columns;
}

}  // namespace erelong::logs
