#include "logs/trust/band_tracker.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace erelong::logs {
namespace band {

/// A band is judged when this much of its return is still to come: early, to steer the width with
/// little delay; finally, for the coverage; and at a cut, when no more will be known.
constexpr double kEarly = 0.15;
constexpr double kFinal = 0.001;
constexpr double kAtCut = 0.02;

/// What a horizon's worth of misses adds to the factor's logarithm, and what their surplus adds.
constexpr double kGain = 0.4;
constexpr double kRepayment = 0.008;
constexpr double kMostSurplus = 5;
constexpr double kMostLogFactor = 4;

/// The width follows the TD errors of the last 20 rows and half a horizon, and a share of the
/// usual ones, so that a calm spell does not shrink it to nothing.
constexpr double kRecentRows = 20;
constexpr double kRecentHorizons = 0.5;
constexpr double kUsualRows = 2000;
constexpr double kUsualShare = 0.2;
constexpr double kWildest = 30;

constexpr std::int64_t kLeastSteps = 8;
constexpr std::uint32_t kMostStride = 1U << 24;

}  // namespace band

void BandTracker::follow(double td_error, double continuation) {
  track_volatility(std::abs(td_error), continuation);
  sum_ += discount_ * td_error;
  discount_ *= continuation;
  judge(band::kFinal);
  if (discount_ < band::kFinal) anchor();
}

void BandTracker::track_volatility(double size, double continuation) {
  endings_ += 1 - continuation;
  if (++steps_ < 64 || steps_ % 16 == 0) set_rates();
  // One wild value must not blow the band up for long.
  if (usual_ > 0 && steps_ > band::kLeastSteps) {
    size = std::min(size, band::kWildest * std::max(recent_, usual_));
  }
  recent_ += recent_rate_ * (size - recent_);
  usual_ += usual_rate_ * (size - usual_);
  // Subnormal numbers are slow.
  if (recent_ < 1e-200) recent_ = 0;
  if (usual_ < 1e-200) usual_ = 0;
}

void BandTracker::set_rates() {
  const auto steps = static_cast<double>(steps_);
  const double horizon = (steps + 1) / (endings_ + 1);
  recent_rate_ = 1 / std::min(steps, band::kRecentRows + band::kRecentHorizons * horizon);
  usual_rate_ = 1 / std::min(steps, std::max(band::kUsualRows, 8 * horizon));
  // Misses come in runs as long as the horizon, so the horizon is the unit of evidence.
  evidence_ = 1 / (horizon + 8);
  // About the 90% half-width if the TD errors were independent and normal, of mean size 1.
  spread_ = 2 * horizon / std::sqrt(2 * horizon - 1);
}

void BandTracker::judge(double final_discount) {
  double misses_now = 0;
  double rows = 0;
  for (; early_ < size_ && discount_ <= band::kEarly * probe(early_).discount; ++early_) {
    Probe& next = probe(early_);
    next.missed_early = misses(next);
    misses_now += next.missed_early ? next.rows : 0;
    rows += next.rows;
  }
  while (early_ > 0 && discount_ <= final_discount * probe(0).discount) {
    const Probe& oldest = probe(0);
    const double missed = misses(oldest) ? oldest.rows : 0;
    misses_now += missed - (oldest.missed_early ? oldest.rows : 0);
    judged_ += oldest.scored ? oldest.rows : 0;
    missed_ += oldest.scored ? missed : 0;
    first_ = (first_ + 1) % kCapacity;
    --size_;
    --early_;
    if (size_ < kCapacity / 4 && size_ % 8 == 0) stride_ -= stride_ / 2;
  }
  // The hits of a signal that has never moved say nothing about the factor.
  if ((rows > 0 || misses_now != 0) && usual_ > 0) steer(misses_now, rows);
}

void BandTracker::steer(double misses_now, double rows) {
  const double excess = evidence_ * (misses_now - (1 - Scores::kCoverage) * rows);
  // The factor alone would leave for good the misses that it took to get there. Repaying those
  // brings the coverage to 90% within a log's length.
  surplus_ = std::clamp(surplus_ + excess, -band::kMostSurplus, band::kMostSurplus);
  const double step = band::kGain * excess + band::kRepayment * surplus_ * evidence_ * rows;
  log_factor_ = std::clamp(log_factor_ + std::clamp(step, -1.0, 1.0), -band::kMostLogFactor,
                           band::kMostLogFactor);
  if (std::abs(log_factor_ - applied_) < 0.05) return;
  applied_ = log_factor_;
  factor_ = std::exp(applied_);
}

void BandTracker::anchor() {
  const double scale = size_ > 0 ? 1 / discount_ : 0;
  for (std::size_t i = 0; i < size_; ++i) {
    Probe& open = probe(i);
    open.low = (open.low - sum_) * scale;
    open.high = (open.high - sum_) * scale;
    open.discount *= scale;
  }
  sum_ = 0;
  discount_ = 1;
}

Band BandTracker::around(const Forecast& forecast) const {
  if (steps_ < band::kLeastSteps || !std::isfinite(forecast.prediction)) return {};
  const double half = factor_ * spread_ * (recent_ + band::kUsualShare * usual_);
  const auto possible = [&](double end) {
    return std::min(std::max(end, forecast.lowest), forecast.highest);
  };
  return {possible(forecast.prediction - half), possible(forecast.prediction + half)};
}

void BandTracker::open(double prediction, const Band& given, bool scored) {
  if (std::isnan(given.low)) return;
  if (wait_ > 0 && size_ > early_) {
    --wait_;
    ++probe(size_ - 1).rows;
    return;
  }
  if (size_ == kCapacity) thin();
  // A return that lies on the edge, such as a flag's 0, is not to miss by a rounding error.
  const double slack = 1e-9 * (given.high - given.low) + 1e-14 * std::abs(prediction);
  probe(size_++) = {.low = sum_ + discount_ * (given.low - prediction - slack),
                    .high = sum_ + discount_ * (given.high - prediction + slack),
                    .discount = discount_,
                    .rows = 1,
                    .scored = scored};
  if (stride_ == 1) return;
  // Uneven waits, so that the probes cannot fall in step with a cycle in the signal.
  std::uint64_t hash = static_cast<std::uint64_t>(steps_) * 0x9E3779B97F4A7C15U;
  hash = (hash ^ (hash >> 32)) * 0x9E3779B97F4A7C15U;
  wait_ = stride_ / 2 - 1 + static_cast<std::uint32_t>(hash >> 32) % (stride_ + 1);
}

/// Lets every other probe stand for its neighbour too.
void BandTracker::thin() {
  for (std::size_t i = 0; i < size_ / 2; ++i) {
    const std::uint32_t rows = probe(2 * i).rows + probe(2 * i + 1).rows;
    probe(i) = probe(2 * i);
    probe(i).rows = std::min(rows, 4 * band::kMostStride);
  }
  size_ /= 2;
  early_ = (early_ + 1) / 2;
  stride_ = std::min(2 * stride_, band::kMostStride);
}

double BandTracker::coverage() const {
  BandTracker ended = *this;
  ended.cut();
  return 1 - ended.missed_ / ended.judged_;
}

void BandTracker::cut() {
  judge(band::kAtCut);
  size_ = early_ = 0;
  anchor();
}

void BandTracker::Probe::transfer(Archive& archive) {
  archive(low, high, discount);
  // One number for three fields, since the probes are most of a checkpoint.
  std::int64_t packed = std::int64_t{rows} * 4 + (scored ? 2 : 0) + (missed_early ? 1 : 0);
  archive(packed);
  rows = static_cast<std::uint32_t>(packed / 4);
  scored = (packed & 2) != 0;
  missed_early = (packed & 1) != 0;
}

void BandTracker::transfer(Archive& archive) {
  archive(steps_, endings_, recent_rate_, usual_rate_, evidence_, spread_, recent_, usual_);
  archive(log_factor_, surplus_, applied_, factor_, sum_, discount_, judged_, missed_);
  archive.bounded<std::size_t>(size_, 0, kCapacity);
  archive.bounded<std::size_t>(early_, 0, size_);
  archive.bounded<std::uint32_t>(stride_, 1, band::kMostStride);
  archive.bounded<std::uint32_t>(wait_, 0, 2 * band::kMostStride);
  for (std::size_t i = 0; i < size_; ++i) archive(probe(i));
}

}  // namespace erelong::logs
