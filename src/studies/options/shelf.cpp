#include "studies/shelves.h"

namespace erelong {

void add_options(Catalog& /*catalog*/) {}

}  // namespace erelong
