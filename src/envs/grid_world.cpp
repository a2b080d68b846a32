#include "erelong/envs/grid_world.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "envs/episode_options.h"
#include "erelong/base/error.h"
#include "erelong/envs/finite.h"

namespace erelong {
namespace {

/// An MDP keeps its features as a dense table.
constexpr double kMostFeatureEntries = 1 << 25;
constexpr std::size_t kMostGridNumbers = 1 << 16;

/// The whole numbers in a text, or none if anything but `separators` stands between them.
std::vector<int> whole_numbers(std::string_view text, std::string_view separators) {
  std::vector<int> numbers;
  for (std::size_t at = 0;
       (at = text.find_first_not_of(separators, at)) != std::string_view::npos;) {
    int number = 0;
    const auto [end, error] = std::from_chars(&text[at], text.data() + text.size(), number);
    if (error != std::errc() || number < 0 || number > GridMap::kMostCells ||
        numbers.size() == kMostGridNumbers) {
      return {};
    }
    numbers.push_back(number);
    at = end - text.data();
  }
  return numbers;
}

/// The states that the setting `goal` or `start` names. The word `nothing` names none.
std::vector<int> named_states(const GridMap& map, std::string_view setting, std::string_view text,
                              char mark, std::string_view nothing) {
  if (text == "map") return map.marked(mark);
  if (text == nothing) return {};
  const std::vector<int> numbers = whole_numbers(text, " :,()[]");
  if (numbers.empty() || numbers.size() % 2 != 0) {
    throw InputError(
        fmt::format(R"({} is "{}"; give cells as row:column, such as 0:2, or map or {})", setting,
                    text, nothing));
  }
  std::vector<int> states;
  for (std::size_t i = 0; i < numbers.size(); i += 2) {
    const GridMap::Cell cell{numbers[i], numbers[i + 1]};
    states.push_back(map.state(cell));
    if (states.back() >= 0) continue;
    throw InputError(fmt::format(
        "{} {} is not an open cell; rows run from 0 to {} and columns from 0 to {}, walls included",
        setting, to_string(cell), map.grid().rows - 1, map.grid().columns - 1));
  }
  return states;
}

Matrix<double> tile_features(const GridMap& map, std::string_view setting) {
  if (setting == "tabular") return {};
  std::vector<std::vector<int>> tiles;
  std::size_t size = 0;
  for (std::string_view rest = setting; !rest.empty() || tiles.empty();) {
    const std::string_view word = rest.substr(0, rest.find(' '));
    rest.remove_prefix(std::min(rest.find_first_not_of(' ', word.size()), rest.size()));
    std::vector<int> numbers = whole_numbers(word, "x+");
    if (numbers.size() == 2) numbers.resize(4);
    if (numbers.size() != 4 || numbers[2] >= numbers[0] || numbers[3] >= numbers[1]) {
      throw InputError(fmt::format(
          R"(features is "{}"; give tabular, or tilings such as "3x3 4x4+0+2": the height and )"
          "width of a tile, and shifts that are smaller than those",
          setting));
    }
    const auto down = [&](std::size_t row) { return (row + numbers[2]) / numbers[0]; };
    const auto along = [&](std::size_t column) { return (column + numbers[3]) / numbers[1]; };
    const std::size_t across = along(map.grid().columns - 1) + 1;
    std::vector<int>& tile = tiles.emplace_back();
    for (int state = 0; state < map.states(); ++state) {
      const GridMap::Cell cell = map.cell(state);
      tile.push_back(static_cast<int>(size + down(cell.row) * across + along(cell.column)));
    }
    size += (down(map.grid().rows - 1) + 1) * across;
    if (static_cast<double>(size) * map.states() > kMostFeatureEntries) {
      throw InputError(fmt::format(
          "features has {} tiles or more for {} cells, and their product may be at most {}; use "
          "larger tiles, or tabular",
          size, map.states(), kMostFeatureEntries));
    }
  }
  auto features = Matrix<double>::zeros(map.states(), size);
  for (const std::vector<int>& tile : tiles) {
    for (int state = 0; state < map.states(); ++state) features(state, tile[state]) = 1;
  }
  return features;
}

FiniteMdp grid_mdp(GridWorld world, const GridMap& map) {
  check_options("", world.options());
  const std::vector<int> goals = named_states(map, "goal", world.goal, 'G', "none");
  MdpOptions options{.terminal = map.marked('H'), .features = tile_features(map, world.features)};
  options.terminal.insert(options.terminal.end(), goals.begin(), goals.end());
  std::ranges::sort(options.terminal);

  const std::vector<int> starts = named_states(map, "start", world.start, 'S', "uniform");
  if (!starts.empty()) options.start.resize(map.states());
  for (const int state : starts) {
    if (std::ranges::binary_search(options.terminal, state)) {
      throw InputError(fmt::format("start {} is a goal or a hole; choose another cell",
                                   to_string(map.cell(state))));
    }
    options.start[state] += 1.0 / static_cast<double>(starts.size());
  }

  std::vector<double> pay(map.states(), world.step_reward);
  for (const int goal : goals) pay[goal] = world.step_reward + 1;
  std::vector<Outcome> outcomes;
  std::vector<double> rewards;
  auto rows = Matrix<double>::zeros(map.states(), 1);
  auto columns = rows;
  for (int state = 0; state < map.states(); ++state) {
    rows(state, 0) = map.cell(state).row;
    columns(state, 0) = map.cell(state).column;
    for (int action = 0; action < GridMap::kActions; ++action) {
      for (int direction = 0; direction < GridMap::kActions; ++direction) {
        const double probability = direction == action ? 1 - world.slip : world.slip / 3;
        if (probability == 0) continue;
        outcomes.push_back({state, action, map.move(state, direction), probability});
        rewards.push_back(pay[outcomes.back().state_next]);
      }
    }
  }
  options.signals.push_back({"reward", Per::transition, {outcomes.size(), 1, std::move(rewards)}});
  options.signals.push_back({"row", Per::state, std::move(rows)});
  options.signals.push_back({"column", Per::state, std::move(columns)});
  return {map.states(), GridMap::kActions, outcomes, std::move(options)};
}

/// Five rows of five rooms, each 11 cells across. A door is the middle three cells of a wall.
std::string maze_map() {
  constexpr int kPitch = 12;
  constexpr int kSide = 5 * kPitch - 1;
  constexpr std::array kEastDoors = {"1101", "0110", "1001", "0101", "1011"};
  constexpr std::array kSouthDoors = {"10111", "01001", "10110", "01101"};
  const auto in_wall = [](int at) { return at % kPitch == kPitch - 1; };
  const auto at_door = [](int at) { return at % kPitch >= 4 && at % kPitch <= 6; };
  std::string text;
  for (int row = 0; row < kSide; ++row) {
    for (int column = 0; column < kSide; ++column) {
      bool open = true;
      if (in_wall(column)) {
        open = at_door(row) && kEastDoors.at(row / kPitch)[column / kPitch] == '1';
      } else if (in_wall(row)) {
        open = at_door(column) && kSouthDoors.at(row / kPitch)[column / kPitch] == '1';
      }
      text += open ? '.' : '#';
    }
    text += '\n';
  }
  return text;
}

}  // namespace

std::string to_string(GridMap::Cell cell) { return fmt::format("{}:{}", cell.row, cell.column); }

Options GridWorld::options() {
  return {
      {"slip", &slip, kUnitInterval, "the probability of going in one of the other directions"},
      {"goal", &goal, {}, "cells as row:column; map, for those marked G; or none"},
      {"start", &start, {}, "cells as row:column; uniform; or map, for those marked S if any"},
      {"step_reward", &step_reward, kRewardRange, "added to the reward of every step"},
      discount_option(discount),
      time_limit_option(time_limit),
      {"features", &features, {}, "tabular, or tilings such as 3x3 4x4+0+2"},
  };
}

FiniteMdp GridWorld::mdp() const { return grid_mdp(*this, grid_map()); }

std::unique_ptr<Environment> GridWorld::make(int copies) const {
  const GridMap plan = grid_map();
  return std::make_unique<FiniteEnvironment>(
      grid_mdp(*this, plan),
      FiniteOptions{
          discount, time_limit, copies, plan.grid(), {}, {"up", "right", "down", "left"}});
}

Rooms::Rooms()
    : GridWorld{.map =
                    "....#....\n"
                    ".........\n"
                    "....#....\n"
                    "#.###....\n"
                    "....###.#\n"
                    "....#....\n"
                    ".........\n"
                    "....#....\n",
                .slip = 1.0 / 3,
                .goal = "7:8",
                .start = "uniform",
                .discount = 0.9,
                .time_limit = 30,
                .features = "3x3 4x4+0+2"} {}

Rooms Rooms::rich() {
  Rooms rooms;
  rooms.features = "3x3 3x3+1+1 3x3+2+2";
  return rooms;
}

Rooms Rooms::deterministic() {
  Rooms rooms;
  rooms.slip = 0;
  rooms.time_limit = 100;
  return rooms;
}

FourRooms::FourRooms()
    : GridWorld{.map =
                    ".....#.....\n"
                    ".....#.....\n"
                    "...........\n"
                    ".....#.....\n"
                    ".....#.....\n"
                    "#.####.....\n"
                    ".....###.##\n"
                    ".....#.....\n"
                    ".....#.....\n"
                    "...........\n"
                    ".....#.....\n",
                .slip = 1.0 / 3,
                .goal = "6:8",
                .start = "uniform"} {}

Maze::Maze()
    : GridWorld{.map = maze_map(),
                .slip = 0.1,
                .goal = "29:29",
                .start = "uniform",
                .time_limit = 200,
                .features = "12x12 12x12+6+6 12x12+0+6"} {}

}  // namespace erelong
