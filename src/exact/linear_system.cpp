#include "exact/linear_system.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "exact/dense.h"

namespace erelong::exact {
namespace {

constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
/// The most that a last correction may be, relative to the solution.
constexpr double kMaxError = 1e-9;
/// The most that a residual may be, relative to |A| |x|.
constexpr double kMaxResidual = 1e-13;
constexpr std::size_t kColumnsAtOnce = 32;

constexpr int kBriefIterations = 60;
constexpr int kLongIterations = 2'000;
/// In multiplications: about a second, and a few minutes.
constexpr double kCheapWork = 2e9;
constexpr double kMaxWork = 5e11;
/// What brief iterations for one column cost, in the same units, for each entry of the matrix.
constexpr double kKrylovWork = 500;

/// The largest magnitude in each column; infinite where there is a NaN.
std::vector<double> column_norms(const Matrix<double>& matrix) {
  std::vector<double> norms(matrix.columns);
  for (std::size_t i = 0; i < matrix.rows; ++i) {
    for (std::size_t j = 0; j < matrix.columns; ++j) {
      norms[j] = std::isnan(matrix(i, j)) ? HUGE_VAL : std::max(norms[j], std::abs(matrix(i, j)));
    }
  }
  return norms;
}

/// The largest ratio of a column of `part` to the same column of `whole`.
double relative_size(const Matrix<double>& part, const Matrix<double>& whole) {
  const std::vector<double> parts = column_norms(part);
  const std::vector<double> wholes = column_norms(whole);
  double largest = 0;
  for (std::size_t j = 0; j < parts.size(); ++j) {
    if (std::isinf(wholes[j])) return HUGE_VAL;
    // Numbers near underflow have lost their relative precision.
    const double least = std::numeric_limits<double>::min() / kEpsilon;
    largest = std::max(largest, parts[j] / std::max(wholes[j], least));
  }
  return largest;
}

Matrix<double> to_dense(const Chain& chain, bool transposed) {
  auto matrix = Matrix<double>::zeros(chain.size(), chain.size());
  for (int row = 0; row < chain.size(); ++row) {
    matrix(row, row) = chain.diagonal(row);
    for (const Link& link : chain.links(row)) matrix(row, link.to) = -link.weight;
  }
  return transposed ? transpose(matrix) : matrix;
}

}  // namespace

LinearSystem::LinearSystem(Chain chain, bool transposed, Method first)
    : chain_(std::move(chain)), transposed_(transposed), method_(first) {
  std::vector<double> sums(chain_.size());
  for (int row = 0; row < chain_.size(); ++row) {
    sums[row] += std::abs(chain_.diagonal(row));
    for (const Link& link : chain_.links(row)) {
      sums[transposed ? link.to : row] += std::abs(link.weight);
    }
  }
  for (const double sum : sums) norm_ = std::max(norm_, sum);
}

Inverse LinearSystem::prepare(std::size_t columns) {
  const double size = chain_.size();
  const auto entries = static_cast<double>(chain_.entries());
  const double krylov_work = kKrylovWork * entries * static_cast<double>(columns);
  const auto lu_within = [&](double work) {
    if (!elimination_) elimination_ = plan_elimination(chain_);
    return elimination_->work <= work ? sparse_lu(chain_, transposed_, *elimination_) : Inverse();
  };
  switch (method_) {
    case Method::dense:
      if (size > 200 && entries < size * size / 16) return {};
      return dense_lu(to_dense(chain_, transposed_));
    case Method::brief_krylov:
      // Many columns repay a factorisation even where the iteration would converge.
      if (columns >= kColumnsAtOnce) {
        if (Inverse lu = lu_within(std::min(krylov_work, kMaxWork))) return lu;
      }
      return krylov(chain_, transposed_, kBriefIterations);
    case Method::cheap_lu:
      // Brief iterations were not enough, so the alternative is many times as long.
      return lu_within(std::clamp(10 * krylov_work, kCheapWork, kMaxWork));
    case Method::long_krylov:
      return krylov(chain_, transposed_, kLongIterations);
    default:
      return lu_within(kMaxWork);
  }
}

std::optional<Matrix<double>> LinearSystem::solve(const Matrix<double>& sides) {
  auto solutions = Matrix<double>::zeros(sides.rows, sides.columns);
  for (std::size_t first = 0; first < sides.columns; first += kColumnsAtOnce) {
    const std::size_t count = std::min(kColumnsAtOnce, sides.columns - first);
    const Matrix<double> block = take_columns(sides, first, count);

    std::optional<Matrix<double>> x;
    while (!x) {
      if (method_ == Method::none) return {};
      if (!inverse_) inverse_ = prepare(sides.columns - first);
      if (inverse_) x = refine(block);
      if (x) break;
      // No method is more accurate than a complete factorisation.
      const bool factorised = inverse_ && (method_ == Method::dense || method_ == Method::cheap_lu);
      method_ = factorised ? Method::none : static_cast<Method>(static_cast<int>(method_) + 1);
      inverse_ = nullptr;
    }
    for (std::size_t i = 0; i < sides.rows; ++i) std::ranges::copy(x->row(i), &solutions(i, first));
  }
  return solutions;
}

std::optional<Matrix<double>> LinearSystem::refine(const Matrix<double>& sides) const {
  auto x = Matrix<double>::zeros(sides.rows, sides.columns);
  Matrix<double> rest = sides;
  for (double previous = 0;;) {
    if (!inverse_(rest)) return {};
    for (std::size_t i = 0; i < x.data.size(); ++i) x.data[i] += rest.data[i];
    const double change = relative_size(rest, x);
    if (std::isinf(change)) return {};
    rest = residual(sides, x);

    // Corrections shrink geometrically, so the next would be about change² / previous.
    const bool finished = change * change <= kEpsilon * previous;
    const bool stalled = previous > 0 && change > previous / 2;
    if (finished || (stalled && change <= kMaxError)) {
      if (relative_size(rest, x) <= kMaxResidual * norm_) return x;
    }
    if (stalled || change == 0) return {};
    previous = change;
  }
}

Matrix<double> LinearSystem::residual(const Matrix<double>& sides, const Matrix<double>& x) const {
  const std::size_t columns = x.columns;
  Matrix<double> rest = sides;
  if (!transposed_) {
    for (int i = 0; i < chain_.size(); ++i) {
      for (std::size_t j = 0; j < columns; ++j) rest(i, j) -= chain_.leak(i) * x(i, j);
      for (const Link& link : chain_.links(i)) {
        for (std::size_t j = 0; j < columns; ++j) {
          rest(i, j) -= link.weight * (x(i, j) - x(link.to, j));
        }
      }
    }
    return rest;
  }
  // What leaves one row enters another. Plain sums would lose more of it than a small leak does,
  // so each keeps its rounding error (Knuth's two-sum).
  auto lost = Matrix<double>::zeros(sides.rows, columns);
  const auto add = [&](int i, std::size_t j, double flow) {
    const double before = std::exchange(rest(i, j), rest(i, j) + flow);
    const double added = rest(i, j) - before;
    lost(i, j) += (before - (rest(i, j) - added)) + (flow - added);
  };
  for (int i = 0; i < chain_.size(); ++i) {
    for (std::size_t j = 0; j < columns; ++j) add(i, j, -chain_.leak(i) * x(i, j));
    for (const Link& link : chain_.links(i)) {
      for (std::size_t j = 0; j < columns; ++j) {
        add(i, j, -link.weight * x(i, j));
        add(link.to, j, link.weight * x(i, j));
      }
    }
  }
  for (std::size_t i = 0; i < rest.data.size(); ++i) rest.data[i] += lost.data[i];
  return rest;
}

}  // namespace erelong::exact
