#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "erelong/base/options.h"

namespace erelong::cli {

/// A setting's value as typed. Only a list option, or the logs, have more than one text.
using Texts = std::vector<std::string>;

/// How one setting of the job is chosen.
struct Axis {
  struct Draw {
    double low;
    double high;
    bool logarithmic;
  };

  std::string key;
  /// One for a fixed setting, and none for one that is drawn.
  std::vector<Texts> values{};
  std::optional<Draw> draw{};
  /// Whether it has a column in the results.
  bool swept = false;
  /// Where its paths start from.
  std::filesystem::path folder = ".";
};

/// What a sweep's file says (docs/sweeps.md).
struct Design {
  int seed = 0;
  int seeds = 1;
  int samples = 20;
  int reruns = 5;
  std::string score{};
  std::optional<double> threshold{};
  std::string files{};
  int gpu = 0;

  /// In the order of the file.
  std::vector<Axis> axes{};

  Options options();

  /// Each replaces what was said before about the same keys. They throw InputError. A file
  /// comes first.
  void read_file(const std::string& path);
  void read(std::string_view toml, const std::string& name);
  void fix(const std::string& key, const Texts& values);
  void put(Axis axis);
};

}  // namespace erelong::cli
