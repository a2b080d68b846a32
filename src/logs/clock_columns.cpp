#include "logs/clock_columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "erelong/base/error.h"
#include "logs/choices.h"
#include "logs/names.h"
#include "logs/text.h"

namespace erelong::logs {
namespace {

struct TimeUnit {
  std::string_view words;
  std::string_view name;
  double seconds;
};

constexpr std::array<std::string_view, 7> kUnitFlags{"ns", "us", "ms", "s", "min", "h", "d"};
constexpr std::array<TimeUnit, kUnitFlags.size()> kUnits{{
    {"ns nsec nanos nanoseconds", "nanoseconds", 1e-9},
    {"us \u00B5s \u03BCs usec micros microseconds", "microseconds", 1e-6},
    {"ms msec millis milliseconds", "milliseconds", 1e-3},
    {"s sec secs seconds", "seconds", 1},
    {"min mins minutes", "minutes", 60},
    {"h hr hrs hours", "hours", 3600},
    {"d days", "days", kSecondsInDay},
}};
constexpr int kSeconds = 3;
constexpr int kDays = 6;
/// Spreadsheets count days from 30 December 1899.
constexpr double kSerialOrigin = -25'569 * kSecondsInDay;

/// From 1985 to 2096.
bool is_recent(double seconds) { return seconds > 4.7e8 && seconds < 4e9; }

/// The unit in which a number is a recent date, or -1.
int epoch_unit(double number) {
  for (int unit = 0; unit <= kSeconds; ++unit) {
    if (is_recent(number * kUnits[unit].seconds)) return unit;
  }
  return -1;
}

/// The unit that a column's name or row of units gives, or -1.
int named_unit(std::string_view label) {
  for (int unit = 0; unit <= kDays; ++unit) {
    if (has_word(label, kUnits[unit].words)) return unit;
  }
  return -1;
}

/// Whether rising numbers start near 0, lie above any weather in kelvin, or mostly step alike.
bool is_unlike_temperature(const std::vector<double>& numbers) {
  constexpr double kHot = 400;
  if (std::abs(numbers.front()) <= numbers.back() - numbers.front() || numbers.front() > kHot) {
    return true;
  }
  std::size_t alike = 0;
  for (std::size_t i = 2; i < numbers.size(); ++i) {
    const double step = numbers[i] - numbers[i - 1];
    alike += std::abs(step - (numbers[i - 1] - numbers[i - 2])) < 0.05 * step ? 1 : 0;
  }
  return 4 * (alike + 2) >= 3 * numbers.size();
}

}  // namespace

bool may_be_reading(std::string_view label, const std::vector<double>& numbers) {
  if (epoch_unit(numbers.front()) >= 0) return false;
  return is_duration_name(label) ||
         (is_bare_t(label) && named_unit(label) < 0 && !is_unlike_temperature(numbers));
}

class ClockColumns::Finder {
 public:
  Finder(ClockColumns& clock, const Sample& sample, const LogOptions& options)
      : clock_(clock),
        sample_(sample),
        options_(options),
        given_(!options.clock.empty()),
        given_unit_(choose("--time-unit", options.time_unit, kUnitFlags)),
        candidates_(match_columns("--clock", options.clock, sample.names)) {
    if (given_) return;
    candidates_.resize(sample.names.size());
    std::iota(candidates_.begin(), candidates_.end(), 0);
    for (const std::size_t kept : match_columns("--keep", options.keep, sample.names)) {
      std::erase(candidates_, kept);
    }
  }

  void run() {
    std::string how;
    if (find_formatted() || find_stamp() || find_parts() || find_number(how) ||
        find_time_of_day()) {
      describe(how);
    } else if (doubted_) {
      clock_.doubt_ = fmt::format("{} rises, but may be no time; if it is the clock, give --clock",
                                  excerpt(sample_.names[*doubted_]));
    }
    const bool all_used =
        std::ranges::all_of(candidates_, [&](std::size_t column) { return clock_.uses(column); });
    if ((given_ && !all_used) || (!options_.time_format.empty() && clock_.format_.empty())) {
      throw InputError(
          fmt::format("line {}: no time can be read from {}; check --clock and --time-format",
                      sample_.lines.front().number,
                      excerpt(given_ ? sample_.rows.front()[candidates_.front()]
                                     : sample_.lines.front().text)));
    }
  }

 private:
  /// Whether most of the cells of a column that are not missing pass a test.
  template <class Test>
  [[nodiscard]] bool mostly(std::size_t column, Test test) const {
    int balance = 0;
    for (const Cells& row : sample_.rows) {
      if (!says_missing(row[column])) balance += test(row[column]) ? 1 : -1;
    }
    return balance > 0;
  }

  /// Gives a part the first unused column that passes a test.
  template <class Test>
  bool assign(Part part, Test test) {
    for (const std::size_t column : candidates_) {
      if (clock_.uses(column) || !test(column)) continue;
      clock_.columns_[part] = static_cast<int>(column);
      return true;
    }
    return false;
  }

  [[nodiscard]] bool is_named(std::size_t column, std::string_view names) const {
    const std::vector<std::string> words = words_of(sample_.names[column]);
    return is_among(std::accumulate(words.begin(), words.end(), std::string()), names);
  }

  [[nodiscard]] bool lies_in(std::size_t column, double low, double high) const {
    return mostly(column, [&](std::string_view cell) {
      const double number = parse_number(cell, sample_.layout.decimal);
      return number >= low && number <= high;
    });
  }

  bool assign_named(Part part, std::string_view names, double low, double high) {
    return assign(part, [&](std::size_t column) {
      // Unnamed parts that --clock lists stand in order, largest first.
      const bool by_place = given_ && candidates_.size() >= 3 && !sample_.named[column];
      return (by_place || is_named(column, names)) && lies_in(column, low, high);
    });
  }

  bool find_formatted() {
    const std::string& format = options_.time_format;
    if (format.empty()) return false;
    clock_.format_ = format;
    const bool is_pair = given_ && candidates_.size() == 2;
    if (is_pair) clock_.columns_[time_of_day_part] = static_cast<int>(candidates_.back());
    for (const std::size_t column : candidates_) {
      clock_.columns_[stamp_part] = static_cast<int>(column);
      for (const Cells& row : sample_.rows) {
        const double time = clock_.read(row, sample_.layout.decimal).front();
        clock_.has_dates_ = std::abs(time) > 2 * kSecondsInDay;
        if (!std::isnan(time)) return true;
      }
    }
    clock_ = ClockColumns();
    return true;
  }

  bool find_stamp() {
    const auto dated = [&](bool timed) {
      return [this, timed](std::size_t column) {
        const bool has_times = std::ranges::any_of(sample_.rows, [&](const Cells& row) {
          return parse_stamp(row[column]).value_or(Stamp{}).has_time;
        });
        return (has_times || !timed) && mostly(column, [](std::string_view cell) {
                 return parse_stamp(cell).value_or(Stamp{}).has_date;
               });
      };
    };
    const auto packed = [&](std::size_t column) {
      const std::string& name = sample_.names[column];
      const bool spelled = has_word(name, "yyyymmdd yyyymmddhhmm yyyymmddhhmmss");
      return (given_ || spelled || is_time_name(name)) && given_unit_ < 0 &&
             mostly(column, [](std::string_view cell) { return !std::isnan(parse_packed(cell)); });
    };
    // Spreadsheets write a date with a time of midnight beside the real time.
    const auto at_midnight = [&](std::size_t column) {
      return std::ranges::all_of(sample_.rows, [&](const Cells& row) {
        const double time = clock_.read(row, sample_.layout.decimal).front();
        return row[column].empty() || !(std::fmod(time, kSecondsInDay) > 0);
      });
    };
    if (!assign(stamp_part, dated(true)) && !assign(stamp_part, dated(false)) &&
        !assign(packed_part, packed)) {
      return false;
    }
    clock_.has_dates_ = true;
    if (at_midnight(clock_.columns_[clock_.has(stamp_part) ? stamp_part : packed_part]))
      find_time_of_day();
    return true;
  }

  bool find_parts() {
    if (!assign_named(year_part, "year yr yy yyyy jahr", 0, 9999)) return false;
    if (assign_named(month_part, "month mon mo mm monat", 1, 12)) {
      assign_named(day_part, "day dd dy tag", 1, 31);
    } else if (!assign_named(day_of_year_part, "doy dayofyear jday julianday day", 1, 367)) {
      clock_ = ClockColumns();
      return false;
    }
    clock_.has_dates_ = true;
    find_time_of_day();
    return true;
  }

  bool find_time_of_day() {
    const bool is_text = assign(time_of_day_part, [&](std::size_t column) {
      return mostly(column, [](auto cell) { return !std::isnan(parse_time_of_day(cell)); });
    });
    if (is_text) return true;
    // --clock gives unnamed parts by place, and there an hour comes next.
    const auto is_hhmm = [&](std::size_t column) {
      return is_named(column, "hhmm hourminute hourminutertm hourmin hrmin hrmn") &&
             lies_in(column, 0, 2400);
    };
    if (assign(hhmm_part, is_hhmm)) return true;
    if (!assign_named(hour_part, "hour hr hh stunde", 0, 24)) return false;
    if (assign_named(minute_part, "minute min mn mm", 0, 59)) {
      assign_named(second_part, "second sec ss", 0, 61);
    } else if (!clock_.has_dates_) {
      clock_.columns_[hour_part] = kNone;
    }
    return clock_.has(hour_part);
  }

  [[nodiscard]] std::vector<double> numbers(std::size_t column) const {
    std::vector<double> found;
    for (const Cells& row : sample_.rows) {
      const double number = parse_number(row[column], sample_.layout.decimal);
      if (!std::isnan(number)) found.push_back(number);
    }
    return found;
  }

  [[nodiscard]] bool runs_like_a_clock(std::size_t column) const {
    const std::vector<double> times = numbers(column);
    if (2 * times.size() <= sample_.rows.size()) return false;
    if (given_) return true;
    const std::size_t steps = times.size() - 1;
    std::size_t forward = 0;
    std::size_t back = 0;
    bool even = steps >= 10;
    for (std::size_t i = 1; i < times.size(); ++i) {
      const double step = times[i] - times[i - 1];
      forward += step > 0 ? 1 : 0;
      back += step < 0 ? 1 : 0;
      even = even && std::abs(step - (times[1] - times[0])) < 1e-6 * step;
    }
    const bool is_epoch = epoch_unit(times.front()) >= 0;
    if (is_time_name(sample_.names[column])) {
      // Such numbers are times however they jitter, and so is a first column that only falls:
      // the clock then refuses a log whose newest row comes first.
      const bool dated = is_epoch && std::abs(times.back() / times.front() - 1) < 0.1;
      if ((dated && forward + back > 0) || (column == 0 && steps >= 10 && back == steps)) {
        return true;
      }
      // A coarse clock stands still for many rows; a duration such as CycleTime also goes back.
      return (back <= steps / 10 && 2 * forward > steps) ||
             (back == 0 && (column == 0 || is_epoch));
    }
    // Without a name to go by, a slowly rising signal must not be taken for the clock.
    return column == 0 && back == 0 && forward > 0 &&
           (is_epoch || (even && !sample_.named[column] && times[1] - times[0] != 1));
  }

  [[nodiscard]] std::string label_of(std::size_t column) const {
    return sample_.names[column] + " " + sample_.units[column];
  }

  bool find_number(std::string& how) {
    const auto is_clock = [&](std::size_t column) {
      if (!runs_like_a_clock(column)) return false;
      const std::vector<double> times = numbers(column);
      if (given_ || given_unit_ >= 0 || !may_be_reading(label_of(column), times)) return true;
      if (times.back() > times.front()) doubted_ = column;
      return false;
    };
    if (!assign(number_part, is_clock)) return false;
    const std::size_t column = clock_.columns_[number_part];
    const std::string label = label_of(column);
    const double first = numbers(column).front();
    int unit = given_unit_ >= 0 ? given_unit_ : named_unit(label);
    if (unit < 0) unit = epoch_unit(first);
    if ((unit < 0 || unit == kDays) && has_word(label, "date datetime datum") &&
        is_recent(first * kSecondsInDay + kSerialOrigin)) {
      unit = kDays;
      clock_.origin_ = kSerialOrigin;
    }
    clock_.unit_ = kUnits[unit < 0 ? kSeconds : unit].seconds;
    clock_.has_dates_ = is_recent(first * clock_.unit_ + clock_.origin_);
    how = unit < 0 ? ", taken as seconds" : fmt::format(", in {}", kUnits[unit].name);
    if (clock_.has_dates_) how += clock_.origin_ == 0 ? " since 1970" : " as spreadsheets count";
    return true;
  }

  void describe(const std::string& how) {
    std::vector<std::string> names;
    for (const int column : clock_.columns_) {
      if (column != kNone) names.push_back(sample_.names[column]);
    }
    clock_.description_ = excerpts(names) + how;
  }

  ClockColumns& clock_;
  const Sample& sample_;
  const LogOptions& options_;
  bool given_;
  int given_unit_;
  std::vector<std::size_t> candidates_;
  std::optional<std::size_t> doubted_;
};

ClockColumns::ClockColumns(const Sample& sample, const LogOptions& options) : ClockColumns() {
  if (options.clock != "none") Finder(*this, sample, options).run();
}

bool ClockColumns::exists() const { return std::ranges::max(columns_) != kNone; }

bool ClockColumns::uses(std::size_t column) const {
  return std::ranges::find(columns_, static_cast<int>(column)) != columns_.end();
}

std::string_view ClockColumns::text(std::span<const std::string_view> cells) const {
  return cells[*std::ranges::find_if(columns_, [](int column) { return column != kNone; })];
}

Readings ClockColumns::read(std::span<const std::string_view> cells, Decimal decimal) const {
  const auto cell = [&](Part part) { return cells[columns_[part]]; };
  const auto number = [&](Part part, double otherwise) {
    return has(part) ? parse_number(cell(part), decimal) : otherwise;
  };
  Readings readings{};
  double shared = 0;
  if (has(stamp_part) && !format_.empty()) {
    shared = parse_formatted(has(time_of_day_part)
                                 ? fmt::format("{} {}", cell(stamp_part), cell(time_of_day_part))
                                 : cell(stamp_part),
                             format_);
  } else {
    if (has(stamp_part)) {
      const Stamp stamp = parse_stamp(cell(stamp_part)).value_or(Stamp{});
      readings = stamp.seconds;
      if (!stamp.has_date) shared = kMissing;
    }
    if (has(packed_part)) shared += parse_packed(cell(packed_part));
    if (has(year_part))
      shared += midnight(number(year_part, 0), number(month_part, 1), number(day_part, 1));
    if (has(time_of_day_part)) shared += parse_time_of_day(cell(time_of_day_part));
    if (has(hhmm_part)) {
      const double hhmm = number(hhmm_part, 0);
      shared += std::floor(hhmm / 100) * 3600 + std::fmod(hhmm, 100) * 60;
    }
    shared += number(number_part, 0) * unit_ + origin_ +
              (number(day_of_year_part, 1) - 1) * kSecondsInDay + number(hour_part, 0) * 3600 +
              number(minute_part, 0) * 60 + number(second_part, 0);
  }
  for (double& reading : readings) reading += shared;
  return readings;
}

void ClockColumns::transfer(Archive& archive, std::size_t width) {
  for (int& column : columns_) archive.bounded(column, kNone, static_cast<int>(width) - 1);
  archive(unit_, origin_, format_, has_dates_, description_);
}

}  // namespace erelong::logs
