#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>

#include "logs/archive.h"
#include "logs/averages/gate.h"
#include "logs/numbers.h"

namespace erelong::logs::averaging {

/// The moving averages of a signal: over 3, 12, 48 and 256 rows, and over all.
enum Span : std::uint8_t { over_3, over_12, over_48, over_256, over_all };
inline constexpr int kSpans = over_all + 1;

/// The share that a new value gets in each moving average but the last.
using Rates = std::array<double, over_all>;
/// For a row that stands for `pace` ordinary ones.
Rates rates_at(double pace);

/// The recent past of one signal.
class History {
 public:
  /// NaN is missing, and changes nothing.
  void add(double value, const Rates& rates);

  /// Whether this row gave a value that was let in.
  [[nodiscard]] bool present() const { return present_; }
  /// The last value let in, or NaN.
  [[nodiscard]] double level() const { return level_; }
  /// The last value may be wild, and has not been let in. `guess` is then the best answer.
  [[nodiscard]] bool in_doubt() const { return !std::isnan(gate_.waiting()); }
  [[nodiscard]] double guess() const { return gate_.guess(level_); }
  /// How far the level moved in this row.
  [[nodiscard]] double change() const { return change_; }
  /// The level less a moving average. It is kept as such, so that an offset costs no precision.
  [[nodiscard]] double above(int span) const { return above_[span]; }
  /// The mean size of recent changes.
  [[nodiscard]] double volatility() const { return volatility_; }
  /// About the mean.
  [[nodiscard]] double variance() const { return variance_; }
  /// The least and the most that an answer can be.
  [[nodiscard]] double lowest() const { return -low_.limit(); }
  [[nodiscard]] double highest() const { return high_.limit(); }

  void transfer(Archive& archive);

 private:
  /// The largest value so far, which bounds answers unless the signal is setting records.
  struct Record {
    void add(double value);
    [[nodiscard]] double limit() const;

    double best = -std::numeric_limits<double>::infinity();
    double times = 0;
    double age = 0;
  };

  Gate gate_;
  bool present_ = false;
  bool has_moved_ = false;
  double count_ = 0;
  double level_ = kMissing;
  double change_ = 0;
  std::array<double, kSpans> above_{};
  double volatility_ = 0;
  double variance_ = 0;
  /// `low_` sees the values negated.
  Record low_;
  Record high_;
};

}  // namespace erelong::logs::averaging
