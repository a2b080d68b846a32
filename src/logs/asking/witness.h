#pragma once

#include <cstdint>
#include <string>

#include "erelong/logs/forecaster.h"
#include "logs/archive.h"

namespace erelong::asking {

/// Counts what a learned question's answers rest on, and says when that is too little.
class Witness {
 public:
  static constexpr std::int64_t kFewestRows = 50;
  /// Episodes, or horizons' worth of rows.
  static constexpr int kFewestEpisodes = 3;
  static constexpr std::int64_t kFewestStretches = 5;

  explicit Witness(const Question& question);

  /// The policy in a step that is being learned: 0, 1 or NaN.
  void see_policy(double policy);
  /// A step that was learned from.
  void see_lesson(double continuation, bool event, bool rival_event);
  /// An event with no known row before it to learn from.
  void see_lost_episode() { ++lost_episodes_; }

  [[nodiscard]] bool suffices() const;
  /// Whether to answer in a row. Where the condition does not hold, that takes evidence of what
  /// follows when it begins, in situations like this one.
  bool answers(bool condition_holds, bool familiar);
  /// Forgets the rows that it declined.
  void restart() { unfamiliar_rows_ = 0; }

  [[nodiscard]] Evidence evidence() const;
  void transfer(logs::Archive& archive);

 private:
  [[nodiscard]] std::string counts() const;
  [[nodiscard]] std::string reason() const;

  bool has_event_;
  bool has_rival_;
  bool has_condition_;

  Evidence counts_;
  /// The sum of 1 − γ: the episodes or horizons that the rows span.
  double spanned_ = 0;
  bool holding_ = false;
  bool ever_failed_ = false;
  std::int64_t unfamiliar_rows_ = 0;
  std::int64_t lost_episodes_ = 0;
};

}  // namespace erelong::asking
