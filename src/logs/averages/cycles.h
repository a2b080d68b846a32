#pragma once

#include <array>
#include <span>

#include "erelong/logs/horizon.h"
#include "logs/archive.h"
#include "logs/averages/history.h"

namespace erelong::logs::averaging {

inline constexpr int kHoursInDay = 24;
inline constexpr int kHoursInWeek = 168;

/// The part of the week that one row covers.
struct Passage {
  Passage() = default;
  explicit Passage(const Moment& moment);

  /// Hours since the start of a week, at the row before and at this one. `to` may lie in the next.
  double from = 0;
  double to = 0;
  /// The row follows on from the one before, by a known time of at most a week.
  bool follows = false;
  bool has_clock = false;
};

/// How a signal usually changes in each hour of a cycle, and so what lies ahead at this hour.
template <int kHours>
class Cycle {
 public:
  /// How far ahead the usual changes are summed, in hours.
  static constexpr std::array<double, 3> kReaches{1, 4, 24};
  static constexpr int kTrails = kHours == kHoursInDay ? 3 : 2;
  static constexpr int kFeatures = kReaches.size() + kTrails;

  void add(const Passage& passage, double change, const Rates& rates, bool learning);
  /// Whether most hours have been seen. Until then there are no features.
  [[nodiscard]] bool ready() const { return ready_; }
  /// The fading sums of the usual changes ahead; then how far the usual changes behind would have
  /// lifted the signal above its moving averages.
  void write(const Passage& passage, std::span<double, kFeatures> features) const;
  void restart();
  void transfer(Archive& archive);

 private:
  void close(int hour);
  void look_ahead();

  /// The hour in progress: its change, and how much of it was seen.
  double change_ = 0;
  double covered_ = 0;
  double closed_ = 0;
  bool ready_ = false;
  std::array<double, kTrails> trails_{};
  std::array<double, kHours> usual_{};
  std::array<double, kHours> visits_{};
  /// From the start of each hour.
  std::array<std::array<double, kReaches.size()>, kHours> ahead_{};
};

}  // namespace erelong::logs::averaging
