#include "studies/options/parts.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "erelong/agents/behaviour.h"
#include "erelong/agents/option_planning.h"
#include "erelong/agents/run.h"
#include "erelong/envs/hallway_options.h"
#include "erelong/exact/solve.h"

namespace erelong::options_study {
namespace {

FourRooms without_goal() {
  FourRooms rooms;
  rooms.goal = "none";
  rooms.discount = 0.9;
  rooms.time_limit = 0;
  return rooms;
}

std::vector<questions::Option> actions_and_hallways(const GridMap& map) {
  std::vector<questions::Option> options = primitive_options(GridMap::kActions);
  const std::vector<questions::Option> hallways = hallway_options(map);
  options.insert(options.end(), hallways.begin(), hallways.end());
  return options;
}

}  // namespace

int moved_goal(const GridMap& map, std::uint64_t seed) {
  const std::vector<int> cells = map.rooms().back().states;
  return cells[Random(~seed).below(static_cast<int>(cells.size()))];
}

FourRooms rooms_with_goal(int goal) {
  FourRooms rooms;
  rooms.goal = to_string(rooms.grid_map().cell(goal));
  return rooms;
}

double fewest_steps(const FourRooms& rooms) {
  const FiniteMdp mdp = rooms.mdp();
  const std::vector<double> values = solve(mdp, {{"steps", -1, 1, greedy()}}).front().v.data;
  return -std::inner_product(values.begin(), values.end(), mdp.start().begin(), 0.0);
}

OpenRooms::OpenRooms()
    : world(without_goal()),
      map(world.grid_map()),
      east_hallway(map.state(kEastHallway)),
      space(world.make()->space()),
      options(actions_and_hallways(map)),
      exact(exact_models(world.mdp(), options, 0, world.discount)) {}

void OpenRooms::walk(std::int64_t steps, std::uint64_t seed,
                     const std::function<void(const Transition&)>& visit) const {
  const std::unique_ptr<Environment> environment = world.make();
  Behaviour random(space.actions, seed);
  Run run(random, *environment, seed);
  run.on_steps = [&](std::span<const Step> taken) { visit(taken.front().transition); };
  run.until(steps);
}

Judge::Judge(const OpenRooms& rooms, int goal)
    : truth_(rooms.exact.with_goal(goal)), optimal_(total(plan_with(truth_).values)) {}

double Judge::score(const Matrix<double>& option_values, std::size_t first) const {
  const std::size_t cells = option_values.rows;
  const auto zeros = Matrix<double>::zeros(cells, cells);
  OptionModel chosen{"chosen", std::vector<double>(cells), zeros, zeros};
  for (std::size_t cell = 0; cell < cells; ++cell) {
    const std::span<const double> values = option_values.row(cell);
    const double best = std::ranges::max(values);
    const auto ties = static_cast<double>(std::ranges::count(values, best));
    for (std::size_t option = 0; option < values.size(); ++option) {
      if (values[option] != best) continue;
      const OptionModel& model = truth_.options[first + option];
      chosen.reward[cell] += model.reward[cell] / ties;
      for (std::size_t to = 0; to < cells; ++to) {
        chosen.transition(cell, to) += model.transition(cell, to) / ties;
      }
    }
  }
  const OptionModels policy{truth_.features, truth_.discount, {std::move(chosen)}};
  return total(plan_with(policy, {.tolerance = 1e-5}).values) / optimal_;
}

double total(std::span<const double> numbers) {
  return std::accumulate(numbers.begin(), numbers.end(), 0.0);
}

std::vector<double> column(std::span<const Laboratory::Result> results, std::size_t index) {
  std::vector<double> entries;
  entries.reserve(results.size());
  for (const Laboratory::Result& result : results) entries.push_back(result.at(index));
  return entries;
}

double held_from(std::span<const double> x, std::span<const double> y, double level) {
  double from = std::numeric_limits<double>::infinity();
  for (std::size_t i = x.size(); i-- > 0 && y[i] >= level;) from = x[i];
  return from;
}

std::string median_time(std::span<const double> times) {
  const Estimate median = median_of(times);
  return std::isfinite(median.value) ? to_string(median) : "never";
}

std::string verdict_of(const Estimate& speedup) {
  if (speedup.low > 1) return "holds";
  return speedup.high < 1 ? "does not hold" : "a tie";
}

}  // namespace erelong::options_study
