#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "erelong/base/matrix.h"

namespace erelong {

/// The plan of a grid world. Its open cells are the states, numbered in reading order. Rows and
/// columns count from 0 at the top left, and all beyond the edge is wall.
class GridMap {
 public:
  /// The actions are up, right, down and left.
  static constexpr int kActions = 4;
  static constexpr int kMostCells = 1 << 20;

  struct Cell {
    int row = 0;
    int column = 0;
    bool operator==(const Cell&) const = default;
  };

  /// A gap of up to three cells in a wall, with more space on both sides.
  struct Hallway {
    std::vector<int> states;
  };
  /// Connected cells that are in no hallway.
  struct Room {
    std::vector<int> states;
    /// Those that it touches, as places in `hallways()`.
    std::vector<int> hallways;
  };

  /// Reads a line for each row: `#` is a wall, `.` a floor, `S` a start, `G` a goal and `H` a hole.
  /// docs/environments.md has the rest. Throws InputError, naming the line at fault.
  explicit GridMap(std::string_view text);

  [[nodiscard]] int states() const { return static_cast<int>(cells_.size()); }
  /// The state in each cell, and -1 for a wall.
  [[nodiscard]] const Matrix<int>& grid() const { return grid_; }
  [[nodiscard]] Cell cell(int state) const { return cells_.at(state); }
  /// -1 for a wall.
  [[nodiscard]] int state(Cell cell) const;
  /// Where an action leads when it does not slip. A blocked move stays put.
  [[nodiscard]] int move(int from, int action) const;
  /// The states that the map marks with `S`, `G` or `H`.
  [[nodiscard]] std::vector<int> marked(char mark) const;

  /// Both come in reading order.
  [[nodiscard]] std::vector<Hallway> hallways() const;
  [[nodiscard]] std::vector<Room> rooms() const;

  /// The fewest moves from each state to one of `targets`, and -1 where none can be reached. Paths
  /// keep to the states of `within`, unless that is empty.
  [[nodiscard]] std::vector<int> distances(std::span<const int> targets,
                                           std::span<const int> within = {}) const;
  /// States × actions: the policy that shares its probability equally among the moves on those
  /// shortest paths. It is uniform in a target, and where none can be reached.
  [[nodiscard]] Matrix<double> policy_towards(std::span<const int> targets,
                                              std::span<const int> within = {}) const;

 private:
  Matrix<int> grid_;
  std::vector<Cell> cells_;
  std::vector<char> marks_;
};

}  // namespace erelong
