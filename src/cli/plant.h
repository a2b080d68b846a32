#pragma once

#include "erelong/logs/source.h"

namespace erelong::cli {

inline constexpr const char* kPlantName = "plant";
inline constexpr const char* kPlantHelp = "a heated water tank with a pump, logged once a second";

/// The log of a simulated plant, as comma-separated text. A longer log of the same seed starts
/// with the shorter one.
LogSource plant(int rows, int seed);

}  // namespace erelong::cli
