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

/// Says so, with the flags, when a clock cuts too often for much to be learned; else empty.
std::string warning_of_cuts(std::int64_t cuts, std::int64_t rows);

/// Follows a log's time from row to row: elapsed time, gaps and steps back.
///
/// A date such as 03/04 is followed in every order that can read it. An order is ruled out by a
/// date that it cannot read, or by a jump where another order runs on evenly.
class Clock {
 public:
  Clock() = default;
  /// Throws InputError when the newest row comes first.
  Clock(const Sample& sample, const LogOptions& options);

  /// Sets the time, the elapsed time and the cut of `row`. Throws InputError when two orders both
  /// run on evenly but disagree on the elapsed time.
  void tick(std::span<const std::string_view> cells, Decimal decimal, LogRow& row);

  /// How far a row's time lies after the time reached, without moving on; NaN when unknown.
  [[nodiscard]] double ahead(std::span<const std::string_view> cells, Decimal decimal) const;
  /// Whether a row goes back into the time that the ticks so far have covered.
  [[nodiscard]] bool has_covered(std::span<const std::string_view> cells, Decimal decimal) const;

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
    void advance(double time, Step kind);
    /// Whether a step back is so small that the rows are only a little out of order.
    [[nodiscard]] bool is_jitter(double step) const;
    [[nodiscard]] bool is_like_last_pause(double step) const;

    bool live = true;
    /// The ends of the time covered, neither of which one wild stamp can move.
    double first = kMissing;
    double reached = kMissing;
    double last = kMissing;
    double period = kMissing;
    /// The recent step, by which a gap is judged.
    double usual = kMissing;
    /// The last long step, the rows since, and how many like it have come close together.
    double pause = kMissing;
    std::int64_t rows_since_pause = 0;
    std::int64_t pauses = 0;
  };

  [[nodiscard]] std::size_t likeliest_order() const;
  [[nodiscard]] const Track& likeliest() const { return tracks_[likeliest_order()]; }
  [[nodiscard]] Readings read(std::span<const std::string_view> cells, Decimal decimal) const;
  [[nodiscard]] Step judge(const Track& track, double step, bool orders_differ) const;
  void rule_out_orders(std::span<const Readings> times);

  ClockColumns columns_;
  std::array<Track, kDateOrders.size()> tracks_;
  /// NaN unless the options give it.
  double gap_ = kMissing;
  /// Whether some date could be read in more than one way.
  bool order_matters_ = false;
  std::int64_t ticks_ = 0;
  Tally gaps_;
  Tally steps_back_;
  Tally unread_;
};

}  // namespace erelong::logs
