#include "agents/gradient/rollout.h"

#include <string>

#include "erelong/gvf/returns.h"

namespace erelong::gradient {
namespace {

bool all_below(std::span<const std::int32_t> indexes, int count) {
  return std::ranges::all_of(indexes, [&](std::int32_t i) { return i >= 0 && i < count; });
}

}  // namespace

void FeatureRows::clear() {
  starts_.resize(1);
  indexes_.clear();
  values_.clear();
}

void FeatureRows::carry(const Fields& fields, int features) {
  fields.resizable("starts", starts_);
  fields.resizable("indexes", indexes_);
  fields.resizable("values", values_);
  fields.expect(!starts_.empty() && starts_[0] == 0 && std::ranges::is_sorted(starts_) &&
                    starts_.back() == std::ssize(indexes_),
                "starts");
  fields.expect(all_below(indexes_, features), "indexes");
  fields.expect(values_.empty() || values_.size() == indexes_.size(), "values");
}

void Rollout::clear() {
  features.clear();
  rewards.clear();
  actions.clear();
  policies.clear();
  terminated = false;
}

void Rollout::carry(const Fields& fields, int feature_count, int action_count) {
  features.carry(fields, feature_count);
  fields.resizable("actions", actions);
  fields.expect(
      all_below(actions, action_count) && features.size() == size() + (size() > 0 ? 1 : 0),
      "actions");
  fields.resizable("rewards", rewards);
  fields.expect(rewards.size() == size(), "rewards");
  fields.resizable("policies", policies);
  fields.expect(policies.size() == size() * action_count, "policies");
  fields.bounded("terminated", terminated, 0, 1);
}

void carry_rollouts(const Fields& fields, std::vector<Rollout>& rollouts, int features,
                    int actions) {
  std::size_t count = rollouts.size();
  fields.bounded("count", count);
  if (fields.is_reading()) rollouts.clear();
  for (std::size_t i = 0; i < count; ++i) {
    // One at a time, so that a false count fails before it takes memory.
    if (fields.is_reading()) rollouts.emplace_back();
    rollouts[i].carry(fields.under(std::to_string(i)), features, actions);
    fields.expect(rollouts[i].size() > 0, "count");
  }
}

RolloutAgent::RolloutAgent(const Space& space, std::uint64_t seed, std::optional<double> discount,
                           int rollout_length)
    : SoftmaxAgent(space, seed, discount),
      trace_(features_.size()),
      rollout_length_(rollout_length),
      rollouts_(space.copies) {}

void RolloutAgent::learn(std::span<const Step> steps) {
  for (const Step& step : steps) {
    const Transition& transition = step.transition;
    Rollout& rollout = rollouts_[step.copy];
    if (rollout.size() == 0) rollout.features.push(features_.now(step.copy));
    rollout.features.push(features_.read_next(step));
    rollout.rewards.push_back(transition.signals[0]);
    rollout.actions.push_back(transition.action);
    for (const double chance : chances(step.copy)) rollout.policies.push_back(chance);
    sound(transition.signals[0]);
    if (transition.ending == Ending::continues && rollout.size() < rollout_length()) continue;
    rollout.terminated = transition.ending == Ending::terminates;
    if (!diverged_) learn_rollout(rollout);
    rollout.clear();
  }
}

void RolloutAgent::interrupt() {
  SoftmaxAgent::interrupt();
  for (Rollout& rollout : rollouts_) rollout.clear();
}

void RolloutAgent::carry_state(const Fields& fields) {
  SoftmaxAgent::carry_state(fields);
  for (std::size_t copy = 0; copy < rollouts_.size(); ++copy) {
    rollouts_[copy].carry(fields.under("rollout" + std::to_string(copy)), features_.size(),
                          space().actions);
  }
}

std::span<const double> RolloutAgent::train_critic(const Rollout& rollout, double step_size,
                                                   double trace_decay) {
  errors_.resize(rollout.size());
  for (std::size_t t = 0; t < rollout.size(); ++t) {
    errors_[t] = critic_.learn({rollout.features[t], rollout.features[t + 1], rollout.ending(t),
                                discount_, per_feature(step_size), trace_decay},
                               rollout.rewards[t], &trace_);
    sound(errors_[t]);
  }
  return errors_;
}

std::span<const double> RolloutAgent::errors(const Rollout& rollout) {
  errors_.resize(rollout.size());
  for (std::size_t t = 0; t < rollout.size(); ++t) {
    errors_[t] = critic_.error(
        {rollout.features[t], rollout.features[t + 1], rollout.ending(t), discount_, 0},
        rollout.rewards[t]);
    sound(errors_[t]);
  }
  return errors_;
}

std::vector<double> RolloutAgent::advantages(std::span<const double> errors,
                                             double trace_decay) const {
  return returns<double>({.cumulants = errors, .continuations = {&discount_, 1}},
                         {.trace_decay = trace_decay})
      .data;
}

Option rollout_length_option(int& rollout_length) {
  return {"rollout_length", &rollout_length, kCount, "the most steps in one rollout"};
}

}  // namespace erelong::gradient
