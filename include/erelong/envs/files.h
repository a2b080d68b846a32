#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "erelong/envs/environment.h"
#include "erelong/envs/grid_world.h"

// Environments that a user types; docs/environments.md has both formats. Each keeps its text as a
// setting, so that a saved run needs no other file.

namespace erelong {

/// A grid world whose map is the setting `text`.
struct TypedMap : GridWorld {
  static constexpr std::string_view kName = "map";
  static constexpr std::string_view kHelp = "a grid world; give the path of your own ASCII map";
  TypedMap() : GridWorld{.map = "S..#.\n.#...\n...#G\n"} {}
  Options options();
};

/// An MDP with a line for each outcome, under a header that names the columns.
struct TransitionTable {
  static constexpr std::string_view kName = "table";
  static constexpr std::string_view kHelp =
      "a finite MDP; give the path of your own table of transitions";

  std::string text =
      "state,action,next,probability,reward\n"
      "rested,work,tired,1,2\n"
      "rested,sleep,rested,1,0\n"
      "tired,work,tired,1,0.5\n"
      "tired,sleep,rested,0.8,0\n"
      "tired,sleep,tired,0.2,0\n";
  /// `uniform`, or states with commas between them.
  std::string start = "uniform";
  /// What becomes of an action that a state does not list: `refuse` the table, or do as that
  /// state's `first` action does, which leaves the optimal values as they are.
  std::string missing_actions = "refuse";
  double discount = 0.99;
  int time_limit = 1000;

  Options options();
  /// A FiniteEnvironment, which has the names of the states and actions.
  [[nodiscard]] std::unique_ptr<Environment> make(int copies = 1) const;
};

inline constexpr std::size_t kMostEnvironmentBytes = std::size_t{8} << 20;

/// Whether a file has this name, or the name ends as that of a map or a table would.
bool is_file_name(std::string_view name);

/// A TypedMap or a TransitionTable, by what the file holds. Throws FileError, and
/// InputError with the path and the line at fault.
EnvironmentRecipe read_environment(const std::filesystem::path& path);

}  // namespace erelong
