#pragma once

#include <functional>
#include <vector>

#include "erelong/base/matrix.h"
#include "exact/chain.h"

// Ways to apply the inverse of a matrix, each to its own accuracy. LinearSystem chooses among them
// and checks what they give.

namespace erelong::exact {

/// Replaces right-hand sides, one in each column, by solutions. False when it could not.
using Inverse = std::function<bool(Matrix<double>&)>;

/// LU with partial pivoting.
Inverse dense_lu(const Matrix<double>& matrix);

/// BiCGSTAB with an incomplete LU, which is exact for paths, trees and graphs with no cycle. It
/// gives up when `iterations` steps leave it far from the solution.
Inverse krylov(const Chain& chain, bool transposed, int iterations);

/// An order of elimination that makes little fill.
struct Elimination {
  /// The place of each row.
  std::vector<int> places;
  /// Multiplications in the factorisation; infinite when the factors would not fit in memory.
  double work;
};

Elimination plan_elimination(const Chain& chain);
Inverse sparse_lu(const Chain& chain, bool transposed, const Elimination& elimination);

}  // namespace erelong::exact
