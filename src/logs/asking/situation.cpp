#include "logs/asking/situation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <set>
#include <utility>

#include "gvf/node.h"

namespace erelong::asking {
namespace {

constexpr std::size_t kMostMargins = 4;
constexpr std::size_t kMostOwnSignals = 4;
/// So large that the ridge leaves the mean answer alone.
constexpr float kConstant = 10;
/// Knots of a margin that is squashed into (−1, 1). They lie at 0, 0.2, 0.5, 1 and 2 standard
/// deviations either side of the threshold, since answers change fastest near it.
constexpr std::array kMarginKnots{-4.0 / 6, -3.0 / 6, -2.0 / 6, -1.0 / 6, 0.0,
                                  1.0 / 6,  2.0 / 6,  3.0 / 6,  4.0 / 6};
constexpr int kMarginFeatures = kMarginKnots.size() + 3;
/// Makes the step from one knot to the next about as large as that between those of a level.
constexpr float kMarginGain = 4;
/// In standard deviations from the mean.
constexpr std::array kLevelKnots{-1.2, -0.6, 0.0, 0.6, 1.2};
constexpr double kFurthest = 6;
constexpr int kDayHarmonics = 2;

/// Zero on the side of the knot where 0 lies.
float hinge(double value, double knot) {
  return static_cast<float>(std::max(0.0, knot < 0 ? knot - value : value - knot));
}

std::vector<int> columns_in(const Signal& signal, const Channels& channels) {
  std::vector<int> columns;
  for (const std::string& name : channels_in(signal)) {
    if (const std::optional<Source> source = channels.find(name)) columns.push_back(source->column);
  }
  return columns;
}

bool has(const std::vector<int>& columns, int column) {
  return std::ranges::find(columns, column) != columns.end();
}

}  // namespace

void Situation::Scale::add(double value) {
  if (!std::isfinite(value)) return;
  constexpr double kTellingCount = 20;
  const double reach = 2 * kFurthest * std::sqrt(variance);
  if (count >= kTellingCount && reach > 0) value = std::clamp(value, mean - reach, mean + reach);
  lowest = count > 0 ? std::min(lowest, value) : value;
  highest = count > 0 ? std::max(highest, value) : value;
  count += 1;
  const double change = value - mean;
  mean += change / count;
  variance += (change * (value - mean) - variance) / count;
}

double Situation::Scale::standardised(double value, double furthest) const {
  if (!(variance > 0) || std::isnan(value)) return 0;
  return std::clamp((value - mean) / std::sqrt(variance), -furthest, furthest);
}

bool Situation::Scale::near(double value) const {
  const double slack = (highest - lowest) / 4;
  return !(value < lowest - slack || value > highest + slack);
}

double Situation::Level::straight(double value, bool typical) {
  constexpr double kRows = 30;
  constexpr double kFurthestStraight = 1000;
  if (typical && (first_scale.count < kRows || first_scale.variance == 0)) first_scale.add(value);
  return first_scale.standardised(value, kFurthestStraight);
}

Situation::Situation(const Question& question, const Channels& channels, const Series& series)
    : has_policy_(question.gvf.policy.has_value()) {
  const Gvf& gvf = question.gvf;
  find_margins(gvf, channels);
  margin_scales_.resize(margin_signals_.size());
  std::vector<int> taken = columns_in(gvf.policy.value_or(1), channels);
  const int hinges = margin_signals_.empty() ? kLevelKnots.size() : 0;
  for (const int column : columns_in(concat({gvf.cumulant, gvf.continuation}), channels)) {
    if (column >= channels.signals() || has(taken, column)) continue;
    if (levels_.size() == kMostOwnSignals) break;
    levels_.push_back({column, logs::Averages::kFeatures, hinges, true});
    taken.push_back(column);
  }
  own_ = levels_.size();
  // A what-if leads away from the rows seen, where a straight line is the safest guess.
  if (has_policy_ && own_ > 0) lengths_.push_back(1 + static_cast<int>(own_));
  lengths_.push_back(length());
  add_others(question, channels, series, taken);
  has_day_ = channels.columns().clock;
  if (length() > lengths_.back()) lengths_.push_back(length());
  features_.resize(lengths_.back());
}

void Situation::find_margins(const Gvf& gvf, const Channels& channels) {
  std::set<std::string> seen;
  each_part(concat({gvf.cumulant, gvf.continuation}), [&](const Signal& part) {
    const Signal::Node& node = part.node();
    const bool compares = node.op >= Op::less && node.op <= Op::not_equal;
    const bool is_label =
        node.op == Op::signal && channels.find(node.name).value_or(Source{}).label;
    if ((!compares && !is_label) || margin_signals_.size() == kMostMargins) return;
    const Signal margin = compares ? node.arguments[0] - node.arguments[1] : part - 0.5;
    const bool of_one_row =
        !looks_at_next(margin) && columns_in(margin, channels).size() == channels_in(margin).size();
    if (of_one_row && seen.insert(to_string(margin)).second) margin_signals_.push_back(margin);
  });
}

void Situation::add_others(const Question& question, const Channels& channels, const Series& series,
                           const std::vector<int>& taken) {
  const auto wanted = [&](int column) {
    const auto& given = question.given;
    return !has(taken, column) &&
           (!given || std::ranges::find(*given, channels.names()[column]) != given->end());
  };
  // A recent change in another column may only echo a change of action.
  const int gaps = has_policy_ ? 0 : 2;
  for (int column = 0; column < channels.signals(); ++column) {
    if (wanted(column)) levels_.push_back({column, gaps, 0, question.given.has_value()});
  }
  if (!question.given && levels_.size() > own_ + kMostOthers) levels_.resize(own_);
  for (std::size_t category = 0; category < series.categories().size(); ++category) {
    for (int i = 0; wanted(series.categories()[category]) && i < Series::kLabelsPerCategory; ++i) {
      levels_.push_back({series.first_indicator(category) + i, 0, 0, question.given.has_value()});
    }
  }
}

int Situation::length() const {
  int count = 1 + kMarginFeatures * static_cast<int>(margin_signals_.size());
  for (const Level& level : levels_) count += 1 + level.gaps + level.hinges;
  return count + (has_day_ ? 2 * kDayHarmonics : 0);
}

std::span<const float> Situation::step(std::span<const double> margins,
                                       const logs::Averages& averages, const Moment& moment,
                                       bool typical) {
  auto feature = features_.begin();
  *feature++ = kConstant;
  auto own_level = std::exchange(feature, feature + static_cast<std::ptrdiff_t>(own_));
  const auto own_levels_end = feature;
  for (std::size_t i = 0; i < margins.size(); ++i) {
    if (typical) margin_scales_[i].add(margins[i]);
    const double margin = std::isfinite(margins[i]) ? margins[i] : 0;
    const double deviation = std::sqrt(std::max(0.0, margin_scales_[i].variance));
    const double squashed = margin == 0 ? 0 : margin / (std::abs(margin) + deviation);
    *feature++ = margin > 0 ? 1 : 0;
    *feature++ = margin < 0 ? 1 : 0;
    *feature++ = static_cast<float>(kMarginGain * squashed);
    for (const double knot : kMarginKnots) *feature++ = kMarginGain * hinge(squashed, knot);
  }

  familiar_ = true;
  for (Level& level : levels_) {
    const double value = averages.cleaned(level.series);
    if (typical) level.scale.add(value);
    familiar_ = familiar_ && (!level.must_be_familiar || level.scale.near(value));
    const double standardised = level.scale.standardised(value, kFurthest);
    const bool own = own_level != own_levels_end;
    *(own ? own_level++ : feature++) =
        static_cast<float>(own && has_policy_ ? level.straight(value, typical) : standardised);
    feature = std::copy_n(averages.features(level.series).begin(), level.gaps, feature);
    for (int i = 0; i < level.hinges; ++i) *feature++ = hinge(standardised, kLevelKnots[i]);
  }

  constexpr double kDay = 86'400;
  constexpr double kSlowStep = 30;
  slow_ = slow_ || (typical && moment.elapsed >= kSlowStep);
  const bool daily = slow_ && !std::isnan(moment.time);
  for (int harmonic = 1; has_day_ && harmonic <= kDayHarmonics; ++harmonic) {
    const double angle = 2 * std::numbers::pi * harmonic * std::fmod(moment.time, kDay) / kDay;
    *feature++ = daily ? static_cast<float>(std::sin(angle)) : 0;
    *feature++ = daily ? static_cast<float>(std::cos(angle)) : 0;
  }
  return features_;
}

void Situation::transfer(logs::Archive& archive) {
  for (Scale& scale : margin_scales_) archive(scale);
  for (Level& level : levels_) archive(level.scale, level.first_scale);
  archive(slow_);
}

}  // namespace erelong::asking
