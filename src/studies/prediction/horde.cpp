// The Rooms task (Ghiassian and Sutton 2021): from one random walk through four rooms, the value of
// the shortest way to each of each room's two hallways.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "erelong/envs/grid_world.h"
#include "studies/prediction/comparison.h"
#include "studies/prediction/studies.h"

namespace erelong::prediction {
namespace {

constexpr double kRoomsDiscount = 0.9;

/// The way from anywhere in a room, or from its other hallway, to one hallway.
struct Errand {
  std::string name;
  /// For each state: 1 where the errand is under way, and 1 where it is done.
  std::vector<double> inside;
  std::vector<double> done;
  Matrix<double> policy;

  [[nodiscard]] Gvf question() const {
    return {name, next(lookup(constant(done), state())),
            kRoomsDiscount * lookup(constant(inside), state()),
            lookup(constant(policy.data), state(), GridMap::kActions)};
  }

  /// The same with a ratio of zero elsewhere, so that no other room draws on its weights.
  [[nodiscard]] Gvf question_inside() const {
    Gvf gvf = question();
    gvf.policy = lookup(constant(inside), state()) *
                 lookup(constant(policy.data), GridMap::kActions * state() + action());
    return gvf;
  }
};

std::vector<Errand> errands_of(const GridMap& map) {
  const std::vector<GridMap::Hallway> hallways = map.hallways();
  std::vector<Errand> errands;
  int number = 0;
  for (const GridMap::Room& room : map.rooms()) {
    ++number;
    for (const int target : room.hallways) {
      const std::vector<int>& goal = hallways[target].states;
      std::vector<int> region = room.states;
      for (const int other : room.hallways) {
        if (other != target)
          region.insert(region.end(), hallways[other].states.begin(), hallways[other].states.end());
      }
      Errand errand{fmt::format("room {} to {}", number, to_string(map.cell(goal.front()))),
                    std::vector<double>(map.states()), std::vector<double>(map.states()),
                    map.policy_towards(goal, region)};
      for (const int each : region) errand.inside[each] = 1;
      for (const int each : goal) errand.done[each] = 1;
      errands.push_back(std::move(errand));
    }
  }
  return errands;
}

std::vector<Gvf> questions_of(const std::vector<Errand>& errands) {
  std::vector<Gvf> gvfs(errands.size());
  std::ranges::transform(errands, gvfs.begin(), &Errand::question);
  return gvfs;
}

Task rooms_task(const GridWorld& world, const std::vector<Errand>& errands) {
  Task task = task_of(world.mdp(), questions_of(errands));
  for (std::size_t gvf = 0; gvf < errands.size(); ++gvf) {
    task.gvfs[gvf] = errands[gvf].question_inside();
    const std::vector<double>& inside = errands[gvf].inside;
    double sum = 0;
    for (std::size_t s = 0; s < inside.size(); ++s) sum += task.shares(s, gvf) * inside[s];
    for (std::size_t s = 0; s < inside.size(); ++s) task.shares(s, gvf) *= inside[s] / sum;
  }
  return task;
}

/// Each room shows the values of its first errand, or of its second. Hallways, which belong to two
/// rooms, show 0.
document::Map rooms_map(std::string title, const GridMap& map, const std::vector<Errand>& errands,
                        const Matrix<double>& values, std::size_t which) {
  std::vector<double> shown(map.states());
  for (std::size_t gvf = which; gvf < errands.size(); gvf += 2) {
    for (int s = 0; s < map.states(); ++s) {
      if (errands[gvf].inside[s] > 0) shown[s] = values(s, gvf);
    }
  }
  for (const GridMap::Hallway& hallway : map.hallways()) {
    for (const int s : hallway.states) shown[s] = 0;
  }
  document::Map picture = document::map_of(std::move(title), map.grid(), shown);
  picture.low = 0;
  picture.high = 1;
  return picture;
}

}  // namespace

Options HordeStudy::options() {
  Options all = effort_options(steps, runs, tuning_runs);
  all.push_back({"features", &features, {}, "tilings, as a grid world takes them"});
  return all;
}

Findings HordeStudy::make(const Laboratory& laboratory) const {
  FourRooms world;
  world.slip = 0;
  world.goal = "none";
  const GridMap map = world.grid_map();
  const std::vector<Errand> errands = errands_of(map);
  const Task tabular = rooms_task(world, errands);
  world.features = features;
  const Task tiled = rooms_task(world, errands);

  Protocol protocol{.name = "Rooms",
                    .task = [&](std::uint64_t /*seed*/) { return Task(tiled); },
                    .steps = steps,
                    .every = 100,
                    .runs = runs,
                    .tuning_runs = tuning_runs,
                    .trace_decays = {0, 0.5, 0.9},
                    .step_sizes = powers_of_two(-11, -5),
                    .ridges = {0.1, 1, 10}};
  if (laboratory.quick) protocol.shorten();
  const Comparison rules = compare(laboratory, protocol);
  const Contender& best = rules.best();
  const double floor = tiled.least_error(questions_of(errands));

  // With a weight for each state, the Horde's default rule should come to the exact values.
  const auto runs_by_default = laboratory.map("Rooms, by default", protocol.runs, [&](int run) {
    const auto error_on = [&](const Task& task) {
      return task.error(learned_values(task, Tdrc(), protocol.steps, laboratory.report_seed(run)));
    };
    return Laboratory::Result{error_on(tiled), error_on(tabular)};
  });
  const Estimate untuned = mean_of(across(runs_by_default, 0));
  const Estimate exact = mean_of(across(runs_by_default, 1));

  Findings findings;
  findings.figures = {{"best_error", best.error.value},
                      {"best_final_error", best.final_error.value},
                      {"least_possible_error", floor},
                      {"default_final_error", untuned.value},
                      {"default_tabular_final_error", exact.value}};
  for (const Contender& each : rules.contenders) {
    findings.figures.push_back({fmt::format("{}_error", name(each.rule)), each.error.value});
  }
  const double at_start = best.curve.y.front();
  findings.claims = {
      {"Sutton et al. 2011",
       "One stream of random behaviour teaches the values of many policies at once (here: the "
       "default rule, with a weight for each state, sheds nine tenths of the error)",
       fmt::format("from {:.3f} to {}", at_start, to_string(exact)),
       verdict_of(exact.value < at_start / 10)}};

  document::Plot curves = rules.learning_curves("Each rule as tuned");
  curves.level = floor;
  curves.y_low = 0;
  curves.y_high = at_start;
  findings.page = {
      document::Heading{"Eight policies from one stream"},
      document::Paragraph{fmt::format(
          "The behaviour moves at random through four rooms, without slip. Each of eight GVFs asks "
          "for the value of the shortest way to one of a room's hallways, with a discount of {}. "
          "All share {} tile features, and each learns only in its own room. The error is the mean "
          "over the GVFs of the RMS error there; no weights could have less than {:.3f} (the "
          "dashed "
          "line). Untuned, the default rule ends at {}.",
          kRoomsDiscount, tiled.mdp.schema().features, floor, to_string(untuned))},
      document::Paragraph{protocol.method()},
      curves,
      rules.trace_decay_curves("Tuned for each λ"),
      rules.table(),
      document::Heading{"Values, exact and learned"},
  };
  const std::uint64_t seed = laboratory.report_seed(0);
  const Matrix<double> by_best = learned_values(tiled, best.rule, protocol.steps, seed);
  const Matrix<double> by_table = learned_values(tabular, Tdrc(), protocol.steps, seed);
  for (const std::size_t which : {0, 1}) {
    findings.page.insert(
        findings.page.end(),
        {document::Paragraph{fmt::format("The way to each room's {} hallway, in the first run.",
                                         which == 0 ? "first" : "second")},
         rooms_map("Exact", map, errands, tiled.truth, which),
         rooms_map(fmt::format("{}, with tiles", name(best.rule)), map, errands, by_best, which),
         rooms_map("The default rule, tabular", map, errands, by_table, which)});
  }
  return findings;
}

}  // namespace erelong::prediction
