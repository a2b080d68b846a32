#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "cli/sweep/design.h"
#include "cli/sweep/job.h"

namespace erelong::cli {

/// A file that runs read.
struct Input {
  /// As the sweep's file names it. Empty for no file.
  std::string name{};
  std::string path{};
  /// Changes when the file does.
  std::string stamp{};
};

/// One combination of settings.
struct Point {
  /// Its job, with no seed and no log.
  Job job;
  /// A map or a table.
  Input file{};
  /// Its value in each column; empty where its agent or rule has no such setting.
  std::vector<std::string> cells{};
  /// The same for any spelling and order of the same settings.
  std::string identity{};
};

/// A setting that is swept.
struct SweptColumn {
  std::string key;
  bool drawn = false;
  /// Whether it changes what is scored, as an environment does, so that scores do not compare.
  bool is_problem = false;
};

/// Every run that a design asks for is a point, with a seed or a log.
struct Points {
  enum class Kind : std::uint8_t { train, environment, plant, logs };

  Kind kind = Kind::train;
  std::vector<SweptColumn> columns{};
  std::vector<Point> points{};
  std::vector<Input> logs{};
  std::vector<std::string> environments{};
  bool needs_gpu = false;
};

inline constexpr double kMostRuns = 1e6;

/// Checks every setting. No log is taken from among the sweep's own `outputs`. Throws InputError.
Points points_of(const Design& design, Catalog& catalog,
                 const std::vector<std::filesystem::path>& outputs);

/// XXH3, which is the same on every machine and in every release.
std::uint64_t hash_of(std::string_view text);

}  // namespace erelong::cli
