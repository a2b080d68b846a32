#include "erelong/agents/transfer_agents.h"
#include "erelong/envs/axes.h"
#include "erelong/envs/object_rooms.h"
#include "studies/shelves.h"
#include "studies/successor/transfer.h"

namespace erelong {

void add_successor(Catalog& catalog) {
  catalog.environments.insert(catalog.environments.end(), {Axes(), AxesWalls(), ObjectRooms()});
  catalog.agents.insert(catalog.agents.end(), {Sfql(), FrozenSf(), QLearning(), RelabelledQ(),
                                               TrueModelSf(), CountedSf()});
  catalog.studies.emplace_back(successor::TransferStudy());
}

}  // namespace erelong
