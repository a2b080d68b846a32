#include "agents/options/option_learner.h"

#include <algorithm>
#include <cmath>

namespace erelong {
namespace {

double over_squared_length(const Observation& x) {
  const double length = squared_length(x);
  return length > 0 ? 1 / length : 0;
}

}  // namespace

OptionLearner::OptionLearner(const OptionCritic& settings, int features, int actions,
                             double discount)
    : critic(features, settings.option_count),
      actor(features, actions, settings.option_count),
      ends(features, settings.option_count),
      settings_(settings),
      discount_(discount),
      next_in_charge_(settings.option_count),
      score_(actor.weights().columns) {}

OptionLearner::Traces OptionLearner::traces() const {
  const auto features = static_cast<int>(critic.weights().rows);
  return {Trace(features, settings_.option_count),
          Trace(features, static_cast<int>(score_.size()))};
}

double OptionLearner::termination(const Observation& x, int option) const {
  return 1 / (1 + std::exp(-ends.value(x, option)));
}

double OptionLearner::choice(const Observation& x, double exploration,
                             std::span<double> out) const {
  critic.predict(x, out);
  const double best = *std::ranges::max_element(out);
  const auto ties = static_cast<double>(std::ranges::count(out, best));
  const auto count = static_cast<double>(out.size());
  double mean = 0;
  for (double& number : out) {
    const double greedy = number == best ? (1 - exploration) / ties : 0;
    // Only values that are NaN have no best.
    const double probability = ties > 0 ? greedy + exploration / count : 1 / count;
    mean += probability * number;
    number = probability;
  }
  return mean;
}

double OptionLearner::learn(const Move& move, Traces& traces) {
  const bool scale_free = settings_.scale_free != 0;
  largest_reward_ = std::max(largest_reward_, std::abs(move.reward));
  const double cost = settings_.deliberation_cost * (scale_free ? largest_reward_ : 1);
  const double beta = termination(move.x_next, move.option);
  const double fresh_choice = choice(move.x_next, 0, next_in_charge_);
  const double gain_from_ending = fresh_choice - cost - critic.value(move.x_next, move.option);
  for (double& share : next_in_charge_) share *= beta;
  next_in_charge_[move.option] += 1 - beta;

  // The error is that of Proposition 2's GVF. Written over the pair of state and option, it lets
  // the traces run on when the option changes.
  const double scale = over_squared_length(move.x);
  const TdStep step{.x = move.x,
                    .x_next = move.x_next,
                    .ending = move.ending,
                    .continuation = discount_,
                    .step_size = settings_.critic_step_size * scale,
                    .trace_decay = settings_.trace_decay,
                    .head = move.option,
                    .policy_next = next_in_charge_};
  const double delta =
      critic.learn(step, move.reward - step.bootstrap() * beta * cost, &traces.critic);
  largest_error_ = std::max(largest_error_, std::abs(delta));
  const double unit = scale_free && largest_error_ > 0 ? largest_error_ : 1;

  reinforce(move, settings_.step_size * scale * delta / unit, step.decay(), traces.actor);
  if (settings_.entropy > 0) {
    actor.raise_entropy(move.x, move.probabilities, settings_.step_size * scale * settings_.entropy,
                        move.option);
  }
  const double slope = step.bootstrap() * beta * (1 - beta) * gain_from_ending / unit;
  ends.add(move.x_next, settings_.termination_step_size * over_squared_length(move.x_next) * slope,
           move.option);
  return delta;
}

void OptionLearner::reinforce(const Move& move, double amount, double decay, Trace& trace) {
  if (trace.empty() && decay == 0) {
    return actor.reinforce(move.x, move.probabilities, move.action, amount, move.option);
  }
  std::ranges::fill(score_, 0.0);
  std::ranges::copy(actor.direction(move.probabilities, move.action),
                    &score_[move.option * actor.width()]);
  trace.add(move.x, score_);
  actor.add(trace, amount, decay);
}

void OptionLearner::carry(const Fields& fields) {
  critic.carry(fields.under("critic"));
  actor.carry(fields.under("actor"));
  ends.carry(fields.under("ends"));
  fields("largest_reward", largest_reward_);
  fields("largest_error", largest_error_);
}

}  // namespace erelong
