#pragma once

#include <gmock/gmock.h>

#include <string>
#include <utility>
#include <vector>

#include "erelong/base/error.h"
#include "erelong/base/random.h"
#include "erelong/exact/finite_mdp.h"

namespace erelong {

inline auto near(const std::vector<double>& expected, double tolerance = 1e-10) {
  return testing::Pointwise(testing::DoubleNear(tolerance), expected);
}

/// Matches a function that throws `Thrown`, with both pieces of text in its message.
template <class Thrown = NoAnswerError>
auto refuses(const std::string& what, const std::string& where = "") {
  return testing::ThrowsMessage<Thrown>(
      testing::AllOf(testing::HasSubstr(what), testing::HasSubstr(where)));
}

inline Signal by_state(std::vector<double> table, int width = 1) {
  return lookup(constant(std::move(table)), state(), width);
}

/// States in a row. Action 0 aims left and 1 right, and the move goes the other way with
/// probability `slip`.
inline FiniteMdp corridor(int states, double slip, MdpOptions options = {}) {
  std::vector<Outcome> outcomes;
  for (int s = 0; s < states; ++s) {
    for (int a = 0; a < 2; ++a) {
      outcomes.push_back({s, a, std::max(s - 1, 0), a == 0 ? 1 - slip : slip});
      outcomes.push_back({s, a, std::min(s + 1, states - 1), a == 1 ? 1 - slip : slip});
    }
  }
  return {states, 2, outcomes, std::move(options)};
}

/// Three actions, each with three random outcomes and a random "reward" for each.
inline FiniteMdp random_mdp(int states, MdpOptions options = {}) {
  Random random(states);
  std::vector<Outcome> outcomes;
  std::vector<double> rewards;
  for (int pair = 0; pair < 3 * states; ++pair) {
    for (const double probability : {0.2, 0.3, 0.5}) {
      outcomes.push_back({pair / 3, pair % 3, random.below(states), probability});
      rewards.push_back(random.normal());
    }
  }
  options.signals.push_back({"reward", Per::transition, {rewards.size(), 1, rewards}});
  return {states, 3, outcomes, std::move(options)};
}

}  // namespace erelong
