// What the default agent must solve with no tuning.

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <vector>

#include "base/helpers.h"
#include "erelong/agents/evaluate.h"
#include "erelong/agents/policy_gradient.h"
#include "erelong/envs/finite.h"
#include "erelong/envs/mountain_car.h"

namespace erelong {
namespace {

std::unique_ptr<Agent> default_agent(Environment& world, int steps, std::uint64_t seed) {
  std::unique_ptr<Agent> agent = AdaptiveActorCritic().make(world.space(), seed);
  Run(*agent, world, seed).until(steps);
  return agent;
}

/// Three rows of 12 cells, from the top left to the top right. A step costs 1, but one off the top
/// costs 100 and leads back to the start.
FiniteEnvironment ledge() {
  constexpr int kWidth = 12;
  constexpr int kCells = 3 * kWidth;
  std::vector<Outcome> outcomes;
  Matrix<double> rewards{std::size_t{kCells} * 4, 1, {}};
  for (int cell = 0; cell < kCells; ++cell) {
    const int column = cell % kWidth;
    const std::array ahead{cell - kWidth, column + 1 < kWidth ? cell + 1 : cell,
                           cell + kWidth < kCells ? cell + kWidth : cell,
                           column > 0 ? cell - 1 : cell};
    for (int action = 0; action < 4; ++action) {
      outcomes.push_back({cell, action, std::max(ahead[action], 0), 1});
      rewards.data.push_back(ahead[action] < 0 ? -100 : -1);
    }
  }
  std::vector<double> start(kCells);
  start[0] = 1;
  return FiniteEnvironment(FiniteMdp(kCells, 4, outcomes,
                                     {.signals = {{"reward", Per::action, rewards}},
                                      .terminal = {kWidth - 1},
                                      .start = start}),
                           {.time_limit = 1000});
}

/// Five states that never end. Action 1 goes round and earns 1 a lap, and action 0 goes back.
FiniteEnvironment paying_ring(double wage) {
  std::vector<Outcome> outcomes;
  Matrix<double> rewards{10, 1, std::vector(10, wage)};
  rewards.data.back() += 1;
  for (int state = 0; state < 5; ++state) {
    outcomes.push_back({state, 0, std::max(state - 1, 0), 1});
    outcomes.push_back({state, 1, (state + 1) % 5, 1});
  }
  return FiniteEnvironment(
      FiniteMdp(5, 2, outcomes, {.signals = {{"reward", Per::action, rewards}}}),
      {.time_limit = 1000});
}

TEST(DefaultAgent, ClimbsTheMountain) {
  const auto car = MountainCar().make();
  for (const Episode& episode : evaluate(*default_agent(*car, 50'000, 1), *car, {.episodes = 5})) {
    EXPECT_LT(episode.length, 250);
  }
}

TEST(DefaultAgent, WalksBesideACliffAndDoesNotHideInACorner) {
  FiniteEnvironment world = ledge();
  for (int seed = 0; seed < 8; ++seed) {
    const auto episodes = evaluate(*default_agent(world, 30'000, seed), world, {.episodes = 5});
    // The way farthest from the edge takes 15 steps, and a corner costs 1,000.
    EXPECT_GT(std::ranges::min(episodes, {}, &Episode::reward).reward, -30) << seed;
  }
}

TEST(DefaultAgent, FindsASmallPrizeOnTopOfALargeConstantReward) {
  for (const double wage : {100.0, -100.0}) {
    FiniteEnvironment world = paying_ring(wage);
    for (int seed = 0; seed < 8; ++seed) {
      const auto agent = default_agent(world, 30'000, seed);
      // There is time for 200 laps, and a uniform policy runs about 33.
      EXPECT_GT(evaluate(*agent, world, {.episodes = 1})[0].reward - 1000 * wage, 150)
          << wage << ' ' << seed;
      if (wage < 0) continue;
      // The last state's value, when every lap is run, includes the wage.
      const std::int32_t last = 4;
      EXPECT_NEAR(agent->beliefs(std::span(&last, 1))[0].value,
                  wage / 0.01 + 1 / (1 - std::pow(0.99, 5)), 2);
    }
  }
}

}  // namespace
}  // namespace erelong
