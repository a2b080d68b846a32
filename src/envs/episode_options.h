#pragma once

#include "erelong/base/options.h"

namespace erelong {

/// Signals are in single precision.
inline constexpr Range kRewardRange{.low = -1e30, .high = 1e30};

inline Option discount_option(double& discount) {
  return {"discount", &discount, kUnitInterval,
          "the discount that agents and questions start from"};
}

inline Option time_limit_option(int& time_limit) {
  return {"time_limit", &time_limit, kNotNegative, "the most steps in an episode; 0 for no limit"};
}

}  // namespace erelong
