#pragma once

#include <algorithm>

#include "logs/archive.h"

namespace erelong::asking {

/// The step into a row.
struct Lesson {
  /// Whether to learn from it. If not, the traces end here.
  bool counts = false;
  double cumulant = 0;
  double continuation = 0;
};

/// Finds the w for which `from + w (to − from)` has best predicted the return: LSTD(1) with one
/// feature. Returns that are still open, or were cut off, are completed by the prediction.
class Blend {
 public:
  /// It remembers a `share` of the horizons or episodes so far, and at most 500.
  explicit Blend(double share) : share_(share) {}

  /// Takes the two answers for the row that `lesson` leads into.
  void step(const Lesson& lesson, double from, double to) {
    if (lesson.counts) {
      constexpr double kLeastMemory = 10;
      constexpr double kMostMemory = 500;
      const double ended = 1 - lesson.continuation;
      spanned_ += ended;
      const double kept = 1 - ended / std::clamp(share_ * spanned_, kLeastMemory, kMostMemory);
      trace_ += gap_;
      gain_ = kept * gain_ + trace_ * (lesson.cumulant + lesson.continuation * from - from_);
      spread_ = kept * spread_ + trace_ * (gap_ - lesson.continuation * (to - from));
    }
    trace_ *= lesson.counts ? lesson.continuation : 0;
    from_ = from;
    gap_ = to - from;
  }

  [[nodiscard]] bool known() const { return spread_ > 0; }
  [[nodiscard]] double weight() const { return known() ? gain_ / spread_ : 0; }
  /// The best answer between the last two.
  [[nodiscard]] double mixed() const { return from_ + std::clamp(weight(), 0.0, 1.0) * gap_; }

  void transfer(logs::Archive& archive) { archive(spanned_, trace_, gain_, spread_, from_, gap_); }

 private:
  double share_;
  double spanned_ = 0;
  double trace_ = 0;
  double gain_ = 0;
  double spread_ = 0;
  double from_ = 0;
  double gap_ = 0;
};

}  // namespace erelong::asking
