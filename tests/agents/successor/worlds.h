#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "erelong/agents/successor.h"
#include "erelong/envs/finite.h"
#include "erelong/exact/solve.h"

namespace erelong::successor {

/// A random world of 12 states and 3 actions, whose last state ends the episode. Its φ has three
/// entries in [−1, 1], so no two policies tie. The reward is the first of them.
class SmallWorld {
 public:
  static constexpr int kStates = 12;
  static constexpr int kActions = 3;
  static constexpr int kFeatures = 3;
  static constexpr double kDiscount = 0.8;

  /// Each action has so many equally likely outcomes.
  explicit SmallWorld(int outcomes_each = 1) {
    Random random(7);
    std::vector<Outcome> outcomes;
    auto phi = Matrix<double>::zeros(std::size_t{kStates} * kActions, kFeatures);
    auto reward = Matrix<double>::zeros(phi.rows, 1);
    for (double& entry : phi.data) entry = random.uniform(-1, 1);
    for (int row = 0; row < kStates * kActions; ++row) {
      reward.data[row] = phi(row, 0);
      for (int i = 0; i < outcomes_each; ++i) {
        outcomes.push_back(
            {row / kActions, row % kActions, random.below(kStates), 1.0 / outcomes_each});
      }
    }
    const MdpOptions options{
        .signals = {{"reward", Per::action, reward}, {"phi", Per::action, phi}},
        .terminal = {kStates - 1}};
    environment =
        std::make_unique<FiniteEnvironment>(FiniteMdp(kStates, kActions, outcomes, options),
                                            FiniteOptions{.discount = kDiscount, .time_limit = 10});
    space = environment->space();
    space.training_tasks = {2, kFeatures, {1, 0, 0, 0, 1, -0.5}};
    space.test_tasks = {1, kFeatures, {-0.7, 0.4, 1}};
  }

  /// The answers to `library_gvfs`.
  [[nodiscard]] std::vector<Answer> exact(const Matrix<double>& tasks) const {
    return solve(*environment->mdp(), library_gvfs(tasks, signal("phi"), kDiscount));
  }

  std::unique_ptr<Environment> environment;
  Space space;
};

}  // namespace erelong::successor
