// The evidence for the choice of the default agent.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "erelong/agents/policy_gradient.h"
#include "erelong/agents/run.h"
#include "erelong/envs/finite.h"
#include "erelong/envs/mountain_car.h"
#include "erelong/envs/simulation.h"
#include "studies/gradient/contest.h"
#include "studies/gradient/studies.h"

namespace erelong::gradient {
namespace {

/// A world whose episodes terminate only at a goal, and the steps in which a good agent learns it.
struct Errand {
  std::string name;
  Space space;
  int time_limit;
  int steps;
  int seeds;
};

template <class World>
Errand errand_in(std::string name, const World& world, int steps, int seeds) {
  return {std::move(name), world.make()->space(), world.time_limit, steps, seeds};
}

/// Cliff walking: four rows of 12 cells, from the bottom left to the bottom right. A step costs 1,
/// but one into the cells between those two costs 100 and leads back to the start.
Errand cliff_errand(int steps, int seeds) {
  constexpr int kRows = 4;
  constexpr int kColumns = 12;
  constexpr int kStart = (kRows - 1) * kColumns;
  constexpr int kGoal = kRows * kColumns - 1;
  constexpr std::array<std::array<int, 2>, 4> kMoves{{{-1, 0}, {0, 1}, {1, 0}, {0, -1}}};
  std::vector<Outcome> outcomes;
  std::vector<double> rewards;
  for (int cell = 0; cell <= kGoal; ++cell) {
    for (int action = 0; action < 4; ++action) {
      const int next = std::clamp(cell / kColumns + kMoves[action][0], 0, kRows - 1) * kColumns +
                       std::clamp(cell % kColumns + kMoves[action][1], 0, kColumns - 1);
      const bool falls = next > kStart && next < kGoal;
      outcomes.push_back({cell, action, falls ? kStart : next, 1});
      rewards.push_back(falls ? -100 : -1);
    }
  }
  MdpOptions options{.signals = {{"reward", Per::action, {rewards.size(), 1, rewards}}},
                     .terminal = {kGoal},
                     .start = std::vector<double>(kGoal + 1)};
  options.start[kStart] = 1;
  const FiniteEnvironment world(FiniteMdp(kGoal + 1, 4, outcomes, std::move(options)));
  return {"cliff", world.space(), 1000, steps, seeds};
}

Estimate goals_reached(const Laboratory& laboratory, const AgentRecipe& recipe,
                       const Errand& errand) {
  const auto runs = laboratory.map(
      recipe.name() + " in " + errand.name, laboratory.quick ? 2 : errand.seeds,
      [&](int run_number) {
        const std::uint64_t seed = laboratory.report_seed(run_number);
        Simulation world(errand.space, errand.time_limit);
        const std::unique_ptr<Agent> agent = recipe.make(errand.space, seed);
        Run run(*agent, world, seed);
        double goals = 0;
        run.on_episode = [&](const Episode& episode) { goals += episode.terminated ? 1 : 0; };
        run.until(laboratory.quick ? errand.steps / 100 : errand.steps);
        return Laboratory::Result{goals};
      });
  std::vector<double> counts;
  counts.reserve(runs.size());
  for (const Laboratory::Result& run : runs) counts.push_back(run[0]);
  return mean_of(counts);
}

}  // namespace

void show_defaults(Contest& contest) {
  const std::vector<Errand> errands{
      errand_in("rooms", Rooms(), 10'000, 40), errand_in("four-rooms", FourRooms(), 50'000, 12),
      errand_in("maze", Maze(), 400'000, 8), errand_in("mountain-car", MountainCar(), 30'000, 4),
      cliff_errand(30'000, 20)};
  // The default is the first.
  const std::vector<AgentRecipe> agents{
      AdaptiveActorCritic{}, NaturalActorCritic{}, AdamActorCritic{}, AcLambda{},
      ActorCritic{},         Algorithm1{},         BatchGradient{}};
  contest.heading("The default agent");
  contest.paragraph(
      "The goals that each agent reaches while it learns, with default settings. Its share is "
      "the geometric mean, over the worlds, of its goals over the most that any agent reached. "
      "The two counted agents need discrete states, so they cannot be the default.");
  document::Table table{{"Agent"}};
  for (const AgentRecipe& agent : agents) table.rows.push_back({agent.name()});
  std::vector<double> shares(agents.size(), 1);
  for (const Errand& errand : errands) {
    table.columns.push_back(fmt::format("{}, {} steps", errand.name, errand.steps));
    std::vector<double> goals;
    for (std::size_t i = 0; i < agents.size(); ++i) {
      const Estimate mean = goals_reached(contest.laboratory(), agents[i], errand);
      table.rows[i].push_back(to_string(mean));
      // One world in which an agent reaches no goal should not erase the others.
      goals.push_back(std::max(mean.value, 1.0));
    }
    for (std::size_t i = 0; i < agents.size(); ++i) {
      shares[i] *=
          std::pow(goals[i] / std::ranges::max(goals), 1 / static_cast<double>(errands.size()));
    }
  }
  table.columns.emplace_back("Share");
  for (std::size_t i = 0; i < agents.size(); ++i)
    table.rows[i].push_back(fmt::format("{:.2f}", shares[i]));
  contest.findings.page.emplace_back(std::move(table));

  const std::size_t rival = std::max_element(shares.begin() + 1, shares.end()) - shares.begin();
  contest.findings.figures.push_back({"default_over_next_best", shares[0] / shares[rival]});
  contest.findings.claims.push_back(
      {"erelong, five worlds", "the default agent is the best with default settings",
       fmt::format("{} has a share of {:.2f}, and {} has {:.2f}", agents[0].name(), shares[0],
                   agents[rival].name(), shares[rival]),
       shares[0] >= shares[rival] ? "holds" : "does not hold"});
}

}  // namespace erelong::gradient
