#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "erelong/agents/run.h"
#include "erelong/exact/solve.h"

namespace erelong {

struct EvaluationOptions {
  int episodes = 100;
  std::uint64_t seed = 0;
  /// Weights over the space's phi: the task to act on and to score. When empty, the agent's own
  /// policy and the environment's reward.
  std::vector<double> task{};
  /// An agent that learns its features is never told `task`. It fits its own to the rewards of so
  /// many steps, one in five of a random walk.
  int labels = 100;
  /// An episode that lasts this long is cut short, since some would never end.
  std::int64_t longest_episode = 100'000;
  /// Whether any other agent must fit the task too.
  bool hides_task = false;
};

/// Episodes of an actor. Each copy gives an equal share, so short episodes are not favoured.
std::vector<Episode> play(Actor& actor, Environment& environment, const EvaluationOptions& options);

/// Episodes of an agent's policy. The agent does not change; the environment is reset.
std::vector<Episode> evaluate(const Agent& agent, Environment& environment,
                              const EvaluationOptions& options = {});

/// The exact discounted value of the agent's policy, with no time limit. It is empty when the
/// policy depends on more than the state, and when the value is not finite.
std::optional<Answer> solve_policy(const Agent& agent, const FiniteMdp& mdp, double discount);

}  // namespace erelong
