#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "erelong/base/checkpoint.h"
#include "erelong/logs/horizon.h"

namespace erelong {

/// How one question was answered. The errors are root mean squares in the signal's units, and NaN
/// while no row is scored.
struct Score {
  std::int64_t rows = 0;
  double error = 0;
  /// The error of predicting that the signal stays as it is.
  double persistence_error = 0;

  /// Below 1 is better than persistence. NaN when persistence makes no error.
  [[nodiscard]] double ratio() const;
};

/// Scores predictions of fading averages against what came next, in bounded memory.
///
/// A row is scored when it is not among the first 100, has its value, and is followed by at least
/// four horizons of rows, in which the values that are not missing have 80% of the weight. A
/// missing prediction counts as persistence.
class Scores {
 public:
  static constexpr std::int64_t kWarmUpRows = 100;

  /// Throws InputError when the signals times the sum of the horizons pass ten million.
  Scores(std::size_t signals, const std::vector<Horizon>& horizons);

  /// A row's signals, and the predictions made on seeing it: each signal at every horizon in turn.
  void add(std::span<const double> signals, std::span<const double> predictions);
  /// In the order of the predictions.
  [[nodiscard]] std::vector<Score> results() const;

  void save(Checkpoint& checkpoint, const std::string& prefix) const;
  /// Takes on what was saved by Scores of the same shape. Throws CheckpointError.
  void restore(const Checkpoint& checkpoint, const std::string& prefix);

 private:
  /// The rows whose future is still open, at one horizon.
  struct Window {
    double continuation;
    /// Four horizons, in rows.
    std::size_t stride;
    /// Rows of one number for each signal.
    std::vector<double> values{};
    std::vector<double> predictions{};
    /// Three rows: the rows scored, and the squared errors of the predictions and of persistence.
    std::vector<double> totals{};
  };

  void score(const Window& window, std::size_t rows, std::span<double> totals,
             std::span<double> scratch) const;

  std::size_t signals_;
  std::int64_t rows_ = 0;
  std::vector<Window> windows_;
  std::vector<double> scratch_;
};

}  // namespace erelong
