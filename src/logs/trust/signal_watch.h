#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "erelong/logs/surprise.h"
#include "logs/archive.h"
#include "logs/numbers.h"

namespace erelong::logs {

/// A mean and a variance: plain at first, then over about the last `memory` values.
struct FadingSpread {
  double count = 0;
  double mean = 0;
  double variance = 0;

  void add(double value, double memory) {
    count = std::min(count + 1, memory);
    const double rate = 1 / count;
    const double distance = value - mean;
    mean = without_dust(mean + rate * distance);
    variance = without_dust((1 - rate) * (variance + rate * distance * distance));
  }
  /// What fades for long would become subnormal, and slow.
  static double without_dust(double number) { return std::abs(number) < 1e-200 ? 0 : number; }

  void transfer(Archive& archive) { archive(count, mean, variance); }
};

/// The two surprise scores of one signal.
class SignalWatch {
 public:
  SurpriseScores add(double value, const SurpriseOptions& options, bool learning) {
    if (!(std::abs(value) <= kLargestReading)) return {};
    if (run_++ == 0) last_ = before_ = steady_ = level_ = value;
    const double steady = std::clamp(value, std::min(last_, before_), std::max(last_, before_));
    const double step = std::abs(steady - steady_);
    const double changed = sudden(std::abs(value - level_), options.alarm_limit);
    before_ = last_;
    last_ = value;
    steady_ = steady;
    if (step > 0 && (resolution_ == 0 || step < resolution_)) resolution_ = step;
    const double rate = 1 / static_cast<double>(std::min(run_, kSmoothRows));
    level_ = FadingSpread::without_dust(level_ + rate * (steady - level_));
    roughness_ = FadingSpread::without_dust(roughness_ + 0.5 * rate * (step - roughness_));
    return {changed, run_ < kSmoothRows ? 0 : lasting(options, learning)};
  }

  void cut() { run_ = 0; }
  [[nodiscard]] bool has_reference(const SurpriseOptions& options) const {
    return compared_ + kSmoothRows > options.reference;
  }

  void transfer(Archive& archive) {
    archive(run_, last_, before_, steady_, level_, roughness_, resolution_, moves_, squared_move_,
            largest_move_, compared_, levels_, roughnesses_);
  }

 private:
  static constexpr std::int64_t kSmoothRows = 16;
  static constexpr std::int64_t kLeastMoves = 100;
  static constexpr std::int64_t kMoveRows = 1000;
  static constexpr double kHighestScore = 1000;
  /// Roughness is skewed upwards, so it is allowed more standard deviations than the level.
  static constexpr double kRoughnessAllowance = 1.5;

  static double in_limits(double distance, double limit) {
    if (distance >= kHighestScore * limit) return distance > 0 ? kHighestScore : 0;
    return distance / limit;
  }

  /// Compares the distance from the moving average with its usual size. A signal that often steps,
  /// such as a pump that switches, must also beat its recent record.
  double sudden(double move, double deviations) {
    const double limit = std::max(
        {deviations * std::sqrt(squared_move_), 1.5 * largest_move_, 1e-9 * std::abs(level_)});
    const bool ready = ++moves_ > kLeastMoves;
    const double score = ready ? in_limits(move, limit) : 0;
    // One wild value must not blind the watch.
    if (ready && limit > 1e-6 * move) move = std::min(move, 2 * limit);
    squared_move_ +=
        (move * move - squared_move_) / static_cast<double>(std::min(moves_, kMoveRows));
    squared_move_ = FadingSpread::without_dust(squared_move_);
    largest_move_ =
        std::max(FadingSpread::without_dust(largest_move_ * (1 - 0.5 / kMoveRows)), move);
    return score;
  }

  double lasting(const SurpriseOptions& options, bool learning) {
    double score = 0;
    const bool complete = has_reference(options);
    if (complete) {
      // A signal that hardly moved is given the spread that its rounding may have hidden.
      const double least = std::max(resolution_ / 8, 1e-9 * std::abs(levels_.mean));
      const auto limit = [&](const FadingSpread& spread) {
        return options.alarm_limit * std::max(std::sqrt(spread.variance), least);
      };
      score = std::max(in_limits(std::abs(level_ - levels_.mean), limit(levels_)),
                       in_limits(std::max(roughness_ - roughnesses_.mean, 0.0),
                                 kRoughnessAllowance * limit(roughnesses_)));
    }
    if (!complete || (learning && score < 1 && options.reference_memory > 0)) {
      const double memory = std::max(options.reference, options.reference_memory);
      levels_.add(level_, memory);
      roughnesses_.add(roughness_, memory);
      ++compared_;
    }
    return score;
  }

  /// The values since the last cut.
  std::int64_t run_ = 0;
  double last_ = 0;
  double before_ = 0;
  /// The median of the last three values, which one wild value does not move.
  double steady_ = 0;
  /// Moving averages of that median, and of the size of its steps.
  double level_ = 0;
  double roughness_ = 0;
  /// The smallest step so far.
  double resolution_ = 0;

  std::int64_t moves_ = 0;
  double squared_move_ = 0;
  double largest_move_ = 0;

  /// The rows that the reference rests on.
  std::int64_t compared_ = 0;
  FadingSpread levels_;
  FadingSpread roughnesses_;
};

}  // namespace erelong::logs
