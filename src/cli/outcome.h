#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "erelong/agents/agent.h"

namespace erelong::cli {

/// What came of one run of a sweep. It holds no timing, so like machines agree on it.
struct Outcome {
  enum class Status : std::uint8_t { ok, diverged, failed };

  Status status = Status::ok;
  std::string reason{};
  std::vector<Metric> figures{};
  /// The steps or rows at which each curve has a number.
  std::vector<double> at{};
  std::map<std::string, std::vector<double>> curves{};
  /// The files that it was asked to keep, by name.
  std::map<std::string, std::string> files{};
};

/// The points on a curve over a number of steps.
inline constexpr int kCurvePoints = 20;

}  // namespace erelong::cli
