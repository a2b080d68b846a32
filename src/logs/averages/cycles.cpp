#include "logs/averages/cycles.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace erelong::logs::averaging {

Passage::Passage(const Moment& moment) : has_clock(std::isfinite(moment.time)) {
  if (!has_clock) return;
  constexpr double kHour = 3600;
  constexpr double kWeek = kHour * kHoursInWeek;
  follows = !moment.cut && moment.elapsed >= 0 && moment.elapsed <= kWeek;
  const double elapsed = follows ? moment.elapsed : 0;
  const double before = moment.time - elapsed;
  const double seconds = std::clamp(before - kWeek * std::floor(before / kWeek), 0.0, kWeek);
  from = seconds / kHour;
  to = (seconds + elapsed) / kHour;
}

template <int kHours>
void Cycle<kHours>::add(const Passage& passage, double change, const Rates& rates, bool learning) {
  if (!passage.follows || !learning) change_ = covered_ = 0;
  if (!passage.follows) return;
  if (passage.to == passage.from && learning) change_ += change;
  double expected = 0;
  for (double at = passage.from; at < passage.to;) {
    const int hour = static_cast<int>(at);
    const double end = std::min<double>(hour + 1, passage.to);
    expected += usual_[hour % kHours] * (end - at);
    if (learning) {
      change_ += change * (end - at) / (passage.to - passage.from);
      covered_ += end - at;
      if (end == hour + 1) close(hour % kHours);
    }
    at = end;
  }
  if (2 * closed_ >= kHours) look_ahead();
  for (int i = 0; i < kTrails; ++i) trails_[i] = (trails_[i] + expected) * (1 - rates[i]);
}

template <int kHours>
void Cycle<kHours>::close(int hour) {
  constexpr double kCyclesRemembered = 10;
  visits_[hour] = std::min(visits_[hour] + 1, kCyclesRemembered);
  usual_[hour] += (change_ - covered_ * usual_[hour]) / visits_[hour];
  change_ = covered_ = 0;
  closed_ += 1;
}

template <int kHours>
void Cycle<kHours>::look_ahead() {
  closed_ = 0;
  ready_ = 2 * std::ranges::count(visits_, 0.0) < kHours;
  // A trend is no part of a cycle.
  const double drift = std::accumulate(usual_.begin(), usual_.end(), 0.0) / kHours;
  for (std::size_t i = 0; i < kReaches.size(); ++i) {
    const double fade = std::exp(-1 / kReaches[i]);
    double sum = 0;
    for (int hour = kHours - 1; hour >= 0; --hour) sum = usual_[hour] - drift + fade * sum;
    sum /= 1 - std::exp(-kHours / kReaches[i]);
    for (int hour = kHours - 1; hour >= 0; --hour) {
      ahead_[hour][i] = sum = usual_[hour] - drift + fade * sum;
    }
  }
}

template <int kHours>
void Cycle<kHours>::write(const Passage& passage, std::span<double, kFeatures> features) const {
  const int hour = static_cast<int>(passage.to);
  const double part = passage.to - hour;
  for (std::size_t i = 0; i < kReaches.size(); ++i) {
    features[i] = (1 - part) * ahead_[hour % kHours][i] + part * ahead_[(hour + 1) % kHours][i];
  }
  for (int i = 0; i < kTrails; ++i) {
    features[kReaches.size() + i] = trails_[i] - (i > 0 ? trails_[i - 1] : 0);
  }
}

template <int kHours>
void Cycle<kHours>::restart() {
  change_ = covered_ = 0;
  trails_ = {};
}

template <int kHours>
void Cycle<kHours>::transfer(Archive& archive) {
  archive(change_, covered_, closed_, ready_);
  for (double& trail : trails_) archive(trail);
  for (int hour = 0; hour < kHours; ++hour) {
    archive(usual_[hour], visits_[hour]);
    for (double& sum : ahead_[hour]) archive(sum);
  }
}

template class Cycle<kHoursInDay>;
template class Cycle<kHoursInWeek>;

}  // namespace erelong::logs::averaging
