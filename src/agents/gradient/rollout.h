#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "agents/gradient/softmax_agent.h"

namespace erelong::gradient {

/// Copies of feature vectors, kept sparse.
class FeatureRows {
 public:
  [[nodiscard]] std::size_t size() const { return starts_.size() - 1; }
  Observation operator[](std::size_t row) const {
    const auto count = static_cast<std::size_t>(starts_[row + 1] - starts_[row]);
    const std::span indexes(indexes_.data() + starts_[row], count);
    if (values_.empty()) return indexes;
    return {indexes, {values_.data() + starts_[row], count}};
  }

  void push(const Observation& x) {
    const bool binary = x.values.empty() && values_.empty();
    if (!binary) values_.resize(indexes_.size(), 1);
    for_each_feature(x, [&](std::size_t k, float value) {
      indexes_.push_back(static_cast<std::int32_t>(k));
      if (!binary) values_.push_back(value);
    });
    starts_.push_back(static_cast<std::int64_t>(indexes_.size()));
  }
  void clear();
  void carry(const Fields& fields, int features);

 private:
  std::vector<std::int64_t> starts_{0};
  std::vector<std::int32_t> indexes_;
  /// Empty while every feature is 1.
  std::vector<float> values_;
};

/// Steps in a row from one episode. Unless the last one terminates, it counts as truncated.
struct Rollout {
  /// One more row than there are steps.
  FeatureRows features;
  std::vector<double> rewards;
  std::vector<std::int32_t> actions;
  /// The policy at each step, row after row.
  std::vector<double> policies;
  bool terminated = false;

  [[nodiscard]] std::size_t size() const { return actions.size(); }
  [[nodiscard]] Ending ending(std::size_t t) const {
    if (t + 1 < size()) return Ending::continues;
    return terminated ? Ending::terminates : Ending::truncated;
  }
  [[nodiscard]] std::span<const double> policy(std::size_t t, std::size_t action_count) const {
    return {&policies[t * action_count], action_count};
  }

  void clear();
  void carry(const Fields& fields, int feature_count, int action_count);
};

/// Carries a list of rollouts whose length varies.
void carry_rollouts(const Fields& fields, std::vector<Rollout>& rollouts, int features,
                    int actions);

/// An agent that learns from a rollout at a time.
class RolloutAgent : public SoftmaxAgent {
 public:
  void learn(std::span<const Step> steps) final;
  void interrupt() override;

 protected:
  RolloutAgent(const Space& space, std::uint64_t seed, std::optional<double> discount,
               int rollout_length);

  virtual void learn_rollout(const Rollout& rollout) = 0;
  /// The steps after which a rollout is cut.
  [[nodiscard]] virtual std::size_t rollout_length() const { return rollout_length_; }
  void carry_state(const Fields& fields) override;

  /// Runs the critic's TD(λ) along a rollout, and returns each δ. They last until the next call.
  std::span<const double> train_critic(const Rollout& rollout, double step_size,
                                       double trace_decay);
  /// Each δ under the critic as it is.
  std::span<const double> errors(const Rollout& rollout);
  /// The λ-return less the value, from each δ on.
  [[nodiscard]] std::vector<double> advantages(std::span<const double> errors,
                                               double trace_decay) const;
  /// Adds `amount` times the score of step t to a table in the shape of the policy's parameters.
  void add_score(const Rollout& rollout, std::size_t t, double amount, LinearFunction<>& sum) {
    sum.add(rollout.features[t], amount,
            actor_.direction(rollout.policy(t, actor_.width()), rollout.actions[t]));
  }

  /// It is empty between rollouts.
  Trace trace_;

 private:
  std::size_t rollout_length_;
  std::vector<Rollout> rollouts_;
  std::vector<double> errors_;
};

Option rollout_length_option(int& rollout_length);

}  // namespace erelong::gradient
