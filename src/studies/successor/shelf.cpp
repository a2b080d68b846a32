#include "erelong/envs/axes.h"
#include "erelong/envs/object_rooms.h"
#include "studies/shelves.h"

namespace erelong {

void add_successor(Catalog& catalog) {
  catalog.environments.insert(catalog.environments.end(), {Axes(), AxesWalls(), ObjectRooms()});
}

}  // namespace erelong
