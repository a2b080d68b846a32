#include "logs/averages.h"

#include <fmt/core.h>
#include <omp.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <utility>

#include "erelong/base/error.h"
#include "logs/averages/group.h"

namespace erelong::logs {

struct Averages::State {
  void describe(averaging::Row& row, const Moment& moment);
  void step_group(std::size_t index, const averaging::Row& row);
  void write_features(const averaging::Group& group, int end);

  [[nodiscard]] int end_of(std::size_t group) const {
    return group + 1 < groups.size() ? groups[group + 1].first() : signals;
  }

  int signals = 0;
  int threads = 1;
  std::vector<averaging::Group> groups;
  /// The distinct ones.
  std::vector<Horizon> horizons;

  std::int64_t rows = 0;
  double period = 0;
  double periods = 0;
  bool restarted = false;

  std::vector<double> values;
  std::vector<double> continuations;
  std::vector<double> predictions;
  std::vector<double> baselines;
  std::vector<double> levels;
  std::vector<float> features;
};

Averages::Averages(int signals, std::vector<Average> averages) : state_(std::make_unique<State>()) {
  using averaging::Asked;
  using averaging::Group;
  if (signals < 0) throw InputError(fmt::format("there cannot be {} signals", signals));
  State& state = *state_;
  std::vector<Asked> asked;
  std::map<std::pair<bool, double>, int> places;
  for (Average& average : averages) {
    if (average.signal < 0 || average.signal >= signals) {
      throw InputError(fmt::format("an average asks about signal {}, but there are only {}",
                                   average.signal, signals));
    }
    const auto [place, is_new] =
        places.try_emplace({average.horizon.timed, average.horizon.length}, places.size());
    if (is_new) state.horizons.push_back(average.horizon);
    asked.push_back({std::move(average), static_cast<int>(asked.size()), place->second});
  }
  const auto signal_of = [](const Asked& one) { return one.average.signal; };
  std::ranges::stable_sort(asked, {}, signal_of);

  const std::int64_t groups = (signals + Group::kMostSignals - 1) / Group::kMostSignals;
  state.groups.reserve(groups);
  for (std::int64_t group = 0; group < groups; ++group) {
    const auto first = static_cast<int>(group * signals / groups);
    const auto end = static_cast<int>((group + 1) * signals / groups);
    state.groups.emplace_back(first, end - first,
                              std::span(std::ranges::lower_bound(asked, first, {}, signal_of),
                                        std::ranges::lower_bound(asked, end, {}, signal_of)));
  }
  state.signals = signals;
  state.values.resize(signals);
  state.continuations.resize(state.horizons.size());
  state.predictions.assign(asked.size(), kMissing);
  state.baselines = state.predictions;
  state.levels.assign(signals, kMissing);
  state.features.resize(std::size_t{kFeatures} * signals);
}

Averages::Averages(Averages&&) noexcept = default;
Averages& Averages::operator=(Averages&&) noexcept = default;
Averages::~Averages() = default;

void Averages::step(std::span<const double> values, const Moment& moment, bool learning) {
  State& state = *state_;
  if (values.size() != state.values.size()) {
    throw InputError(fmt::format("the row has {} numbers; it must have one for each of {} signals",
                                 values.size(), state.signals));
  }
  if (!std::isfinite(moment.elapsed) || moment.elapsed < 0) {
    throw InputError(fmt::format("the elapsed time is {}; it must be 0 or more", moment.elapsed));
  }
  std::ranges::transform(values, state.values.begin(), [](double value) {
    return std::abs(value) <= kLargestReading ? value : kMissing;
  });
  averaging::Row row;
  row.learning = learning;
  state.describe(row, moment);
  if (state.threads > 1) {
#pragma omp parallel for num_threads(state.threads) schedule(static)
    for (std::size_t group = 0; group < state.groups.size(); ++group) state.step_group(group, row);
  } else {
    for (std::size_t group = 0; group < state.groups.size(); ++group) state.step_group(group, row);
  }
  state.rows += learning ? 1 : 0;
}

void Averages::State::describe(averaging::Row& row, const Moment& moment) {
  constexpr double kPeriodRows = 256;
  double pace = 1;
  if (moment.elapsed > 0 && !moment.cut) {
    periods = std::min(periods + 1, kPeriodRows);
    period += (moment.elapsed - period) / periods;
    pace = moment.elapsed / period;
  }
  std::ranges::transform(horizons, continuations.begin(), [&](const Horizon& horizon) {
    return horizon.continuation(moment.elapsed);
  });
  row.values = values;
  row.follows = !std::exchange(restarted, false) && !moment.cut;
  row.number = rows;
  row.period = period;
  row.continuations = continuations;
  row.by_rows = averaging::rates_at(1);
  row.by_time = averaging::rates_at(pace);
  row.passage = averaging::Passage(moment);
  const auto angle =
      static_cast<float>(2 * std::numbers::pi * row.passage.to / averaging::kHoursInDay);
  row.daytime = {std::sin(angle), std::cos(angle)};
}

void Averages::State::step_group(std::size_t index, const averaging::Row& row) {
  groups[index].step(row, predictions, baselines);
  write_features(groups[index], end_of(index));
}

void Averages::State::write_features(const averaging::Group& group, int end) {
  constexpr double kMostSpreads = 10;
  for (int signal = group.first(); signal < end; ++signal) {
    const averaging::History& past = group.history(signal);
    levels[signal] = past.level();
    const double scale = past.variance() > 0 ? 1 / std::sqrt(past.variance()) : 0;
    auto feature = features.begin() + std::ptrdiff_t{kFeatures} * signal;
    double nearer = 0;
    for (const int span :
         {averaging::over_3, averaging::over_12, averaging::over_48, averaging::over_all}) {
      const double gap = std::clamp(scale * past.above(span), -kMostSpreads, kMostSpreads);
      *feature++ = static_cast<float>(gap - std::exchange(nearer, gap));
    }
  }
}

void Averages::restart() {
  State& state = *state_;
  for (averaging::Group& group : state.groups) group.restart();
  state.period = state.periods = 0;
  state.restarted = true;
  for (auto* numbers : {&state.predictions, &state.baselines, &state.levels}) {
    std::ranges::fill(*numbers, kMissing);
  }
  std::ranges::fill(state.features, 0);
}

std::span<const double> Averages::predictions() const { return state_->predictions; }
std::span<const double> Averages::baselines() const { return state_->baselines; }

std::span<const float> Averages::features(int signal) const {
  return std::span(state_->features).subspan(std::size_t{kFeatures} * signal, kFeatures);
}

double Averages::cleaned(int signal) const { return state_->levels[signal]; }

std::vector<Divergence> Averages::diverged() const {
  std::vector<Divergence> all;
  for (const averaging::Group& group : state_->groups) group.list_diverged(all);
  return all;
}

void Averages::set_threads(int threads) {
  if (threads < 0) throw InputError(fmt::format("threads is {}; it must not be negative", threads));
  const int cores = omp_get_num_procs();
  state_->threads =
      std::min({threads == 0 ? cores : threads, cores, static_cast<int>(state_->groups.size())});
}

void Averages::save(Checkpoint& checkpoint, const std::string& prefix) const {
  State& state = *state_;
  Archive archive;
  archive(state.rows, state.period, state.periods, state.restarted);
  archive.put(checkpoint, prefix + "state");
  checkpoint.put_tensor<double>(prefix + "predictions", state.predictions);
  checkpoint.put_tensor<double>(prefix + "baselines", state.baselines);
  for (std::size_t group = 0; group < state.groups.size(); ++group) {
    state.groups[group].save(checkpoint, fmt::format("{}{}.", prefix, group));
  }
}

void Averages::load(const Checkpoint& checkpoint, const std::string& prefix) {
  State& state = *state_;
  Archive archive(checkpoint, prefix + "state");
  archive(state.rows, state.period, state.periods, state.restarted);
  const std::size_t count = state.predictions.size();
  std::ranges::copy(checkpoint.tensor<double>(prefix + "predictions", count),
                    state.predictions.begin());
  std::ranges::copy(checkpoint.tensor<double>(prefix + "baselines", count),
                    state.baselines.begin());
  for (std::size_t group = 0; group < state.groups.size(); ++group) {
    state.groups[group].load(checkpoint, fmt::format("{}{}.", prefix, group));
    state.write_features(state.groups[group], state.end_of(group));
  }
}

}  // namespace erelong::logs
