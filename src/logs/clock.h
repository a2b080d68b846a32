#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "erelong/logs/reader.h"
#include "logs/clock_columns.h"
#include "logs/text.h"

namespace erelong::logs {

/// Follows a log's time from row to row: elapsed time, gaps and steps back.
///
/// A date such as 03/04 is followed in every order that can read it. An order is ruled out by a
/// date that it cannot read, or by a jump where another order runs on evenly.
class Clock {
 public:
  Clock() = default;
  Clock(const Sample& sample, const LogOptions& options);

  /// Sets the time, the elapsed time and the cut of `row`. Throws InputError when two orders both
  /// run on evenly but disagree on the elapsed time.
  void tick(std::span<const std::string_view> cells, Decimal decimal, LogRow& row);

  /// How far a row's time lies after the last tick, without moving on; NaN when unknown.
  [[nodiscard]] double ahead(std::span<const std::string_view> cells, Decimal decimal) const;
  /// The seconds from the first tick to the last.
  [[nodiscard]] double span() const { return likeliest().last - likeliest().first; }

  [[nodiscard]] const ClockColumns& columns() const { return columns_; }
  [[nodiscard]] std::optional<double> period() const;
  [[nodiscard]] std::string description() const;
  void report(std::vector<std::string>& notes) const;

  void transfer(Archive& archive, std::size_t width);

 private:
  /// From best to worst.
  enum class Step : std::uint8_t { even, gap, back, unread };

  /// The time under one order of dates.
  struct Track {
    bool live = true;
    double first = kMissing;
    double last = kMissing;
    double period = kMissing;
    /// The recent step, by which a gap is judged.
    double usual = kMissing;
  };

  [[nodiscard]] std::size_t likeliest_order() const;
  [[nodiscard]] const Track& likeliest() const { return tracks_[likeliest_order()]; }
  [[nodiscard]] Readings read(std::span<const std::string_view> cells, Decimal decimal) const;
  [[nodiscard]] Step judge(const Track& track, double step, bool orders_differ) const;
  void rule_out_orders(const Sample& sample);

  ClockColumns columns_;
  std::array<Track, kDateOrders.size()> tracks_;
  /// NaN unless the options give it.
  double gap_ = kMissing;
  /// Whether some date could be read in more than one way.
  bool order_matters_ = false;
  Tally gaps_;
  Tally steps_back_;
  Tally unread_;
};

}  // namespace erelong::logs
