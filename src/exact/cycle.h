#pragma once

#include <functional>
#include <span>

#include "exact/problem.h"

namespace erelong::exact {

/// Answers GVFs that read each other, or one that reads itself.
void solve_cycle(Problem& problem, std::span<const int> gvfs);

/// Repeats `step`, which replaces the answers of `gvfs`, until they stop moving. Steps are
/// shortened while they swing back and forth. After `rounds` of them the GVFs are refused.
void settle(Problem& problem, std::span<const int> gvfs, int rounds,
            const std::function<void()>& step);

}  // namespace erelong::exact
