#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "erelong/agents/agent.h"
#include "erelong/base/recipe.h"
#include "erelong/report/document.h"

namespace erelong {

/// What a study is run with.
struct Laboratory {
  /// What one job gives back: numbers alone.
  using Result = std::vector<double>;
  using Job = std::function<Result(int)>;

  /// Few seeds and short runs, to check that the study works. Its figures then mean little.
  bool quick = false;
  std::uint64_t seed = 0;
  /// 0 means one for each core. Results do not depend on it.
  int threads = 0;
  /// Told of each finished job, by one thread at a time.
  std::function<void(std::string_view stage, int done, int count)> progress{};
  /// Stands in for `map`, to have the jobs done elsewhere.
  std::function<std::vector<Result>(std::string_view stage, int count, const Job& job)> delegate{};

  /// The results of `job(0)` to `job(count - 1)`, which run on all threads and share nothing that
  /// they change. The first exception stops the rest, and is thrown here. A job may run in another
  /// process, so only its result comes back.
  std::vector<Result> map(std::string_view stage, int count, const Job& job) const;
  [[nodiscard]] int thread_count() const;

  /// The seed of a run whose result is reported. No `tuning_seed` equals it.
  [[nodiscard]] std::uint64_t report_seed(int run) const { return 2 * ((seed << 24) + run); }
  [[nodiscard]] std::uint64_t tuning_seed(int run) const { return report_seed(run) + 1; }
};

/// What a source says, beside what we measured.
struct Claim {
  std::string source;
  std::string claim;
  std::string measured;
  /// It follows from the measurement, such as "holds" or "does not hold".
  std::string verdict;
};

struct Findings {
  std::vector<Metric> figures{};
  std::vector<Claim> claims{};
  /// The method, the plots and the full tables.
  std::vector<document::Block> page{};
};

/// Runs a study.
using StudyRecipe = Recipe<Findings, const Laboratory&>;

/// Writes STUDY.html, STUDY.csv with the claims, and each plot as an SVG file, over those of an
/// earlier run. Returns the page's path.
std::filesystem::path write_findings(const std::filesystem::path& folder, const StudyRecipe& study,
                                     const Laboratory& laboratory, const Findings& findings);

}  // namespace erelong
