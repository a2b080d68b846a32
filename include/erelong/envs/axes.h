#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "erelong/base/options.h"
#include "erelong/envs/environment.h"

namespace erelong {

/// A point in the unit square that steps left, up, right or down. φ is minus its distance to each
/// of twelve goals on arrival, so a task is one-hot: four to train on, and then eight held out.
struct Axes {
  static constexpr std::string_view kName = "axes";
  static constexpr std::string_view kHelp =
      "reach one of twelve goals in a square; four tasks to train on and eight held out";
  static constexpr double kStride = 0.05;
  /// A goal is reached within this distance.
  static constexpr double kRadius = 0.05;
  static constexpr int kPixels = 16;

  /// A cross of walls. Distances go straight through it, and so mislead.
  bool walls = false;
  std::string observation = "position";
  int goal = 0;
  int stop_at_goal = 0;
  double noise = 0;
  double discount = 0.95;
  int time_limit = 40;

  /// All but the walls.
  Options options();
  /// The (x, y) of each.
  [[nodiscard]] std::vector<std::array<double, 2>> goals() const;
  /// The state of its dynamics is (x, y).
  [[nodiscard]] std::unique_ptr<Environment> make(int copies = 1) const;
};

struct AxesWalls : Axes {
  static constexpr std::string_view kName = "axes-walls";
  static constexpr std::string_view kHelp = "axes with a cross of walls, which demands detours";
  AxesWalls();
};

}  // namespace erelong
