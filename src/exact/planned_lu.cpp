#include "exact/planned_lu.h"

#include <algorithm>
#include <utility>

namespace erelong::exact {

PlannedLu::PlannedLu(const Chain& pattern, std::vector<int> places) : places_(std::move(places)) {
  std::vector<std::vector<int>> uppers(pattern.size());
  std::vector<std::vector<int>> lowers(pattern.size());
  for (int row = 0; row < pattern.size(); ++row) {
    for (const Link& link : pattern.links(row)) {
      const auto [first, last] = std::minmax(places_[row], places_[link.to]);
      uppers[first].push_back(last);
    }
  }
  for (int k = 0; k < pattern.size(); ++k) {
    std::vector<int>& upper = uppers[k];
    std::ranges::sort(upper);
    upper.erase(std::unique(upper.begin(), upper.end()), upper.end());
    // Eliminating k joins its neighbours, and the first of them passes that on to the rest.
    if (!upper.empty())
      uppers[upper[0]].insert(uppers[upper[0]].end(), upper.begin() + 1, upper.end());
    for (const int later : upper) lowers[later].push_back(k);

    columns_.insert(columns_.end(), lowers[k].begin(), lowers[k].end());
    diagonals_.push_back(columns_.size());
    columns_.push_back(k);
    columns_.insert(columns_.end(), upper.begin(), upper.end());
    starts_.push_back(columns_.size());
  }
}

PlannedLu::Entries PlannedLu::identity() const {
  Entries entries(columns_.size());
  for (const std::size_t diagonal : diagonals_) entries[diagonal] = 1;
  return entries;
}

std::size_t PlannedLu::entry(int row, int column) const {
  const int* first = columns_.data();
  const int place = places_[row];
  return std::lower_bound(first + starts_[place], first + starts_[place + 1], places_[column]) -
         first;
}

void PlannedLu::factorise(Entries& entries) const {
  std::vector<double> dense(places_.size());
  for (std::size_t row = 0; row < places_.size(); ++row) {
    for (std::size_t i = starts_[row]; i < starts_[row + 1]; ++i) dense[columns_[i]] = entries[i];
    for (std::size_t i = starts_[row]; i < diagonals_[row]; ++i) {
      const int k = columns_[i];
      const double factor = dense[k] *= entries[diagonals_[k]];
      for (std::size_t j = diagonals_[k] + 1; j < starts_[k + 1]; ++j) {
        dense[columns_[j]] -= factor * entries[j];
      }
    }
    // The pivot is kept as its reciprocal.
    dense[row] = 1 / dense[row];
    for (std::size_t i = starts_[row]; i < starts_[row + 1]; ++i) entries[i] = dense[columns_[i]];
  }
}

void PlannedLu::solve(const Entries& factors, std::vector<double>& side, bool transposed) const {
  std::vector<double> x(side.size());
  for (std::size_t row = 0; row < x.size(); ++row) x[places_[row]] = side[row];
  const auto gather = [&](std::size_t first, std::size_t last) {
    double sum = 0;
    for (std::size_t i = first; i < last; ++i) sum += factors[i] * x[columns_[i]];
    return sum;
  };
  const auto scatter = [&](std::size_t first, std::size_t last, double known) {
    for (std::size_t i = first; i < last; ++i) x[columns_[i]] -= factors[i] * known;
  };
  for (std::size_t k = 0; k < x.size(); ++k) {
    if (transposed) {
      scatter(diagonals_[k] + 1, starts_[k + 1], x[k] *= factors[diagonals_[k]]);
    } else {
      x[k] -= gather(starts_[k], diagonals_[k]);
    }
  }
  for (std::size_t k = x.size(); k-- > 0;) {
    if (transposed) {
      scatter(starts_[k], diagonals_[k], x[k]);
    } else {
      x[k] = (x[k] - gather(diagonals_[k] + 1, starts_[k + 1])) * factors[diagonals_[k]];
    }
  }
  for (std::size_t row = 0; row < x.size(); ++row) side[row] = x[places_[row]];
}

}  // namespace erelong::exact
