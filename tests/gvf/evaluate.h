#pragma once

#include <gmock/gmock.h>

#include <vector>

#include "erelong/base/error.h"
#include "erelong/gvf/program.h"

namespace erelong {

inline auto refused(const char* words) {
  return testing::ThrowsMessage<InputError>(testing::HasSubstr(words));
}

/// The cumulants of all the plan's GVFs, end to end, with the observations as features.
inline std::vector<double> cumulants(const Plan& plan, const BasicTransition<double>& transition) {
  std::vector<TermEntry> outputs;
  for (const Plan::Question& question : plan.questions()) {
    append_entries(plan, question.cumulant, outputs);
  }
  std::vector<double> result(outputs.size());
  Program<double>(plan, outputs).run(transition, transition.x, transition.x_next, result.data());
  return result;
}

/// One signal on a step from state 1 to state 2 of 3, by action 1 of 2.
inline std::vector<double> evaluate(const Signal& expression) {
  const std::vector<double> signals{2, -3, 0.5, 7, 8};
  const std::vector<int> from{1};
  const std::vector<int> to{2};
  const Plan plan({{"q", expression, 0}}, {{"a", {"pair", 2}, "level", "level_next"}, 3, 3, 2});
  return cumulants(plan, {from, signals, to, Ending::continues, 1});
}

}  // namespace erelong
