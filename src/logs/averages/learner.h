#pragma once

#include <span>
#include <string>
#include <vector>

#include "erelong/base/checkpoint.h"
#include "erelong/linear/horde.h"

namespace erelong::logs::averaging {

/// A Horde that is fed a row at a time, and answers for the newest row.
class Learner {
 public:
  Learner(std::vector<Gvf> gvfs, int features, const LeastSquares& rule);

  /// The features of the next row, to be written before each step.
  [[nodiscard]] std::span<float> features() { return next_; }
  /// Learns the transition into the row, whose `signals` are given, unless it does not follow on.
  /// A row that does not `count` is answered, but its own return is not learned.
  void step(std::span<const float> signals, bool learning, bool follows, bool counts);
  [[nodiscard]] std::span<const float> answers() const { return answers_; }

  [[nodiscard]] const Horde& horde() const { return horde_; }
  void save(Checkpoint& checkpoint, const std::string& prefix) const;
  void load(const Checkpoint& checkpoint, const std::string& prefix);

 private:
  Horde horde_;
  std::vector<float> last_;
  std::vector<float> next_;
  std::vector<float> zeros_;
  std::span<const float> answers_;
  /// The Horde's traces lead up to `last_`.
  bool linked_ = false;
};

}  // namespace erelong::logs::averaging
