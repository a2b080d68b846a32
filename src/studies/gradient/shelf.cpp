#include "studies/shelves.h"

namespace erelong {

void add_gradient(Catalog& /*catalog*/) {}

}  // namespace erelong
