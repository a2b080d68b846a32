#include "erelong/envs/hallway_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "erelong/base/error.h"
#include "erelong/envs/grid_world.h"

namespace erelong {

std::vector<questions::Option> hallway_options(const GridMap& map) {
  constexpr double kMostNumbers = 1 << 25;
  const std::vector<GridMap::Hallway> hallways = map.hallways();
  if (hallways.empty()) {
    throw InputError("the map has no hallway: a gap of up to three cells in a wall between rooms");
  }
  if (2.0 * static_cast<double>(hallways.size()) * map.states() * GridMap::kActions >
      kMostNumbers) {
    throw InputError(fmt::format("{} hallways over {} cells are too many for tables of options",
                                 hallways.size(), map.states()));
  }

  const std::vector<GridMap::Room> rooms = map.rooms();
  std::vector<questions::Option> options;
  for (std::size_t number = 0; number < rooms.size(); ++number) {
    const GridMap::Room& room = rooms[number];
    std::vector<double> outside(map.states(), 1);
    for (const int cell : room.states) outside[cell] = 0;
    const Signal termination = lookup(constant(std::move(outside)), state());

    std::vector<int> with_hallways = room.states;
    for (const int hallway : room.hallways) {
      const std::vector<int>& cells = hallways[hallway].states;
      with_hallways.insert(with_hallways.end(), cells.begin(), cells.end());
    }
    for (const int hallway : room.hallways) {
      const std::vector<int>& target = hallways[hallway].states;
      Matrix<double> policy = map.policy_towards(target);
      const Matrix<double> through_room = map.policy_towards(target, with_hallways);
      for (const int cell : with_hallways) {
        std::ranges::copy(through_room.row(cell), policy.row(cell).begin());
      }
      options.push_back({fmt::format("room {} to {}", number, to_string(map.cell(target.front()))),
                         lookup(constant(std::move(policy.data)), state(), GridMap::kActions),
                         termination});
    }
  }
  return options;
}

}  // namespace erelong
