#pragma once

#include <cstddef>
#include <vector>

#include "exact/chain.h"

namespace erelong::exact {

/// The LU factorisation of many chains that have the same links. The fill is laid out once, which
/// makes each one several times faster than a general sparse LU. It does not pivot or refine, so
/// every row should leak.
class PlannedLu {
 public:
  /// The numbers of one matrix, or of its factors.
  using Entries = std::vector<double>;

  /// `places` is an order of elimination.
  PlannedLu(const Chain& pattern, std::vector<int> places);

  [[nodiscard]] Entries identity() const;
  /// Where a link or a diagonal entry is among the entries.
  [[nodiscard]] std::size_t entry(int row, int column) const;

  void factorise(Entries& entries) const;
  /// Solves A x = b, or Aᵀ x = b, in place.
  void solve(const Entries& factors, std::vector<double>& side, bool transposed) const;

 private:
  std::vector<int> places_;
  /// Compressed rows, in the order of elimination.
  std::vector<std::size_t> starts_{0};
  std::vector<std::size_t> diagonals_;
  std::vector<int> columns_;
};

}  // namespace erelong::exact
