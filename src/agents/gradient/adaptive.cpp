#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "agents/gradient/fading_means.h"
#include "agents/gradient/rollout.h"
#include "erelong/agents/policy_gradient.h"
#include "erelong/gvf/returns.h"

namespace erelong {
namespace gradient {
namespace {

class AdaptiveAgent final : public RolloutAgent {
 public:
  AdaptiveAgent(const AdaptiveActorCritic& settings, const Space& space, std::uint64_t seed)
      : RolloutAgent(space, seed, settings.discount, settings.rollout_length),
        settings_(settings),
        trace_decay_(settings.trace_decay.value_or(std::min(std::pow(discount_, 6), 0.97))),
        visits_(features_.size()),
        gradient_(features_.size(), space.actions),
        is_touched_(features_.size()),
        squares_(features_.size(), kMemory),
        typical_square_(1, kMemory) {}

  [[nodiscard]] std::vector<Metric> beliefs(const Observation& x) const override {
    std::vector<Metric> beliefs = RolloutAgent::beliefs(x);
    if (wage() > 0) beliefs[0].value += wage() / (1 - discount_);
    return beliefs;
  }

 private:
  static constexpr double kMemory = 1000;
  static constexpr double kNoReward = std::numeric_limits<double>::max();
  static constexpr double kShortTraceDecay = 0.3;
  static constexpr std::size_t kShortRollout = 8;

  /// Values start at zero, so where rewards are mostly costs, untried states look best. Short
  /// returns let that draw the actor on. Long ones charge each action with the blunders that follow
  /// it, and teach the actor to stand still.
  [[nodiscard]] bool keeps_returns_short() const { return !settings_.trace_decay && earned_ < 0; }

  [[nodiscard]] std::size_t rollout_length() const override {
    const std::size_t length = RolloutAgent::rollout_length();
    return keeps_returns_short() ? std::min(length, kShortRollout) : length;
  }

  /// What every step has paid. The critic learns only the rest: until it had caught up with a large
  /// constant, any action would seem good, and the first ones tried would stay.
  [[nodiscard]] double wage() const {
    return discount_ < 1 && least_reward_ < kNoReward ? std::max(least_reward_, 0.0) : 0;
  }

  void note_rewards(const Rollout& rollout) {
    earned_ = std::accumulate(rollout.rewards.begin(), rollout.rewards.end(), earned_);
    least_reward_ = std::min(least_reward_, std::ranges::min(rollout.rewards));
    // A terminal state pays nothing for ever.
    if (rollout.terminated) least_reward_ = std::min(least_reward_, 0.0);
    rewards_ = rollout.rewards;
    for (double& reward : rewards_) reward -= wage();
  }

  void learn_rollout(const Rollout& rollout) override {
    note_rewards(rollout);
    values_.resize(rollout.size() + 1);
    for (std::size_t t = 0; t < values_.size(); ++t) {
      values_[t] = critic_.value(rollout.features[t]);
      if (!sound(values_[t])) return;
    }
    if (rollout.terminated) values_.back() = 0;
    const Matrix<double> targets = returns<double>(
        {.cumulants = rewards_, .continuations = {&discount_, 1}, .values = values_},
        {.trace_decay = keeps_returns_short() ? kShortTraceDecay : trace_decay_});
    for (std::size_t t = rollout.size(); t-- > 0;) {
      add_score(rollout, t, targets.data[t] - values_[t], gradient_);
      fit_critic(rollout.features[t], targets.data[t]);
    }
    step();
  }

  /// A feature's step starts at 1 and falls with its visits, as in a running mean.
  void fit_critic(const Observation& x, double target) {
    const double error = per_feature(target - critic_.value(x));
    const double least = settings_.critic_step_size;
    const double patience = settings_.critic_patience;
    double* weights = critic_.weights().data.data();
    for_each_feature(x, [&](std::size_t k, double value) {
      const double visits = visits_[k] += 1;
      weights[k] += (least * visits + patience) / (visits + patience) * error * value;
      if (is_touched_[k] == 0) touched_.push_back(k);
      is_touched_[k] = 1;
    });
  }

  void step() {
    double sum = 0;
    for (const std::size_t k : touched_) {
      const std::span<const double> slopes = gradient_.weights().row(k);
      const double square = std::inner_product(slopes.begin(), slopes.end(), slopes.begin(), 0.0);
      squares_.add(k, square);
      sum += square;
    }
    if (touched_.empty()) return;
    typical_square_.add(0, sum / static_cast<double>(touched_.size()));
    const double floor = settings_.damping * typical_square_.mean(0);
    for (const std::size_t k : touched_) {
      const std::span<double> slopes = gradient_.weights().row(k);
      const double size = std::sqrt((squares_.mean(k) + floor) * std::sqrt(squares_.counts[k]));
      const double rate = size > 0 ? per_feature(settings_.step_size) / size : 0;
      for (std::size_t a = 0; a < slopes.size(); ++a) {
        actor_.weights()(k, a) += rate * std::exchange(slopes[a], 0);
      }
      is_touched_[k] = 0;
    }
    touched_.clear();
  }

  void carry_state(const Fields& fields) override {
    RolloutAgent::carry_state(fields);
    fields("earned", earned_);
    fields("least_reward", least_reward_);
    fields("visits", visits_);
    squares_.carry(fields.under("squares"));
    typical_square_.carry(fields.under("typical_square"));
  }

  AdaptiveActorCritic settings_;
  double trace_decay_;
  double earned_ = 0;
  double least_reward_ = kNoReward;
  std::vector<double> visits_;
  /// These five keep nothing from one rollout to the next.
  LinearFunction<> gradient_;
  std::vector<std::int32_t> is_touched_;
  std::vector<std::size_t> touched_;
  std::vector<double> rewards_;
  std::vector<double> values_;
  FadingMeans squares_;
  FadingMeans typical_square_;
};

}  // namespace
}  // namespace gradient

Options AdaptiveActorCritic::options() {
  return {{"step_size", &step_size, kPositive, "the length of the actor's first steps"},
          {"critic_step_size", &critic_step_size, kUnitInterval, "where the critic's steps settle"},
          {"critic_patience", &critic_patience, kPositive,
           "the visits after which a feature's critic step has halved"},
          {"trace_decay", &trace_decay, kUnitInterval,
           "lambda; auto follows the discount and the rewards"},
          {"damping", &damping, kPositive, "holds back the features whose gradients are faint"},
          gradient::rollout_length_option(rollout_length),
          gradient::discount_option(discount)};
}

std::unique_ptr<Agent> AdaptiveActorCritic::make(const Space& space, std::uint64_t seed) const {
  return std::make_unique<gradient::AdaptiveAgent>(*this, space, seed);
}

}  // namespace erelong
