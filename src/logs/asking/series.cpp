#include "logs/asking/series.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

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
  const int series = series_of(question, is_total && horizon.timed, channels, rows);
  const auto [place, is_new] = average_places_.try_emplace(
      fmt::format("{} {} {}", series, horizon.length, horizon.timed), averages_.size());
  if (is_new) averages_.push_back({series, horizon});
  return {series, place->second, is_total ? horizon.length : 1};
}

int Series::series_of(const Question& question, bool is_rate, const Channels& channels,
                      Rows& rows) {
  if (question.signal && !is_rate) return *question.signal;
  const auto [place, is_new] =
      derived_places_.try_emplace((is_rate ? "/" : "") + to_string(question.subject), size());
  if (is_new) {
    derived_.push_back(
        {{{question.name(), next(question.subject), 0}, {}, channels, rows}, is_rate});
    values_.emplace_back();
    signs_.emplace_back();
  }
  return place->second;
}

double Series::derive(Derived& derived, const Rows& rows) {
  derived.formula.evaluate(rows);
  const double amount = derived.formula.fresh() ? derived.formula.cumulant() : logs::kMissing;
  if (!derived.is_rate) return amount;
  const double elapsed = rows.moment().elapsed;
  const double sum = std::exchange(derived.carried, 0) + amount;
  if (elapsed > 0) return sum / elapsed;
  if (rows.follows() && std::isfinite(sum)) derived.carried = sum;
  return logs::kMissing;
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
  for (std::size_t i = 0; i < values_.size(); ++i) {
    signs_[i].negative |= values_[i] < 0;
    signs_[i].positive |= values_[i] > 0;
    signs_[i].any |= !std::isnan(values_[i]);
  }
  return values_;
}

Forecast Series::forecast(const Reading& reading, const logs::Averages& learned) const {
  const double continuation = averages_[reading.average].horizon.continuation(elapsed_);
  const double value = reading.scale * values_[reading.series];
  Forecast forecast{.cumulant = (1 - continuation) * value,
                    .continuation = continuation,
                    .prediction = reading.scale * learned.predictions()[reading.average],
                    .persistence = value,
                    .baseline = reading.scale * learned.baselines()[reading.average]};
  const Signs& signs = signs_[reading.series];
  if (!signs.negative) forecast.lowest = 0;
  if (signs.negative && !signs.positive) forecast.highest = 0;
  return forecast;
}

void Series::transfer(logs::Archive& archive) {
  for (Derived& derived : derived_) archive(derived.carried);
  for (Signs& signs : signs_) archive(signs.negative, signs.positive, signs.any);
}

}  // namespace erelong::asking
