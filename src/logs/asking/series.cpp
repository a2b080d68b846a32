#include "logs/asking/series.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "logs/numbers.h"

namespace erelong::asking {

Series::Series(const Channels& channels) : signals_(channels.signals()) {
  for (int column = signals_; column < channels.width(); ++column) {
    const bool undecided = channels.find_signal(channels.names()[column]).has_value();
    if (!undecided && categories_.size() < kMostCategories) categories_.push_back(column);
  }
  values_.resize(first_indicator(categories_.size()));
  signs_.resize(values_.size());
}

Series::Reading Series::add(const Question& question, const Channels& channels, Rows& rows) {
  // A total is the horizon times the average amount for each row, or for each second.
  const Horizon& horizon = *question.horizon;
  const bool is_total = question.kind == Question::Kind::total;
  const int series = series_of(question, channels, rows);
  const auto [place, is_new] = average_places_.try_emplace(
      fmt::format("{} {} {}", series, horizon.length, horizon.timed), averages_.size());
  if (is_new) averages_.push_back({series, horizon});
  return {series, place->second, is_total ? horizon.length : 1};
}

int Series::series_of(const Question& question, const Channels& channels, Rows& rows) {
  const bool is_total = question.kind == Question::Kind::total;
  if (question.signal && !is_total) return *question.signal;
  const bool per_second = is_total && question.horizon->timed;
  const auto [place, is_new] = derived_places_.try_emplace(
      fmt::format("{} {} {}", is_total, per_second, to_string(question.subject)), size());
  if (!is_new) return place->second;
  if (is_total) {
    derived_.emplace_back(Tally(question, per_second, channels, rows));
  } else {
    derived_.emplace_back(
        Formula({question.name(), next(question.subject), 0}, {}, channels, rows));
  }
  values_.emplace_back();
  signs_.emplace_back();
  return place->second;
}

double Series::derive(Derived& derived, const Rows& rows) {
  if (Tally* const tally = std::get_if<Tally>(&derived)) return tally->step(rows);
  auto& formula = std::get<Formula>(derived);
  formula.evaluate(rows);
  return formula.fresh() ? formula.cumulant() : logs::kMissing;
}

std::span<const double> Series::step(const Rows& rows) {
  elapsed_ = rows.moment().elapsed;
  auto value = std::copy_n(rows.given().begin(), signals_, values_.begin());
  for (const int column : categories_) {
    const double label = rows.given()[column];
    for (int i = 0; i < kLabelsPerCategory; ++i) {
      *value++ = std::isnan(label) ? label : static_cast<double>(label == i);
    }
  }
  for (Derived& derived : derived_) {
    const double number = derive(derived, rows);
    *value++ = std::abs(number) <= logs::kLargestReading ? number : logs::kMissing;
  }
  return values_;
}

void Series::settle(const logs::Averages& learned) {
  for (int i = 0; i < size(); ++i) {
    Signs& signs = signs_[i];
    signs.trusted = signs.any && values_[i] == learned.cleaned(i);
    signs.negative |= signs.trusted && values_[i] < 0;
    signs.positive |= signs.trusted && values_[i] > 0;
    signs.any |= !std::isnan(values_[i]);
  }
}

Forecast Series::forecast(const Reading& reading, const logs::Averages& learned) const {
  const double continuation = averages_[reading.average].horizon.continuation(elapsed_);
  const double value = reading.scale * values_[reading.series];
  const Signs& signs = signs_[reading.series];
  Forecast forecast{.cumulant = signs.trusted ? (1 - continuation) * value : logs::kMissing,
                    .continuation = continuation,
                    .prediction = reading.scale * learned.predictions()[reading.average],
                    .persistence = value,
                    .baseline = reading.scale * learned.baselines()[reading.average]};
  const bool negative = signs.negative || forecast.prediction < 0;
  const bool positive = signs.positive || forecast.prediction > 0;
  if (!negative) forecast.lowest = 0;
  if (negative && !positive) forecast.highest = 0;
  return forecast;
}

void Series::transfer(logs::Archive& archive) {
  for (Derived& derived : derived_) {
    if (Tally* const tally = std::get_if<Tally>(&derived)) archive(*tally);
  }
  for (Signs& signs : signs_) archive(signs.negative, signs.positive, signs.any);
}

}  // namespace erelong::asking
