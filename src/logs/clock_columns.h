#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "erelong/logs/log_options.h"
#include "logs/archive.h"
#include "logs/layout.h"
#include "logs/stamps.h"

namespace erelong::logs {

/// Whether rising numbers that are named like a time may well be durations or temperatures.
bool may_be_reading(std::string_view label, const std::vector<double>& numbers);

/// Which cells of a row hold its time, and how. The time is the sum of the parts that it has.
class ClockColumns {
 public:
  ClockColumns() { columns_.fill(kNone); }
  /// Finds the clock, or takes the one that the options name. Throws InputError.
  ClockColumns(const Sample& sample, const LogOptions& options);

  [[nodiscard]] bool exists() const;
  [[nodiscard]] bool uses(std::size_t column) const;
  /// Whether times count from 1970, and so can be compared from one file to the next.
  [[nodiscard]] bool has_dates() const { return has_dates_; }
  /// Whether it starts again at midnight.
  [[nodiscard]] bool wraps() const { return !has_dates_ && !has(number_part); }
  /// The first of its cells, for a message.
  [[nodiscard]] std::string_view text(std::span<const std::string_view> cells) const;
  [[nodiscard]] const std::string& description() const { return description_; }
  /// A note on a column that might have been the clock; else empty.
  [[nodiscard]] const std::string& doubt() const { return doubt_; }

  [[nodiscard]] Readings read(std::span<const std::string_view> cells, Decimal decimal) const;

  void transfer(Archive& archive, std::size_t width);

 private:
  enum Part : std::uint8_t {
    stamp_part,
    packed_part,
    number_part,
    year_part,
    month_part,
    day_of_year_part,
    day_part,
    time_of_day_part,
    hhmm_part,
    hour_part,
    minute_part,
    second_part
  };
  static constexpr std::size_t kParts = second_part + 1;
  static constexpr int kNone = -1;
  class Finder;

  [[nodiscard]] bool has(Part part) const { return columns_[part] != kNone; }

  std::array<int, kParts> columns_{};
  /// For number_part: the seconds in its unit, and the time at its zero.
  double unit_ = 1;
  double origin_ = 0;
  /// For stamp_part, which time_of_day_part follows after a blank.
  std::string format_;
  bool has_dates_ = false;
  std::string description_ = "none";
  std::string doubt_;
};

}  // namespace erelong::logs
