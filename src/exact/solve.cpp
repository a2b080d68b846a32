#include "erelong/exact/solve.h"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "erelong/base/error.h"
#include "exact/cycle.h"
#include "exact/dense.h"
#include "exact/problem.h"

namespace erelong {

using exact::LinearSystem;

std::vector<Answer> solve(const FiniteMdp& mdp, std::vector<Gvf> gvfs) {
  exact::Problem problem(mdp, std::move(gvfs));
  const std::vector<exact::Batch> batches = problem.batches();
  const auto bank_of = [&](const exact::Batch& batch) {
    return problem.plan.questions()[batch.gvfs[0]].bank;
  };
  // A bank has several batches when its GVFs read each other, and they share one system.
  std::vector<int> pending(problem.plan.banks());
  for (const exact::Batch& batch : batches) pending[bank_of(batch)] += batch.cyclic ? 0 : 1;
  std::map<int, LinearSystem> systems;

  for (const exact::Batch& batch : batches) {
    if (batch.cyclic) {
      solve_cycle(problem, batch.gvfs);
      continue;
    }
    const int bank = bank_of(batch);
    const exact::Model model = tabulate(problem, batch.gvfs);
    if (!systems.contains(bank)) systems.emplace(bank, ending_chain(problem, batch.gvfs[0], model));
    evaluate(problem, batch.gvfs, model, systems.at(bank));
    if (--pending[bank] == 0) systems.erase(bank);
  }
  return std::move(problem.answers);
}

Matrix<double> successor_representation(const FiniteMdp& mdp, const Signal& continuation,
                                        const std::optional<Signal>& policy,
                                        std::optional<std::span<const int>> from) {
  const std::size_t count = from ? from->size() : mdp.states();
  exact::check_size(static_cast<double>(count) * mdp.states(), "the successor representation",
                    "ask for the rows of a few states");
  auto starts = Matrix<double>::zeros(mdp.states(), count);
  for (std::size_t i = 0; i < count; ++i) {
    const int state = from ? (*from)[i] : static_cast<int>(i);
    if (state < 0 || state >= mdp.states()) {
      throw InputError(fmt::format("there is no row for state {}; states run from 0 to {}", state,
                                   mdp.states() - 1));
    }
    starts(state, i) = mdp.terminal(state) ? 0 : 1;
  }
  constexpr int kOnly = 0;
  exact::Problem problem(mdp, {{"successor_representation", 0.0, continuation, policy}});
  if (problem.batches()[0].cyclic) {
    throw InputError(
        "the successor representation has no values of its own for a policy to be greedy in; give "
        "the policy that `solve` finds");
  }
  LinearSystem system(ending_chain(problem, kOnly, tabulate(problem, {&kOnly, 1})), true);
  return exact::transpose(solve_for(problem, kOnly, system, starts));
}

}  // namespace erelong
