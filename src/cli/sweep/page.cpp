#include "cli/sweep/page.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace erelong::cli {
namespace {

using document::Block;

constexpr std::size_t kMostProblems = 24;
constexpr std::size_t kMostCurves = 5;
constexpr std::size_t kMostTableRows = 30;
constexpr std::size_t kMostGroups = 12;

/// The settings that share a value of one key, or a range of its values.
struct Group {
  std::string name;
  std::vector<double> places{};
  std::vector<double> scores{};
  double working = 0;
  double count = 0;

  void add(const Standing& standing) {
    if (standing.scored > 0) scores.push_back(standing.score.value);
    working += standing.works ? 1 : 0;
    count += 1;
  }
};

class ProblemSection {
 public:
  ProblemSection(const Points& points, const Problem& problem, const Criterion& criterion,
                 std::vector<Block>& page)
      : points_(&points), problem_(&problem), criterion_(&criterion), page_(&page) {}

  void write() const {
    const Standing& best = problem_->standings.front();
    page_->emplace_back(document::Heading{problem_->name.empty() ? "Results" : problem_->name});
    if (best.scored == 0)
      return void(page_->emplace_back(document::Paragraph{"No run has a score."}));
    page_->emplace_back(document::Paragraph{fmt::format(
        "The best setting is {}. Its {} is {} on {}; {}.", name_of(best), criterion_->figure,
        to_string(problem_->quoted), problem_->quoted_on, problem_->verdict())});
    add_curves();
    if (problem_->standings.size() > 1) add_profile();
    add_ranks();
    for (std::size_t column = 0; column < points_->columns.size(); ++column) {
      if (!points_->columns[column].is_problem) add_sensitivity(column);
    }
    if (!points_->logs.empty()) add_logs(best);
  }

 private:
  [[nodiscard]] std::string name_of(const Standing& standing) const {
    const std::string name = describe(*points_, standing.point(), false);
    return name.empty() ? "as given" : name;
  }

  /// The curves are named by their rank in the table, since settings are too long for a legend.
  void add_curves() const {
    const bool on_rows =
        points_->kind == Points::Kind::logs || points_->kind == Points::Kind::plant;
    document::Plot plot{"Learning curves", on_rows ? "rows" : "steps", criterion_->curve};
    plot.log_x = on_rows;
    const std::vector<Standing>& standings = problem_->standings;
    for (std::size_t rank = 0; rank < std::min(standings.size(), kMostCurves); ++rank) {
      plot.curves.push_back(standings[rank].curve(*criterion_, fmt::format("rank {}", rank + 1)));
    }
    if (problem_->rerun)
      plot.curves.push_back(problem_->rerun->curve(*criterion_, "rank 1, rerun"));
    page_->emplace_back(std::move(plot));
  }

  void add_profile() const {
    constexpr std::size_t kMostPoints = 200;
    const std::vector<Standing>& standings = problem_->standings;
    document::Curve share{"settings"};
    const std::size_t stride = standings.size() / kMostPoints + 1;
    for (std::size_t rank = 0; rank < standings.size(); rank += stride) {
      if (standings[rank].scored < standings.front().scored) break;
      share.x.push_back(100 * static_cast<double>(rank + 1) /
                        static_cast<double>(standings.size()));
      share.y.push_back(standings[rank].score.value);
    }
    page_->emplace_back(document::Plot{.title = "The share of settings that reach a score",
                                       .x_label = "% of settings",
                                       .y_label = criterion_->figure,
                                       .curves = {share},
                                       .level = std::isnan(problem_->threshold)
                                                    ? std::nullopt
                                                    : std::optional(problem_->threshold)});
  }

  void add_ranks() const {
    document::Table table{{"rank", "setting", criterion_->figure, "runs with a score", "works"}};
    for (const Standing& standing : problem_->standings) {
      if (table.rows.size() == kMostTableRows) break;
      table.rows.push_back({std::to_string(table.rows.size() + 1), name_of(standing),
                            standing.scored > 0 ? to_string(standing.score) : "",
                            fmt::format("{} of {}", standing.scored, standing.runs.size()),
                            standing.works ? "yes" : "no"});
    }
    page_->emplace_back(std::move(table));
  }

  /// Numbers are in order, and many are gathered into ranges. Texts have the best first.
  [[nodiscard]] std::vector<Group> groups_of(std::size_t column) const {
    std::vector<std::pair<std::optional<double>, const Standing*>> entries;
    std::set<std::string> values;
    for (const Standing& standing : problem_->standings) {
      const std::string& cell = standing.point().cells[column];
      if (cell.empty()) continue;
      entries.emplace_back(number_in(cell), &standing);
      values.insert(cell);
    }
    const bool numeric =
        std::ranges::all_of(entries, [](const auto& entry) { return entry.first.has_value(); });
    if (numeric) std::ranges::sort(entries);
    const bool ranges = numeric && (points_->columns[column].drawn || values.size() > kMostGroups);
    const std::size_t bins = std::clamp<std::size_t>(entries.size() / 4, 2, kMostGroups);
    std::vector<Group> groups;
    for (std::size_t i = 0, first = 0; i < entries.size(); ++i) {
      const auto& [number, standing] = entries[i];
      // Equal values share a range, or their order would look like an effect.
      if (number != entries[first].first) first = i;
      const std::string name =
          ranges ? std::to_string(first * bins / entries.size()) : standing->point().cells[column];
      auto group = std::ranges::find(groups, name, &Group::name);
      if (group == groups.end() && groups.size() == kMostGroups) continue;
      if (group == groups.end()) group = groups.insert(group, {name});
      if (numeric) group->places.push_back(number.value_or(0));
      group->add(*standing);
    }
    return groups;
  }

  void add_sensitivity(std::size_t column) const {
    const std::vector<Group> groups = groups_of(column);
    if (groups.size() < 2) return;
    const std::string& key = points_->columns[column].key;
    const std::string title = criterion_->figure + " by " + key;
    const std::string share_title = "Settings that work, by " + key;
    page_->emplace_back(document::Heading{"Sensitivity to " + key});
    if (groups.front().places.empty()) {
      document::Bars scores{title, "mean over the other settings"};
      document::Bars shares{share_title, "%"};
      for (const Group& group : groups) {
        const double share = 100 * group.working / group.count;
        if (!group.scores.empty()) scores.bars.push_back(bar_of(group.name, mean_of(group.scores)));
        shares.bars.push_back({group.name, share, share, share});
      }
      page_->insert(page_->end(), {scores, shares});
      return;
    }
    document::Curve mean{"mean over the other settings"};
    document::Curve best{"best"};
    document::Curve share{"settings"};
    for (const Group& group : groups) {
      const double x = share.x.emplace_back(group.places[group.places.size() / 2]);
      share.y.push_back(100 * group.working / group.count);
      if (group.scores.empty()) continue;
      add_point(mean, x, mean_of(group.scores));
      best.x.push_back(x);
      best.y.push_back(criterion_->lower_is_better ? std::ranges::min(group.scores)
                                                   : std::ranges::max(group.scores));
    }
    const bool log_x = share.x.front() > 0 && share.x.back() > 20 * share.x.front();
    page_->emplace_back(document::Plot{title, key, criterion_->figure, {mean, best}, log_x});
    page_->emplace_back(document::Plot{share_title, key, "%", {share}, log_x, false, {}, 0, 100});
  }

  void add_logs(const Standing& best) const {
    std::multimap<double, const SweepRun*, std::greater<>> worst;
    for (const SweepRun& run : best.runs) {
      if (!std::isnan((*criterion_)(run))) worst.emplace((*criterion_)(run), &run);
    }
    document::Table table{{"log", criterion_->figure}};
    for (const auto& [score, run] : worst) {
      if (table.rows.size() == kMostTableRows) break;
      table.rows.push_back({run->log->name, fmt::format("{:.3g}", score)});
    }
    page_->insert(page_->end(), {document::Heading{"Logs, the worst first"}, table});
  }

  const Points* points_;
  const Problem* problem_;
  const Criterion* criterion_;
  std::vector<Block>* page_;
};

}  // namespace

std::string sweep_page(const Points& points, std::span<const SweepRun> runs,
                       const std::vector<Problem>& problems, const Criterion& criterion) {
  std::vector<Block> page{document::Paragraph{fmt::format(
      "{} runs of {} settings, ranked by {}; {} is better. Intervals are 95%. Tables stop at {} "
      "rows, and results.csv has every run.",
      runs.size(), points.points.size(), criterion.figure,
      criterion.lower_is_better ? "lower" : "higher", kMostTableRows)}};
  for (std::size_t i = 0; i < std::min(problems.size(), kMostProblems); ++i) {
    ProblemSection(points, problems[i], criterion, page).write();
  }
  if (problems.size() > kMostProblems) {
    page.emplace_back(document::Paragraph{
        fmt::format("{} more problems are not shown.", problems.size() - kMostProblems)});
  }
  document::Table faults{{"run", "status", "reason"}};
  for (const SweepRun& run : runs) {
    if (run.outcome.status == Outcome::Status::ok || faults.rows.size() == kMostTableRows) continue;
    faults.rows.push_back({run.id, std::string(to_string(run.outcome.status)), run.outcome.reason});
  }
  if (!faults.rows.empty()) {
    page.insert(page.end(), {document::Heading{"Runs that diverged or failed"}, faults});
  }
  return document::to_html("Sweep", page);
}

}  // namespace erelong::cli
