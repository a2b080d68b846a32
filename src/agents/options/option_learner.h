#pragma once

#include <span>
#include <vector>

#include "erelong/agents/option_critic.h"
#include "erelong/agents/softmax_policy.h"
#include "erelong/linear/td_learner.h"

namespace erelong {

/// Option-critic's three functions of the features, and its update for one transition.
class OptionLearner {
 public:
  /// What one copy of the environment remembers of its episode.
  struct Traces {
    Trace critic;
    Trace actor;
  };

  /// A transition in features, with the option in charge and its probability for each action.
  struct Move {
    const Observation& x;
    const Observation& x_next;
    Ending ending;
    double reward;
    int option;
    int action;
    std::span<const double> probabilities;
  };

  OptionLearner(const OptionCritic& settings, int features, int actions, double discount);

  [[nodiscard]] Traces traces() const;
  /// β: the probability that `option` ends on arriving at `x`.
  [[nodiscard]] double termination(const Observation& x, int option) const;
  /// Writes the probability of starting each option: the best share all but `exploration`. Returns
  /// the mean of their values under that choice.
  double choice(const Observation& x, double exploration, std::span<double> out) const;

  /// Returns the TD error.
  double learn(const Move& move, Traces& traces);
  void carry(const Fields& fields);

  /// Each has a head for each option: Q(s, ω), π_ω(a | s), and the logit of β_ω(s).
  TdLearner<double> critic;
  SoftmaxPolicy actor;
  LinearFunction<double> ends;

 private:
  void reinforce(const Move& move, double amount, double decay, Trace& trace);

  OptionCritic settings_;
  double discount_;
  double largest_reward_ = 0;
  double largest_error_ = 0;
  std::vector<double> next_in_charge_;
  std::vector<double> score_;
};

}  // namespace erelong
