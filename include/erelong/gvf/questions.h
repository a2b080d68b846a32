#pragma once

#include <optional>
#include <string>
#include <vector>

#include "erelong/base/matrix.h"
#include "erelong/gvf/gvf.h"

/// The standard questions. Without a policy, a question is about the behaviour.
namespace erelong::questions {

/// The discounted sum of a reward.
Gvf value(std::string name, const Signal& reward, const Signal& discount,
          std::optional<Signal> policy = {});

/// The average of a signal's future, in its own units, with weights that fade by 1 − 1 / horizon
/// each step.
Gvf fading_average(std::string name, const Signal& of, double horizon);

/// ψ, the discounted sum of φ from S on. The value of the cumulant w·φ is w·ψ.
Gvf successor_features(std::string name, const Signal& discount, std::optional<Signal> policy = {},
                       const Signal& of = features());

/// A way of acting for a while. It takes at least one step.
struct Option {
  std::string name;
  Signal policy;
  /// β, the probability of stopping. Write it for S; it is read on arrival.
  Signal termination;
};

/// The discounted reward until the option stops.
Gvf option_reward(std::string name, const Option& option, const Signal& reward, double discount);

/// E[γ^k φ], where the option stops after k steps in a state with features φ. An episode that
/// ends first adds nothing unless the option stops there too.
Gvf option_transition(std::string name, const Option& option, double discount,
                      const Signal& of = features());

/// Q(s, option) for each option, under the option's name. When one stops, `policy` gives the
/// probability of each to follow; without it the best one follows. The GVFs read each other.
std::vector<Gvf> option_values(const std::vector<Option>& options, const Signal& reward,
                               double discount, const std::optional<Signal>& policy = {});

/// The most that a policy can make of E[γ^(T − 1)], where step T is the first to enter a state in
/// which `at_goal` is 1.
Gvf goal_value(std::string name, const Signal& at_goal, double discount);

/// A policy with parameters θ.
struct Differentiable {
  Signal policy;
  /// ∇ log π(A | S), with an entry for each parameter.
  Signal score;
};

/// π(· | s) = softmax(θᵀφ(s)). θ has a row for each entry of `of` and a column for each action, and
/// the score is in the same order, row after row.
Differentiable linear_softmax(const Matrix<double>& parameters, const Signal& of = features());

/// ∇v(s), as the discounted sum of `critic` times the score. The critic is q(S, A), such as the
/// `value` of a GVF of action values; or anything with the same mean, up to a function of S.
Gvf policy_gradient(std::string name, const Signal& critic, const Signal& score,
                    const Signal& discount, std::optional<Signal> policy = {});

/// For a policy that draws a latent z from softmax(θ₁ᵀφ) at every step and then an action from
/// softmax(θ₂[z]ᵀφ): its action values under `name`, ∇v for θ₁ under NAME_manager, and ∇v for θ₂
/// under NAME_worker. They are asked where the pair is the action `z * actions + a`, and θ₂ has a
/// column for each pair.
std::vector<Gvf> two_level_gradients(const std::string& name, const Signal& reward,
                                     const Signal& discount, const Matrix<double>& manager,
                                     const Matrix<double>& worker, const Signal& of = features());

}  // namespace erelong::questions
