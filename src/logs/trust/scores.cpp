#include "erelong/logs/scores.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "erelong/base/error.h"
#include "logs/archive.h"
#include "logs/trust/band_tracker.h"
#include "logs/trust/return_errors.h"

namespace erelong {

struct Scores::Question {
  /// A run of missing cumulants that takes more of a return than this leaves is a cut.
  static constexpr double kLeastSkipped = 0.25;

  /// The prediction that the next TD error is measured from. NaN after a cut.
  double last = Forecast::kNone;
  /// The discount over the missing cumulants since then.
  double skipped = 1;
  logs::ReturnErrors errors;
  logs::BandTracker bands;

  /// A constant has no error, not even that of rounding.
  static double difference(double value, double other) {
    return std::abs(value - other) < 4e-15 * std::abs(other) ? 0 : value - other;
  }

  /// Asks the processor for the fields before the band's probes.
  [[gnu::always_inline]] void prefetch() const {
    for (int offset = 0; offset < 448; offset += 64) {
      __builtin_prefetch(reinterpret_cast<const char*>(this) + offset);
    }
  }

  void cut() {
    if (std::isnan(last)) return;
    last = Forecast::kNone;
    errors.cut();
    bands.cut();
  }

  void follow(const Forecast& forecast, double prediction) {
    const double continuation = skipped * forecast.continuation;
    double cumulant = forecast.cumulant;
    if (skipped < 1 && forecast.continuation < 1) {
      cumulant *= (1 - continuation) / (1 - forecast.continuation);
    }
    const double td_error = difference(cumulant + continuation * prediction, last);
    errors.follow(td_error, continuation);
    bands.follow(td_error, continuation);
  }

  Band add(const Forecast& forecast, bool scored) {
    const auto either = [](double first, double second) {
      return std::isfinite(first) ? first : second;
    };
    const double prediction = either(forecast.prediction, forecast.persistence);
    const bool timed = forecast.continuation >= 0 && forecast.continuation <= 1;
    if (!timed || !std::isfinite(forecast.cumulant) || !std::isfinite(prediction)) {
      if (timed && !std::isnan(last)) skipped *= forecast.continuation;
      if (skipped < kLeastSkipped) cut();
      return bands.around(forecast);
    }
    if (!std::isnan(last)) follow(forecast, prediction);
    last = prediction;
    skipped = 1;
    if (scored && std::isfinite(forecast.persistence)) {
      errors.open({0, difference(prediction, forecast.persistence),
                   difference(prediction, either(forecast.baseline, forecast.persistence))});
    }
    const Band band = bands.around(forecast);
    bands.open(prediction, band, scored);
    return band;
  }

  [[nodiscard]] Score score() const {
    const auto& squares = errors.squares();
    const auto root_mean = [&](double sum) {
      // What is left of a sum that should have cancelled exactly is no error.
      return std::sqrt((sum > 1e-12 * squares[0] ? sum : 0) / errors.rows());
    };
    return {.rows = std::llround(errors.rows()),
            .error = root_mean(squares[0]),
            .persistence_error = root_mean(squares[1]),
            .baseline_error = root_mean(squares[2]),
            .coverage = squares[0] > 0 ? bands.coverage() : Forecast::kNone};
  }

  void transfer(logs::Archive& archive) { archive(last, skipped, errors, bands); }
};

double Score::ratio() const {
  return persistence_error > 0 ? error / persistence_error : Forecast::kNone;
}

double Score::baseline_ratio() const {
  return baseline_error > 0 ? error / baseline_error : Forecast::kNone;
}

Scores::Scores(std::size_t questions) : questions_(questions), bands_(questions) {}
Scores::Scores(Scores&&) noexcept = default;
Scores& Scores::operator=(Scores&&) noexcept = default;
Scores::~Scores() = default;

void Scores::add(std::span<const Forecast> row, bool cut) {
  if (row.size() != questions_.size()) {
    throw InputError(
        fmt::format("the row has {} forecasts; it must have one for each of {} questions",
                    row.size(), questions_.size()));
  }
  const bool scored = rows_++ >= kWarmUpRows;
  for (std::size_t i = 0; i < row.size(); ++i) {
    // Thousands of questions do not fit in the cache, and lie too far apart for it to guess them.
    if (i + 4 < row.size()) {
      questions_[i + 4].prefetch();
      questions_[i + 2].bands.prefetch();
    }
    if (cut || row[i].cut) questions_[i].cut();
    bands_[i] = questions_[i].add(row[i], scored);
  }
}

std::vector<Score> Scores::results() const {
  std::vector<Score> results(questions_.size());
  std::ranges::transform(questions_, results.begin(), &Question::score);
  return results;
}

void Scores::restart() {
  rows_ = 0;
  for (Question& question : questions_) {
    question.cut();
    question.errors = {};
    question.bands.forget_coverage();
  }
  std::ranges::fill(bands_, Band{});
}

void Scores::save(Checkpoint& checkpoint, const std::string& prefix) const {
  logs::Archive archive;
  std::size_t count = questions_.size();
  archive.bounded(count, count, count);
  for (Question question : questions_) archive(question);
  for (Band band : bands_) archive(band.low, band.high);
  archive.put(checkpoint, prefix + "questions");
  checkpoint.put_integer(prefix + "rows", rows_);
}

void Scores::restore(const Checkpoint& checkpoint, const std::string& prefix) {
  logs::Archive archive(checkpoint, prefix + "questions");
  std::size_t count = questions_.size();
  archive.bounded(count, count, count);
  Scores saved(count);
  for (Question& question : saved.questions_) archive(question);
  for (Band& band : saved.bands_) archive(band.low, band.high);
  saved.rows_ = checkpoint.integer(prefix + "rows", 0, std::int64_t{1} << 53);
  *this = std::move(saved);
}

}  // namespace erelong
