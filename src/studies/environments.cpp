#include "erelong/envs/grid_world.h"
#include "studies/shelves.h"

namespace erelong {

void add_environments(Catalog& catalog) {
  catalog.environments.insert(catalog.environments.end(), {Rooms(), FourRooms(), Maze()});
}

}  // namespace erelong
