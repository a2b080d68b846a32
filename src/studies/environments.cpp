#include "erelong/envs/classic.h"
#include "erelong/envs/files.h"
#include "erelong/envs/grid_world.h"
#include "erelong/envs/mountain_car.h"
#include "studies/shelves.h"

namespace erelong {

void add_environments(Catalog& catalog) {
  catalog.environments.insert(catalog.environments.end(),
                              {Rooms(), FourRooms(), Maze(), RandomWalk(), LongRandomWalk(),
                               Baird(), Collision(), MountainCar(), TypedMap(), TransitionTable()});
}

}  // namespace erelong
