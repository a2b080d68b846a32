// The evidence for the choice of the default agent.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "erelong/agents/policy_gradient.h"
#include "erelong/agents/run.h"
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
      errand_in("maze", Maze(), 400'000, 8), errand_in("mountain-car", MountainCar(), 30'000, 4)};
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
      {"erelong, four worlds", "the default agent is the best with default settings",
       fmt::format("{} has a share of {:.2f}, and {} has {:.2f}", agents[0].name(), shares[0],
                   agents[rival].name(), shares[rival]),
       shares[0] >= shares[rival] ? "holds" : "does not hold"});
}

}  // namespace erelong::gradient
