#pragma once

#include <memory>
#include <span>
#include <vector>

#include "erelong/base/matrix.h"
#include "erelong/exact/finite_mdp.h"
#include "erelong/gvf/signal.h"

namespace erelong {

struct ExactGradient {
  /// J = Σ weight(s) v(s).
  double objective = 0;
  /// ∇J, in the shape of θ.
  Matrix<double> gradient;
};

/// The true values of one reward under many policies, and their gradients. What does not depend on
/// the policy is worked out once. It borrows the MDP, and threads may share it.
class PolicyEvaluator {
 public:
  /// Throws InputError unless the reward is one number.
  PolicyEvaluator(const FiniteMdp& mdp, const Signal& reward, const Signal& continuation);

  /// v for a table of states × actions. Throws NoAnswerError as `solve` does.
  [[nodiscard]] std::vector<double> values(const Matrix<double>& policy) const;

  /// softmax(θᵀφ) in every state, with the MDP's features. θ is features × actions.
  [[nodiscard]] Matrix<double> softmax_policy(const Matrix<double>& parameters) const;

  /// For that policy, with a weight for each state, or else the start distribution. It equals the
  /// weighted sum of the answers to `questions::policy_gradient`, but solves for one number in each
  /// state, the discounted visits d, and not for one for each parameter:
  ///
  ///     ∇J = Σ_s d(s) Σ_a π(a | s) q(s, a) ∇ log π(a | s)
  [[nodiscard]] ExactGradient gradient(const Matrix<double>& parameters,
                                       std::span<const double> weights = {}) const;

 private:
  class Tables;
  std::shared_ptr<const Tables> tables_;
};

/// The same MDP, in which action `z * actions + a` does what `a` did, for each latent z. It is
/// where `questions::two_level_gradients` are asked. Its behaviour is uniform over z.
FiniteMdp with_latents(const FiniteMdp& mdp, int latents);

}  // namespace erelong
