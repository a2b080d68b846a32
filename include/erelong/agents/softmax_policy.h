#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "erelong/base/random.h"
#include "erelong/envs/environment.h"
#include "erelong/linear/td_learner.h"

namespace erelong {

/// Turns preferences into probabilities, in place. They are uniform when a preference is not
/// finite, so that an agent that has diverged can still act.
inline void make_softmax(std::span<double> numbers) {
  double largest = numbers[0];
  for (const double number : numbers) largest = std::max(largest, number);
  double sum = 0;
  for (double& number : numbers) {
    // Far enough down to make no difference, and short of the subnormal numbers, which are slow.
    number = std::exp(std::max(number - largest, -60.0));
    sum += number;
  }
  if (!(sum >= 1)) {
    std::ranges::fill(numbers, 1.0);
    sum = static_cast<double>(numbers.size());
  }
  const double scale = 1 / sum;
  for (double& number : numbers) number *= scale;
}

/// Draws from probabilities that sum to 1.
inline Choice draw(std::span<const double> probabilities, Random& random) {
  double left = random.uniform();
  int action = 0;
  for (const double probability : probabilities.first(probabilities.size() - 1)) {
    left -= probability;
    action += static_cast<int>(left >= 0);
  }
  return {action, static_cast<float>(probabilities[action])};
}

/// π(· | s) = softmax(θᵀφ(s)). θ has a row for each feature and `heads` runs of `actions` columns,
/// so that each option can have a policy of its own. The score of action a is
///
///     ∇ log π(a | s) [k, b] = φ_k(s) (1[a = b] − π(b | s))
class SoftmaxPolicy : public LinearFunction<double> {
 public:
  SoftmaxPolicy(int features, int actions, int heads = 1)
      : LinearFunction(features, heads, actions), direction_(actions) {}

  void probabilities(const Observation& x, std::span<double> out, int head = 0) const {
    predict(x, out, head);
    make_softmax(out);
  }
  /// Draws an action, and leaves the probabilities in `out`.
  Choice choose(const Observation& x, std::span<double> out, Random& random, int head = 0) const {
    probabilities(x, out, head);
    return draw(out, random);
  }

  /// 1[a = ·] − π: the score is φ times this. It lasts until the next call.
  std::span<const double> direction(std::span<const double> probabilities, int action) {
    for (std::size_t b = 0; b < probabilities.size(); ++b) {
      direction_[b] = static_cast<double>(static_cast<int>(b) == action) - probabilities[b];
    }
    return direction_;
  }

  /// θ += amount · score. For a trace of scores, use `trace.add(x, direction(...))` and `add`.
  void reinforce(const Observation& x, std::span<const double> probabilities, int action,
                 double amount, int head = 0) {
    add(x, amount, direction(probabilities, action), head);
  }

  /// θ += amount · ∇ of the entropy of π(· | s).
  void raise_entropy(const Observation& x, std::span<const double> probabilities, double amount,
                     int head = 0) {
    double entropy = 0;
    for (std::size_t b = 0; b < probabilities.size(); ++b) {
      direction_[b] = -probabilities[b] * std::log(probabilities[b]);
      entropy += direction_[b];
    }
    add_scaled(direction_.data(), -entropy, probabilities.data(), probabilities.size());
    add(x, amount, direction_, head);
  }

 private:
  std::vector<double> direction_;
};

}  // namespace erelong
