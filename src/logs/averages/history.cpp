#include "logs/averages/history.h"

#include <algorithm>
#include <cmath>

namespace erelong::logs::averaging {

Rates rates_at(double pace) {
  Rates rates{3, 12, 48, 256};
  for (double& rate : rates) rate = pace / (pace + rate - 1);
  return rates;
}

void History::add(double value, const Rates& rates) {
  constexpr double kVolatilityRate = 1.0 / 16;
  change_ = 0;
  if (count_ > 0 && !std::isnan(value)) value = gate_.admit(value, level_);
  present_ = !std::isnan(value);
  if (!present_) return;

  // Nothing vouches for the very first value, so one that is left at once is forgotten.
  if (count_ == 1 && value != level_ && !has_moved_) {
    const double waiting = gate_.waiting();
    *this = {};
    if (!std::isnan(waiting)) gate_.admit(waiting, value);
    present_ = has_moved_ = true;
  }
  if (count_ > 0) change_ = value - level_;
  level_ = value;
  count_ += 1;
  const double share = 1 / count_;
  for (int span = 0; span < kSpans; ++span) {
    const double rate = span == over_all ? share : std::max(share, rates[span]);
    above_[span] = (above_[span] + change_) * (1 - rate);
  }
  volatility_ += (std::abs(change_) - volatility_) * std::max(share, kVolatilityRate);
  variance_ += (above_[over_all] * above_[over_all] - variance_) * share;
  low_.add(-value);
  high_.add(value);
}

void History::Record::add(double value) {
  age += 1;
  if (value <= best) return;
  best = value;
  times += 1;
  age = 0;
}

double History::Record::limit() const {
  constexpr double kFewRecords = 3;
  constexpr double kRecent = 64;
  if (times <= kFewRecords || age >= kRecent) return best;
  // Even a trend is not trusted to change the sign.
  return best <= 0 ? 0 : std::numeric_limits<double>::infinity();
}

void History::transfer(Archive& archive) {
  archive(gate_, present_, has_moved_, count_, level_, change_, volatility_, variance_);
  for (double& gap : above_) archive(gap);
  for (Record* record : {&low_, &high_}) archive(record->best, record->times, record->age);
}

}  // namespace erelong::logs::averaging
