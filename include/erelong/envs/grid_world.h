#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "erelong/base/options.h"
#include "erelong/envs/environment.h"
#include "erelong/envs/grid_map.h"

namespace erelong {

/// Four moves on a map. Entering a goal pays 1 and ends the episode; entering a hole only ends it.
/// The signals are reward, row, column, row_next and column_next. A state's number depends on the
/// walls alone, so it stays the same when the goal moves.
struct GridWorld {
  /// The text of a GridMap.
  std::string map{};
  /// The probability of going in one of the other three directions.
  double slip = 0;
  /// Cells as `row:column`, with spaces between them; `map` for those marked G; or `none`.
  std::string goal = "map";
  /// Cells; `uniform` for all that do not end an episode; or `map` for those marked S, if any.
  std::string start = "map";
  /// Added to the reward of every step.
  double step_reward = 0;
  double discount = 0.99;
  int time_limit = 1000;
  /// `tabular`, or tilings with spaces between them. The tiling `HxW+A+B` puts the cell (i, j) in
  /// the tile ((i + A) div H, (j + B) div W).
  std::string features = "tabular";

  /// All but the map.
  Options options();
  [[nodiscard]] GridMap grid_map() const { return GridMap(map); }
  [[nodiscard]] FiniteMdp mdp() const;
  [[nodiscard]] std::unique_ptr<Environment> make(int copies = 1) const;
};

/// A cell as the settings `goal` and `start` take it.
std::string to_string(GridMap::Cell cell);

struct Rooms : GridWorld {
  static constexpr std::string_view kName = "rooms";
  static constexpr std::string_view kHelp =
      "four rooms of 60 cells, slippery, with 15 tile features";
  Rooms();

  /// With 37 features, three of them active, which come close to the optimal policy.
  static Rooms rich();
  /// Without slip, and with episodes of up to 100 steps.
  static Rooms deterministic();
};

struct FourRooms : GridWorld {
  static constexpr std::string_view kName = "four-rooms";
  static constexpr std::string_view kHelp =
      "the classic four rooms of 104 cells, tabular, with the goal in the east hallway";
  FourRooms();
};

struct Maze : GridWorld {
  static constexpr std::string_view kName = "maze";
  static constexpr std::string_view kHelp = "25 rooms of 3,097 cells, with 91 tile features";
  Maze();
};

}  // namespace erelong
