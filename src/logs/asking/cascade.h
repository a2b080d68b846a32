#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "erelong/linear/horde.h"
#include "logs/asking/blend.h"

namespace erelong::asking {

/// Learns one GVF in stages, each mixed into the one before as far as that has paid: the base
/// rate, then LSTD on ever longer runs of the features, and last an answer from elsewhere.
class Cascade {
 public:
  /// What is known of one row's answer.
  struct Outlook {
    /// LSTD learns the distance from this, and stays near it while it knows little.
    double anchor;
    double lowest;
    double highest;
    /// The answer from elsewhere, or NaN.
    double other;
  };

  /// `lengths` are the numbers of features that the stages use, in rising order. With `skips_base`
  /// the first stage is taken as it is.
  Cascade(const std::vector<int>& lengths, bool skips_base);

  /// The answer for the row that `lesson` leads into. A lesson that counts needs a finite anchor in
  /// both its rows.
  double step(const Lesson& lesson, std::span<const float> features, const Outlook& outlook);
  /// The base rate as of the last row.
  [[nodiscard]] double base_rate() const { return base_rate_; }
  /// The first stage that has diverged, or null.
  [[nodiscard]] const Divergence* diverged() const;

  void transfer(logs::Archive& archive);
  void save_weights(Checkpoint& checkpoint, const std::string& prefix) const;
  void load_weights(const Checkpoint& checkpoint, const std::string& prefix);

 private:
  /// A learner's first answers are its worst, and must not count against it for long.
  static constexpr double kRecentShare = 0.25;
  /// The base rate forgets only what is past the longest memory.
  static constexpr double kWholeShare = 1000;

  struct Stage {
    Horde horde;
    Blend blend{kRecentShare};
  };

  void end_traces();

  bool skips_base_;
  Blend base_{kWholeShare};
  std::vector<Stage> stages_;
  Blend other_{kRecentShare};
  double base_rate_ = 0;

  std::vector<float> features_before_;
  std::vector<float> zeros_;
  double anchor_before_ = 0;
  bool counted_before_ = false;
  std::int64_t lessons_ = 0;
};

}  // namespace erelong::asking
