#include <fmt/format.h>

#include <array>
#include <numeric>

#include "erelong/agents/option_planning.h"
#include "studies/options/parts.h"

namespace erelong::options_study {
namespace {

constexpr int kSweepsShown = 40;
constexpr double kGoodPlan = 0.9;
constexpr double kConverged = 0.99;

struct Repertoire {
  const char* name;
  std::ptrdiff_t first;
  std::ptrdiff_t last;
};
constexpr std::array<Repertoire, 3> kRepertoires{
    {{"actions", 0, 4}, {"hallway options", 4, 12}, {"both", 0, 12}}};

/// One run of value iteration from zero.
struct Sweeps {
  /// What follows the score after each sweep, in a result.
  enum Entry : std::uint8_t { until_good = kSweepsShown, until_converged, last_score, entries };

  static std::vector<double> numbers() {
    std::vector<double> sweeps(kSweepsShown);
    std::iota(sweeps.begin(), sweeps.end(), 1);
    return sweeps;
  }

  static Laboratory::Result of(OptionModels models, const Repertoire& used, const Judge& judge) {
    models.options = {models.options.begin() + used.first, models.options.begin() + used.last};
    const OptionPlan last = plan_with(models);
    Laboratory::Result result;
    std::vector<double> shares;
    OptionPlan plan;
    for (int sweep = 0; sweep < kSweepsShown; ++sweep) {
      plan = plan_with(models, {.start = plan.values, .most_sweeps = 1});
      result.push_back(judge.score(plan.option_values, used.first));
      shares.push_back(total(plan.values) / total(last.values));
    }
    result.insert(result.end(), {held_from(numbers(), result, kGoodPlan),
                                 held_from(numbers(), shares, kConverged),
                                 judge.score(last.option_values, used.first)});
    return result;
  }
};

/// The sweeps for each goal and then each repertoire, end to end.
Laboratory::Result plan_all(const OptionModels& models, std::span<const int> goals,
                            std::span<const Judge> judges) {
  Laboratory::Result all;
  for (std::size_t goal = 0; goal < goals.size(); ++goal) {
    const OptionModels task = models.with_goal(goals[goal]);
    for (const Repertoire& used : kRepertoires) {
      const Laboratory::Result one = Sweeps::of(task, used, judges[goal]);
      all.insert(all.end(), one.begin(), one.end());
    }
  }
  return all;
}

std::vector<Laboratory::Result> sweeps_in(std::span<const Laboratory::Result> runs,
                                          std::size_t goal, std::size_t repertoire) {
  const auto start =
      static_cast<std::ptrdiff_t>((goal * kRepertoires.size() + repertoire) * Sweeps::entries);
  std::vector<Laboratory::Result> picked;
  for (const Laboratory::Result& run : runs) {
    picked.emplace_back(run.begin() + start, run.begin() + start + Sweeps::entries);
  }
  return picked;
}

}  // namespace

void show_planning(const Part& part) {
  const Laboratory& laboratory = part.laboratory;
  const OpenRooms rooms;
  const std::array goals{rooms.east_hallway, rooms.map.state({8, 8})};
  const std::array goal_names{"in the east hallway", "inside a room"};
  const std::array judges{Judge(rooms, goals[0]), Judge(rooms, goals[1])};
  const int steps = laboratory.quick ? 30'000 : 150'000;
  const Td rule{.step_size = laboratory.quick ? 0.05 : 0.015, .trace_decay = 0};

  const std::vector<Laboratory::Result> exact{plan_all(rooms.exact, goals, judges)};
  const auto learned = laboratory.map("option models", laboratory.quick ? 1 : 8, [&](int run) {
    Horde horde = make_option_horde(rooms.options, rooms.space, rule);
    rooms.walk(steps, laboratory.report_seed(run),
               [&](const Transition& step) { horde.learn(step); });
    return plan_all(learned_models(horde, rooms.options, rooms.space.discount), goals, judges);
  });

  std::vector<document::Block>& page = part.findings.page;
  page.emplace_back(document::Heading{"Planning with hallway options"});
  page.emplace_back(document::Paragraph{fmt::format(
      "One Horde learns the models of the four actions and the eight hallway options from {} steps "
      "of a random walk with no goal, by {}. The discount is {}. The same models serve both goals. "
      "The score is the true value of the plan's policy as a share of the optimal value. A plan is "
      "good from a score of {}, and has converged at {:.0f}% of its final values. Learned models "
      "give medians over {} walks.",
      steps, to_string(rule), rooms.space.discount, kGoodPlan, 100 * kConverged, learned.size())});
  document::Table table{
      {"goal", "models", "plans with", "sweeps to a good plan", "sweeps to converge", "score"}};
  for (std::size_t goal = 0; goal < goals.size(); ++goal) {
    for (const auto* runs : {&exact, &learned}) {
      const char* kind = runs == &exact ? "exact" : "learned";
      document::Plot plot{.title = fmt::format("Goal {}, {} models", goal_names.at(goal), kind),
                          .x_label = "sweeps",
                          .y_label = "score",
                          .log_x = true,
                          .level = kGoodPlan};
      for (std::size_t used = 0; used < kRepertoires.size(); ++used) {
        const std::vector<Laboratory::Result> picked = sweeps_in(*runs, goal, used);
        const auto median = [&](int entry) { return median_time(column(picked, entry)); };
        const char* name = kRepertoires.at(used).name;
        plot.curves.push_back(mean_curve(name, Sweeps::numbers(), picked));
        table.rows.push_back({goal_names.at(goal), kind, name, median(Sweeps::until_good),
                              median(Sweeps::until_converged),
                              to_string(median_of(column(picked, Sweeps::last_score)))});
      }
      page.emplace_back(std::move(plot));
    }
  }
  page.emplace_back(std::move(table));

  for (std::size_t goal = 0; goal < goals.size(); ++goal) {
    const std::vector<double> alone = column(sweeps_in(learned, goal, 0), Sweeps::until_good);
    const std::vector<double> helped = column(sweeps_in(learned, goal, 2), Sweeps::until_good);
    const Estimate speedup = median_ratio(alone, helped);
    part.findings.figures.push_back(
        {goal == 0 ? "hallway_goal_planning_speedup" : "room_goal_planning_speedup",
         speedup.value});
    part.findings.claims.push_back(
        {"Sutton, Precup and Singh (1999)",
         fmt::format("Hallway options shorten planning for a goal {}.", goal_names.at(goal)),
         fmt::format("with learned models, a good plan after {} sweeps, against {} with actions "
                     "alone",
                     median_time(helped), median_time(alone)),
         verdict_of(speedup)});
  }
}

}  // namespace erelong::options_study
