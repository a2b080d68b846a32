#pragma once

#include <string_view>

#include "erelong/base/matrix.h"

namespace erelong {

/// The cells of a typed map, each as one of `#.SGH`. Throws InputError, naming the line at fault.
Matrix<char> read_map(std::string_view text);

/// Whether lines of marks outnumber the lines with digits below them. Each row of a table has a
/// digit.
bool looks_like_map(std::string_view text);

}  // namespace erelong
