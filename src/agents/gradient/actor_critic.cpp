// The two agents that learn at every step.

#include <string>

#include "agents/gradient/gradient_ascent.h"
#include "agents/gradient/softmax_agent.h"
#include "erelong/agents/policy_gradient.h"

namespace erelong {
namespace gradient {
namespace {

/// γ^t in each copy's episode. It stays 1 unless the printed weighting is asked for.
class Weighting {
 public:
  Weighting(int copies, double factor) : factor_(factor), weights_(copies, 1) {}

  /// The weight of this step.
  double take(const Step& step) {
    double& weight = weights_[step.copy];
    const double taken = weight;
    // Subnormal numbers are slow, and a long episode would reach them.
    weight = step.transition.ending != Ending::continues ? 1 : taken > 1e-100 ? taken * factor_ : 0;
    return taken;
  }
  void interrupt() { std::ranges::fill(weights_, 1); }
  void carry(const Fields& fields) { fields("weighting", weights_); }

 private:
  double factor_;
  std::vector<double> weights_;
};

class ActorCriticAgent final : public SoftmaxAgent {
 public:
  ActorCriticAgent(const ActorCritic& settings, const Space& space, std::uint64_t seed)
      : SoftmaxAgent(space, seed, settings.discount),
        settings_(settings),
        weighting_(space.copies, settings.printed_weighting != 0 ? discount_ : 1) {
    if (settings.trace_decay == 0) return;
    check_room(ActorCritic::kName, static_cast<double>(features_.size()) * space.copies,
               "use fewer copies or features");
    traces_.assign(space.copies, {Trace(features_.size()), Trace(features_.size(), space.actions)});
  }

  [[gnu::flatten]] void learn(std::span<const Step> steps) override {
    for (const Step& step : steps) {
      const Observation& now = features_.now(step.copy);
      const Observation& next = features_.read_next(step);
      if (traces_.empty()) {
        unrolled([&](const auto&... xs) { update(step, xs..., nullptr); }, now, next);
      } else {
        update(step, now, next, &traces_[step.copy]);
      }
    }
  }

  void interrupt() override {
    SoftmaxAgent::interrupt();
    weighting_.interrupt();
    for (Traces& traces : traces_) {
      traces.critic.clear();
      traces.actor.clear();
    }
  }

 private:
  static constexpr double kShare = 0.6;

  struct Traces {
    Trace critic;
    Trace actor;
  };

  void update(const Step& step, const Observation& x, const Observation& x_next, Traces* traces) {
    const Transition& transition = step.transition;
    const double weight = per_feature(weighting_.take(step));
    if (diverged_) return;
    const TdStep td{x,
                    x_next,
                    transition.ending,
                    discount_,
                    weight * settings_.critic_step_size,
                    settings_.trace_decay};
    const double delta =
        critic_.learn(td, transition.signals[0], traces != nullptr ? &traces->critic : nullptr);
    if (!sound(delta)) return;
    const double amount = weight * scaled(delta, settings_.step_size, kShare);
    if (traces == nullptr) {
      actor_.reinforce(x, chances(step.copy), transition.action, amount);
    } else {
      traces->actor.add(x, actor_.direction(chances(step.copy), transition.action));
      actor_.add(traces->actor, amount, td.decay());
    }
  }

  void carry_state(const Fields& fields) override {
    SoftmaxAgent::carry_state(fields);
    weighting_.carry(fields);
    for (std::size_t copy = 0; copy < traces_.size(); ++copy) {
      traces_[copy].critic.carry(fields.under("critic_trace" + std::to_string(copy)));
      traces_[copy].actor.carry(fields.under("actor_trace" + std::to_string(copy)));
    }
  }

  ActorCritic settings_;
  Weighting weighting_;
  std::vector<Traces> traces_;
};

class Algorithm1Agent final : public SoftmaxAgent {
 public:
  Algorithm1Agent(const Algorithm1& settings, const Space& space, std::uint64_t seed)
      : SoftmaxAgent(space, seed, settings.discount),
        settings_(settings),
        weighting_(space.copies, settings.printed_weighting != 0 ? discount_ : 1),
        gradient_(features_.size(), space.actions, space.copies == 1),
        push_(space.actions),
        starting_(space.copies, 1) {}

  [[gnu::flatten]] void learn(std::span<const Step> steps) override {
    for (const Step& step : steps) {
      unrolled([&](const auto&... xs) { update(step, xs...); }, features_.now(step.copy),
               features_.read_next(step));
    }
  }

  void interrupt() override {
    SoftmaxAgent::interrupt();
    weighting_.interrupt();
    gradient_.interrupt();
    std::ranges::fill(starting_, 1);
  }

 private:
  void update(const Step& step, const Observation& x, const Observation& x_next) {
    const Transition& transition = step.transition;
    const double weight = per_feature(weighting_.take(step));
    if (diverged_) return;
    TdStep td{x, x_next, transition.ending, discount_, weight * settings_.critic_step_size};
    const double delta = critic_.learn(td, transition.signals[0]);
    if (!sound(delta)) return;
    largest_error_ = std::max(largest_error_, std::abs(delta));

    const std::span<const double> direction =
        actor_.direction(chances(step.copy), transition.action);
    for (std::size_t a = 0; a < push_.size(); ++a) push_[a] = delta * direction[a];
    td.step_size = weight * settings_.gradient_step_size;
    const bool moves = settings_.starts_only == 0 || starting_[step.copy] != 0;
    gradient_.step(td, push_, moves ? per_feature(step_size()) : 0, actor_);
    sound(actor_.value(x));
    starting_[step.copy] = static_cast<std::int32_t>(transition.ending != Ending::continues);
  }

  /// The answer sums about 1 / (1 − γ) cumulants, and an episode has about as many steps.
  [[nodiscard]] double step_size() const {
    if (settings_.step_size) return *settings_.step_size;
    const double share = settings_.starts_only != 0 ? 1 : std::max(1 - discount_, 0.002);
    return largest_error_ > 0 ? 0.6 * share / largest_error_ : 0;
  }

  void carry_state(const Fields& fields) override {
    SoftmaxAgent::carry_state(fields);
    weighting_.carry(fields);
    gradient_.carry(fields.under("gradient"));
    fields("starting", starting_);
  }

  Algorithm1 settings_;
  Weighting weighting_;
  GradientAscent gradient_;
  /// δ times the score is φ times this.
  std::vector<double> push_;
  std::vector<std::int32_t> starting_;
};

}  // namespace
}  // namespace gradient

Options ActorCritic::options() {
  return {
      {"step_size", &step_size, kPositive, "the actor's step; auto follows the size of TD errors"},
      {"critic_step_size", &critic_step_size, kPositive, "the critic's step"},
      {"trace_decay", &trace_decay, kUnitInterval, "lambda, for the actor and the critic"},
      {"printed_weighting", &printed_weighting, gradient::kSwitch,
       "1 scales the steps by gamma to the power of the episode's age"},
      gradient::discount_option(discount)};
}

std::unique_ptr<Agent> ActorCritic::make(const Space& space, std::uint64_t seed) const {
  return std::make_unique<gradient::ActorCriticAgent>(*this, space, seed);
}

Options Algorithm1::options() {
  return {
      {"step_size", &step_size, kPositive, "the actor's step; auto follows the size of TD errors"},
      {"critic_step_size", &critic_step_size, kPositive, "the critic's step"},
      {"gradient_step_size", &gradient_step_size, kPositive, "the gradient GVF's step"},
      {"printed_weighting", &printed_weighting, gradient::kSwitch,
       "1 scales the two GVFs' steps by gamma to the power of the episode's age"},
      {"starts_only", &starts_only, gradient::kSwitch,
       "1 moves the policy only at the first state of an episode"},
      gradient::discount_option(discount)};
}

std::unique_ptr<Agent> Algorithm1::make(const Space& space, std::uint64_t seed) const {
  const double features = features_of(space).size();
  gradient::check_room(kName, features * features * space.actions,
                       "use fewer features, or batch-gradient with form=adjoint");
  return std::make_unique<gradient::Algorithm1Agent>(*this, space, seed);
}

}  // namespace erelong
