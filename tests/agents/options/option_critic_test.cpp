#include "erelong/agents/option_critic.h"

#include <array>
#include <cmath>
#include <map>

#include "agents/options/option_learner.h"
#include "erelong/agents/evaluate.h"
#include "erelong/envs/finite.h"
#include "erelong/envs/grid_world.h"
#include "erelong/exact/solve.h"
#include "exact/problems.h"

namespace erelong {
namespace {

/// Option-critic on a random MDP, with its return solved exactly over pairs of state and option.
/// The features of a state are its own and one that all share.
class OptionGradients : public testing::Test {
 protected:
  static constexpr int kStates = 5;
  static constexpr int kOptions = 2;
  static constexpr int kActions = 3;
  static constexpr int kTerminal = 2;
  static constexpr double kDiscount = 0.9;
  static constexpr double kCost = 0.15;

  OptionGradients() {
    Random random(3);
    for (double& weight : learner_.actor.weights().data) weight = 0.5 * random.normal();
    for (double& weight : learner_.ends.weights().data) weight = 0.5 * random.normal();
    // Policy iteration over options, until the critic is exact for its own greedy choice.
    for (int round = 0; round < 10; ++round) {
      const std::vector<double> exact = values(learner_);
      std::ranges::copy(exact, learner_.critic.weights().data.begin());
    }
  }

  static std::array<std::int32_t, 2> features_in(int state) { return {state, kStates}; }

  [[nodiscard]] double reward(std::size_t outcome) const {
    double paid = 0;
    mdp_.read_signals(outcome, {&paid, 1});
    return paid;
  }

  /// The chain over the pairs `state * kOptions + option`.
  [[nodiscard]] FiniteMdp chain(const OptionLearner& learner) const {
    std::vector<Outcome> outcomes;
    std::vector<double> rewards;
    for (std::size_t i = 0; i < mdp_.outcomes().size(); ++i) {
      const Outcome& step = mdp_.outcomes()[i];
      const int arrival = step.state_next * kOptions;
      const std::span<const double> worth = learner.critic.weights().row(step.state_next);
      const auto best = static_cast<int>(std::ranges::max_element(worth) - worth.begin());
      for (int option = 0; option < kOptions; ++option) {
        std::array<double, kActions> policy{};
        learner.actor.probabilities(features_in(step.state), policy, option);
        const double chance = policy.at(step.action) * step.probability;
        const double beta = learner.termination(features_in(step.state_next), option);
        const int from = step.state * kOptions + option;
        outcomes.push_back({from, 0, arrival + option, chance * (1 - beta)});
        outcomes.push_back({from, 0, arrival + best, chance * beta});
        rewards.push_back(reward(i));
        rewards.push_back(reward(i) - (step.state_next == kTerminal ? 0 : kDiscount * kCost));
      }
    }
    return {kStates * kOptions,
            1,
            outcomes,
            {.signals = {{"reward", Per::transition, {rewards.size(), 1, rewards}}},
             .terminal = {kTerminal * kOptions, kTerminal * kOptions + 1}}};
  }

  [[nodiscard]] std::vector<double> values(const OptionLearner& learner) const {
    return solve(chain(learner), {{"return", signal(0), kDiscount}})[0].v.data;
  }

  using Weights = std::vector<double>& (*)(OptionLearner&);

  /// The updates of one step, summed with the discounted visits that follow state 0 and option 0.
  [[nodiscard]] std::vector<double> mean_update(Weights weights) const {
    const Matrix<double> visits = successor_representation(chain(learner_), kDiscount);
    OptionLearner before = learner_;
    std::vector<double> sum(weights(before).size());
    for (std::size_t i = 0; i < mdp_.outcomes().size(); ++i) {
      const Outcome& step = mdp_.outcomes()[i];
      const auto from = features_in(step.state);
      const auto to = features_in(step.state_next);
      const Ending ending = step.state_next == kTerminal ? Ending::terminates : Ending::truncated;
      for (int option = 0; option < kOptions; ++option) {
        std::array<double, kActions> policy{};
        learner_.actor.probabilities(from, policy, option);
        OptionLearner after = learner_;
        OptionLearner::Traces traces = after.traces();
        after.learn({from, to, ending, reward(i), option, step.action, policy}, traces);
        const double weight =
            visits(0, step.state * kOptions + option) * policy.at(step.action) * step.probability;
        for (std::size_t k = 0; k < sum.size(); ++k) {
          sum[k] += weight * (weights(after)[k] - weights(before)[k]);
        }
      }
    }
    return sum;
  }

  void expect_gradient(Weights weights) const {
    constexpr double kNudge = 1e-5;
    const std::vector<double> update = mean_update(weights);
    for (std::size_t k = 0; k < update.size(); ++k) {
      OptionLearner up = learner_;
      OptionLearner down = learner_;
      weights(up)[k] += kNudge;
      weights(down)[k] -= kNudge;
      EXPECT_NEAR(update[k], (values(up)[0] - values(down)[0]) / (2 * kNudge), 1e-8) << k;
    }
    EXPECT_GT(std::ranges::max(update) - std::ranges::min(update), 0.01);
  }

  FiniteMdp mdp_ = random_mdp(kStates, {.terminal = {kTerminal}});
  // Steps are divided by the two active features, so these are steps of 1.
  OptionLearner learner_{{.option_count = kOptions,
                          .deliberation_cost = kCost,
                          .step_size = 2,
                          .critic_step_size = 2,
                          .termination_step_size = 2,
                          .entropy = 0,
                          .scale_free = 0},
                         kStates + 1,
                         kActions,
                         kDiscount};
};

TEST_F(OptionGradients, PoliciesFollowTheGradientOfTheReturn) {
  expect_gradient([](OptionLearner & learner) -> auto& { return learner.actor.weights().data; });
}

TEST_F(OptionGradients, TerminationsFollowTheGradientOfTheReturn) {
  expect_gradient([](OptionLearner & learner) -> auto& { return learner.ends.weights().data; });
}

TEST_F(OptionGradients, TheCriticRestsAtTheExactValues) {
  EXPECT_THAT(
      mean_update([](OptionLearner & learner) -> auto& { return learner.critic.weights().data; }),
      testing::Each(testing::DoubleNear(0, 1e-10)));
}

std::map<std::string, double> by_name(const std::vector<Metric>& metrics) {
  std::map<std::string, double> named;
  for (const Metric& metric : metrics) named[metric.name] = metric.value;
  return named;
}

std::unique_ptr<Agent> trained(const OptionCritic& settings, Environment& environment, int steps) {
  std::unique_ptr<Agent> agent = settings.make(environment.space(), 0);
  Run(*agent, environment, 0).until(steps);
  return agent;
}

double mean_length(const Agent& agent, Environment& environment) {
  double steps = 0;
  for (const Episode& episode : evaluate(agent, environment)) {
    steps += static_cast<double>(episode.length);
  }
  return steps / EvaluationOptions{}.episodes;
}

TEST(OptionCritic, OptionsCollapseWithoutADeliberationCost) {
  const auto rooms = FourRooms().make();
  const auto deliberate = trained({}, *rooms, 100'000);
  const auto hasty = trained({.deliberation_cost = 0}, *rooms, 100'000);
  EXPECT_GT(by_name(deliberate->metrics()).at("option_length"), 3);
  EXPECT_LT(by_name(hasty->metrics()).at("option_length"), 2);
  // The best policy takes about 15 steps, and a random one hundreds.
  EXPECT_LT(mean_length(*deliberate, *rooms), 20);
}

TEST(OptionCritic, LearnsOverTileFeaturesInSeveralCopies) {
  Rooms rooms = Rooms::rich();
  rooms.time_limit = 200;
  const auto environment = rooms.make(3);
  // The best policy takes about 14 steps, and a random one seldom arrives in time.
  EXPECT_LT(mean_length(*trained({}, *environment, 60'000), *environment), 25);
}

TEST(OptionCritic, ReportsTheUseOfOptionsThatEndByAFairCoin) {
  const auto corridor = GridWorld{.map = "...", .time_limit = 0}.make();
  const auto agent = trained({.termination_step_size = 0, .exploration = 1}, *corridor, 30'000);
  const auto metrics = by_name(agent->metrics());
  const auto beliefs = by_name(agent->beliefs(std::array{1}));
  EXPECT_NEAR(metrics.at("option_length"), 2, 0.05);
  EXPECT_NEAR(metrics.at("options_in_use"), 4, 0.02);
  EXPECT_NEAR(metrics.at("option3_use"), 0.25, 0.02);
  EXPECT_NEAR(metrics.at("option3_length"), 2, 0.1);
  EXPECT_NEAR(beliefs.at("option3_acts"), 0.25, 0.2);
  EXPECT_EQ(beliefs.at("option3_ends"), 0.5);
}

TEST(OptionCritic, TheScaleOfTheRewardMakesNoDifference) {
  const auto learn = [](double prize) {
    const Matrix<double> pay{8, 1, {0, 0, 0, 0, 0, 0, prize, 0}};
    FiniteEnvironment environment(
        corridor(8, 0.1, {.signals = {{"reward", Per::state, pay}}, .terminal = {7}}));
    return by_name(trained({}, environment, 3'000)->beliefs(std::array{3}));
  };
  const auto small = learn(1);
  const auto large = learn(1024);
  EXPECT_GT(small.at("value"), 0);
  EXPECT_EQ(large.at("value"), 1024 * small.at("value"));
  EXPECT_EQ(large.at("option0_ends"), small.at("option0_ends"));
}

TEST(OptionCritic, RefusesWhatItCannotHold) {
  const Space large{.actions = 1000, .states = 1'000'000};
  EXPECT_THAT([&] { (void)OptionCritic{}.make(large, 0); }, refuses<InputError>("limit"));
}

}  // namespace
}  // namespace erelong
