#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "agents/successor/counted_model.h"

namespace erelong::successor {

/// Value iteration for one task inside a counted model, which it borrows. Only states whose
/// successors have changed are backed up, so it can keep up with a growing model.
class ModelValues {
 public:
  /// An untried action is worth `optimism` times the largest reward seen, for each reward that a
  /// return holds; with no optimism, as much as the usual φ.
  /// Changes below `tolerance` times that reward are not passed on.
  ModelValues(const Counts& counts, double discount, double optimism, double tolerance);

  /// Starts again from zero, and backs up until the values settle.
  void solve(std::span<const float> task);
  /// Takes in an outcome that was just counted, with a bounded amount of work.
  void update(std::int32_t outcome);

  void action_values(std::int32_t state, std::span<float> out) const;
  /// ψ of each state, a row each, under the greedy policy.
  [[nodiscard]] std::vector<float> successor_features() const;

  void carry(const Fields& fields);

 private:
  [[nodiscard]] float action_value(std::int32_t state, int action) const;
  void read_rewards();
  /// The share of steps that paid, times the horizon; at least 1.
  [[nodiscard]] double rewards_in_a_return() const;
  void enqueue(std::int32_t state);
  void back_up(std::int32_t state);
  void sweep(std::int64_t most);

  const Counts* counts_;
  float discount_;
  float optimism_;
  float tolerance_;
  std::vector<float> task_;
  /// The largest reward seen, in size; 1 while there is none.
  double scale_ = 1;
  /// The value of an untried action.
  double hope_ = 0;
  /// For each outcome.
  std::vector<float> rewards_;
  std::vector<float> values_;
  std::deque<std::int32_t> queue_;
  std::vector<std::uint8_t> queued_;
};

/// ψ of each policy, as `ModelValues::successor_features` gives it.
using SolvedPolicies = std::vector<std::vector<float>>;

/// Those policies as a library over the states of the counted model.
std::unique_ptr<SuccessorLibrary> counted_library(const Counts& counts, double discount,
                                                  std::shared_ptr<const SolvedPolicies> policies);

}  // namespace erelong::successor
