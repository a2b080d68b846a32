#pragma once

#include <array>
#include <memory>
#include <string_view>

#include "erelong/envs/environment.h"

namespace erelong {

/// The two-link arm of the DeepMind Control Suite, stepped by MuJoCo, with the nine torques and the
/// twelve targets of Barreto et al. 2017.
///
/// - Action 3 i + j puts a torque of i − 1 on the shoulder, and of j − 1 on the wrist.
/// - A state is the two angles and their speeds. An observation is the cosines, the sines, and the
///   speeds over `kTopSpeed`.
/// - Entry i of φ is minus the distance from the fingertip to target i, on arrival. A task is
///   one-hot: the first `kTrainingTargets` are for training, and the rest are held out.
struct Reacher {
  static constexpr std::string_view kName = "reacher";
  static constexpr std::string_view kHelp =
      "a two-link arm in MuJoCo, with four targets to train on and eight held out";

  static constexpr int kTrainingTargets = 4;
  static constexpr std::array<std::array<double, 2>, 12> kTargets{{{0.14, 0},
                                                                   {-0.14, 0},
                                                                   {0, 0.14},
                                                                   {0, -0.14},
                                                                   {0.22, 0},
                                                                   {-0.22, 0},
                                                                   {0, 0.22},
                                                                   {0, -0.22},
                                                                   {0.1, 0.1},
                                                                   {0.1, -0.1},
                                                                   {-0.1, 0.1},
                                                                   {-0.1, -0.1}}};
  /// In radians a second: where a joint's damping balances its motor.
  static constexpr double kTopSpeed = 5;

  int goal = 0;
  int stop_at_goal = 0;
  double radius = 0.02;
  int time_limit = 30;
  double discount = 0.9;

  Options options();
  [[nodiscard]] std::unique_ptr<Environment> make(int copies) const;
};

}  // namespace erelong
