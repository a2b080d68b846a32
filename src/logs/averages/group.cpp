#include "logs/averages/group.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string_view>
#include <utility>

#include "linear/dispatch.h"

namespace erelong::logs::averaging {
namespace {

// Three learners: a quick one on the signal's last rows, one on all that is known of the signal,
// and one on the whole group.
constexpr LeastSquares kRecentRule{.ridge = 10, .forgetting = 1.0 / 250, .caution = 1};
constexpr LeastSquares kLastingRule{.ridge = 30, .forgetting = 1.0 / 8000, .caution = 1};
constexpr LeastSquares kJointRule{.ridge = 100, .forgetting = 1.0 / 8000, .caution = 1};
constexpr int kRecentFeatures = 3;
constexpr int kDayFeatures = Cycle<kHoursInDay>::kFeatures;
constexpr int kLastingFeatures =
    kRecentFeatures + 4 + 2 + kDayFeatures + Cycle<kHoursInWeek>::kFeatures;
constexpr int kJointFeatures = 3;

/// The learners err towards zero, and the mix can only shrink them, so they are stretched first.
constexpr double kStretch = 1.25;
constexpr int kRowsPerExchange = 8;
constexpr int kExchangesAtJump = 3;
constexpr double kJump = 8;
constexpr int kRowsPerFade = 32;
/// The mix remembers this many rows, or this many horizons if that is longer.
constexpr double kMixRows = 4000;
constexpr double kMixHorizons = 100;
constexpr int kFirstRows = 2 * kRowsPerFade;

/// G(t) − c(t) is a GVF, whose cumulant is the change in c and whose continuation is that of G.
/// That change is the signal at `start`, and the continuations follow it.
void add_residuals(std::span<const Asked> asked, int start, std::string_view learner,
                   std::vector<Gvf>& gvfs) {
  for (int place = start; const Asked& one : asked) {
    const Horizon& horizon = one.average.horizon;
    ++place;
    gvfs.push_back({fmt::format("{}.{}", one.index, learner), signal(start),
                    horizon.timed ? signal(place) : Signal(horizon.continuation(0))});
  }
}

LeastSquares reading(LeastSquares rule, int first, int count) {
  rule.first_feature = first;
  rule.feature_count = count;
  return rule;
}

/// Follows `gap` while that is small, and levels off at `limit`.
double saturated(double gap, double limit) {
  return limit > 0 ? gap * (limit / (limit + std::abs(gap))) : 0;
}

}  // namespace

Group::Group(int first, int signals, std::span<const Asked> asked)
    : first_(first), sources_(signals) {
  const int joint_features = 1 + kJointFeatures * signals;
  int features = joint_features;
  for (const Asked& one : asked) {
    const int source = one.average.signal - first;
    if (targets_.empty() || targets_.back().source != source) {
      targets_.push_back({source, static_cast<int>(questions_.size()), 0, features});
      features += kLastingFeatures;
    }
    ++targets_.back().count;
    questions_.push_back({one, {}});
    sources_[source].timed |= one.average.horizon.timed;
  }
  if (asked.empty()) return;

  Horde horde({}, features);
  std::vector<Gvf> joint;
  int start = 0;
  for (const Target& target : targets_) {
    const auto own = asked.subspan(target.first, target.count);
    std::vector<Gvf> recent;
    std::vector<Gvf> lasting;
    add_residuals(own, start, "recent", recent);
    add_residuals(own, start, "lasting", lasting);
    add_residuals(own, start, "joint", joint);
    horde.add(std::move(recent), reading(kRecentRule, target.features, kRecentFeatures));
    horde.add(std::move(lasting), reading(kLastingRule, target.features, kLastingFeatures));
    start += 1 + target.count;
  }
  horde.add(std::move(joint), reading(kJointRule, 0, joint_features));
  learner_.emplace(std::move(horde), start);
  learner_->features()[0] = 1;
}

float Group::Source::scaled(double amount) const {
  // Well short of the size at which a Horde freezes a GVF.
  constexpr double kMostUnits = 1e12;
  return static_cast<float>(std::min(std::max(-kMostUnits, amount * per_unit), kMostUnits));
}

void Group::step(const Row& row, std::span<double> predictions, std::span<double> baselines) {
  // Gaps and traces fade towards zero while a signal is still.
  const NoSubnormals fast;
  for (int index = 0; index < std::ssize(sources_); ++index) follow(row, index);
  if (!learner_) return;
  for (Target& target : targets_) learn(row, target);
  residuals_ = learner_->step(row.learning, row.follows);
  for (const Target& target : targets_) answer(row, target, predictions, baselines);
}

void Group::follow(const Row& row, int index) {
  Source& source = sources_[index];
  History& past = source.history;
  past.add(row.values[first_ + index], source.timed ? row.by_time : row.by_rows);
  if (source.unit == 0 && past.change() != 0) {
    source.unit = std::abs(past.change());
    source.per_unit = 1 / source.unit;
  }
  if (!learner_) return;
  const std::span<float> x = learner_->features().subspan(1 + kJointFeatures * index);
  x[0] = source.scaled(past.above(over_3));
  x[1] = source.scaled(past.above(over_12) - past.above(over_3));
  x[2] = source.scaled(past.above(over_256) - past.above(over_12));
}

void Group::learn(const Row& row, Target& target) {
  const Source& source = sources_[target.source];
  const History& past = source.history;
  const auto signals =
      learner_->signals().subspan(target.first + (&target - targets_.data()), 1 + target.count);
  signals[0] = source.scaled(past.change());
  for (int i = 0; i < target.count; ++i) {
    signals[1 + i] =
        static_cast<float>(row.continuations[questions_[target.first + i].asked.horizon]);
  }

  const std::span<float> features = learner_->features().subspan(target.features, kLastingFeatures);
  // The recent learner reads only the first three.
  auto x = features.begin();
  *x++ = source.scaled(past.above(over_3));
  *x++ = source.scaled(past.above(over_12) - past.above(over_3));
  *x++ = source.scaled(past.above(over_48) - past.above(over_12));
  *x++ = source.scaled(past.above(over_all) - past.above(over_48));
  *x++ = source.scaled(past.change());
  // Small gaps are often noise where large ones are real moves.
  *x++ = source.scaled(saturated(past.above(over_12), 2 * past.volatility()));
  *x++ = source.scaled(saturated(past.above(over_all), 4 * past.volatility()));

  // These stay zero in a log of under half a day, and so cost the rule nothing.
  std::fill(x, features.end(), 0.0F);
  const auto add_cycle = [&]<int kHours>(Cycle<kHours>& cycle, auto place) {
    cycle.add(row.passage, past.change(), source.timed ? row.by_time : row.by_rows, row.learning);
    if (!cycle.ready()) return;
    std::array<double, Cycle<kHours>::kFeatures> amounts{};
    cycle.write(row.passage, amounts);
    std::ranges::transform(amounts, place, [&](double amount) { return source.scaled(amount); });
  };
  if (row.passage.has_clock) {
    if (target.day.ready()) std::ranges::copy(row.daytime, x);
    add_cycle(target.day, x + 2);
    add_cycle(target.week, x + 2 + kDayFeatures);
  }
  if (!past.present()) learner_->leave_out(target.features, kLastingFeatures);
}

void Group::answer(const Row& row, const Target& target, std::span<double> predictions,
                   std::span<double> baselines) {
  const Source& source = sources_[target.source];
  const History& past = source.history;
  const double level = past.level();
  const double lowest = past.lowest();
  const double highest = past.highest();
  const bool counts = row.learning && past.present();
  // After a jump the old weights are suddenly wrong, and cannot wait for their turn.
  const bool jumped = std::abs(past.change()) > kJump * past.volatility();
  const int exchanges = jumped ? kExchangesAtJump : row.number % kRowsPerExchange == 0;
  Mix::Answers answers{};
  for (int span = 0; span < kSpans; ++span) answers[span] = -past.above(span);

  for (int i = 0; i < target.count; ++i) {
    auto& [asked, mix] = questions_[target.first + i];
    if (std::isnan(level)) {
      predictions[asked.index] = baselines[asked.index] = kMissing;
      mix.clear_traces();
      continue;
    }
    int expert = kSpans;
    const int recent = 2 * target.first + i;
    for (const float residual : {residuals_[recent], residuals_[recent + target.count],
                                 residuals_[2 * questions_.size() + target.first + i]}) {
      answers[expert++] =
          std::min(std::max(lowest - level, kStretch * source.unit * residual), highest - level);
    }

    if (!row.learning || !row.follows) mix.clear_traces();
    if (row.learning) {
      mix.observe(past.change(), row.continuations[asked.horizon]);
      if (counts) mix.add(answers);
      for (int done = 0; done < exchanges; ++done) mix.improve();
      if (row.number % kRowsPerFade == 0) {
        const Horizon& horizon = asked.average.horizon;
        const double rows = horizon.timed ? horizon.length / row.period : horizon.length;
        // What was answered from the first few rows says little about the experts.
        const double memory =
            row.number <= kFirstRows ? kFirstRows : std::max(kMixRows, kMixHorizons * rows);
        mix.fade(1 - kRowsPerFade / memory);
      }
    }

    const auto in_range = [&](double residual) {
      return past.in_doubt() ? past.guess() : std::min(std::max(lowest, level + residual), highest);
    };
    predictions[asked.index] = in_range(mix.answer(answers, counts));
    baselines[asked.index] = in_range(mix.baseline(answers, counts));
  }
}

void Group::restart() {
  for (Source& source : sources_) source.history = {};
  for (Target& target : targets_) {
    target.day.restart();
    target.week.restart();
  }
}

template <class Self, class Visit>
void Group::each_part(Self& self, Visit visit) {
  for (auto& source : self.sources_) visit(source.history, source.unit, source.per_unit);
  for (auto& question : self.questions_) visit(question.mix);
  for (auto& target : self.targets_) visit(target.day, target.week);
}

void Group::list_diverged(std::vector<Divergence>& all) const {
  if (!learner_) return;
  for (const auto& [name, step] : learner_->horde().diverged()) {
    all.push_back({name.substr(0, name.find('.')), step});
  }
}

void Group::save(Checkpoint& checkpoint, const std::string& prefix) const {
  Archive archive;
  each_part(*this, [&](auto... copies) { archive(copies...); });
  archive.put(checkpoint, prefix + "state");
  if (learner_) learner_->save(checkpoint, prefix);
}

void Group::load(const Checkpoint& checkpoint, const std::string& prefix) {
  Archive archive(checkpoint, prefix + "state");
  each_part(*this, [&](auto&... parts) { archive(parts...); });
  if (learner_) learner_->load(checkpoint, prefix);
}

}  // namespace erelong::logs::averaging
