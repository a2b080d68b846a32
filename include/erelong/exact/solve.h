#pragma once

#include <optional>
#include <span>
#include <vector>

#include "erelong/base/matrix.h"
#include "erelong/exact/finite_mdp.h"
#include "erelong/gvf/gvf.h"

namespace erelong {

/// The answer to one GVF. Every row of a terminal state is zero.
struct Answer {
  /// A row for each state, as wide as the cumulant.
  Matrix<double> v;
  /// Row `state * actions + action`.
  Matrix<double> q;
  /// States × actions: the policy that the answer is about. For `greedy()`, an optimal one.
  Matrix<double> policy;
};

/// The true answers, in the order of the GVFs.
///
/// Throws NoAnswerError, naming a GVF and a state, for a question that never ends, a cycle that
/// diverges or does not settle, and a cumulant that is not finite. With continuation 1, `greedy()`
/// gives the best of the policies that end.
std::vector<Answer> solve(const FiniteMdp& mdp, std::vector<Gvf> gvfs);

/// (I − P_π diag γ)⁻¹: the discounted visits to each state, counting the first and no terminal one.
/// It has a row for each state of `from`, or for every state.
Matrix<double> successor_representation(const FiniteMdp& mdp, const Signal& continuation,
                                        const std::optional<Signal>& policy = {},
                                        std::optional<std::span<const int>> from = {});

}  // namespace erelong
