#include "erelong/envs/grid_map.h"

#include <algorithm>
#include <array>
#include <utility>

#include "envs/map_text.h"

namespace erelong {
namespace {

using Cell = GridMap::Cell;

constexpr std::array<Cell, GridMap::kActions> kMoves = {{{-1, 0}, {0, 1}, {1, 0}, {0, -1}}};
constexpr int kWidestHallway = 3;

Cell shifted(Cell cell, Cell direction, int times = 1) {
  return {cell.row + times * direction.row, cell.column + times * direction.column};
}

/// The states of the hallway that starts at `first` and runs along a wall in one direction, if any.
std::vector<int> hallway_from(const GridMap& map, Cell first, Cell along) {
  const Cell across = {along.column, along.row};
  const auto open = [&](int ahead, int aside) {
    return map.state(shifted(shifted(first, along, ahead), across, aside)) >= 0;
  };
  if (open(-1, 0)) return {};
  std::vector<int> states;
  int width = 0;
  for (; open(width, 0); ++width) {
    if (width == kWidestHallway || !open(width, -1) || !open(width, 1)) return {};
    states.push_back(map.state(shifted(first, along, width)));
  }
  for (const int side : {-1, 1}) {
    if (!open(-1, side) && !open(width, side)) return {};
  }
  return states;
}

}  // namespace

GridMap::GridMap(std::string_view text) {
  const Matrix<char> marks = read_map(text);
  grid_ = Matrix<int>::zeros(marks.rows, marks.columns);
  for (int row = 0; std::cmp_less(row, marks.rows); ++row) {
    for (int column = 0; std::cmp_less(column, marks.columns); ++column) {
      const char mark = marks(row, column);
      grid_(row, column) = mark == '#' ? -1 : states();
      if (mark == '#') continue;
      cells_.push_back({row, column});
      marks_.push_back(mark);
    }
  }
}

int GridMap::state(Cell cell) const {
  const bool inside = cell.row >= 0 && std::cmp_less(cell.row, grid_.rows) && cell.column >= 0 &&
                      std::cmp_less(cell.column, grid_.columns);
  return inside ? grid_(cell.row, cell.column) : -1;
}

int GridMap::move(int from, int action) const {
  const int to = state(shifted(cell(from), kMoves.at(action)));
  return to < 0 ? from : to;
}

std::vector<int> GridMap::marked(char mark) const {
  std::vector<int> found;
  for (int each = 0; each < states(); ++each) {
    if (marks_[each] == mark) found.push_back(each);
  }
  return found;
}

std::vector<GridMap::Hallway> GridMap::hallways() const {
  std::vector<Hallway> found;
  for (const Cell first : cells_) {
    for (const Cell along : {Cell{0, 1}, Cell{1, 0}}) {
      std::vector<int> gap = hallway_from(*this, first, along);
      if (!gap.empty()) found.push_back({std::move(gap)});
    }
  }
  return found;
}

std::vector<GridMap::Room> GridMap::rooms() const {
  const std::vector<Hallway> gaps = hallways();
  std::vector<int> hallway_at(states(), -1);
  for (int i = 0; i < std::ssize(gaps); ++i) {
    for (const int each : gaps[i].states) hallway_at[each] = i;
  }
  std::vector<Room> found;
  std::vector<bool> seen(states());
  for (int first = 0; first < states(); ++first) {
    if (seen[first] || hallway_at[first] >= 0) continue;
    Room room{{first}, {}};
    seen[first] = true;
    for (std::size_t i = 0; i < room.states.size(); ++i) {
      for (int action = 0; action < kActions; ++action) {
        const int to = move(room.states[i], action);
        if (hallway_at[to] >= 0) {
          room.hallways.push_back(hallway_at[to]);
        } else if (!seen[to]) {
          seen[to] = true;
          room.states.push_back(to);
        }
      }
    }
    std::ranges::sort(room.states);
    std::ranges::sort(room.hallways);
    room.hallways.erase(std::unique(room.hallways.begin(), room.hallways.end()),
                        room.hallways.end());
    found.push_back(std::move(room));
  }
  return found;
}

std::vector<int> GridMap::distances(std::span<const int> targets,
                                    std::span<const int> within) const {
  std::vector<bool> allowed(states(), within.empty());
  for (const int each : within) allowed.at(each) = true;
  std::vector<int> moves(states(), -1);
  std::vector<int> reached(targets.begin(), targets.end());
  for (const int target : targets) moves.at(target) = 0;
  for (std::size_t i = 0; i < reached.size(); ++i) {
    for (int action = 0; action < kActions; ++action) {
      const int neighbour = move(reached[i], action);
      if (!allowed[neighbour] || moves[neighbour] >= 0) continue;
      moves[neighbour] = moves[reached[i]] + 1;
      reached.push_back(neighbour);
    }
  }
  return moves;
}

Matrix<double> GridMap::policy_towards(std::span<const int> targets,
                                       std::span<const int> within) const {
  const std::vector<int> moves = distances(targets, within);
  auto policy = Matrix<double>::zeros(states(), kActions);
  for (int from = 0; from < states(); ++from) {
    int chosen = 0;
    for (int action = 0; action < kActions; ++action) {
      if (moves[from] > 0 && moves[move(from, action)] != moves[from] - 1) continue;
      policy(from, action) = 1;
      ++chosen;
    }
    for (double& probability : policy.row(from)) probability /= chosen;
  }
  return policy;
}

}  // namespace erelong
