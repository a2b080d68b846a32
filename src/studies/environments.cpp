#include "studies/shelves.h"

namespace erelong {

void add_environments(Catalog& /*catalog*/) {}

}  // namespace erelong
