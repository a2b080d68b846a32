#pragma once

#include <cstdint>
#include <vector>

#include "erelong/base/fields.h"
#include "erelong/envs/space.h"
#include "erelong/gvf/transition.h"

namespace erelong {

/// Copies of the transitions of an environment: a rollout, or a replay buffer. It grows as needed
/// up to `capacity`, and then each new transition replaces the oldest.
class Tape {
 public:
  explicit Tape(const Space& space, std::size_t capacity = SIZE_MAX);

  void push(const Transition& transition);
  /// Keeps its memory.
  void clear();

  [[nodiscard]] std::size_t size() const { return actions_.size(); }
  [[nodiscard]] bool empty() const { return actions_.empty(); }
  /// Counts from the oldest. The transition borrows from the tape, until the next `push`.
  Transition operator[](std::size_t index) const {
    const std::size_t row = index + oldest_ < size() ? index + oldest_ : index + oldest_ - size();
    return {observation(2 * row),
            {signals_.data() + row * signal_count_, signal_count_},
            observation(2 * row + 1),
            static_cast<Ending>(endings_[row]),
            actions_[row],
            behaviour_[row]};
  }

  void carry(const Fields& fields);

 private:
  [[nodiscard]] Observation observation(std::size_t row) const {
    if (inputs_ == 0) return std::span(&indexes_[row], 1);
    return std::span(&values_[row * inputs_], inputs_);
  }

  int state_count_;
  int action_count_;
  std::size_t inputs_;
  std::size_t signal_count_;
  std::size_t capacity_;
  std::size_t oldest_ = 0;
  /// Two rows for each transition.
  std::vector<std::int32_t> indexes_;
  std::vector<float> values_;
  std::vector<float> signals_;
  std::vector<std::int32_t> actions_;
  std::vector<std::int32_t> endings_;
  std::vector<float> behaviour_;
};

}  // namespace erelong
