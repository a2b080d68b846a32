#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "erelong/agents/horde_feed.h"
#include "erelong/agents/option_planning.h"
#include "erelong/studies/tuning.h"
#include "studies/options/parts.h"

namespace erelong::options_study {
namespace {

constexpr int kStepsBeforeMove = 40'000;
constexpr double kRecovered = 0.8;

enum class Knowledge : std::uint8_t { values, models, models_without_goal };

struct Knower {
  Knowledge keeps;
  const char* name;
  const char* settings;
};
constexpr std::array<Knower, 3> kKnowers{{
    {Knowledge::values, "option values", "step_size=0.0491, trace_decay=0.562"},
    {Knowledge::models, "option models", "step_size=0.058, trace_decay=0.526"},
    {Knowledge::models_without_goal, "option models, with the goal kept apart",
     "step_size=0.0408, trace_decay=0.583"},
}};

/// The steps after the move at which a policy is scored: four times in each doubling.
std::vector<double> scoring_times(bool quick) {
  std::vector<double> times;
  for (int i = 0; i <= 32; i += quick ? 4 : 1)
    times.push_back(std::round(125 * std::exp2(i / 4.0)));
  return times;
}

/// Learns from a walk that passes through the goal, as if each arrival there ended an episode.
class Onlooker {
 public:
  Onlooker(const OpenRooms& rooms, Knowledge keeps, const Rule& rule)
      : rooms_(&rooms),
        keeps_(keeps),
        horde_(keeps == Knowledge::values
                   ? make_horde(
                         questions::option_values(rooms.options, signal(0), rooms.space.discount),
                         rooms.space, rule)
                   : make_option_horde(rooms.options, rooms.space, rule)),
        signals_(rooms.space.signal_count()),
        last_paid_(rooms.east_hallway) {}

  void see(Transition step, int goal) {
    if (step.x.indexes[0] == goal) return;
    const bool arrives = step.x_next.indexes[0] == goal;
    signals_[0] = arrives ? 1 : 0;
    step.signals = signals_;
    if (arrives) {
      last_paid_ = goal;
      step.ending =
          keeps_ == Knowledge::models_without_goal ? Ending::truncated : Ending::terminates;
    }
    horde_.learn(step);
  }

  [[nodiscard]] Matrix<double> option_values() const {
    if (keeps_ != Knowledge::values) {
      OptionModels models = learned_models(horde_, rooms_->options, rooms_->space.discount);
      if (keeps_ == Knowledge::models_without_goal) models = models.with_goal(last_paid_);
      return plan_with(models, {.tolerance = 1e-5, .most_sweeps = 200}).option_values;
    }
    auto values = Matrix<double>::zeros(rooms_->space.states, rooms_->options.size());
    for (std::size_t option = 0; option < values.columns; ++option) {
      const Matrix<float> weights = horde_.weights(rooms_->options[option].name);
      for (std::size_t cell = 0; cell < values.rows; ++cell)
        values(cell, option) = weights(cell, 0);
    }
    return values;
  }

 private:
  const OpenRooms* rooms_;
  Knowledge keeps_;
  Horde horde_;
  std::vector<float> signals_;
  int last_paid_;
};

/// The score on the new goal at each of `times`, and then the score on the old one as it moved.
Laboratory::Result watch_move(const OpenRooms& rooms, Knowledge keeps, const std::string& settings,
                              std::span<const double> times, std::uint64_t seed) {
  const int goal = moved_goal(rooms.map, seed);
  const Judge judge(rooms, goal);
  Onlooker onlooker(rooms, keeps, parse_rule("retrace(" + settings + ")"));
  Laboratory::Result scores;
  double before = 0;
  int clock = -kStepsBeforeMove;
  rooms.walk(kStepsBeforeMove + std::llround(times.back()), seed, [&](const Transition& step) {
    onlooker.see(step, clock < 0 ? rooms.east_hallway : goal);
    if (++clock == 0) before = Judge(rooms, rooms.east_hallway).score(onlooker.option_values());
    if (clock == times[scores.size()]) scores.push_back(judge.score(onlooker.option_values()));
  });
  scores.push_back(before);
  return scores;
}

std::string tune_knower(const Laboratory& laboratory, const OpenRooms& rooms,
                        const Knower& knower) {
  const std::vector<double> times = scoring_times(true);
  const auto cost = [&](const std::string& settings, std::uint64_t seed) {
    const Laboratory::Result scores = watch_move(rooms, knower.keeps, settings, times, seed);
    // Between two scorings, the level is taken to be crossed on a straight line.
    double doublings = 0;
    for (std::size_t i = 0; i < times.size(); ++i) {
      doublings += std::clamp((kRecovered + 0.05 - scores[i]) / 0.1, 0.0, 1.0);
    }
    return doublings - scores[times.size() - 1];
  };
  return tune(laboratory, knower.name, {{"step_size", 0.005, 0.25}, {"trace_decay", 0, 1, false}},
              cost, laboratory.quick ? kQuickEffort : Effort{12, 6, 2, 3, 5});
}

}  // namespace

void show_models_against_values(const Part& part) {
  const Laboratory& laboratory = part.laboratory;
  const OpenRooms rooms;
  const std::vector<double> times = scoring_times(laboratory.quick);
  const int runs = laboratory.quick ? 1 : 12;
  document::Plot plot{.title = "Policies after the goal moves",
                      .x_label = "steps since the move",
                      .y_label = "score",
                      .log_x = true,
                      .level = kRecovered};
  document::Table table{{"learns", "score before the move", "steps to recover", "last score",
                         part.tune ? "settings found" : "settings"}};
  std::vector<std::vector<double>> recoveries;
  for (const Knower& knower : kKnowers) {
    const std::string settings =
        part.tune ? tune_knower(laboratory, rooms, knower) : knower.settings;
    const auto scores = laboratory.map(knower.name, runs, [&](int run) {
      return watch_move(rooms, knower.keeps, settings, times, laboratory.report_seed(run));
    });
    std::vector<double>& steps = recoveries.emplace_back();
    for (const Laboratory::Result& run : scores) steps.push_back(held_from(times, run, kRecovered));
    plot.curves.push_back(mean_curve(knower.name, times, scores));
    table.rows.push_back({knower.name, to_string(mean_of(column(scores, times.size()))),
                          median_time(steps), to_string(mean_of(column(scores, times.size() - 1))),
                          settings});
  }

  Findings& findings = part.findings;
  findings.page.insert(
      findings.page.end(),
      {document::Heading{"Option models against option values, when the goal moves"},
       document::Paragraph{fmt::format(
           "Three Hordes learn about the same twelve options from the same random walk, by "
           "Retrace. "
           "After {} steps the goal moves from the east hallway to a random cell of the lower "
           "right "
           "room, which only the rewards show. The first Horde learns option values by Proposition "
           "2. The second learns models, rewards and endings included, and plans with them. The "
           "third learns models that ignore the goal, and plans for the cell that last paid; so it "
           "assumes that there is one goal. A policy has recovered once its score stays above {}. "
           "There are {} runs.",
           kStepsBeforeMove, kRecovered, runs)},
       std::move(plot), std::move(table)});
  for (const std::size_t rival : {1, 2}) {
    const Estimate speedup = median_ratio(recoveries[0], recoveries[rival]);
    findings.figures.push_back(
        {rival == 1 ? "relearned_model_speedup" : "kept_model_speedup", speedup.value});
    findings.claims.push_back(
        {"the GVF paper, section 5",
         fmt::format("Option models transfer better than option values{}.",
                     rival == 1 ? "" : ", if the goal is kept apart from them"),
         fmt::format("they recover {} times as fast", to_string(speedup)), verdict_of(speedup)});
  }
}

}  // namespace erelong::options_study
