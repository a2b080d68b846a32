#pragma once

#include <cstdint>
#include <optional>

#include "erelong/base/matrix.h"
#include "exact/chain.h"
#include "exact/inverse.h"

namespace erelong::exact {

/// Solves A x = b, or Aᵀ x = b, for the matrix of a Chain.
///
/// No one method suits all chains: those that mix quickly fill in an LU, and those that mix slowly
/// stall an iteration. So it moves on through the methods until one converges. Solutions are
/// refined until they stop changing, and their residuals are checked.
class LinearSystem {
 public:
  enum class Method : std::uint8_t { dense, brief_krylov, cheap_lu, long_krylov, costly_lu, none };

  /// `first` may be the `method()` of a system like this one, to skip what failed there.
  explicit LinearSystem(Chain chain, bool transposed = false, Method first = Method::dense);

  /// A solution for each column. Nothing when the matrix is singular to working precision, or too
  /// hard for every method.
  std::optional<Matrix<double>> solve(const Matrix<double>& sides);

  [[nodiscard]] Method method() const { return method_; }
  [[nodiscard]] const Chain& chain() const { return chain_; }

 private:
  /// Empty when the method does not suit.
  Inverse prepare(std::size_t columns);
  std::optional<Matrix<double>> refine(const Matrix<double>& sides) const;
  [[nodiscard]] Matrix<double> residual(const Matrix<double>& sides, const Matrix<double>& x) const;

  Chain chain_;
  bool transposed_;
  Method method_;
  double norm_ = 0;
  Inverse inverse_;
  std::optional<Elimination> elimination_;
};

}  // namespace erelong::exact
