#include "erelong/base/version.h"

namespace erelong {

std::string_view version() { return ERELONG_VERSION; }

}  // namespace erelong
