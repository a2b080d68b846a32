#include "erelong/envs/classic.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "envs/episode_options.h"
#include "erelong/envs/finite.h"

namespace erelong {
namespace {

/// Runs an MDP whose states are drawn in one row.
std::unique_ptr<Environment> in_a_row(FiniteMdp mdp, FiniteOptions options) {
  options.grid = Matrix<int>::zeros(1, mdp.states());
  std::iota(options.grid.data.begin(), options.grid.data.end(), 0);
  return std::make_unique<FiniteEnvironment>(std::move(mdp), std::move(options));
}

/// Two actions that pay nothing yet.
MdpOptions unpaid(int states) {
  return {.signals = {{"reward", Per::action, Matrix<double>::zeros(std::size_t{2} * states, 1)}}};
}

double& reward_of(MdpOptions& options, int state, int action) {
  return options.signals.front().values(2 * state + action, 0);
}

}  // namespace

Options RandomWalk::options() {
  return {
      {"length", &length, {.low = 1, .high = 1 << 20}, "the number of states between the ends"},
      {"left_reward", &left_reward, kRewardRange, "what leaving on the left pays"},
      discount_option(discount),
      time_limit_option(time_limit),
  };
}

FiniteMdp RandomWalk::mdp() const {
  check_options(kName, RandomWalk(*this).options());
  std::vector<Outcome> outcomes;
  for (int state = 1; state <= length; ++state) {
    outcomes.push_back({state, 0, state - 1, 1});
    outcomes.push_back({state, 1, state + 1, 1});
  }
  MdpOptions tables = unpaid(length + 2);
  reward_of(tables, 1, 0) = left_reward;
  reward_of(tables, length, 1) = 1;
  tables.terminal = {0, length + 1};
  tables.start.resize(length + 2);
  tables.start[(length + 1) / 2] = 1;
  return {length + 2, 2, outcomes, std::move(tables)};
}

std::unique_ptr<Environment> RandomWalk::make(int copies) const {
  return in_a_row(mdp(), {discount, time_limit, copies});
}

Options Baird::options() { return {discount_option(discount), time_limit_option(time_limit)}; }

FiniteMdp Baird::mdp() {
  constexpr int kUpper = 6;
  constexpr int kStates = kUpper + 1;
  std::vector<Outcome> outcomes;
  MdpOptions tables = unpaid(kStates);
  tables.behaviour = Matrix<double>::zeros(kStates, 2);
  tables.features = Matrix<double>::zeros(kStates, kStates + 1);
  for (int state = 0; state < kStates; ++state) {
    for (int upper = 0; upper < kUpper; ++upper) {
      outcomes.push_back({state, kDashed, upper, 1.0 / kUpper});
    }
    outcomes.push_back({state, kSolid, kUpper, 1});
    tables.behaviour(state, kDashed) = double{kUpper} / kStates;
    tables.behaviour(state, kSolid) = 1.0 / kStates;
    tables.features(state, state) = state < kUpper ? 2 : 1;
    tables.features(state, kStates) = state < kUpper ? 1 : 2;
  }
  return {kStates, 2, outcomes, std::move(tables)};
}

std::unique_ptr<Environment> Baird::make(int copies) const {
  return in_a_row(mdp(), {discount, time_limit, copies});
}

Options Collision::options() {
  return {
      {"feature_seed", &feature_seed, kNotNegative, "decides which features each state has"},
      discount_option(discount),
  };
}

FiniteMdp Collision::mdp() const {
  constexpr int kEnd = 8;
  constexpr int kFeatures = 6;
  std::vector<Outcome> outcomes;
  MdpOptions tables = unpaid(kEnd + 1);
  reward_of(tables, kEnd - 1, kForward) = 1;
  tables.terminal = {kEnd};
  tables.behaviour = Matrix<double>::zeros(kEnd + 1, 2);
  tables.features = Matrix<double>::zeros(kEnd + 1, kFeatures);
  Random random(feature_seed);
  for (int state = 0; state <= kEnd; ++state) {
    const bool early = state < kEnd / 2;
    tables.start.push_back(early ? 2.0 / kEnd : 0);
    tables.behaviour(state, kForward) = early ? 1 : 0.5;
    tables.behaviour(state, kTurnAway) = early ? 0 : 0.5;
    outcomes.push_back({state, kForward, std::min(state + 1, kEnd), 1});
    outcomes.push_back({state, kTurnAway, kEnd, 1});
    for (int feature = 0, wanted = kFeatures / 2; wanted > 0; ++feature) {
      if (random.below(kFeatures - feature) >= wanted) continue;
      tables.features(state, feature) = 1;
      --wanted;
    }
  }
  return {kEnd + 1, 2, outcomes, std::move(tables)};
}

std::unique_ptr<Environment> Collision::make(int copies) const {
  return in_a_row(mdp(), {.discount = discount, .copies = copies});
}

}  // namespace erelong
