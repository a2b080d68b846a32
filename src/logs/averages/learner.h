#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "erelong/base/checkpoint.h"
#include "erelong/linear/horde.h"

namespace erelong::logs::averaging {

/// A Horde that is fed a row at a time, and answers for the newest row.
class Learner {
 public:
  Learner(Horde horde, int signals);

  /// The features and the signals of the next row, to be written before each step.
  [[nodiscard]] std::span<float> features() { return features_; }
  [[nodiscard]] std::span<float> signals() { return signals_; }
  /// In the next row these features are answered, but no return is learned for them.
  void leave_out(int first, int count);
  /// Learns the transition into the row, unless it does not follow on, and then answers.
  std::span<const float> step(bool learning, bool follows);

  [[nodiscard]] const Horde& horde() const { return horde_; }
  void save(Checkpoint& checkpoint, const std::string& prefix) const;
  void load(const Checkpoint& checkpoint, const std::string& prefix);

 private:
  Horde horde_;
  std::vector<float> features_;
  std::vector<float> signals_;
  std::vector<std::pair<int, int>> left_out_;
  /// The features as they are learned, in the last row and in this one.
  std::vector<float> last_;
  std::vector<float> next_;
  /// The Horde's traces lead up to `last_`.
  bool linked_ = false;
};

}  // namespace erelong::logs::averaging
