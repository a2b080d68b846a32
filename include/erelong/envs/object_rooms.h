#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "erelong/base/options.h"
#include "erelong/envs/environment.h"

namespace erelong {

/// The grid form of the four rooms of Barreto et al. (2017). Four moves (left, up, right, down)
/// lead from one corner to a goal in the other, past objects of three classes that vanish when
/// entered. φ says which class was picked up on this step, and whether the goal was reached.
///
/// A state's index is its cell plus `kCells` times the bits of the objects taken. A task has three
/// weights drawn from [−1, 1], and 1 for the goal; the reward is that of the first training task.
struct ObjectRooms {
  static constexpr std::string_view kName = "object-rooms";
  static constexpr std::string_view kHelp =
      "four rooms with objects of three classes to collect or avoid, as each task says";
  static constexpr int kCells = 152;

  int objects = 12;
  int mo_gymnasium = 0;
  std::string observation = "state";
  int training_tasks = 4;
  int test_tasks = 12;
  int task_seed = 0;
  double discount = 0.95;
  int time_limit = 200;

  Options options();
  /// Its `mdp` is built when first asked for, and takes 200 MB with all twelve objects.
  [[nodiscard]] std::unique_ptr<Environment> make(int copies = 1) const;
};

}  // namespace erelong
