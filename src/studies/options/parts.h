#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "erelong/agents/option_models.h"
#include "erelong/envs/grid_world.h"
#include "erelong/studies/statistics.h"
#include "erelong/studies/study.h"
#include "erelong/studies/tuning.h"

/// The four parts of the study `options`, and what they share. All are in the four rooms.
namespace erelong::options_study {

inline constexpr GridMap::Cell kEastHallway{6, 8};

inline constexpr Effort kQuickEffort{2, 0, 1, 1, 1};

struct Part {
  const Laboratory& laboratory;
  /// Search for the settings again, in place of the stored ones.
  bool tune;
  Findings& findings;
};

void show_planning(const Part& part);
void show_models_against_values(const Part& part);
void show_recovery(const Part& part);
void show_deliberation(const Part& part);

/// A cell of the lower right room, where the goal moves to.
int moved_goal(const GridMap& map, std::uint64_t seed);
/// The four rooms with their goal in that state.
FourRooms rooms_with_goal(int goal);
/// The fewest steps that an episode can take on average.
double fewest_steps(const FourRooms& rooms);

/// The four rooms without a goal, with the four actions and then the eight hallway options.
struct OpenRooms {
  OpenRooms();

  /// Steps of a uniformly random walk that never restarts.
  void walk(std::int64_t steps, std::uint64_t seed,
            const std::function<void(const Transition&)>& visit) const;

  FourRooms world;
  GridMap map;
  int east_hallway;
  Space space;
  std::vector<questions::Option> options;
  OptionModels exact;
};

/// Scores policies over options on one goal, with the true models.
class Judge {
 public:
  Judge(const OpenRooms& rooms, int goal);

  /// The true value of running the best-looking option to its end, again and again, as a share of
  /// the optimal value. Both are summed over the cells. The columns are the options from `first`
  /// on.
  [[nodiscard]] double score(const Matrix<double>& option_values, std::size_t first = 0) const;

 private:
  OptionModels truth_;
  double optimal_;
};

double total(std::span<const double> numbers);
/// Entry `index` of each result.
std::vector<double> column(std::span<const Laboratory::Result> results, std::size_t index);
/// The `x` from which `y` stays at or above `level`; infinite if it ends below.
double held_from(std::span<const double> x, std::span<const double> y, double level);
/// The median of such times, or "never".
std::string median_time(std::span<const double> times);
/// From the interval of a speed-up: "holds" above 1, "does not hold" below, and else "a tie".
std::string verdict_of(const Estimate& speedup);

}  // namespace erelong::options_study
