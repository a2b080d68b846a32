#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace erelong::exact {

struct Link {
  int to;
  double weight;
};

/// The sparse matrix A = I − K of a chain that moves by the weights K and otherwise stops:
///
///     (A x)[i] = leak[i] x[i] + Σ weight (x[i] − x[to])
///
/// Keeping the leak, and not the diagonal, keeps it exact when continuations are near 1.
class Chain {
 public:
  /// Adds a row, and empties `links`. Repeated links add up.
  void add_row(std::vector<Link>& links, double leak);

  [[nodiscard]] int size() const { return static_cast<int>(leaks_.size()); }
  [[nodiscard]] std::size_t entries() const { return links_.size() + leaks_.size(); }
  [[nodiscard]] double leak(int row) const { return leaks_[row]; }
  [[nodiscard]] double diagonal(int row) const;
  /// Without the link of a row to itself.
  [[nodiscard]] std::span<const Link> links(int row) const {
    return {links_.data() + offsets_[row], links_.data() + offsets_[row + 1]};
  }

  /// A + shift I.
  [[nodiscard]] Chain shifted(double shift) const;
  /// The same links, pointing the other way.
  [[nodiscard]] Chain reversed() const;

  /// The rows in the order in which a depth-first search leaves them.
  [[nodiscard]] std::vector<int> finishing_order() const;
  /// Marks `row`, and every row that it reaches without passing one already marked.
  void mark_reached(int row, std::vector<bool>& marked) const;
  /// One row from each class that can neither stop nor be left.
  [[nodiscard]] std::vector<int> closed_classes() const;

 private:
  std::vector<std::size_t> offsets_{0};
  std::vector<Link> links_;
  std::vector<double> leaks_;
};

}  // namespace erelong::exact
