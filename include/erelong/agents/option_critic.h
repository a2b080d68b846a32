#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "erelong/agents/agent.h"

namespace erelong {

/// Option-critic (Bacon, Harb and Precup, 2017) with a deliberation cost (Harb et al., 2018),
/// linear in the space's features. It learns what each option does, where it ends, and which to
/// start. docs/options.md has the updates. Step sizes are divided by φᵀφ.
///
/// Its metrics cover about the last 10,000 steps: "option_length", "options_in_use" (the
/// exponential of the entropy of their use), and "option0_use" and "option0_length" for each. Its
/// beliefs are "value", and "option0_acts" and "option0_ends" for each.
struct OptionCritic {
  static constexpr std::string_view kName = "option-critic";
  static constexpr std::string_view kHelp =
      "learns options from reward alone, with a cost for choosing again";

  int option_count = 4;
  double deliberation_cost = 0.03;
  double step_size = 2;
  double critic_step_size = 0.2;
  double termination_step_size = 20;
  double trace_decay = 0.3;
  double exploration = 0.02;
  double entropy = 0.001;
  /// 1 makes the scale of the reward irrelevant: the cost is a share of the largest reward so far,
  /// and gradients are divided by the largest TD error so far. 0 uses every setting as it is.
  int scale_free = 1;

  Options options();
  [[nodiscard]] std::unique_ptr<Agent> make(const Space& space, std::uint64_t seed) const;
};

}  // namespace erelong
