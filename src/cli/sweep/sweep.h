#pragma once

#include <filesystem>
#include <optional>
#include <ostream>
#include <span>
#include <string>
#include <vector>

#include "cli/report.h"
#include "cli/sweep/journal.h"
#include "cli/sweep/ranking.h"
#include "cli/workers.h"

namespace erelong::cli {

/// Many runs of `train` or `learn`: what `erelong sweep` and Python's `sweep` do.
class Sweep {
 public:
  /// Checks every setting, and writes nothing. With an empty `folder` it never does.
  Sweep(Design design, Catalog& catalog, std::filesystem::path folder);
  Sweep(const Sweep&) = delete;
  Sweep& operator=(const Sweep&) = delete;

  /// This machine's workers. They borrow the host and the catalog.
  [[nodiscard]] Workers workers_here(const Host& host, const Catalog& catalog, int threads) const;

  /// Does the runs that the folder does not hold, reruns the best, and writes the folder.
  void run(const Workers& workers, std::ostream& notes);

  /// A row for each run, as in results.csv.
  [[nodiscard]] Report::Table results() const;
  [[nodiscard]] Report summary(bool json) const;
  [[nodiscard]] std::int64_t count(Outcome::Status status) const;

 private:
  void open_folder();
  [[nodiscard]] SweepRun plan(const Point& point, const Input* log, int repeat, bool rerun) const;
  /// What the folder holds of a run, or null.
  [[nodiscard]] const Outcome* finished(const SweepRun& run) const;
  void finish(std::span<SweepRun> runs, const Workers& workers, std::ostream& notes);
  void record(SweepRun& run, Outcome outcome);
  void rerun_best(const Workers& workers, std::ostream& notes);

  Design design_;
  std::filesystem::path folder_;
  Points points_;
  Criterion criterion_;
  std::optional<Journal> journal_;
  /// Those of the search, and then the reruns.
  std::vector<SweepRun> runs_;
  std::vector<Problem> problems_;
  std::int64_t reused_ = 0;
};

}  // namespace erelong::cli
