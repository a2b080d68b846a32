#include "logs/asking/rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "erelong/base/error.h"
#include "erelong/logs/forecaster.h"
#include "erelong/logs/reader.h"
#include "logs/numbers.h"
#include "logs/text.h"

namespace erelong::asking {

using logs::kMissing;

void Sampling::transfer(logs::Archive& archive) {
  archive(period);
  archive.list(sparse, std::size_t{2} * LogReader::kMaxColumns);
}

void Rows::Gaps::add(bool missing) {
  constexpr double kFading = 15.0 / 16;
  if (!missing) spacing = std::max(kFading * spacing, static_cast<double>(age + 1));
  age = missing ? age + 1 : 0;
  empty += missing ? 1 : 0;
}

bool Rows::Gaps::holds() const {
  return static_cast<double>(age) < std::max(kHeldRows, kHeldSpacings * spacing);
}

Rows::Rows(const Channels& channels)
    : channels_(&channels),
      labels_(channels.columns().categories.size()),
      given_(channels.width()),
      now_(channels.width()),
      before_(channels.width(), kMissing),
      gaps_(channels.width()),
      time_before_(kMissing),
      shortest_step_(kMissing),
      longest_step_(kMissing) {}

int Rows::label(int column, std::string_view text) {
  std::vector<Label>& labels = labels_[column - channels_->signals()];
  const std::size_t place = std::ranges::find(labels, text, &Label::text) - labels.begin();
  if (place == Forecaster::kMaxLabels) {
    throw InputError(fmt::format("{} has over {} labels, so it is no category; leave it out",
                                 logs::excerpt(channels_->names()[column]), place));
  }
  if (place == labels.size()) labels.push_back({std::string(text)});
  return static_cast<int>(place);
}

std::vector<std::string> Rows::labels_seen(int column) const {
  std::vector<std::string> texts;
  for (const Label& label : labels_[column - channels_->signals()]) {
    if (label.seen) texts.push_back(label.text);
  }
  return texts;
}

void Rows::offer(std::span<const double> row, const Moment& moment) {
  if (row.size() != given_.size()) {
    throw InputError(fmt::format("the row has {} numbers; it must have one for each of {} columns",
                                 row.size(), given_.size()));
  }
  if (!(moment.elapsed >= 0) || std::isinf(moment.elapsed) || std::isinf(moment.time)) {
    throw InputError(fmt::format(
        "the row has the time {} and {} seconds elapsed; both must be finite, and a clock that "
        "steps back is a cut",
        moment.time, moment.elapsed));
  }
  for (std::size_t category = 0; category < labels_.size(); ++category) {
    const std::size_t column = channels_->signals() + category;
    const double number = row[column];
    if (number < 0 || number >= static_cast<double>(labels_[category].size()) ||
        number > std::floor(number)) {
      throw InputError(fmt::format("{} is {}; it must be a number that `label` gave, or NaN",
                                   logs::excerpt(channels_->names()[column]), number));
    }
  }
  moment_ = moment;
  if (!follows()) {
    moment_.elapsed = 0;
  } else if (moment.elapsed == 0 && moment.time > time_before_) {
    moment_.elapsed = moment.time - time_before_;
  }
  // Steps that differ only by the rounding of large times are equal, or a steady rate would waver.
  const double rounding = 2 * std::numeric_limits<double>::epsilon() * std::abs(moment.time);
  if (moment_.elapsed > 0 && last_step_ > 0 && std::abs(moment_.elapsed - last_step_) <= rounding) {
    moment_.elapsed = last_step_;
  }
  for (std::size_t column = 0; column < row.size(); ++column) {
    const bool present = std::abs(row[column]) <= logs::kLargestReading;
    given_[column] = present ? row[column] : kMissing;
    const bool held = !present && follows() && gaps_[column].holds();
    now_[column] = held ? before_[column] : given_[column];
  }
}

void Rows::accept() {
  for (std::size_t column = 0; column < given_.size(); ++column) {
    gaps_[column].add(std::isnan(given_[column]));
  }
  for (std::size_t category = 0; category < labels_.size(); ++category) {
    const double number = given_[channels_->signals() + category];
    if (!std::isnan(number)) labels_[category][static_cast<std::size_t>(number)].seen = true;
  }
  if (follows()) {
    shortest_step_ = std::fmin(shortest_step_, moment_.elapsed);
    longest_step_ = std::fmax(longest_step_, moment_.elapsed);
  }
  if (moment_.elapsed > 0) last_step_ = moment_.elapsed;
  ++count_;
  before_ = now_;
  time_before_ = moment_.time;
  started_ = true;
}

void Rows::restart() { started_ = false; }

Sampling Rows::sampling() const {
  // Seconds since 1970 keep about seven decimal places.
  constexpr double kSlack = 1.001;
  const bool even = shortest_step_ > 0 && longest_step_ <= kSlack * shortest_step_;
  Sampling sampling{even ? (shortest_step_ + longest_step_) / 2 : kMissing, {}};
  for (std::size_t column = 0; column < gaps_.size(); ++column) {
    if (100 * gaps_[column].empty > count_) sampling.sparse.push_back(channels_->names()[column]);
  }
  return sampling;
}

void Rows::transfer(logs::Archive& archive) {
  for (std::vector<Label>& labels : labels_) archive.list(labels, Forecaster::kMaxLabels);
  for (double& value : before_) archive(value);
  for (Gaps& gaps : gaps_) archive(gaps.age, gaps.empty, gaps.spacing);
  archive(started_, count_, time_before_, last_step_, shortest_step_, longest_step_);
}

}  // namespace erelong::asking
