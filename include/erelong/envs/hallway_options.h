#pragma once

#include <vector>

#include "erelong/envs/grid_map.h"
#include "erelong/gvf/questions.h"

namespace erelong {

/// An option for each room and each of its hallways, named like "room 0 to 2:5". It follows the
/// shortest paths through the room, and ends on leaving it. It may start anywhere: outside the room
/// it takes one step along a shortest path to the same hallway, and goes on if that enters the
/// room.
///
/// Throws InputError for a map that has no hallway, or whose options would hold over 2^25 numbers.
std::vector<questions::Option> hallway_options(const GridMap& map);

}  // namespace erelong
