#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "erelong/agents/agent.h"
#include "erelong/envs/grid_world.h"
#include "erelong/exact/gradient.h"

namespace erelong::gradient {

/// A race to a score, which runs from 0 for the uniform policy to 1 for the best one found.
struct Race {
  double threshold;
  /// The steps at the first check, and those within which a run must reach the threshold.
  double first;
  double limit;
};

/// A grid world in which policies are scored exactly, by the sum of the values of its start states.
/// Threads may share it.
class Arena {
 public:
  static constexpr int kAscentSteps = 600;

  explicit Arena(const GridWorld& world, int ascent_steps = kAscentSteps);
  /// The same world and scale, with rollouts of another length.
  [[nodiscard]] Arena with_time_limit(int time_limit) const;

  [[nodiscard]] int time_limit() const { return time_limit_; }
  [[nodiscard]] double uniform_sum() const { return uniform_; }
  /// What Adam reaches on the exact gradient: a lower bound on the best that the features allow.
  [[nodiscard]] double best_sum() const { return best_; }
  [[nodiscard]] double score(double sum) const { return (sum - uniform_) / (best_ - uniform_); }

  struct Finish {
    /// When the score reached the threshold, to stay there while the steps doubled; else infinite.
    double steps;
    /// A mean of the last few scores.
    double score;
  };
  [[nodiscard]] Finish run(const AgentRecipe& agent, const Race& race, std::uint64_t seed) const;
  /// For tuning: the logarithm of the steps, and more for a run that fell further short.
  [[nodiscard]] double cost(const AgentRecipe& agent, const Race& race, std::uint64_t seed) const;

  enum class Clock : std::uint8_t { steps, rollouts };
  /// The sum of the values at each of `times`, which rise.
  [[nodiscard]] std::vector<double> sums(const AgentRecipe& agent, std::span<const double> times,
                                         Clock clock, std::uint64_t seed) const;

 private:
  struct Trial;

  [[nodiscard]] double sum_of(const Agent& agent) const;
  void ascend(int steps);

  std::shared_ptr<const Environment> environment_;
  int time_limit_;
  PolicyEvaluator evaluator_;
  /// 1 for each start state.
  std::vector<double> weights_;
  double uniform_ = 0;
  double best_ = 0;
};

}  // namespace erelong::gradient
