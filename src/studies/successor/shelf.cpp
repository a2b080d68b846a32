#include "studies/shelves.h"

namespace erelong {

void add_successor(Catalog& /*catalog*/) {}

}  // namespace erelong
