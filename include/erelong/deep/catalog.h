#pragma once

#include "erelong/studies/catalog.h"

namespace erelong {

/// Adds the agents, environments and studies that need libtorch or MuJoCo. Link `erelong::deep`.
void add_deep(Catalog& catalog);

}  // namespace erelong
