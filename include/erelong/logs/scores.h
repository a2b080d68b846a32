#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "erelong/base/checkpoint.h"

namespace erelong {

/// What one row says about one question, whose return is G(t) = cumulant(t+1) + continuation(t+1)
/// G(t+1). So the cumulant of a fading average is (1 - γ) times the value. NaN means missing.
struct Forecast {
  static constexpr double kNone = std::numeric_limits<double>::quiet_NaN();

  /// Of the transition into this row. A missing cumulant is filled in from the next that is not.
  double cumulant = kNone;
  double continuation = kNone;
  /// Made on seeing this row. A missing one counts as persistence.
  double prediction = kNone;
  /// The answer that takes no learning: the present value or, for an event, the base rate.
  double persistence = kNone;
  /// The mix of moving averages. A missing one counts as persistence.
  double baseline = kNone;
  /// The possible answers, which the band stays within.
  double lowest = -std::numeric_limits<double>::infinity();
  double highest = std::numeric_limits<double>::infinity();
  /// For this question alone, the row does not follow on from the one before.
  bool cut = false;
};

/// Where the return should fall nine times in ten. NaN while there is nothing to go by.
struct Band {
  double low = Forecast::kNone;
  double high = Forecast::kNone;
};

/// How one question was answered. The errors are root mean squares in the answer's units, and NaN
/// while no row is scored.
struct Score {
  std::int64_t rows = 0;
  double error = Forecast::kNone;
  double persistence_error = Forecast::kNone;
  double baseline_error = Forecast::kNone;
  /// The share of returns that fell in the band given at the time, from 0 to 1. NaN when no
  /// prediction had any error, as for a constant.
  double coverage = Forecast::kNone;

  /// Below 1 is better than persistence. NaN when persistence makes no error.
  [[nodiscard]] double ratio() const;
  /// The same against the baseline.
  [[nodiscard]] double baseline_ratio() const;
};

/// Scores predictions against the returns that followed, and gives each a 90% band (docs/trust.md).
///
/// Nothing looks ahead. A question takes under 5 KB whatever its horizon, and a row allocates
/// nothing. The first 100 rows are not scored, nor are rows with a missing cumulant, nor those
/// whose future is cut off or still open.
class Scores {
 public:
  static constexpr std::int64_t kWarmUpRows = 100;
  static constexpr double kCoverage = 0.9;

  explicit Scores(std::size_t questions = 0);
  Scores(Scores&&) noexcept;
  Scores& operator=(Scores&&) noexcept;
  ~Scores();

  /// Takes a row: one forecast for each question, or it throws InputError. `cut` says that the row
  /// does not follow on from the one before.
  void add(std::span<const Forecast> row, bool cut = false);
  /// The bands round the last row's predictions.
  [[nodiscard]] std::span<const Band> bands() const { return bands_; }
  [[nodiscard]] std::vector<Score> results() const;

  /// Forgets the scores, for another stream. The bands keep their calibration.
  void restart();

  void save(Checkpoint& checkpoint, const std::string& prefix) const;
  /// Takes on what was saved by Scores of as many questions. Throws CheckpointError.
  void restore(const Checkpoint& checkpoint, const std::string& prefix);

 private:
  struct Question;

  std::int64_t rows_ = 0;
  std::vector<Question> questions_;
  std::vector<Band> bands_;
};

}  // namespace erelong
