#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "logs/archive.h"
#include "logs/numbers.h"

namespace erelong::logs::averaging {

/// Keeps wild values from being learned. A jump far larger than the recent ones waits for the
/// next value: if that goes back, the jump is dropped, and otherwise it is let in a row late. A
/// huge jump waits for several, since a faulty sensor may give a few wild values in a row.
class Gate {
 public:
  /// Takes a value that is not missing, and the last one let in. Returns what to let in, or NaN.
  double admit(double value, double last) {
    const double jump = std::abs(value - last);
    if (++rows_since_drop_ > kMemory) dropped_ = {};
    // Spikes that keep coming are part of the signal, so two dropped ones open the gate.
    const auto usual = [&] { return std::max(largest_, std::min(dropped_[0], dropped_[1])); };
    if (!std::isnan(waiting_)) {
      const double waited = std::exchange(waiting_, kMissing);
      const double waited_jump = std::abs(waited - last);
      // A signal that has never moved has only its size to go by.
      const double huge = kHuge * (largest_ > 0 ? usual() : std::max(usual(), std::abs(last)));
      if (huge > 0 && std::min(jump, waited_jump) > huge && ++repeats_ < kMostRepeats) {
        waiting_ = value;
        return kMissing;
      }
      repeats_ = 0;
      if (kFence * jump >= waited_jump) {
        // The value that confirms a jump may be wild itself.
        const bool sound = std::abs(value - waited) <= kFence * waited_jump;
        if (!sound) waiting_ = value;
        largest_ = std::max(largest_, sound ? jump : waited_jump);
        return sound ? value : waited;
      }
      dropped_ = {waited_jump, dropped_[0]};
      rows_since_drop_ = 0;
    }
    if (jump > kFence * usual()) {
      waiting_ = value;
      return kMissing;
    }
    largest_ = std::max(largest_ * (1 - 1 / kMemory), jump);
    return value;
  }

  /// The value that waits, or NaN.
  [[nodiscard]] double waiting() const { return waiting_; }

  /// Where the signal will be if a value waits. It may well have stepped to that value, but after
  /// a spike of much the same size, a return is as likely.
  [[nodiscard]] double guess(double last) const {
    const double jump = std::abs(waiting_ - last);
    const bool has_precedent = jump <= kFence * dropped_[0] && dropped_[0] <= kFence * jump;
    return has_precedent && repeats_ == 0 ? (last + waiting_) / 2 : waiting_;
  }

  void transfer(Archive& archive) {
    archive(waiting_, largest_, dropped_[0], dropped_[1], rows_since_drop_, repeats_);
  }

 private:
  static constexpr double kFence = 4;
  static constexpr double kHuge = 100;
  static constexpr double kMostRepeats = 8;
  static constexpr double kMemory = 4000;

  double waiting_ = kMissing;
  double largest_ = 0;
  std::array<double, 2> dropped_{};
  double rows_since_drop_ = 0;
  /// The values that have stayed with a huge jump.
  double repeats_ = 0;
};

}  // namespace erelong::logs::averaging
