#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "erelong/base/checkpoint.h"
#include "erelong/linear/horde.h"
#include "erelong/logs/horizon.h"
#include "erelong/logs/scores.h"

namespace erelong {

/// Predicts the fading average of every signal at every horizon, a row at a time (docs/logs.md).
///
/// A row has one number for each signal, with NaN for a missing one. Predictions come in the order
/// of `column_names()`, last until the next call, and are NaN until their signal has had a value.
/// Saving, loading and going on gives the same bits as never stopping.
class Forecaster {
 public:
  static constexpr std::string_view kKind = "forecaster";

  /// Throws InputError.
  Forecaster(std::vector<std::string> signals, std::vector<Horizon> horizons);
  Forecaster(Forecaster&&) noexcept;
  Forecaster& operator=(Forecaster&&) noexcept;
  ~Forecaster();

  /// Learns from a row, and then predicts. `cut` says that it does not follow on from the last.
  std::span<const double> learn(std::span<const double> row, bool cut = false);
  /// Follows the stream and predicts, but learns nothing.
  std::span<const double> predict(std::span<const double> row);
  /// Forgets the recent rows and the scores, for another stream. What was learned stays.
  void restart();

  [[nodiscard]] const std::vector<std::string>& signals() const { return signals_; }
  [[nodiscard]] const std::vector<Horizon>& horizons() const { return horizons_; }
  /// NAME@H, for each signal at every horizon in turn.
  [[nodiscard]] std::vector<std::string> column_names() const;
  /// The number of rows learned.
  [[nodiscard]] std::int64_t rows() const { return rows_; }
  [[nodiscard]] std::vector<Score> scores() const { return scores_.results(); }
  [[nodiscard]] std::vector<Divergence> diverged() const;

  /// 0 means one for each core. Only wide logs use more than one. Results do not depend on it.
  void set_threads(int threads);

  void save(Checkpoint& checkpoint, const std::string& prefix) const;
  static Forecaster load(const Checkpoint& checkpoint, const std::string& prefix);

 private:
  struct History;
  struct Learner;
  std::span<const double> step(std::span<const double> row, bool learning, bool cut);

  std::vector<std::string> signals_;
  std::vector<Horizon> horizons_;
  Scores scores_;
  std::vector<Learner> learners_;
  std::vector<double> values_;
  std::vector<double> predictions_;
  std::int64_t rows_ = 0;
  int threads_ = 1;
};

}  // namespace erelong
