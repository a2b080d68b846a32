#pragma once

#include <string>
#include <vector>

#include "erelong/envs/space.h"
#include "erelong/gvf/gvf.h"

namespace erelong::cli {

inline constexpr const char* kEnvironmentAskHelp =
    "value, optimal, or a GVF such as 'wait: cumulant 1, continuation 0.9, policy [0, 1]'";

/// The GVFs that --ask gives for an environment (docs/training.md). With no `asks`, they are the
/// value of the behaviour and the optimal value.
std::vector<Gvf> environment_questions(const std::vector<std::string>& asks, const Space& space);

}  // namespace erelong::cli
