#pragma once

#include <optional>
#include <string>

#include "erelong/gvf/signal.h"

namespace erelong {

/// A question about the future, with no weights and no learning rule:
///
///     q(s, a) = E[ C + γ(S') v(S') | s, a ]        v(s) = Σ_a π(a | s) q(s, a)
struct Gvf {
  std::string name;
  /// C, a number or a vector. Its state terms read S unless they stand under `next`.
  Signal cumulant;
  /// γ in [0, 1]. Its state terms read the arrival state S'.
  Signal continuation;
  /// π: a probability for each action or, for state values, just that of the action taken.
  /// Without one, the question is about the behaviour.
  std::optional<Signal> policy{};
  /// Ask for q instead of v. A policy that uses `greedy()` implies it.
  bool action_values = false;
};

/// Throws InputError for what can be judged of one question alone: an empty name, or a constant
/// continuation out of range. `Plan` checks the rest.
void check(const Gvf& gvf);

std::string to_string(const Gvf& gvf);

}  // namespace erelong
