#include "logs/averages/group.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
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
constexpr int kCycleFeatures = Cycle<kHoursInDay>::kFeatures;
constexpr int kLastingFeatures = kRecentFeatures + 4 + 2 + 2 * kCycleFeatures;
constexpr int kJointFeatures = 3;

/// The learners err towards zero, and the mix can only shrink them, so they are stretched first.
constexpr double kStretch = 1.25;
constexpr int kRowsPerExchange = 2;
constexpr int kRowsPerFade = 32;
/// The mix remembers this many rows, or this many horizons if that is longer.
constexpr double kMixRows = 4000;
constexpr double kMixHorizons = 100;

/// G(t) − c(t) is a GVF, whose cumulant is the change in c and whose continuation is that of G.
/// That change is the signal at `start`, and the continuations follow it.
void add_residuals(std::span<const Asked> asked, int start, std::vector<Gvf>& gvfs) {
  for (int place = start; const Asked& one : asked) {
    const Horizon& horizon = one.average.horizon;
    ++place;
    gvfs.push_back({std::to_string(one.index), signal(start),
                    horizon.timed ? signal(place) : Signal(horizon.continuation(0))});
  }
}

/// Follows `gap` while that is small, and levels off at `limit`.
double saturated(double gap, double limit) {
  return limit > 0 ? gap * (limit / (limit + std::abs(gap))) : 0;
}

}  // namespace

Group::Group(int first, int signals, std::span<const Asked> asked)
    : first_(first), sources_(signals) {
  std::vector<Gvf> all;
  questions_.reserve(asked.size());
  while (!asked.empty()) {
    const int signal = asked[0].average.signal;
    const auto own = asked.first(
        std::ranges::count(asked, signal, [](const Asked& one) { return one.average.signal; }));
    asked = asked.subspan(own.size());
    std::vector<Gvf> gvfs;
    add_residuals(own, 0, gvfs);
    add_residuals(own, static_cast<int>(signals_.size()), all);
    signals_.resize(signals_.size() + 1 + own.size());
    targets_.push_back({signal - first, static_cast<int>(questions_.size()),
                        static_cast<int>(own.size()), Learner(gvfs, kRecentFeatures, kRecentRule),
                        Learner(gvfs, kLastingFeatures, kLastingRule)});
    for (const Asked& one : own) {
      questions_.push_back({one, {}});
      sources_[signal - first].timed |= one.average.horizon.timed;
    }
  }
  if (all.empty()) return;
  joint_.emplace(std::move(all), 1 + kJointFeatures * signals, kJointRule);
  joint_->features()[0] = 1;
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
  if (!joint_) return;
  for (Target& target : targets_) learn(row, target);
  joint_->step(signals_, row.learning, row.follows, true);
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
  if (!joint_) return;
  const std::span<float> x = joint_->features().subspan(1 + kJointFeatures * index);
  x[0] = source.scaled(past.above(k3));
  x[1] = source.scaled(past.above(k12) - past.above(k3));
  x[2] = source.scaled(past.above(k256) - past.above(k12));
}

void Group::learn(const Row& row, Target& target) {
  const Source& source = sources_[target.source];
  const History& past = source.history;
  const auto signals =
      std::span(signals_).subspan(target.first + (&target - targets_.data()), 1 + target.count);
  signals[0] = source.scaled(past.change());
  for (int i = 0; i < target.count; ++i) {
    signals[1 + i] =
        static_cast<float>(row.continuations[questions_[target.first + i].asked.horizon]);
  }

  const std::span<float> features = target.lasting.features();
  auto x = features.begin();
  *x++ = source.scaled(past.above(k3));
  *x++ = source.scaled(past.above(k12) - past.above(k3));
  *x++ = source.scaled(past.above(k48) - past.above(k12));
  std::copy_n(features.begin(), kRecentFeatures, target.recent.features().begin());
  *x++ = source.scaled(past.above(kAll) - past.above(k48));
  *x++ = source.scaled(past.change());
  // Small gaps are often noise where large ones are real moves.
  *x++ = source.scaled(saturated(past.above(k12), 2 * past.volatility()));
  *x++ = source.scaled(saturated(past.above(kAll), 4 * past.volatility()));

  // These stay zero in a log of under half a day, and so cost the rule nothing.
  std::fill(x, features.end(), 0.0F);
  const auto add_cycle = [&](auto& cycle, auto place) {
    cycle.add(row.passage, past.change(), source.timed ? row.by_time : row.by_rows, row.learning);
    if (!cycle.ready()) return;
    std::array<double, kCycleFeatures> amounts{};
    cycle.write(row.passage, amounts);
    std::ranges::transform(amounts, place, [&](double amount) { return source.scaled(amount); });
  };
  if (row.passage.has_clock) {
    if (target.day.ready()) std::ranges::copy(row.daytime, x);
    add_cycle(target.day, x + 2);
    add_cycle(target.week, x + 2 + kCycleFeatures);
  }

  target.recent.step(signals, row.learning, row.follows, past.present());
  target.lasting.step(signals, row.learning, row.follows, past.present());
}

void Group::answer(const Row& row, const Target& target, std::span<double> predictions,
                   std::span<double> baselines) {
  const Source& source = sources_[target.source];
  const History& past = source.history;
  const double level = past.level();
  const double lowest = past.lowest();
  const double highest = past.highest();
  const bool counts = row.learning && past.present();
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
    for (const float residual : {target.recent.answers()[i], target.lasting.answers()[i],
                                 joint_->answers()[target.first + i]}) {
      answers[expert++] =
          std::min(std::max(lowest - level, kStretch * source.unit * residual), highest - level);
    }

    if (!row.learning || !row.follows) mix.clear_traces();
    if (row.learning) {
      mix.observe(past.change(), row.continuations[asked.horizon]);
      if (counts) mix.add(answers);
      if (row.number % kRowsPerExchange == 0) mix.improve();
      if (row.number % kRowsPerFade == 0) {
        const Horizon& horizon = asked.average.horizon;
        const double rows = horizon.timed ? horizon.length / row.period : horizon.length;
        mix.fade(1 - kRowsPerFade / std::max(kMixRows, kMixHorizons * rows));
      }
    }

    // A value that may be wild may as well be a real step, so the answer is to stay at it.
    const auto in_range = [&](double residual) {
      return std::isnan(past.waiting()) ? std::min(std::max(lowest, level + residual), highest)
                                        : past.waiting();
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
void Group::each_learner(Self& self, Visit visit) {
  for (auto& target : self.targets_) {
    visit(target.recent, fmt::format("recent.{}.", target.source));
    visit(target.lasting, fmt::format("lasting.{}.", target.source));
  }
  if (self.joint_) visit(*self.joint_, std::string("joint."));
}

template <class Self, class Visit>
void Group::each_part(Self& self, Visit visit) {
  for (auto& source : self.sources_) visit(source.history, source.unit, source.per_unit);
  for (auto& question : self.questions_) visit(question.mix);
  for (auto& target : self.targets_) visit(target.day, target.week);
}

void Group::list_diverged(std::vector<Divergence>& all) const {
  each_learner(*this, [&](const Learner& learner, const std::string& /*name*/) {
    all.insert(all.end(), learner.horde().diverged().begin(), learner.horde().diverged().end());
  });
}

void Group::save(Checkpoint& checkpoint, const std::string& prefix) const {
  Archive archive;
  each_part(*this, [&](auto... copies) { archive(copies...); });
  archive.put(checkpoint, prefix + "state");
  each_learner(*this, [&](const Learner& learner, const std::string& name) {
    learner.save(checkpoint, prefix + name);
  });
}

void Group::load(const Checkpoint& checkpoint, const std::string& prefix) {
  Archive archive(checkpoint, prefix + "state");
  each_part(*this, [&](auto&... parts) { archive(parts...); });
  each_learner(*this, [&](Learner& learner, const std::string& name) {
    learner.load(checkpoint, prefix + name);
  });
}

}  // namespace erelong::logs::averaging
