#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "erelong/agents/planner.h"

namespace erelong::successor {

/// Optimal values and policies of the object rooms. Objects never come back, so value iteration
/// can settle the cells of one inventory at a time, from the fullest to the empty one. That takes
/// hundredths of a second, where a solver for any MDP would take minutes.
class SolvedRooms {
 public:
  /// The space must be that of ObjectRooms, with discrete states.
  explicit SolvedRooms(const Space& space);

  /// The optimal value of each state.
  [[nodiscard]] std::vector<float> values(std::span<const double> task) const;
  /// The optimal value at the start.
  [[nodiscard]] double best(std::span<const double> task) const { return values(task)[start_]; }
  /// The exact ψ of an optimal policy for each row of `tasks`. It borrows this.
  [[nodiscard]] std::unique_ptr<SuccessorLibrary> library(const Matrix<double>& tasks) const;

 private:
  class Library;

  struct Move {
    std::int32_t state_next : 23;
    /// The bits of φ.
    std::uint32_t phi : 8;
    std::uint32_t terminates : 1;
  };

  /// The reward of each pattern of bits.
  [[nodiscard]] static std::vector<float> rewards(std::span<const double> task);
  [[nodiscard]] float value_of(Move move, const std::vector<float>& rewards,
                               const std::vector<float>& values) const {
    return rewards[move.phi] + (move.terminates != 0 ? 0 : discount_ * values[move.state_next]);
  }

  Sizes sizes_;
  float discount_;
  int start_ = 0;
  /// Row `state * actions + action`.
  std::vector<Move> moves_;
};

}  // namespace erelong::successor
