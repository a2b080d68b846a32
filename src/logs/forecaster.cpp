#include "erelong/logs/forecaster.h"

#include <fmt/core.h>
#include <omp.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "erelong/base/error.h"
#include "erelong/logs/reader.h"
#include "logs/archive.h"
#include "logs/numbers.h"

namespace erelong {
namespace {

/// The rows that each moving average spans. The last is the mean of all.
constexpr std::array<double, 4> kSpans{3, 12, 48, std::numeric_limits<double>::infinity()};
constexpr double kRidge = 30;
constexpr double kUnitRows = 48;
/// Keeps a wild value within what single precision can learn from.
constexpr double kMostUnits = 1e6;
/// Below this many signals, waking a thread costs more than it saves.
constexpr std::size_t kSignalsPerThread = 32;

using Features = std::array<float, kSpans.size()>;

/// G(t) - c(t) is a GVF, whose cumulant is the change in c and whose continuation is that of G.
Horde residual_horde(const std::vector<Horizon>& horizons) {
  std::vector<Gvf> gvfs;
  gvfs.reserve(horizons.size());
  for (const Horizon& horizon : horizons) {
    gvfs.push_back({"@" + horizon.label, signal(0), horizon.continuation(0)});
  }
  return {std::move(gvfs), static_cast<int>(kSpans.size()),
          Lstd{.trace_decay = 1, .ridge = kRidge}};
}

}  // namespace

/// The recent past of one signal.
struct Forecaster::History {
  double count = 0;
  double last = logs::kMissing;
  std::array<double, kSpans.size()> averages{};
  /// One unit serves the features and the cumulant, so the weights do not depend on it. It is the
  /// size of the features over the first rows in which the signal varies.
  double unit = 0;
  double unit_rows = 0;

  void add(double value) {
    count += 1;
    last = value;
    double square = 0;
    for (std::size_t i = 0; i < kSpans.size(); ++i) {
      averages[i] += (value - averages[i]) / std::min(count, kSpans[i]);
      square += difference(i) * difference(i) / kSpans.size();
    }
    if (unit_rows >= kUnitRows || unit + square == 0) return;
    unit_rows += 1;
    unit = std::sqrt(unit * unit + (square - unit * unit) / unit_rows);
  }

  [[nodiscard]] double difference(std::size_t i) const {
    return (i == 0 ? last : averages[i - 1]) - averages[i];
  }

  [[nodiscard]] float scaled(double amount) const {
    const double units = unit > 0 ? amount / unit : 0;
    return static_cast<float>(std::fmin(std::fmax(units, -kMostUnits), kMostUnits));
  }

  [[nodiscard]] Features features() const {
    Features features{};
    for (std::size_t i = 0; i < features.size(); ++i) features[i] = scaled(difference(i));
    return features;
  }

  /// LSTD's matrix is not symmetric, and after a sudden change it can pass near a singular one. So
  /// a prediction strays no further from the last value than the furthest average does.
  [[nodiscard]] double prediction(float residual) const {
    double reach = 0;
    for (const double average : averages) reach = std::max(reach, std::abs(average - last));
    return last + std::clamp(unit * residual, -reach, reach);
  }

  void transfer(logs::Archive& archive) {
    archive(count, last, unit, unit_rows);
    for (double& average : averages) archive(average);
  }
};

/// One signal's questions, answered from its own past.
struct Forecaster::Learner {
  explicit Learner(const std::vector<Horizon>& horizons) : horde(residual_horde(horizons)) {}

  void unlink() {
    // A truncated transition with no features clears the traces and teaches nothing.
    const Features none{};
    if (linked) horde.learn(Transition(none, std::span(none).first(1), none, Ending::truncated));
    linked = false;
  }

  void step(double value, bool learning, bool cut, std::span<double> predictions) {
    if (cut || !learning) unlink();
    if (!std::isnan(value)) {
      const History before = history;
      history.add(value);
      if (linked) {
        const std::array change{history.scaled(value - before.last)};
        horde.learn(before.features(), change, history.features());
      }
      linked = learning;
    }
    std::ranges::transform(horde.predict(history.features()), predictions.begin(),
                           [&](float residual) { return history.prediction(residual); });
  }

  Horde horde;
  History history;
  /// Whether the next value follows on from the last.
  bool linked = false;
};

Forecaster::Forecaster(std::vector<std::string> signals, std::vector<Horizon> horizons)
    : signals_(std::move(signals)),
      horizons_(std::move(horizons)),
      scores_(signals_.size() * horizons_.size()),
      values_(signals_.size()),
      predictions_(signals_.size() * horizons_.size()) {
  learners_.reserve(signals_.size());
  while (learners_.size() < signals_.size()) learners_.emplace_back(horizons_);
}

Forecaster::Forecaster(Forecaster&&) noexcept = default;
Forecaster& Forecaster::operator=(Forecaster&&) noexcept = default;
Forecaster::~Forecaster() = default;

std::span<const double> Forecaster::learn(std::span<const double> row, bool cut) {
  return step(row, true, cut);
}

std::span<const double> Forecaster::predict(std::span<const double> row) {
  return step(row, false, false);
}

std::span<const double> Forecaster::step(std::span<const double> row, bool learning, bool cut) {
  if (row.size() != signals_.size()) {
    throw InputError(fmt::format("the row has {} numbers; it must have one for each of {} signals",
                                 row.size(), signals_.size()));
  }
  std::ranges::transform(row, values_.begin(), [](double value) {
    return std::abs(value) <= logs::kLargestReading ? value : logs::kMissing;
  });
  const std::size_t width = horizons_.size();
  const auto step_signal = [&](std::size_t i) {
    learners_[i].step(values_[i], learning, cut, std::span(predictions_).subspan(i * width, width));
  };
  if (threads_ > 1) {
#pragma omp parallel for num_threads(threads_) schedule(static)
    for (std::size_t i = 0; i < learners_.size(); ++i) step_signal(i);
  } else {
    for (std::size_t i = 0; i < learners_.size(); ++i) step_signal(i);
  }
  std::vector<Forecast> forecasts(predictions_.size());
  for (std::size_t i = 0; i < forecasts.size(); ++i) {
    const double continuation = horizons_[i % width].continuation(0);
    const double value = values_[i / width];
    forecasts[i] = {(1 - continuation) * value, continuation, predictions_[i], value};
  }
  scores_.add(forecasts, cut);
  rows_ += learning ? 1 : 0;
  return predictions_;
}

void Forecaster::restart() {
  scores_ = Scores(predictions_.size());
  for (Learner& learner : learners_) {
    learner.unlink();
    learner.history = {.unit = learner.history.unit, .unit_rows = learner.history.unit_rows};
  }
}

std::vector<std::string> Forecaster::column_names() const {
  std::vector<std::string> names;
  for (const std::string& name : signals_) {
    for (const Horizon& horizon : horizons_) names.push_back(name + "@" + horizon.label);
  }
  return names;
}

std::vector<Divergence> Forecaster::diverged() const {
  std::vector<Divergence> all;
  for (std::size_t i = 0; i < learners_.size(); ++i) {
    for (const Divergence& one : learners_[i].horde.diverged()) {
      all.push_back({signals_[i] + one.gvf, one.step});
    }
  }
  return all;
}

void Forecaster::set_threads(int threads) {
  if (threads < 0) throw InputError(fmt::format("threads is {}; it must not be negative", threads));
  const int cores = omp_get_num_procs();
  const auto useful = static_cast<int>(signals_.size() / kSignalsPerThread);
  threads_ = std::min({threads == 0 ? cores : threads, cores, useful});
}

void Forecaster::save(Checkpoint& checkpoint, const std::string& prefix) const {
  logs::Archive archive;
  std::vector<std::string> signals = signals_;
  std::string horizons = to_string(horizons_);
  std::int64_t rows = rows_;
  archive.list(signals, LogReader::kMaxColumns);
  archive(horizons, rows);
  for (std::size_t i = 0; i < learners_.size(); ++i) {
    History history = learners_[i].history;
    bool linked = learners_[i].linked;
    archive(history, linked);
    learners_[i].horde.save(checkpoint, fmt::format("{}horde.{}.", prefix, i));
  }
  archive.put(checkpoint, prefix + "state");
  scores_.save(checkpoint, prefix + "scores.");
}

Forecaster Forecaster::load(const Checkpoint& checkpoint, const std::string& prefix) {
  logs::Archive archive(checkpoint, prefix + "state");
  std::vector<std::string> signals;
  std::string horizons;
  archive.list(signals, LogReader::kMaxColumns);
  archive(horizons);
  Forecaster forecaster(std::move(signals), parse_horizons(horizons));
  archive(forecaster.rows_);
  for (std::size_t i = 0; i < forecaster.learners_.size(); ++i) {
    Learner& learner = forecaster.learners_[i];
    archive(learner.history, learner.linked);
    Horde saved = Horde::load(checkpoint, fmt::format("{}horde.{}.", prefix, i));
    logs::Archive::expect(saved.plan().columns() == learner.horde.plan().columns());
    learner.horde = std::move(saved);
  }
  forecaster.scores_.restore(checkpoint, prefix + "scores.");
  return forecaster;
}

}  // namespace erelong
