#include "agents/gradient/fading_means.h"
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
        gradient_(features_.size(), space.actions),
        squares_(features_.size(), 1e3),
        typical_square_(1, 1e4) {}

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
      std::vector<double> found = advantages(deltas, settings_.trace_decay);
      if (settings_.levelling > 0) level(rollout, found);
      for (std::size_t t = 0; t < rollout.size(); ++t) add_score(rollout, t, found[t], gradient_);
    }
    for (double& parameter : actor_.weights().data) parameter *= 1 - settings_.shrinkage;
    fisher_.step(gradient_.weights(), settings_.step_size, settings_.damping, actor_);
    sums_.scale(1 - settings_.forgetting);
    fisher_.scale(1 - settings_.forgetting);
    batch_.clear();
    waiting_ = 0;
  }

  /// Divides each advantage by a blend of their typical size near its state and their size overall.
  void level(const Rollout& rollout, std::span<double> found) {
    for (std::size_t t = 0; t < rollout.size(); ++t) {
      const double square = found[t] * found[t];
      typical_square_.add(0, square);
      for_each_feature(rollout.features[t], [&](std::size_t k, float) { squares_.add(k, square); });
    }
    for (std::size_t t = 0; t < rollout.size(); ++t) {
      const Observation x = rollout.features[t];
      double near = 0;
      for_each_feature(x, [&](std::size_t k, float) {
        near += squares_.mean(k) / static_cast<double>(x.indexes.size());
      });
      const double square = std::lerp(typical_square_.mean(0), near, settings_.levelling);
      if (square > 0) found[t] /= std::sqrt(square);
    }
  }

  void carry_state(const Fields& fields) override {
    RolloutAgent::carry_state(fields);
    sums_.carry(fields.under("lstd"));
    fisher_.carry(fields.under("fisher"), features_.size());
    carry_rollouts(fields.under("batch"), batch_, features_.size(), space().actions);
    fields.bounded("waiting", waiting_);
    squares_.carry(fields.under("squares"));
    typical_square_.carry(fields.under("typical_square"));
  }

  NaturalActorCritic settings_;
  std::size_t batch_length_;
  LstdSums sums_;
  Fisher fisher_;
  LinearFunction<> gradient_;
  FadingMeans squares_;
  FadingMeans typical_square_;
  std::vector<Rollout> batch_;
  std::size_t waiting_ = 0;
};

}  // namespace
}  // namespace gradient

Options NaturalActorCritic::options() {
  return {
      {"step_size", &step_size, kPositive, "the length of a step in the Fisher metric"},
      {"trace_decay", &trace_decay, kUnitInterval, "lambda, for the critic and the advantages"},
      {"batch", &batch, {.low = 0, .high = 1e8}, "steps between updates; 0 chooses"},
      {"forgetting",
       &forgetting,
       {.low = 0, .high = 1, .excludes_low = true},
       "the share of old sums that each update drops"},
      {"damping", &damping, kPositive, "added to the diagonal of the Fisher matrix"},
      {"ridge", &ridge, kPositive, "added to the diagonal of LSTD's matrix"},
      {"shrinkage", &shrinkage, kUnitInterval, "the share by which parameters shrink each step"},
      {"levelling", &levelling, kUnitInterval, "how far advantages are brought to one size"},
      gradient::discount_option(discount)};
}

std::unique_ptr<Agent> NaturalActorCritic::make(const Space& space, std::uint64_t seed) const {
  return std::make_unique<gradient::NaturalAgent>(*this, space, seed);
}

}  // namespace erelong
