#include "erelong/logs/scores.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "erelong/base/error.h"
#include "logs/archive.h"
#include "logs/numbers.h"

namespace erelong {
namespace {

constexpr double kLeastWeight = 0.8;
/// A full window scores its oldest stride, whose rows then have all but e^-8 of their future.
constexpr std::size_t kStrides = 3;
constexpr std::size_t kTotals = 3;
constexpr std::size_t kScratchRows = 3;

}  // namespace

double Score::ratio() const {
  return persistence_error > 0 ? error / persistence_error : logs::kMissing;
}

Scores::Scores(std::size_t signals, const std::vector<Horizon>& horizons) : signals_(signals) {
  constexpr double kMostRows = 1e7;
  double rows = 0;
  for (const Horizon& horizon : horizons) {
    if (!(horizon.rows >= 1)) {
      throw InputError(fmt::format("a horizon is {} rows; it must be at least 1", horizon.rows));
    }
    rows += horizon.rows * static_cast<double>(signals);
  }
  if (signals == 0 || horizons.empty() || rows > kMostRows) {
    throw InputError(fmt::format(
        "the number of signals ({}) times the sum of the horizons must be from 1 to {}; shorten "
        "the horizons or exclude some columns",
        signals, kMostRows));
  }
  scratch_.resize(kScratchRows * signals);
  for (const Horizon& horizon : horizons) {
    Window& window = windows_.emplace_back(
        Window{horizon.continuation(), static_cast<std::size_t>(std::ceil(4 * horizon.rows))});
    window.values.reserve(kStrides * window.stride * signals);
    window.predictions.reserve(kStrides * window.stride * signals);
    window.totals.resize(kTotals * signals);
  }
}

void Scores::add(std::span<const double> signals, std::span<const double> predictions) {
  if (signals.size() != signals_ || predictions.size() != signals_ * windows_.size()) {
    throw InputError(fmt::format("a row to score must have {} signals and {} predictions", signals_,
                                 signals_ * windows_.size()));
  }
  if (rows_++ < kWarmUpRows) return;
  for (std::size_t horizon = 0; horizon < windows_.size(); ++horizon) {
    Window& window = windows_[horizon];
    window.values.insert(window.values.end(), signals.begin(), signals.end());
    for (std::size_t signal = 0; signal < signals_; ++signal) {
      const double prediction = predictions[signal * windows_.size() + horizon];
      window.predictions.push_back(std::isnan(prediction) ? signals[signal] : prediction);
    }
    if (window.values.size() < kStrides * window.stride * signals_) continue;
    score(window, window.stride, window.totals, scratch_);
    const auto scored = static_cast<std::ptrdiff_t>(window.stride * signals_);
    window.values.erase(window.values.begin(), window.values.begin() + scored);
    window.predictions.erase(window.predictions.begin(), window.predictions.begin() + scored);
  }
}

/// Adds the oldest `rows` of a window to `totals`, in one backward pass.
void Scores::score(const Window& window, std::size_t rows, std::span<double> totals,
                   std::span<double> scratch) const {
  std::ranges::fill(scratch, 0);
  const double gamma = window.continuation;
  for (std::size_t row = window.values.size() / signals_; row-- > 0;) {
    for (std::size_t signal = 0; signal < signals_; ++signal) {
      // The future is summed as its distance from the nearest value, so a constant's is exactly 0.
      double& weight = scratch[signal];
      double& ahead = scratch[signals_ + signal];
      double& nearest = scratch[2 * signals_ + signal];
      const double value = window.values[row * signals_ + signal];
      const bool seen = !std::isnan(value);
      if (seen) {
        ahead += weight * (nearest - value);
        nearest = value;
      }
      if (seen && row < rows && weight >= kLeastWeight) {
        const double change = ahead / weight;
        const double error = window.predictions[row * signals_ + signal] - value - change;
        totals[signal] += 1;
        totals[signals_ + signal] += error * error;
        totals[2 * signals_ + signal] += change * change;
      }
      ahead *= gamma;
      weight = gamma * weight + (seen ? 1 - gamma : 0);
    }
  }
}

std::vector<Score> Scores::results() const {
  std::vector<Score> results(signals_ * windows_.size());
  std::vector<double> scratch(scratch_.size());
  for (std::size_t horizon = 0; horizon < windows_.size(); ++horizon) {
    const Window& window = windows_[horizon];
    std::vector<double> totals = window.totals;
    const std::size_t held = window.values.size() / signals_;
    score(window, held - std::min(held, window.stride), totals, scratch);
    for (std::size_t signal = 0; signal < signals_; ++signal) {
      const double rows = totals[signal];
      results[signal * windows_.size() + horizon] = {
          .rows = std::llround(rows),
          .error = std::sqrt(totals[signals_ + signal] / rows),
          .persistence_error = std::sqrt(totals[2 * signals_ + signal] / rows)};
    }
  }
  return results;
}

void Scores::save(Checkpoint& checkpoint, const std::string& prefix) const {
  checkpoint.put_integer(prefix + "rows", rows_);
  for (std::size_t horizon = 0; horizon < windows_.size(); ++horizon) {
    const std::string name = fmt::format("{}{}.", prefix, horizon);
    checkpoint.put_tensor<double>(name + "values", windows_[horizon].values);
    checkpoint.put_tensor<double>(name + "predictions", windows_[horizon].predictions);
    checkpoint.put_tensor<double>(name + "totals", windows_[horizon].totals);
  }
}

void Scores::restore(const Checkpoint& checkpoint, const std::string& prefix) {
  rows_ = checkpoint.integer(prefix + "rows", 0, std::int64_t{1} << 53);
  for (std::size_t horizon = 0; horizon < windows_.size(); ++horizon) {
    Window& window = windows_[horizon];
    const std::string name = fmt::format("{}{}.", prefix, horizon);
    const auto values = checkpoint.tensor<double>(name + "values");
    const auto predictions = checkpoint.tensor<double>(name + "predictions", values.size());
    const auto totals = checkpoint.tensor<double>(name + "totals", window.totals.size());
    logs::Archive::expect(values.size() % signals_ == 0 &&
                          values.size() < kStrides * window.stride * signals_);
    window.values.assign(values.begin(), values.end());
    window.predictions.assign(predictions.begin(), predictions.end());
    window.totals.assign(totals.begin(), totals.end());
  }
}

}  // namespace erelong
