#pragma once

#include "exact/problems.h"

namespace erelong {

/// Five states in a row with three overlapping features. Entering the last pays 1.
inline FiniteMdp featured_chain() {
  return corridor(5, 0.2,
                  {.signals = {{"last", Per::state, {5, 1, {0, 0, 0, 0, 1}}}},
                   .features = {5, 3, {1, 0, 0, 1, 1, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1}}});
}

inline Matrix<double> chain_parameters() { return {3, 2, {0.1, -0.2, 0, 0.3, -0.4, 0.5}}; }

}  // namespace erelong
