#include "erelong/deep/catalog.h"

/// All that the shared library exports. It holds its own copy of the core, which has no global
/// state to disagree about. Errors keep their types, since libstdc++ compares types by name.
extern "C" [[gnu::visibility("default")]] void erelong_add_deep(erelong::Catalog* catalog) {
  erelong::add_deep(*catalog);
}
