#include "agents/gradient/second_order.h"
#include "erelong/agents/policy_gradient.h"

namespace erelong {
namespace gradient {
namespace {

/// Long enough to spread the cost of a solution, and to see a good share of the features.
int batch_length(const NaturalActorCritic& settings, const Space& space) {
  if (settings.batch > 0) return settings.batch;
  const double features = features_of(space).size();
  return static_cast<int>(std::clamp(features * features / 8, 20.0, 1000.0));
}

class NaturalAgent final : public RolloutAgent {
 public:
  NaturalAgent(const NaturalActorCritic& settings, const Space& space, std::uint64_t seed)
      : RolloutAgent(space, seed, settings.discount, batch_length(settings, space)),
        settings_(settings),
        batch_length_(batch_length(settings, space)),
        sums_(NaturalActorCritic::kName, features_.size()),
        gradient_(features_.size(), space.actions) {}

 private:
  void learn_rollout(const Rollout& rollout) override {
    for (std::size_t t = 0; t < rollout.size(); ++t) {
      sums_.add({rollout.features[t], rollout.features[t + 1], rollout.ending(t), discount_, 0,
                 settings_.trace_decay},
                rollout.rewards[t]);
      fisher_.add(rollout.features[t]);
    }
    batch_.push_back(rollout);
    waiting_ += rollout.size();
    if (waiting_ >= batch_length_) improve();
  }

  void improve() {
    sums_.solve(settings_.ridge, critic_);
    std::ranges::fill(gradient_.weights().data, 0.0);
    for (const Rollout& rollout : batch_) {
      const std::span<const double> deltas = errors(rollout);
      if (diverged_) return;
      const std::vector<double> found = advantages(deltas, settings_.trace_decay);
      for (std::size_t t = 0; t < rollout.size(); ++t) add_score(rollout, t, found[t], gradient_);
    }
    fisher_.step(gradient_.weights(), settings_.step_size, settings_.damping, actor_);
    sums_.scale(1 - settings_.forgetting);
    fisher_.scale(1 - settings_.forgetting);
    batch_.clear();
    waiting_ = 0;
  }

  void carry_state(const Fields& fields) override {
    RolloutAgent::carry_state(fields);
    sums_.carry(fields.under("lstd"));
    fisher_.carry(fields.under("fisher"), features_.size());
    carry_rollouts(fields.under("batch"), batch_, features_.size(), space().actions);
    fields.bounded("waiting", waiting_);
  }

  NaturalActorCritic settings_;
  std::size_t batch_length_;
  LstdSums sums_;
  Fisher fisher_;
  LinearFunction<> gradient_;
  std::vector<Rollout> batch_;
  std::size_t waiting_ = 0;
};

}  // namespace
}  // namespace gradient

Options NaturalActorCritic::options() {
  return {{"step_size", &step_size, kPositive, "the length of a step in the Fisher metric"},
          {"trace_decay", &trace_decay, kUnitInterval, "lambda, for the critic and the advantages"},
          {"batch", &batch, {.low = 0, .high = 1e8}, "steps between updates; 0 chooses"},
          {"forgetting",
           &forgetting,
           {.low = 0, .high = 1, .excludes_low = true},
           "the share of old sums that each update drops"},
          {"damping", &damping, kPositive, "added to the diagonal of the Fisher matrix"},
          {"ridge", &ridge, kPositive, "added to the diagonal of LSTD's matrix"},
          gradient::discount_option(discount)};
}

std::unique_ptr<Agent> NaturalActorCritic::make(const Space& space, std::uint64_t seed) const {
  return std::make_unique<gradient::NaturalAgent>(*this, space, seed);
}

}  // namespace erelong
