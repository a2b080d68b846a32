#include "erelong/deep/catalog.h"
#include "erelong/deep/reacher.h"

namespace erelong {

// Each name here also stands in entries.h, so that the core can say what to install.
void add_deep(Catalog& catalog) { catalog.environments.emplace_back(Reacher{}); }

}  // namespace erelong
