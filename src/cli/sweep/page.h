#pragma once

#include <span>
#include <string>

#include "cli/sweep/ranking.h"

namespace erelong::cli {

/// A sweep's report, as one HTML page.
std::string sweep_page(const Points& points, std::span<const SweepRun> runs,
                       const std::vector<Problem>& problems, const Criterion& criterion);

}  // namespace erelong::cli
