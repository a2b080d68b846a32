#include "logs/asking/rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "erelong/base/error.h"
#include "erelong/logs/forecaster.h"
#include "logs/numbers.h"
#include "logs/text.h"

namespace erelong::asking {

using logs::kMissing;

Rows::Rows(const Channels& channels)
    : channels_(&channels),
      labels_(channels.columns().categories.size()),
      given_(channels.width()),
      now_(channels.width()),
      before_(channels.width(), kMissing),
      ages_(channels.width()),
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
  for (std::size_t column = 0; column < row.size(); ++column) {
    const bool present = std::abs(row[column]) <= logs::kLargestReading;
    given_[column] = present ? row[column] : kMissing;
    const bool held = !present && follows() && ages_[column] < kHeldRows;
    now_[column] = held ? before_[column] : given_[column];
  }
}

void Rows::accept() {
  for (std::size_t column = 0; column < given_.size(); ++column) {
    ages_[column] = std::isnan(given_[column]) ? ages_[column] + 1 : 0;
  }
  for (std::size_t category = 0; category < labels_.size(); ++category) {
    const double number = given_[channels_->signals() + category];
    if (!std::isnan(number)) labels_[category][static_cast<std::size_t>(number)].seen = true;
  }
  if (follows()) {
    shortest_step_ = std::fmin(shortest_step_, moment_.elapsed);
    longest_step_ = std::fmax(longest_step_, moment_.elapsed);
  }
  before_ = now_;
  time_before_ = moment_.time;
  started_ = true;
}

void Rows::restart() { started_ = false; }

double Rows::even_period() const {
  // Seconds since 1970 keep about seven decimal places.
  constexpr double kSlack = 1.001;
  const bool even = shortest_step_ > 0 && longest_step_ <= kSlack * shortest_step_;
  return even ? (shortest_step_ + longest_step_) / 2 : kMissing;
}

void Rows::transfer(logs::Archive& archive) {
  for (std::vector<Label>& labels : labels_) archive.list(labels, Forecaster::kMaxLabels);
  for (double& value : before_) archive(value);
  for (std::int64_t& age : ages_) archive(age);
  archive(started_, time_before_, shortest_step_, longest_step_);
}

}  // namespace erelong::asking
