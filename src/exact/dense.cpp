#include "exact/dense.h"

#include <Eigen/LU>
#include <Eigen/QR>
#include <algorithm>
#include <cmath>
#include <memory>

#include "exact/inverse.h"

// Everything goes through one Eigen type, since each other type would compile its kernels again.

namespace erelong::exact {
namespace {

/// Eigen is column-major, so the same numbers in the same order are the transpose.
Eigen::MatrixXd transposed_copy(const Matrix<double>& matrix) {
  return Eigen::MatrixXd::Map(matrix.data.data(), static_cast<Eigen::Index>(matrix.columns),
                              static_cast<Eigen::Index>(matrix.rows));
}

Matrix<double> transposed_copy(const Eigen::MatrixXd& matrix) {
  return {static_cast<std::size_t>(matrix.cols()),
          static_cast<std::size_t>(matrix.rows()),
          {matrix.data(), matrix.data() + matrix.size()}};
}

}  // namespace

Matrix<double> transpose(const Matrix<double>& matrix) {
  auto result = Matrix<double>::zeros(matrix.columns, matrix.rows);
  for (std::size_t i = 0; i < matrix.rows; ++i) {
    for (std::size_t j = 0; j < matrix.columns; ++j) result(j, i) = matrix(i, j);
  }
  return result;
}

Matrix<double> take_columns(const Matrix<double>& matrix, std::size_t first, std::size_t count) {
  auto taken = Matrix<double>::zeros(matrix.rows, count);
  for (std::size_t i = 0; i < matrix.rows; ++i) {
    std::ranges::copy(matrix.row(i).subspan(first, count), taken.row(i).begin());
  }
  return taken;
}

double largest_magnitude(std::span<const double> numbers) {
  double largest = 0;
  for (const double number : numbers) largest = std::max(largest, std::abs(number));
  return largest;
}

Matrix<double> multiply(const Matrix<double>& left, const Matrix<double>& right) {
  return transposed_copy(transposed_copy(right) * transposed_copy(left));
}

Matrix<double> row_space(const Matrix<double>& matrix, double tolerance) {
  Eigen::ColPivHouseholderQR<Eigen::MatrixXd> qr(transposed_copy(matrix));
  qr.setThreshold(tolerance);
  const Eigen::Index size = qr.rows();
  Eigen::MatrixXd basis = Eigen::MatrixXd::Identity(size, qr.rank());
  Eigen::VectorXd workspace(size);
  // One reflection at a time: `householderQ()` would compile the blocked kernels as well.
  for (Eigen::Index k = qr.rank(); k-- > 0;) {
    basis.bottomRightCorner(size - k, basis.cols() - k)
        .applyHouseholderOnTheLeft(qr.matrixQR().col(k).tail(size - k - 1), qr.hCoeffs()[k],
                                   workspace.data());
  }
  return transpose(transposed_copy(basis));
}

Inverse dense_lu(const Matrix<double>& matrix) {
  const auto lu =
      std::make_shared<Eigen::PartialPivLU<Eigen::MatrixXd>>(transposed_copy(transpose(matrix)));
  return [lu](Matrix<double>& sides) {
    const Eigen::MatrixXd solutions = lu->solve(transposed_copy(transpose(sides)));
    sides = transpose(transposed_copy(solutions));
    return true;
  };
}

}  // namespace erelong::exact
