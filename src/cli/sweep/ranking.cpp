#include "cli/sweep/ranking.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <map>

#include "erelong/base/error.h"

namespace erelong::cli {
namespace {

constexpr double kNoScore = std::numeric_limits<double>::quiet_NaN();

Estimate mean_or_none(const std::vector<double>& scores) {
  return scores.empty() ? Estimate{kNoScore, kNoScore, kNoScore} : mean_of(scores);
}

/// Returns under different discounts do not compare.
bool varies_discount(const Points& points) {
  return std::ranges::any_of(points.columns, [](const SweptColumn& column) {
    return column.key == "discount" || column.key == "env.discount";
  });
}

/// Nine tenths of the way from the score without learning to the best one. NaN unless the best is
/// clearly better.
double usual_threshold(const Problem& problem, const Criterion& criterion) {
  std::vector<double> firsts;
  for (const Standing& standing : problem.standings) {
    for (const SweepRun& run : standing.runs) {
      for (const auto& [name, value] : run.outcome.figures) {
        if (name == "first_" + criterion.curve && !std::isnan(value)) firsts.push_back(value);
      }
    }
  }
  // Answers of zero have an error of 1.
  const Estimate start = criterion.lower_is_better ? Estimate{1, 1, 1} : mean_or_none(firsts);
  const double best = problem.standings.front().score.value;
  return criterion.is_better(best, start.high) ? std::lerp(start.value, best, 0.9) : kNoScore;
}

/// A log has no fresh seeds. So each is scored with the setting that is best on the others.
Estimate on_held_out_logs(const Problem& problem, const Criterion& criterion) {
  std::vector<double> scores;
  const int most = problem.standings.front().scored;
  for (std::size_t log = 0; log < problem.standings.front().runs.size(); ++log) {
    double best = kNoScore;
    double held_out = kNoScore;
    for (const Standing& standing : problem.standings) {
      const double score = criterion(standing.runs[log]);
      const double others = standing.score.value * most - score;
      if (standing.scored < most || std::isnan(score)) continue;
      if (!std::isnan(best) && !criterion.is_better(others, best)) continue;
      best = others;
      held_out = score;
    }
    if (!std::isnan(held_out)) scores.push_back(held_out);
  }
  return mean_or_none(scores);
}

void settle(Problem& problem, const Criterion& criterion, bool on_logs) {
  std::ranges::stable_sort(problem.standings, [&](const Standing& a, const Standing& b) {
    if (a.scored != b.scored) return a.scored > b.scored;
    return criterion.is_better(a.score.value, b.score.value);
  });
  const Standing& best = problem.standings.front();
  problem.threshold =
      criterion.threshold ? *criterion.threshold : usual_threshold(problem, criterion);
  // A log that no setting can read counts against none.
  const int needed = on_logs ? std::max(best.scored, 1) : static_cast<int>(best.runs.size());
  for (Standing& standing : problem.standings) {
    standing.works = standing.scored >= needed && !std::isnan(problem.threshold) &&
                     !criterion.is_better(problem.threshold, standing.score.value);
  }
  problem.quoted = best.score;
  problem.quoted_on =
      fmt::format("{} {}{}", best.scored, on_logs ? "log" : "seed", best.scored == 1 ? "" : "s");
  if (!on_logs || problem.standings.size() == 1) return;
  if (best.scored > 1) problem.quoted = on_held_out_logs(problem, criterion);
  problem.quoted_on += best.scored > 1 ? ", each held out of the choice" : ", which also chose it";
}

}  // namespace

Criterion Criterion::of(const Design& design, const Points& points) {
  using Kind = Points::Kind;
  std::vector<std::string> known{"mean_ratio", "mean_baseline_ratio"};
  if (points.kind == Kind::environment) known = {"error", "mean_error"};
  if (points.kind == Kind::train) {
    known = {"discounted_return", "return", "mean_discounted_return", "mean_return"};
    if (varies_discount(points)) std::swap(known[0], known[1]);
  }
  const std::string figure = design.score.empty() ? known.front() : design.score;
  if (std::ranges::count(known, figure) == 0) {
    throw InputError(
        fmt::format("\"{}\" is not a score of these runs; {}", figure, suggest(figure, known)));
  }
  const bool is_ratio = figure.ends_with("ratio");
  return {figure, figure.starts_with("mean_") && !is_ratio ? figure.substr(5) : figure,
          points.kind != Kind::train, is_ratio ? design.threshold.value_or(1) : design.threshold};
}

double Criterion::operator()(const SweepRun& run) const {
  const auto found = std::ranges::find(run.outcome.figures, figure, &Metric::name);
  const bool has_score =
      run.outcome.status == Outcome::Status::ok && found != run.outcome.figures.end();
  return has_score ? found->value : kNoScore;
}

Standing::Standing(std::span<const SweepRun> of, const Criterion& criterion) : runs(of) {
  std::vector<double> scores;
  for (const SweepRun& run : runs) {
    if (!std::isnan(criterion(run))) scores.push_back(criterion(run));
  }
  score = mean_or_none(scores);
  scored = static_cast<int>(scores.size());
}

document::Curve Standing::curve(const Criterion& criterion, std::string name) const {
  std::map<double, std::vector<double>> samples;
  for (const SweepRun& run : runs) {
    const auto found = run.outcome.curves.find(criterion.curve);
    if (found == run.outcome.curves.end() || std::isnan(criterion(run))) continue;
    for (std::size_t i = 0; i < run.outcome.at.size(); ++i) {
      if (!std::isnan(found->second[i])) samples[run.outcome.at[i]].push_back(found->second[i]);
    }
  }
  document::Curve mean{std::move(name)};
  for (const auto& [x, ys] : samples) add_point(mean, x, mean_of(ys));
  return mean;
}

std::string Problem::verdict() const {
  if (std::isnan(threshold)) return "no setting is clearly better than before it learned";
  return fmt::format("{} of {} settings work, with a score of {:.4g} or better",
                     std::ranges::count(standings, true, &Standing::works), standings.size(),
                     threshold);
}

double Problem::share_working() const {
  return static_cast<double>(std::ranges::count(standings, true, &Standing::works)) /
         static_cast<double>(standings.size());
}

std::vector<Problem> rank(const Points& points, std::span<const SweepRun> runs,
                          const Criterion& criterion) {
  std::vector<Problem> problems;
  std::map<std::string, std::size_t> numbers;
  const std::size_t each = runs.size() / points.points.size();
  for (std::size_t first = 0; first < runs.size(); first += each) {
    const auto [entry, is_new] =
        numbers.emplace(describe(points, *runs[first].point, true), problems.size());
    if (is_new) problems.push_back({entry->first});
    problems[entry->second].standings.emplace_back(runs.subspan(first, each), criterion);
  }
  for (Problem& problem : problems) settle(problem, criterion, !points.logs.empty());
  return problems;
}

std::optional<double> number_in(const std::string& cell) {
  double number = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), number);
  if (error != std::errc() || end != cell.data() + cell.size() || !std::isfinite(number)) return {};
  return number;
}

std::string describe(const Points& points, const Point& point, bool problem) {
  std::string text;
  for (std::size_t i = 0; i < points.columns.size(); ++i) {
    if (points.columns[i].is_problem != problem || point.cells[i].empty()) continue;
    text += fmt::format("{}{}={}", text.empty() ? "" : ", ", points.columns[i].key, point.cells[i]);
  }
  return text;
}

}  // namespace erelong::cli
