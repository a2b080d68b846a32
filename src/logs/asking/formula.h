#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "erelong/gvf/program.h"
#include "logs/asking/rows.h"

namespace erelong::asking {

/// Evaluates a GVF on the step from one row to the next, in double precision, and with it some
/// Signals about the second row. What reads a missing value is NaN.
class Formula {
 public:
  /// Throws InputError. The labels that it reads are added to `rows`.
  Formula(const Gvf& gvf, const std::vector<Signal>& extras, const Channels& channels, Rows& rows);

  /// Reads the offered row. Throws InputError for a continuation or policy out of range.
  void evaluate(const Rows& rows);

  [[nodiscard]] double cumulant() const { return results_[0]; }
  [[nodiscard]] double continuation() const { return results_[1]; }
  [[nodiscard]] double policy() const { return results_[2]; }
  [[nodiscard]] std::span<const double> extras() const { return std::span(results_).subspan(3); }
  /// Whether the offered row has any of the values that it reads, and not only held ones.
  [[nodiscard]] bool fresh() const { return fresh_; }
  /// The rows since the oldest of the values that it reads was given.
  [[nodiscard]] std::int64_t oldest() const { return oldest_; }

 private:
  struct Input {
    int column;
    /// Negative for a signal.
    int label;
  };

  Program<double> bind(const Gvf& gvf, const std::vector<Signal>& extras, const Channels& channels,
                       Rows& rows);

  std::vector<Input> inputs_;
  Program<double> program_;
  /// The time elapsed, and then each input in both rows.
  std::vector<double> signals_;
  std::vector<double> results_;
  bool fresh_ = false;
  std::int64_t oldest_ = 0;
};

}  // namespace erelong::asking
