#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "cli/report.h"
#include "erelong/envs/environment.h"
#include "erelong/exact/solve.h"
#include "erelong/linear/horde.h"
#include "erelong/report/document.h"

namespace erelong::cli {

/// Follows a Horde that learns in an environment, and sets its answers beside the exact ones where
/// the environment has tables. It borrows both.
class HordeCheck {
 public:
  HordeCheck(Horde& horde, const Environment& environment);

  void count(const Observation& x, std::span<const float> predictions);
  /// Adds a point to each question's curve.
  void record();

  /// These show what was last recorded.
  /// Each answer's error over its size, averaged; NaN where there are no exact answers.
  [[nodiscard]] double relative_error() const;
  void add_to(Report& report) const;
  [[nodiscard]] std::vector<document::Block> page() const;

  void carry(const Fields& fields) { fields("visits", visits_); }

 private:
  /// The true number for a column of a GVF's predictions.
  [[nodiscard]] double truth(std::size_t gvf, int state, int column) const;
  void measure_errors();

  Horde* horde_;
  const Environment* environment_;
  std::vector<Answer> exact_;
  std::string why_not_exact_;
  std::vector<double> visits_;
  /// For each GVF: the root mean squares, over the visits, of its error and of its true answer.
  std::vector<double> errors_;
  std::vector<double> sizes_;
  /// For each column: the sum of its predictions, of which there were `counted_`.
  std::vector<double> sums_;
  std::int64_t counted_ = 0;
  std::vector<document::Curve> curves_;
};

}  // namespace erelong::cli
