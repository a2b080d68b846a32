#include "logs/stamps.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "logs/numbers.h"
#include "logs/text.h"

namespace erelong::logs {
namespace {

/// A run of digits, or a month's name.
struct Field {
  int value = 0;
  int digits = 0;
  bool named = false;

  explicit operator bool() const { return digits > 0 || named; }
};

/// Takes the pieces of a stamp from the front of a text.
struct Scanner {
  std::string_view rest;

  bool take(char letter) {
    if (!rest.starts_with(letter)) return false;
    rest.remove_prefix(1);
    return true;
  }

  /// The letter that was taken, or 0.
  char take_any(std::string_view letters) {
    for (const char letter : letters) {
      if (take(letter)) return letter;
    }
    return 0;
  }

  void skip(std::string_view letters) {
    while (take_any(letters) != 0) continue;
  }

  Field number(int most_digits = 9) {
    Field field;
    for (; field.digits < most_digits && !rest.empty() && is_digit(rest.front()); ++field.digits) {
      field.value = 10 * field.value + (rest.front() - '0');
      rest.remove_prefix(1);
    }
    return field;
  }

  [[nodiscard]] std::string_view word() const {
    std::size_t length = 0;
    while (length < rest.size() && is_letter(rest[length])) ++length;
    return rest.substr(0, length);
  }

  bool take_word(std::string_view words) {
    const std::string_view next = word();
    if (next.empty() || !is_among(next, words)) return false;
    rest.remove_prefix(next.size());
    return true;
  }

  Field number_or_month() {
    static constexpr std::array<std::string_view, 12> kMonths{
        "jan january",  "feb february", "mar march",  "apr april",          "may",
        "jun june",     "jul july",     "aug august", "sep sept september", "oct october",
        "nov november", "dec december"};
    if (const Field field = number()) return field;
    for (std::size_t month = 0; month < kMonths.size(); ++month) {
      if (take_word(kMonths[month])) return {.value = static_cast<int>(month) + 1, .named = true};
    }
    return {};
  }

  double fraction() {
    const Field field = number();
    while (number()) continue;
    double unit = 1;
    for (int digit = 0; digit < field.digits; ++digit) unit *= 10;
    return field.value / unit;
  }
};

double time_of_day(int hour, int minute, double second) {
  return minute < 60 && second < 61 ? 3600.0 * hour + 60.0 * minute + second : kMissing;
}

/// The zone's seconds ahead of UTC. One that is only named, such as CET, counts as UTC.
double take_zone(Scanner& in) {
  in.skip(" ");
  if (in.word().size() <= 5) in.rest.remove_prefix(in.word().size());
  const char sign = in.take_any("+-");
  if (sign == 0) return 0;
  const Field hours = in.number(2);
  in.take(':');
  const Field minutes = in.number(2);
  return hours ? (sign == '-' ? -1 : 1) * time_of_day(hours.value, minutes.value, 0) : kMissing;
}

/// Hours may pass 24, as a stopwatch's do. Only after a date can 1200 or 12.00 be a time.
double take_time(Scanner& in, bool after_date) {
  Field hour = in.number();
  Field minute;
  Field second;
  if (after_date && (hour.digits == 4 || hour.digits == 6)) {
    const int packed = hour.digits == 4 ? 100 * hour.value : hour.value;
    hour.value = packed / 10'000;
    minute.value = packed / 100 % 100;
    second = {packed % 100, hour.digits - 4};
  } else {
    const char mark = in.take_any(after_date ? ":.-" : ":.");
    minute = in.number(2);
    if (in.take(mark)) second = in.number(2);
    const bool whole = mark == ':' || after_date || (second.digits == 2 && minute.digits == 2);
    if (!hour || !minute || !whole) return kMissing;
  }
  double fraction = 0;
  if (in.take_any(".,:") != 0) {
    fraction = in.fraction();
    // A spreadsheet shows a time with a fraction as 30:47.1, without its hours.
    if (!second) return time_of_day(0, 0, minute.value + fraction) + 60.0 * hour.value;
  }
  in.skip(" ");
  if (in.take_word("am")) hour.value %= 12;
  if (in.take_word("pm")) hour.value = hour.value % 12 + 12;
  return time_of_day(hour.value, minute.value, second.value + fraction) - take_zone(in);
}

double date_of(Field year, Field month, Field day) {
  const bool fits = (year.digits == 2 || year.digits == 4) && month.digits <= 2 && day.digits > 0 &&
                    day.digits <= 2;
  return fits ? midnight(year.value, month.value, day.value) : kMissing;
}

Readings certain(double seconds) { return {seconds, seconds, seconds}; }

/// Takes a date, and the time as well when it stands before the year.
std::optional<Stamp> take_date(Scanner& in) {
  if (in.take_word("mon tue wed thu fri sat sun monday tuesday wednesday thursday friday "
                   "saturday sunday")) {
    in.skip(", ");
  }
  const std::string_view start = in.rest;
  const Field first = in.number_or_month();
  if (first.digits == 8 && !in.rest.empty() && in.rest.front() != '.') {
    return Stamp{certain(parse_packed(start.substr(0, 8))), true};
  }
  const char mark = in.take_any("-/. ");
  in.skip(" ");
  const Field second = in.number_or_month();
  if (!first || mark == 0 || !second) return std::nullopt;
  if (in.rest.empty() && first.digits == 4 && second.digits == 2 && mark == '-') {
    return Stamp{certain(midnight(first.value, second.value, 1)), true};
  }
  const bool named = first.named || second.named;
  if (named) in.take(',');
  if (!in.take(mark)) return std::nullopt;
  in.skip(" ");
  // Three numbers between blanks are a date only when a time follows.
  if (Scanner ahead = in; mark == ' ' && !named) {
    if (!ahead.number() || !ahead.take(' ') || !ahead.number() || !ahead.take(':')) {
      return std::nullopt;
    }
  }

  if (Scanner ahead = in; first.named && ahead.number() && ahead.take(':')) {
    const double time = take_time(in, true);
    in.skip(" ");
    return Stamp{certain(date_of(in.number(), first, second) + time), true, true};
  }
  const Field third = in.number();
  if (first.digits == 4) return Stamp{certain(date_of(first, second, third)), true};
  if (first.named) return Stamp{certain(date_of(third, first, second)), true};
  if (second.named) return Stamp{certain(date_of(third, second, first)), true};
  return Stamp{
      {date_of(third, second, first), date_of(third, first, second), date_of(first, second, third)},
      true};
}

double whole_time(std::string_view text, bool after_date) {
  Scanner in{text};
  const double seconds = take_time(in, after_date);
  return in.rest.empty() ? seconds : kMissing;
}

}  // namespace

std::optional<Stamp> parse_stamp(std::string_view text) {
  Scanner in{text};
  if (std::optional<Stamp> stamp = take_date(in)) {
    if (!in.rest.empty()) {
      const bool apart = in.take_any("T _,:-") != 0;
      in.skip(" ");
      const double time = apart && !stamp->has_time ? whole_time(in.rest, true) : kMissing;
      for (double& seconds : stamp->seconds) seconds += time;
      stamp->has_time = true;
    }
    if (std::ranges::any_of(stamp->seconds, [](double at) { return !std::isnan(at); })) {
      return stamp;
    }
  }
  const double time = whole_time(text, false);
  if (std::isnan(time)) return std::nullopt;
  return Stamp{certain(time), false, true};
}

double parse_time_of_day(std::string_view text) { return whole_time(text, false); }

double parse_packed(std::string_view digits) {
  const bool fits = digits.size() == 8 || digits.size() == 12 || digits.size() == 14;
  if (!fits || !std::ranges::all_of(digits, is_digit)) return kMissing;
  Scanner in{digits};
  const int year = in.number(4).value;
  const int month = in.number(2).value;
  const int day = in.number(2).value;
  if (year < 1900 || year > 2200) return kMissing;
  return midnight(year, month, day) + (in.rest.empty() ? 0 : take_time(in, true));
}

double midnight(double year, double month, double day) {
  if (!(year >= 0 && year <= 9999 && month >= 1 && month <= 12 && day >= 1 && day <= 31)) {
    return kMissing;
  }
  if (year < 100) year += year < 69 ? 2000 : 1900;
  const auto date =
      std::chrono::year(static_cast<int>(year)) / static_cast<int>(month) / static_cast<int>(day);
  if (!date.ok()) return kMissing;
  return kSecondsInDay *
         static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count());
}

}  // namespace erelong::logs
