#include "studies/prediction/studies.h"
#include "studies/shelves.h"

namespace erelong {

void add_prediction(Catalog& catalog) {
  catalog.studies.emplace_back(prediction::CollisionStudy());
  catalog.studies.emplace_back(prediction::HordeStudy());
}

}  // namespace erelong
