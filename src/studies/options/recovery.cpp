#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "erelong/agents/option_critic.h"
#include "erelong/agents/policy_gradient.h"
#include "erelong/agents/run.h"
#include "erelong/studies/tuning.h"
#include "studies/options/parts.h"

namespace erelong::options_study {
namespace {

constexpr int kEpisodesForEachGoal = 1000;
constexpr int kMostStepsForEachGoal = 150'000;
constexpr int kEpisodesAveraged = 50;
constexpr double kSlack = 1.5;

struct Contender {
  const char* name;
  AgentRecipe recipe;
  const char* settings;
  std::vector<Knob> knobs;
};

/// Option-critic first, and then the flat agents.
std::vector<Contender> contenders() {
  const std::vector<Knob> plain = {
      {"step_size", 0.3, 30}, {"critic_step_size", 0.02, 1}, {"trace_decay", 0, 0.95, false}};
  std::vector<Knob> flat = plain;
  flat.push_back({"entropy", 1e-4, 0.05});
  std::vector<Knob> layered = flat;
  layered.insert(layered.end(), {{"termination_step_size", 0.3, 100},
                                 {"deliberation_cost", 0.001, 0.1},
                                 {"exploration", 0.003, 0.3}});
  // With one option and no cost, option-critic is AC(λ) with a bonus for entropy.
  const OptionCritic one_option{.option_count = 1, .deliberation_cost = 0, .scale_free = 0};
  return {{"option-critic", OptionCritic{.scale_free = 0},
           "step_size=1.93, critic_step_size=0.255, trace_decay=0.507, entropy=0.00147, "
           "termination_step_size=3.73, deliberation_cost=0.0168, exploration=0.00548",
           layered},
          {"actor-critic", ActorCritic{},
           "step_size=1.76, critic_step_size=0.419, trace_decay=0.41", plain},
          {"actor-critic with entropy", one_option,
           "step_size=3.51, critic_step_size=0.14, trace_decay=0.481, entropy=0.0137", flat}};
}

/// An agent's episodes on one goal.
struct Stint {
  /// The steps until the last `kEpisodesAveraged` episodes were within `kSlack` of the optimum.
  double steps = std::numeric_limits<double>::infinity();
  /// The mean length of each `kEpisodesAveraged` episodes, or the time limit if it never got there.
  std::vector<double> lengths;
};

Stint work_on(Agent& agent, int goal, bool stop_when_good, std::uint64_t seed) {
  const FourRooms rooms = rooms_with_goal(goal);
  const double good = kSlack * fewest_steps(rooms) * kEpisodesAveraged;
  const std::unique_ptr<Environment> environment = rooms.make();
  Stint stint;
  std::vector<std::int64_t> ends = {0};
  Run run(agent, *environment, seed);
  run.on_episode = [&](const Episode& episode) {
    ends.push_back(episode.step);
    if (ends.size() <= kEpisodesAveraged) return;
    const auto lately = static_cast<double>(episode.step - ends.rbegin()[kEpisodesAveraged]);
    if (lately <= good) stint.steps = std::min(stint.steps, static_cast<double>(episode.step));
    if (run.episodes() % kEpisodesAveraged == 0)
      stint.lengths.push_back(lately / kEpisodesAveraged);
  };
  while (run.episodes() < kEpisodesForEachGoal && run.steps() < kMostStepsForEachGoal &&
         !(stop_when_good && std::isfinite(stint.steps))) {
    run.step();
  }
  stint.lengths.resize(kEpisodesForEachGoal / kEpisodesAveraged, rooms.time_limit);
  return stint;
}

/// The lengths of episodes on both goals, and then the steps to learn each.
Laboratory::Result live_through_move(const AgentRecipe& recipe, bool tuning, std::uint64_t seed) {
  const FourRooms rooms;
  const GridMap map = rooms.grid_map();
  const std::unique_ptr<Agent> agent = recipe.make(rooms.make()->space(), seed);
  const Stint first = work_on(*agent, map.state(kEastHallway), false, seed);
  // An agent that never learned the first goal has nothing to recover from.
  const bool learned = std::isfinite(first.steps);
  Stint second = tuning && !learned ? first : work_on(*agent, moved_goal(map, seed), tuning, ~seed);
  Laboratory::Result result = first.lengths;
  result.insert(result.end(), second.lengths.begin(), second.lengths.end());
  result.insert(result.end(), {first.steps, learned ? second.steps : first.steps});
  return result;
}

std::string tune_contender(const Laboratory& laboratory, const Contender& contender) {
  const auto cost = [&](const std::string& settings, std::uint64_t seed) {
    const double steps =
        live_through_move(AgentRecipe(contender.recipe).parse(settings), true, seed).back();
    return std::log(std::min(steps, 2.0 * kMostStepsForEachGoal));
  };
  return tune(laboratory, contender.name, contender.knobs, cost,
              laboratory.quick ? kQuickEffort : Effort{48, 36, 10, 5, 40});
}

}  // namespace

void show_recovery(const Part& part) {
  const Laboratory& laboratory = part.laboratory;
  const int runs = laboratory.quick ? 3 : 100;
  std::vector<double> episodes;
  for (int last = kEpisodesAveraged; last <= 2 * kEpisodesForEachGoal; last += kEpisodesAveraged) {
    episodes.push_back(last);
  }
  document::Plot plot{.title = "Episodes before and after the goal moves",
                      .x_label = "episodes",
                      .y_label = "steps in an episode",
                      .log_y = true};
  document::Table table{{"agent", "steps to learn", "steps to recover", "never recovered",
                         part.tune ? "settings found" : "settings"}};
  std::vector<std::vector<double>> recoveries;
  for (Contender& contender : contenders()) {
    const std::string settings =
        part.tune ? tune_contender(laboratory, contender) : contender.settings;
    contender.recipe.parse(settings);
    const auto results = laboratory.map(contender.name, runs, [&](int run) {
      return live_through_move(contender.recipe, false, laboratory.report_seed(run));
    });
    recoveries.push_back(column(results, episodes.size() + 1));
    const auto failures = std::ranges::count(recoveries.back(), Stint{}.steps);
    plot.curves.push_back(mean_curve(contender.name, episodes, results));
    table.rows.push_back({contender.name, median_time(column(results, episodes.size())),
                          median_time(recoveries.back()), fmt::format("{} of {}", failures, runs),
                          settings});
  }
  const std::vector<double>& best_flat =
      *std::ranges::min_element(std::span(recoveries).subspan(1), {},
                                [](const auto& steps) { return median_of(steps).value; });
  const Estimate speedup = median_ratio(best_flat, recoveries.front());

  Findings& findings = part.findings;
  findings.figures.push_back({"recovery_speedup", speedup.value});
  findings.claims.push_back(
      {"Bacon, Harb and Precup (2017)",
       "Option-critic recovers from a moved goal faster than a flat actor-critic.",
       fmt::format("{} times as fast as the best flat agent", to_string(speedup)),
       verdict_of(speedup)});
  findings.page.insert(
      findings.page.end(),
      {document::Heading{"Option-critic against flat actor-critic, when the goal moves"},
       document::Paragraph{fmt::format(
           "After {} episodes the goal moves from the east hallway to a random cell of the lower "
           "right room. An agent has learned a goal once its last {} episodes took at most {} "
           "times "
           "the fewest steps possible, and it has {} steps to do so. Each agent was tuned for "
           "recovery, with the same effort and on other seeds. Steps are medians over {} runs.",
           kEpisodesForEachGoal, kEpisodesAveraged, kSlack, kMostStepsForEachGoal, runs)},
       std::move(plot), std::move(table)});
}

}  // namespace erelong::options_study
