#pragma once

#include "erelong/base/matrix.h"

namespace erelong::exact {

Matrix<double> take_columns(const Matrix<double>& matrix, std::size_t first, std::size_t count);
double largest_magnitude(std::span<const double> numbers);
Matrix<double> transpose(const Matrix<double>& matrix);
Matrix<double> multiply(const Matrix<double>& left, const Matrix<double>& right);

/// Orthonormal columns that span the rows of `matrix`. A direction weaker than `tolerance` times
/// the strongest is left out.
Matrix<double> row_space(const Matrix<double>& matrix, double tolerance);

}  // namespace erelong::exact
