#pragma once

#include "exact/problem.h"

namespace erelong::exact {

/// Answers a GVF with the best policy that ends. Its cumulant and continuation must not depend on
/// its own answer.
void solve_optimal(Problem& problem, int gvf);

}  // namespace erelong::exact
