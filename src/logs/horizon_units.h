#pragma once

#include <optional>
#include <string_view>

#include "logs/text.h"

// The words that may follow the number in a horizon, in any letter case.

namespace erelong::logs {

/// A lone "m" is left out, since it may mean minutes or months.
inline std::optional<double> seconds_in(std::string_view unit) {
  if (is_among(unit, "us \u00B5s")) return 1e-6;
  if (is_among(unit, "ms")) return 1e-3;
  if (is_among(unit, "s sec secs second seconds")) return 1;
  if (is_among(unit, "min mins minute minutes")) return 60;
  if (is_among(unit, "h hr hrs hour hours")) return 3600;
  if (is_among(unit, "d day days")) return 86'400;
  if (is_among(unit, "w week weeks")) return 604'800;
  return std::nullopt;
}

inline bool counts_rows(std::string_view unit) { return is_among(unit, "row rows"); }

}  // namespace erelong::logs
