#include "studies/gradient/contest.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "erelong/base/error.h"

namespace erelong::gradient {
namespace {

/// Two searches for one learner's settings differ by about this much.
constexpr double kTie = 1.3;
constexpr double kQuickShare = 0.05;

std::vector<double> within_limit(const Standing& standing) {
  std::vector<double> steps = standing.steps;
  for (double& each : steps) each = std::min(each, standing.race.limit);
  return steps;
}

std::string stored_settings(const Contender& contender) {
  std::string text;
  for (std::size_t i = 0; i < contender.knobs.size(); ++i) {
    text +=
        fmt::format("{}{}={}", i == 0 ? "" : ", ", contender.knobs[i].name, contender.tuned.at(i));
  }
  return text;
}

}  // namespace

double Standing::median() const { return median_of(steps).value; }
bool Standing::finished() const { return std::isfinite(median()); }

Speedup::Speedup(const Standing& baseline, const Standing& rival)
    : ratio(median_ratio(within_limit(baseline), within_limit(rival))),
      may_be_higher_(!baseline.finished()),
      may_be_lower_(!rival.finished()) {
  if (may_be_higher_ && may_be_lower_) {
    text = "unknown, as neither finished";
  } else if (may_be_higher_ || may_be_lower_) {
    text = fmt::format("at {} {:.3g}", may_be_higher_ ? "least" : "most", ratio.value);
  } else {
    text = to_string(ratio);
  }
}

std::string Speedup::verdict() const {
  if (!may_be_lower_ && ratio.low > 1 && ratio.value >= kTie) return "holds";
  if (!may_be_higher_ && ratio.high < 1 && ratio.value <= 1 / kTie)
    return "does not hold: it is slower";
  return may_be_higher_ || may_be_lower_ ? "undecided" : "does not hold: a tie";
}

Standing Contest::race(const Arena& arena, const Contender& contender, Race race, int seeds,
                       const Effort& effort) const {
  if (quick()) race.limit = std::min(race.limit, 2e4);
  std::string settings = stored_settings(contender);
  if (tune_) {
    const Cost cost = [&](const std::string& tried, std::uint64_t seed) {
      return arena.cost(with(contender.agent, tried), race, seed);
    };
    settings = tune(*laboratory_, "tuning " + contender.name, contender.knobs, cost,
                    quick() ? Effort{2, 0, 1, 1, 1} : effort);
  }
  Standing standing{{contender.name, with(contender.agent, settings)}, settings, race, {}};
  const auto results = laboratory_->map(contender.name, scaled(seeds), [&](int run) {
    return Laboratory::Result{
        arena.run(standing.entrant.agent, race, laboratory_->report_seed(run)).steps};
  });
  for (const Laboratory::Result& result : results) standing.steps.push_back(result[0]);
  return standing;
}

void Contest::plot_rollouts(std::string title, const Arena& arena,
                            std::span<const Entrant> entrants, int units, int seeds,
                            const std::string& unit, int per_unit) {
  const int points = quick() ? 2 : 16;
  std::vector<double> xs;
  std::vector<double> rollouts;
  for (int point = 0; point <= points; ++point) {
    xs.push_back(std::ceil((quick() ? kQuickShare : 1) * units * point / points));
    rollouts.push_back(xs.back() * per_unit);
  }
  document::Plot plot{.title = std::move(title),
                      .x_label = unit,
                      .y_label = "sum of exact values",
                      .level = arena.best_sum(),
                      .y_low = 0};
  for (const Entrant& entrant : entrants) {
    const auto runs = laboratory_->map(plot.title, scaled(seeds), [&](int run) {
      return arena.sums(entrant.agent, rollouts, Arena::Clock::rollouts,
                        laboratory_->report_seed(run));
    });
    plot.curves.push_back(mean_curve(entrant.name, xs, runs));
  }
  findings.page.emplace_back(std::move(plot));
}

void Contest::plot_steps(std::string title, const Arena& arena, std::span<const Standing> standings,
                         double last, int seeds) {
  const Race& first = standings[0].race;
  std::vector<double> steps{first.first};
  while (steps.back() < std::min(last, first.limit))
    steps.push_back(std::round(1.4 * steps.back()));
  document::Plot plot{.title = std::move(title),
                      .x_label = "environment steps",
                      .y_label = "score",
                      .log_x = true,
                      .level = first.threshold};
  for (const Standing& standing : standings) {
    const auto runs = laboratory_->map(plot.title, scaled(seeds), [&](int run) {
      std::vector<double> scores = arena.sums(standing.entrant.agent, steps, Arena::Clock::steps,
                                              laboratory_->report_seed(run));
      for (double& score : scores) score = arena.score(score);
      return scores;
    });
    plot.curves.push_back(mean_curve(standing.entrant.name, steps, runs));
  }
  findings.page.emplace_back(std::move(plot));
}

double Contest::map_robustness(std::string title, const Arena& arena, const AgentRecipe& agent,
                               std::span<const std::string> rows, std::string row_label) {
  constexpr int kColumns = 11;
  std::array times{6e4, 8e4, 1e5};
  if (quick()) times = {600, 800, 1000};
  const int seeds = quick() ? 1 : 3;
  auto scores = Matrix<double>::zeros(rows.size(), kColumns);
  const auto runs =
      laboratory_->map(title, static_cast<int>(scores.data.size()) * seeds, [&](int job) {
        const int cell = job / seeds;
        const double step_size = std::pow(10, -3 + 0.5 * (cell % kColumns));
        return arena.sums(
            with(agent, fmt::format("step_size={}, {}", step_size, rows[cell / kColumns])), times,
            Arena::Clock::steps, laboratory_->report_seed(job % seeds));
      });
  for (std::size_t job = 0; job < runs.size(); ++job) {
    scores.data[job / seeds] += arena.score(mean_of(runs[job]).value) / seeds;
  }
  std::vector<std::string> marks;
  marks.reserve(scores.data.size());
  for (const double score : scores.data) marks.emplace_back(score >= kRobustScore ? "+" : "");
  const double share =
      static_cast<double>(std::ranges::count(marks, "+")) / static_cast<double>(marks.size());
  findings.page.emplace_back(
      document::Map{fmt::format("{}: {:.0f}%", title, 100 * share), std::move(scores),
                    std::move(marks), "policy step, 0.001 to 100", std::move(row_label), 0, 1});
  return share;
}

void Contest::tabulate(std::span<const Standing> standings) {
  document::Table table{{"Learner",
                         fmt::format("Steps to a score of {}", standings[0].race.threshold),
                         "Seeds that got there", "Speed-up", "Settings"}};
  for (const Standing& standing : standings) {
    const auto finishers =
        std::ranges::count_if(standing.steps, [](double steps) { return std::isfinite(steps); });
    table.rows.push_back(
        {standing.entrant.name,
         standing.finished() ? to_string(median_of(standing.steps))
                             : fmt::format("over {:.0f}", standing.race.limit),
         fmt::format("{} of {}", finishers, standing.steps.size()),
         &standing == standings.data() ? "1" : Speedup(standings[0], standing).text,
         standing.settings});
  }
  findings.page.emplace_back(std::move(table));
}

void Contest::judge(std::string figure, std::string source, std::string claim,
                    const Standing& baseline, const Standing& rival) {
  const Speedup speedup(baseline, rival);
  findings.figures.push_back({std::move(figure), speedup.ratio.value});
  findings.claims.push_back({std::move(source), std::move(claim),
                             fmt::format("the speed-up of {} over {} is {}", rival.entrant.name,
                                         baseline.entrant.name, speedup.text),
                             speedup.verdict()});
}

const Arena& Contest::maze() {
  if (!maze_) maze_.emplace(Maze(), quick() ? 20 : Arena::kAscentSteps);
  return *maze_;
}

void Contest::heading(std::string text) {
  findings.page.emplace_back(document::Heading{std::move(text)});
}

void Contest::paragraph(std::string text) {
  findings.page.emplace_back(document::Paragraph{std::move(text)});
}

void Contest::describe_method() {
  heading("Method");
  paragraph(fmt::format(
      "A policy is judged by the sum of its exact values over the start states. Its score is "
      "that sum on a scale from 0, for the uniform policy, to 1, for the best policy that Adam "
      "finds on the exact gradient with the same features. A run finishes when its score "
      "reaches a threshold and stays there while its steps double. Tables give the median over "
      "seeds, and a speed-up is a ratio of two medians; both have 95% bootstrap intervals. "
      "Where most runs do not finish, the length of the race stands in for the median and the "
      "speed-up is a bound. Ratios within {} of each other count as ties, since two searches "
      "for settings differ by about that much. Curves are means with 95% intervals. {}",
      kTie,
      tune_ ? "Settings were searched for in this run, on seeds other than those reported."
            : "Settings come from a search on other seeds; tune=1 searches again."));
}

void Contest::describe_scale(const std::string& name, const Arena& arena) {
  paragraph(
      fmt::format("In {}, the sum is {:.4g} for the uniform policy and {:.4g} for the best found.",
                  name, arena.uniform_sum(), arena.best_sum()));
}

Findings hold_contest(const Laboratory& laboratory, bool tune, std::span<const Part> parts,
                      const std::string& chosen) {
  std::vector<std::string> names{"all"};
  for (const Part& part : parts) names.push_back(part.name);
  if (std::ranges::count(names, chosen) == 0) {
    throw InputError(
        fmt::format("this study has no part \"{}\"; {}", chosen, suggest(chosen, names)));
  }
  Contest contest(laboratory, tune);
  contest.describe_method();
  for (const Part& part : parts) {
    if (chosen == "all" || chosen == part.name) part.show(contest);
  }
  return std::move(contest.findings);
}

std::vector<Entrant> entrants_of(std::span<const Standing> standings) {
  std::vector<Entrant> entrants;
  entrants.reserve(standings.size());
  for (const Standing& standing : standings) entrants.push_back(standing.entrant);
  return entrants;
}

Option tune_option(int& tune) {
  return {"tune",
          &tune,
          {.low = 0, .high = 1},
          "1 searches for every learner's settings again, which is slow"};
}

}  // namespace erelong::gradient
