#pragma once

#include <fmt/core.h>

#include <cmath>
#include <span>

#include "erelong/base/error.h"

namespace erelong::exact {

/// Loose enough for probabilities that were once in single precision.
inline constexpr double kSumTolerance = 1e-6;

/// Checks a distribution and scales it to sum to 1. `name()` is called only for a message.
template <class Name>
void normalise(std::span<double> probabilities, const Name& name) {
  double sum = 0;
  for (const double probability : probabilities) {
    if (!(probability >= 0)) {
      throw InputError(
          fmt::format("{} has the probability {}; each must lie in [0, 1]", name(), probability));
    }
    sum += probability;
  }
  if (!(std::abs(sum - 1) <= kSumTolerance)) {
    throw InputError(fmt::format("{} sums to {:.9g}; it must sum to 1", name(), sum));
  }
  for (double& probability : probabilities) probability /= sum;
}

}  // namespace erelong::exact
