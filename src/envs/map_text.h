#pragma once

#include <string_view>

#include "erelong/base/matrix.h"

namespace erelong {

/// The cells of a typed map, each as one of `#.SGH`. Throws InputError, naming the line at fault.
Matrix<char> read_map(std::string_view text);

}  // namespace erelong
