#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/outcome.h"
#include "cli/sweep/points.h"
#include "erelong/studies/statistics.h"

namespace erelong::cli {

struct SweepRun {
  const Point* point;
  /// Null unless it learns a log.
  const Input* log = nullptr;
  bool is_rerun = false;
  int seed = 0;
  /// Follows from the sweep's seed and the run's settings, as its seed does.
  std::string id{};
  Outcome outcome{};
};

/// The figure by which runs are ranked.
struct Criterion {
  /// Throws InputError for a figure that these jobs cannot be ranked by.
  static Criterion of(const Design& design, const Points& points);

  /// NaN for a run that diverged, failed or has no such figure.
  [[nodiscard]] double operator()(const SweepRun& run) const;
  [[nodiscard]] bool is_better(double score, double other) const {
    return lower_is_better ? score < other : score > other;
  }

  std::string figure;
  /// The curve that shows it being learned.
  std::string curve;
  bool lower_is_better = false;
  std::optional<double> threshold{};
};

/// The runs of one point, and how they did.
struct Standing {
  Standing(std::span<const SweepRun> of, const Criterion& criterion);

  [[nodiscard]] const Point& point() const { return *runs.front().point; }
  /// The mean at each step or row that some run reached, with its band.
  [[nodiscard]] document::Curve curve(const Criterion& criterion, std::string name) const;

  std::span<const SweepRun> runs;
  /// Over the runs that have a score.
  Estimate score;
  int scored = 0;
  bool works = false;
};

/// The points whose scores compare with each other.
struct Problem {
  /// Such as "env=maze"; empty when the sweep has one problem.
  std::string name;
  /// The best first: by the number of runs with a score, and then by their mean.
  std::vector<Standing> standings{};
  /// NaN when nothing was learned.
  double threshold = 0;
  /// The figure to quote, which choosing the best has not flattered, and what it was measured on.
  Estimate quoted{};
  std::string quoted_on{};
  std::optional<Standing> rerun{};

  [[nodiscard]] double share_working() const;
  /// The same in words.
  [[nodiscard]] std::string verdict() const;
};

/// `runs` has the runs of each point together, and as many for each. The problems borrow them.
std::vector<Problem> rank(const Points& points, std::span<const SweepRun> runs,
                          const Criterion& criterion);

/// Nothing for a cell that is not a finite number.
std::optional<double> number_in(const std::string& cell);

/// A point's values, such as "step_size=0.1, trace_decay=0.9": those of the problem, or the rest.
std::string describe(const Points& points, const Point& point, bool problem);

}  // namespace erelong::cli
