#include "exact/chain.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace erelong::exact {

void Chain::add_row(std::vector<Link>& links, double leak) {
  std::ranges::sort(links, {}, &Link::to);
  for (const Link& link : links) {
    if (link.to == size() || link.weight == 0) continue;
    if (links_.size() > offsets_.back() && links_.back().to == link.to) {
      links_.back().weight += link.weight;
    } else {
      links_.push_back(link);
    }
  }
  links.clear();
  offsets_.push_back(links_.size());
  leaks_.push_back(leak);
}

double Chain::diagonal(int row) const {
  double sum = leaks_[row];
  for (const Link& link : links(row)) sum += link.weight;
  return sum;
}

Chain Chain::shifted(double shift) const {
  Chain result = *this;
  for (double& leak : result.leaks_) leak += shift;
  return result;
}

Chain Chain::reversed() const {
  Chain result = *this;
  std::ranges::fill(result.offsets_, 0);
  for (const Link& link : links_) ++result.offsets_[link.to];
  std::partial_sum(result.offsets_.begin(), result.offsets_.end(), result.offsets_.begin());
  for (int row = size(); row-- > 0;) {
    for (const Link& link : links(row)) {
      result.links_[--result.offsets_[link.to]] = {row, link.weight};
    }
  }
  return result;
}

std::vector<int> Chain::finishing_order() const {
  std::vector<int> order;
  order.reserve(size());
  std::vector<bool> seen(size());
  std::vector<std::pair<int, std::size_t>> path;
  for (int root = 0; root < size(); ++root) {
    if (seen[root]) continue;
    seen[root] = true;
    path.emplace_back(root, offsets_[root]);
    while (!path.empty()) {
      auto& [row, position] = path.back();
      if (position == offsets_[row + 1]) {
        order.push_back(row);
        path.pop_back();
      } else if (const int to = links_[position++].to; !seen[to]) {
        seen[to] = true;
        path.emplace_back(to, offsets_[to]);
      }
    }
  }
  return order;
}

void Chain::mark_reached(int row, std::vector<bool>& marked) const {
  if (marked[row]) return;
  marked[row] = true;
  std::vector<int> pending{row};
  while (!pending.empty()) {
    const int from = pending.back();
    pending.pop_back();
    for (const Link& link : links(from)) {
      if (marked[link.to]) continue;
      marked[link.to] = true;
      pending.push_back(link.to);
    }
  }
}

std::vector<int> Chain::closed_classes() const {
  std::vector<int> closed;
  if (std::ranges::all_of(leaks_, [](double leak) { return leak > 0; })) return closed;
  const Chain back = reversed();
  std::vector<bool> explained(size());
  for (int row = 0; row < size(); ++row) {
    if (leaks_[row] > 0) back.mark_reached(row, explained);
  }
  // As in Kosaraju's algorithm, the last row to finish lies in a class that leads to no other.
  std::vector<int> order = back.finishing_order();
  std::ranges::reverse(order);
  for (const int row : order) {
    if (explained[row]) continue;
    closed.push_back(row);
    back.mark_reached(row, explained);
  }
  return closed;
}

}  // namespace erelong::exact
