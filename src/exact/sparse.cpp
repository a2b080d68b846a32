#include <Eigen/IterativeLinearSolvers>
#include <Eigen/OrderingMethods>
#include <Eigen/SparseLU>
#include <limits>
#include <memory>
#include <numeric>

#include "exact/inverse.h"

namespace erelong::exact {
namespace {

using Sparse = Eigen::SparseMatrix<double>;
using Vector = Eigen::VectorXd;

/// Below the diagonal; the two factors then take about 2.5 GB.
constexpr std::size_t kMaxFill = 100'000'000;
/// Each BiCGSTAB run aims for the first, and is of use if it reaches the second.
constexpr double kKrylovGoal = 1e-10;
constexpr double kKrylovProgress = 1e-3;

std::vector<int> places_of(std::span<const int> order) {
  std::vector<int> places(order.size());
  for (std::size_t k = 0; k < order.size(); ++k) places[order[k]] = static_cast<int>(k);
  return places;
}

Sparse to_sparse(const Chain& chain, bool transposed, const std::vector<int>& places) {
  std::vector<Eigen::Triplet<double>> entries;
  entries.reserve(chain.entries());
  for (int row = 0; row < chain.size(); ++row) {
    const int i = places[row];
    entries.emplace_back(i, i, chain.diagonal(row));
    for (const Link& link : chain.links(row)) {
      const int j = places[link.to];
      entries.emplace_back(transposed ? j : i, transposed ? i : j, -link.weight);
    }
  }
  Sparse matrix(chain.size(), chain.size());
  matrix.setFromTriplets(entries.begin(), entries.end());
  return matrix;
}

/// Reorders each column for `solve`, and scales it so that sums of squares stay in range.
Inverse by_columns(std::vector<int> places, std::function<bool(Vector&)> solve) {
  return [places = std::move(places), solve = std::move(solve)](Matrix<double>& sides) {
    Vector x(sides.rows);
    for (std::size_t column = 0; column < sides.columns; ++column) {
      for (std::size_t row = 0; row < sides.rows; ++row) x[places[row]] = sides(row, column);
      const double scale = x.lpNorm<Eigen::Infinity>();
      if (scale == 0) continue;
      x /= scale;
      if (!solve(x)) return false;
      for (std::size_t row = 0; row < sides.rows; ++row)
        sides(row, column) = scale * x[places[row]];
    }
    return true;
  };
}

/// The incomplete LU that changes only the diagonal: (D + L) D⁻¹ (D + U). Eigen's own begins with
/// a minimum-degree ordering, which on a random graph takes longer than the whole solution.
class DiagonalIlu {
 public:
  template <class Input>
  void compute(const Input& matrix) {
    lower_ = matrix.template triangularView<Eigen::Lower>();
    upper_ = matrix.template triangularView<Eigen::Upper>();
    pivots_.resize(matrix.cols());
    for (Eigen::Index j = 0; j < matrix.cols(); ++j) {
      double pivot = upper_.coeff(j, j);
      for (Sparse::InnerIterator above(upper_, j); above.row() < j; ++above) {
        pivot -= above.value() * lower_.coeff(j, above.row()) / pivots_[above.row()];
      }
      pivots_[j] = lower_.coeffRef(j, j) = upper_.coeffRef(j, j) = pivot == 0 ? 1 : pivot;
    }
  }

  [[nodiscard]] Vector solve(Vector x) const {
    lower_.triangularView<Eigen::Lower>().solveInPlace(x);
    x.array() *= pivots_.array();
    upper_.triangularView<Eigen::Upper>().solveInPlace(x);
    return x;
  }

  [[nodiscard]] static Eigen::ComputationInfo info() { return Eigen::Success; }

 private:
  Sparse lower_;
  Sparse upper_;
  Vector pivots_;
};

/// Counts the factor's columns by walking the elimination tree of A + Aᵀ.
double count_work(const Chain& chain, std::span<const int> order, std::span<const int> places) {
  const Chain back = chain.reversed();
  std::vector<int> parents(chain.size(), -1);
  std::vector<int> visited(chain.size(), -1);
  std::vector<double> lengths(chain.size());
  std::size_t fill = 0;
  for (int k = 0; k < chain.size(); ++k) {
    for (const Chain* side : {&chain, &back}) {
      for (const Link& link : side->links(order[k])) {
        for (int i = places[link.to]; i < k && visited[i] != k; i = parents[i]) {
          if (parents[i] < 0) parents[i] = k;
          visited[i] = k;
          ++lengths[i];
          ++fill;
        }
      }
    }
    if (fill > kMaxFill) return std::numeric_limits<double>::infinity();
  }
  return std::inner_product(lengths.begin(), lengths.end(), lengths.begin(), 0.0);
}

}  // namespace

Inverse krylov(const Chain& chain, bool transposed, int iterations) {
  struct State {
    Sparse matrix;
    Eigen::BiCGSTAB<Sparse, DiagonalIlu> solver;
  };
  // In this order a row follows the rows that it leads to, except where they lead back.
  std::vector<int> places = places_of(chain.finishing_order());
  const auto state = std::make_shared<State>();
  state->matrix = to_sparse(chain, transposed, places);
  state->solver.setTolerance(kKrylovGoal).setMaxIterations(iterations).compute(state->matrix);
  return by_columns(std::move(places), [state](Vector& x) {
    x = state->solver.solve(Vector(x));
    return state->solver.error() <= kKrylovProgress;
  });
}

Elimination plan_elimination(const Chain& chain) {
  std::vector<int> unchanged(chain.size());
  std::iota(unchanged.begin(), unchanged.end(), 0);
  Eigen::AMDOrdering<int>::PermutationType permutation;
  Eigen::AMDOrdering<int>()(to_sparse(chain, false, unchanged), permutation);
  const std::span<const int> order(permutation.indices().data(), chain.size());
  std::vector<int> places = places_of(order);
  const double work = count_work(chain, order, places);
  return {std::move(places), work};
}

Inverse sparse_lu(const Chain& chain, bool transposed, const Elimination& elimination) {
  const auto lu = std::make_shared<Eigen::SparseLU<Sparse, Eigen::NaturalOrdering<int>>>();
  // A chain needs no pivoting, and staying on the diagonal keeps the fill that was planned.
  lu->isSymmetric(true);
  lu->setPivotThreshold(1e-6);
  lu->compute(to_sparse(chain, transposed, elimination.places));
  return by_columns(elimination.places, [lu](Vector& x) {
    if (lu->info() != Eigen::Success) return false;
    x = lu->solve(Vector(x));
    return true;
  });
}

}  // namespace erelong::exact
