#include "erelong/agents/agent.h"

#include "erelong/base/error.h"

namespace erelong {
namespace {

[[noreturn]] void refuse_transfer() {
  throw InputError(
      "this agent knows only the reward that it was trained on; to take a new task, train one with "
      "successor features, such as sfql");
}

}  // namespace

std::vector<double> Agent::fit_task(const Tape& /*samples*/,
                                    std::span<const double> /*rewards*/) const {
  refuse_transfer();
}

void Agent::refuse_task(const PolicyOptions& options) {
  if (!options.task.empty()) refuse_transfer();
}

}  // namespace erelong
