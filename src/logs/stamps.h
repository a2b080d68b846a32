#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace erelong::logs {

inline constexpr double kSecondsInDay = 86'400;

/// The orders in which a date such as 03/04/05 can be read, likeliest first.
inline constexpr std::array<std::string_view, 3> kDateOrders{"dmy", "mdy", "ymd"};
/// A time in seconds under each order; NaN where the order gives no date.
using Readings = std::array<double, kDateOrders.size()>;

/// A date, a time of day or both. A time with no zone is taken as UTC.
struct Stamp {
  Readings seconds{};
  bool has_date = false;
  bool has_time = false;
};

/// Reads the spellings that docs/logs.md lists. Plain numbers are not stamps.
std::optional<Stamp> parse_stamp(std::string_view text);
/// Seconds since midnight, or NaN. Unlike `parse_stamp`, it takes 10.03.04 for a time.
double parse_time_of_day(std::string_view text);
/// Seconds since 1970 for 20240131, which HHMM or HHMMSS may follow; or NaN.
double parse_packed(std::string_view digits);
/// Seconds since 1970 at the start of a day, or NaN. A year below 100 lies in 1969 to 2068.
double midnight(double year, double month, double day);

/// Seconds since 1970 under a format such as "%d.%m.%Y %H:%M", or NaN.
double parse_formatted(std::string_view text, const std::string& format);

}  // namespace erelong::logs
