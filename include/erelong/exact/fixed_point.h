#pragma once

#include <vector>

#include "erelong/exact/solve.h"

namespace erelong {

/// The long-run share of the behaviour's transitions that leave each state. Episodes start from
/// the start distribution.
std::vector<double> state_distribution(const FiniteMdp& mdp);

struct FixedPointOptions {
  /// λ.
  double trace_decay = 0;
  /// How much each state counts; `state_distribution` when empty.
  std::vector<double> state_weights{};
  /// Cut the ratios in the traces of action values at 1.
  bool retrace = false;
};

/// The weights at which linear TD(λ) is at rest, and their predictions. For a GVF of state values,
/// q is one exact step from the predicted v.
struct FixedPoint : Answer {
  /// A row for each feature and a column for each prediction, as in a Horde.
  Matrix<double> weights;
};

/// For each GVF, solves Φᵀ D (I − λ P_π Γ)⁻¹ (c + P_π Γ Φ w − Φ w) = 0 with the MDP's features.
/// Action values have weights for each action, and D then includes the behaviour.
///
/// Where features are linearly dependent it gives the smallest weights, which are those that TD
/// reaches from zero. GVFs read each other's predictions, as they do in a Horde. Off-policy TD need
/// not converge to its fixed point. Throws NoAnswerError as `solve` does, and when there is none.
std::vector<FixedPoint> td_fixed_point(const FiniteMdp& mdp, std::vector<Gvf> gvfs,
                                       const FixedPointOptions& options = {});

}  // namespace erelong
