#include <cmath>
#include <utility>

#include "agents/gradient/rollout.h"
#include "erelong/agents/policy_gradient.h"

namespace erelong {
namespace gradient {
namespace {

class AdamAgent final : public RolloutAgent {
 public:
  AdamAgent(const AdamActorCritic& settings, const Space& space, std::uint64_t seed)
      : RolloutAgent(space, seed, settings.discount, settings.rollout_length),
        settings_(settings),
        gradient_(features_.size(), space.actions),
        means_(gradient_.weights()),
        squares_(gradient_.weights()),
        moving_(features_.size()),
        moved_at_(features_.size()) {}

 private:
  static constexpr double kMeanDecay = 0.9;
  static constexpr double kSquareDecay = 0.999;
  /// In units of the largest TD error.
  static constexpr double kEpsilon = 1e-8;

  void learn_rollout(const Rollout& rollout) override {
    const auto deltas = train_critic(rollout, settings_.critic_step_size, settings_.trace_decay);
    if (diverged_) return;
    const std::vector<double> found = advantages(deltas, settings_.trace_decay);
    for (std::size_t t = 0; t < rollout.size(); ++t) {
      largest_error_ = std::max(largest_error_, std::abs(deltas[t]));
      add_score(rollout, t, found[t], gradient_);
      for_each_feature(rollout.features[t], [&](std::size_t k, float) {
        const auto feature = static_cast<std::int32_t>(k);
        moving_.add(std::span(&feature, 1));
      });
    }
    step();
  }

  /// Only the rows whose momentum has not died away, so that the cost does not grow with K.
  void step() {
    const auto count = static_cast<double>(++updates_);
    const double rate = per_feature(settings_.step_size) / (1 - std::pow(kMeanDecay, count));
    const double unbias = 1 / (1 - std::pow(kSquareDecay, count));
    moving_.use_and_decay(kMeanDecay, [&](std::size_t k, auto...) {
      const std::int64_t rest = updates_ - std::exchange(moved_at_[k], updates_);
      const double kept =
          rest == 1 ? kSquareDecay : std::pow(kSquareDecay, static_cast<double>(rest));
      for (std::size_t a = 0; a < means_.columns; ++a) {
        const double slope = std::exchange(gradient_.weights()(k, a), 0);
        means_(k, a) = (rest == 1 ? kMeanDecay * means_(k, a) : 0) + (1 - kMeanDecay) * slope;
        squares_(k, a) = kept * squares_(k, a) + (1 - kSquareDecay) * slope * slope;
        const double size = std::sqrt(unbias * squares_(k, a)) + kEpsilon * largest_error_;
        if (size > 0) actor_.weights()(k, a) += rate * means_(k, a) / size;
      }
    });
  }

  void carry_state(const Fields& fields) override {
    RolloutAgent::carry_state(fields);
    fields("means", means_);
    fields("squares", squares_);
    moving_.carry(fields.under("moving"));
    fields.bounded("updates", updates_);
    fields("moved_at", moved_at_);
    const auto is_past = [&](std::int64_t update) { return update >= 0 && update <= updates_; };
    fields.expect(std::ranges::all_of(moved_at_, is_past), "moved_at");
  }

  AdamActorCritic settings_;
  LinearFunction<> gradient_;
  Matrix<double> means_;
  Matrix<double> squares_;
  Trace moving_;
  std::vector<std::int64_t> moved_at_;
  std::int64_t updates_ = 0;
};

}  // namespace
}  // namespace gradient

Options AdamActorCritic::options() {
  return {{"step_size", &step_size, kPositive, "Adam's step"},
          {"critic_step_size", &critic_step_size, kPositive, "the critic's step"},
          {"trace_decay", &trace_decay, kUnitInterval, "lambda, for the critic and the advantages"},
          gradient::rollout_length_option(rollout_length),
          gradient::discount_option(discount)};
}

std::unique_ptr<Agent> AdamActorCritic::make(const Space& space, std::uint64_t seed) const {
  return std::make_unique<gradient::AdamAgent>(*this, space, seed);
}

}  // namespace erelong
