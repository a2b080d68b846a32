#pragma once

#include <vector>

#include "erelong/agents/evaluate.h"

namespace erelong {

/// Neighbouring steps say much the same, so only one in so many has its reward shown.
inline constexpr int kStepsForEachLabel = 5;

/// What an agent makes of `options.task` from `options.labels` rewards of a random walk.
std::vector<double> fit_to_labels(const Agent& agent, Environment& environment,
                                  const EvaluationOptions& options);

}  // namespace erelong
