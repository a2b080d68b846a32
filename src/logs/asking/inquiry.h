#pragma once

#include <optional>
#include <string>
#include <vector>

#include "logs/asking/cascade.h"
#include "logs/asking/reach.h"
#include "logs/asking/situation.h"
#include "logs/asking/witness.h"

namespace erelong::asking {

/// Answers one question that Averages cannot: an event, a what-if or a raw GVF.
///
/// The behaviour is unknown, so a policy is 0 or 1 and only the steps where it is 1 are learned
/// from. Each completes its return with the answer in the next row, whatever was done there. This
/// is tree backup, which needs no ratios.
class Inquiry {
 public:
  /// `plain` is for an average or a total: the same question without its `if`. Throws InputError.
  Inquiry(const Question& question, std::optional<Series::Reading> plain, const Channels& channels,
          const Series& series, Rows& rows);

  /// Reads the offered row, and changes nothing that lasts. Throws InputError.
  void evaluate(const Rows& rows);
  /// Goes on to the row that was evaluated, once `series` and `averages` have.
  Forecast step(const Rows& rows, const Series& series, const logs::Averages& averages,
                bool learning);
  void restart() { witness_.restart(); }

  [[nodiscard]] Evidence evidence(const Channels& channels, const Rows& rows) const;
  [[nodiscard]] const Cascade& cascade() const { return cascade_; }
  Cascade& cascade() { return cascade_; }
  void transfer(logs::Archive& archive);

 private:
  /// What the formula gives beside the GVF. The margins follow.
  enum Extra : std::uint8_t { event, rival, condition, margins };

  [[nodiscard]] std::vector<Signal> extras(const Question& question) const;
  Cascade::Outlook follow_amount(const Series& series, const logs::Averages& averages, bool holds,
                                 Lesson& lesson, Forecast& forecast);

  std::string name_;
  Question::Kind kind_;
  std::optional<Series::Reading> plain_;
  /// The policy reads the row after, so the last step stands in for the coming one.
  bool condition_lags_;
  /// The amount is part of the condition, so its present value says nothing of the answer.
  bool amount_is_action_ = false;
  std::vector<Source> labels_;
  Situation situation_;
  Formula formula_;
  Cascade cascade_;
  Witness witness_;

  /// The possible answers to an event; NaN for other questions.
  double lowest_;
  double highest_;
  Reach reach_;
  double first_amount_;
  /// The last row's answer was open, and could be learned.
  bool open_before_ = false;
  bool settled_before_ = false;
};

}  // namespace erelong::asking
