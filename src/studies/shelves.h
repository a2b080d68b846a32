#pragma once

#include "erelong/studies/catalog.h"

namespace erelong {

/// Each topic adds its environments, agents and studies.
void add_environments(Catalog& catalog);
void add_prediction(Catalog& catalog);
void add_gradient(Catalog& catalog);
void add_options(Catalog& catalog);
void add_successor(Catalog& catalog);

}  // namespace erelong
