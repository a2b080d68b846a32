#include <fmt/core.h>

#include <optional>
#include <utility>

#include "agents/gradient/second_order.h"
#include "erelong/agents/policy_gradient.h"
#include "erelong/base/error.h"

namespace erelong {
namespace gradient {
namespace {

/// How often each action in each discrete state had each outcome, and what it paid.
class Counts {
 public:
  /// Termination is an arrival of its own, one past the last state.
  struct Arrival {
    std::int32_t action;
    std::int32_t state;
    double count = 0;
    double reward = 0;
  };

  explicit Counts(const Space& space) : actions_(space.actions), arrivals_(space.states) {}

  [[nodiscard]] std::int32_t end() const { return static_cast<std::int32_t>(arrivals_.size()); }
  [[nodiscard]] std::span<const Arrival> from(int state) const { return arrivals_[state]; }

  void add(std::int32_t state, const Arrival& seen) {
    std::vector<Arrival>& list = arrivals_[state];
    const auto key = [](const Arrival& each) { return std::pair(each.state, each.action); };
    const auto place = std::ranges::lower_bound(list, key(seen), {}, key);
    if (place == list.end() || key(*place) != key(seen)) {
      list.insert(place, seen);
    } else {
      place->count += seen.count;
      place->reward += seen.reward;
    }
  }

  void carry(const Fields& fields) {
    std::vector<std::int32_t> keys;
    std::vector<double> sums;
    for (std::int32_t state = 0; state < end(); ++state) {
      for (const Arrival& each : arrivals_[state]) {
        keys.insert(keys.end(), {state, each.action, each.state});
        sums.insert(sums.end(), {each.count, each.reward});
      }
    }
    fields.resizable("keys", keys);
    fields.resizable("sums", sums);
    if (!fields.is_reading()) return;
    fields.expect(keys.size() % 3 == 0 && sums.size() == keys.size() / 3 * 2, "keys");
    arrivals_.assign(arrivals_.size(), {});
    for (std::size_t i = 0; i < keys.size() / 3; ++i) {
      const std::int32_t state = keys[3 * i];
      const Arrival seen{keys[3 * i + 1], keys[3 * i + 2], sums[2 * i], sums[2 * i + 1]};
      fields.expect(state >= 0 && state < end() && seen.action >= 0 && seen.action < actions_ &&
                        seen.state >= 0 && seen.state <= end() && seen.count >= 1,
                    "keys");
      add(state, seen);
    }
  }

 private:
  int actions_;
  /// In order of arrival state, and then of action.
  std::vector<std::vector<Arrival>> arrivals_;
};

/// The counted model under one policy, which keeps to the actions that were tried.
struct CountedChain {
  struct Source {
    std::int32_t state;
    double visits;
    double reward = 0;
    /// Where its moves end.
    std::size_t last = 0;
  };
  struct Move {
    std::int32_t state;
    double probability;
  };

  std::vector<Source> sources;
  std::vector<Move> moves;
  /// For each source and action: π(a | s), and that over N(s, a).
  std::vector<double> policy;
  std::vector<double> shares;
};

class CountedAgent final : public SoftmaxAgent {
 public:
  CountedAgent(const CountedModel& settings, std::optional<double> ridge, const Space& space,
               std::uint64_t seed)
      : SoftmaxAgent(space, seed, settings.discount),
        settings_(settings),
        ridge_(ridge.value_or(0)),
        counts_(space),
        values_(space.states + 1),
        gradient_(features_.size(), space.actions) {
    if (ridge) sums_.emplace(CountedLstd::kName, features_.size());
  }

  void learn(std::span<const Step> steps) override {
    for (const Step& step : steps) {
      const Transition& transition = step.transition;
      features_.read_next(step);
      if (!sound(transition.signals[0])) continue;
      const bool ends = transition.ending == Ending::terminates;
      counts_.add(transition.x.indexes[0],
                  {transition.action, ends ? counts_.end() : transition.x_next.indexes[0], 1,
                   transition.signals[0]});
      if (++steps_ < due_) continue;
      due_ = steps_ * (1 + settings_.growth);
      improve();
    }
  }

  [[nodiscard]] std::vector<Metric> beliefs(const Observation& x) const override {
    return {{"value", values_[x.indexes[0]]}};
  }

 private:
  static constexpr int kSweeps = 30;

  Observation features(std::int32_t state, FeatureBuffer& buffer) const {
    return features_.of(std::span(&state, 1), buffer);
  }

  void improve() {
    Fisher fisher;
    chain_.sources.clear();
    for (std::int32_t state = 0; state < counts_.end(); ++state) {
      double visits = 0;
      for (const Counts::Arrival& each : counts_.from(state)) visits += each.count;
      if (visits == 0) continue;
      chain_.sources.push_back({state, visits});
      fisher.add(features(state, buffer_), visits);
    }
    for (int round = 0; round < settings_.rounds && !diverged_; ++round) {
      follow_policy();
      sums_ ? fit_linear_values() : sweep_values();
      find_gradient();
      for (double& parameter : actor_.weights().data) parameter *= 1 - settings_.shrinkage;
      fisher.step(gradient_.weights(), settings_.step_size, settings_.damping, actor_);
    }
  }

  void follow_policy() {
    const std::size_t actions = space().actions;
    chain_.moves.clear();
    chain_.policy.resize(chain_.sources.size() * actions);
    chain_.shares.assign(chain_.policy.size(), 0);
    for (std::size_t i = 0; i < chain_.sources.size(); ++i) {
      CountedChain::Source& source = chain_.sources[i];
      const std::span policy(&chain_.policy[i * actions], actions);
      const std::span shares(&chain_.shares[i * actions], actions);
      actor_.probabilities(features(source.state, buffer_), policy);
      for (const Counts::Arrival& each : counts_.from(source.state))
        shares[each.action] += each.count;
      double tried = 0;
      for (std::size_t a = 0; a < actions; ++a) tried += shares[a] > 0 ? policy[a] : 0;
      for (std::size_t a = 0; a < actions; ++a) {
        if (shares[a] > 0) shares[a] = policy[a] / (tried * shares[a]);
      }
      source.reward = 0;
      std::int32_t last = -1;
      for (const Counts::Arrival& each : counts_.from(source.state)) {
        if (std::exchange(last, each.state) != each.state) chain_.moves.push_back({each.state, 0});
        chain_.moves.back().probability += shares[each.action] * each.count;
        source.reward += shares[each.action] * each.reward;
      }
      source.last = chain_.moves.size();
    }
  }

  /// Gauss-Seidel from the last values, in alternating directions. The model is cut off where it
  /// has no data, and may never end, so an exact solution would be slower and no better.
  void sweep_values() {
    const std::size_t count = chain_.sources.size();
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      for (std::size_t j = 0; j < count; ++j) {
        const std::size_t i = sweep % 2 == 0 ? j : count - 1 - j;
        const CountedChain::Source& source = chain_.sources[i];
        double next = 0;
        for (std::size_t m = i == 0 ? 0 : chain_.sources[i - 1].last; m < source.last; ++m) {
          next += chain_.moves[m].probability * values_[chain_.moves[m].state];
        }
        values_[source.state] = source.reward + discount_ * next;
      }
    }
  }

  void fit_linear_values() {
    sums_->scale(0);
    std::size_t m = 0;
    for (const CountedChain::Source& source : chain_.sources) {
      const Observation x = features(source.state, buffer_);
      for (; m < source.last; ++m) {
        const auto [state, probability] = chain_.moves[m];
        const bool ends = state == counts_.end();
        sums_->add({x, ends ? x : features(state, buffer_next_),
                    ends ? Ending::terminates : Ending::truncated, discount_, 0},
                   source.reward, source.visits * probability);
      }
    }
    sums_->solve(ridge_, critic_);
    for (std::int32_t state = 0; state < counts_.end(); ++state) {
      values_[state] = critic_.value(features(state, buffer_));
    }
  }

  void find_gradient() {
    const std::size_t actions = space().actions;
    std::ranges::fill(gradient_.weights().data, 0.0);
    std::vector<double> pushes(actions);
    for (std::size_t i = 0; i < chain_.sources.size(); ++i) {
      const CountedChain::Source& source = chain_.sources[i];
      const double* shares = &chain_.shares[i * actions];
      double mean = 0;
      for (const Counts::Arrival& each : counts_.from(source.state)) {
        mean += shares[each.action] * (each.reward + each.count * discount_ * values_[each.state]);
      }
      if (!sound(mean)) return;
      std::ranges::fill(pushes, 0.0);
      for (const Counts::Arrival& each : counts_.from(source.state)) {
        pushes[each.action] +=
            shares[each.action] *
            (each.reward + each.count * (discount_ * values_[each.state] - mean));
      }
      gradient_.add(features(source.state, buffer_), source.visits, pushes);
    }
  }

  void carry_state(const Fields& fields) override {
    SoftmaxAgent::carry_state(fields);
    counts_.carry(fields.under("counts"));
    fields("values", values_);
    values_.back() = 0;
    fields("steps", steps_);
    fields("due", due_);
  }

  CountedModel settings_;
  double ridge_;
  Counts counts_;
  /// One for each state, and a zero for termination.
  std::vector<double> values_;
  double steps_ = 0;
  double due_ = 20;

  std::optional<LstdSums> sums_;
  CountedChain chain_;
  LinearFunction<> gradient_;
  FeatureBuffer buffer_;
  FeatureBuffer buffer_next_;
};

void check_countable(std::string_view agent, const Space& space) {
  if (space.states == 0) {
    throw InputError(fmt::format(
        "{} counts discrete states, but this environment gives vectors; use the default agent",
        agent));
  }
  check_room(agent, static_cast<double>(space.states) * (space.actions + 4),
             "use the default agent");
}

}  // namespace
}  // namespace gradient

Options CountedModel::options() {
  return {
      {"step_size", &step_size, kPositive, "the length of a step in the Fisher metric"},
      {"shrinkage", &shrinkage, kUnitInterval, "the share by which parameters shrink each step"},
      {"damping", &damping, kPositive, "added to the diagonal of the Fisher matrix"},
      {"growth", &growth, kPositive, "the share by which the data grows between updates"},
      {"rounds", &rounds, {.low = 1, .high = 1000}, "the steps of one update"},
      gradient::discount_option(discount)};
}

std::unique_ptr<Agent> CountedModel::make(const Space& space, std::uint64_t seed) const {
  gradient::check_countable(kName, space);
  return std::make_unique<gradient::CountedAgent>(*this, std::nullopt, space, seed);
}

Options CountedLstd::options() {
  Options all = CountedModel::options();
  all.push_back({"ridge", &ridge, kPositive, "added to the diagonal of LSTD's matrix"});
  return all;
}

std::unique_ptr<Agent> CountedLstd::make(const Space& space, std::uint64_t seed) const {
  gradient::check_countable(kName, space);
  return std::make_unique<gradient::CountedAgent>(*this, ridge, space, seed);
}

}  // namespace erelong
