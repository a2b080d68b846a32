#include "erelong/envs/object_rooms.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>
#include <vector>

#include "erelong/base/error.h"
#include "erelong/envs/simulation.h"

namespace erelong {
namespace {

class Collecting final : public Dynamics {
 public:
  static constexpr int kSide = 13;
  static constexpr int kCells = ObjectRooms::kCells;
  static constexpr int kClasses = 3;

  Collecting(int objects, std::span<const double> task)
      : grid_(Matrix<int>::zeros(kSide, kSide)), task_(task.begin(), task.end()) {
    for (int row = 0; row < kSide; ++row) {
      for (int column = 0; column < kSide; ++column) {
        const bool wall = (row == 6 && !is_door(column)) || (column == 6 && !is_door(row));
        grid_(row, column) = wall ? -1 : static_cast<int>(cells_.size());
        if (!wall) cells_.push_back({.row = row, .column = column});
      }
    }
    for (Cell& cell : cells_) {
      for (int action = 0; action < 4; ++action) cell.moves[action] = neighbour(cell, action);
    }
    for (int i = 0; i < objects; ++i) cells_[grid_(kObjects[i][0], kObjects[i][1])].object = i;
  }

  [[nodiscard]] const Matrix<int>& grid() const { return grid_; }
  [[nodiscard]] int start_cell() const { return grid_(kSide - 1, 0); }
  [[nodiscard]] int goal_cell() const { return grid_(0, kSide - 1); }

  [[nodiscard]] int state_size() const override { return 1; }
  [[nodiscard]] bool deterministic() const override { return true; }
  void start(std::span<double> state, Random& /*random*/) const override {
    state[0] = start_cell();
  }

  bool step(std::span<double> state, int action, std::span<float> signals,
            Random& /*random*/) const override {
    const auto index = static_cast<int>(state[0]);
    const int cell = cells_[index % kCells].moves[action];
    const int object = cells_[cell].object;
    int taken = index / kCells;
    std::ranges::fill(signals, 0.0F);
    const auto pay = [&](std::size_t feature) {
      signals[1 + feature] = 1;
      signals[0] += task_[feature];
    };
    if (object >= 0 && (taken >> object & 1) == 0) {
      taken |= 1 << object;
      pay(object % kClasses);
    }
    state[0] = taken * kCells + cell;
    if (cell != goal_cell()) return false;
    // Where the goal has no feature of its own, it pays all three.
    for (std::size_t i = task_.size() > kClasses ? kClasses : 0; i < task_.size(); ++i) pay(i);
    return true;
  }

  void observe(std::span<const double> state, std::span<float> values) const override {
    const auto index = static_cast<int>(std::clamp<double>(state[0], 0, kCells << 12));
    values[0] = static_cast<float>(cells_[index % kCells].row);
    values[1] = static_cast<float>(cells_[index % kCells].column);
    for (std::size_t i = 2; i < values.size(); ++i) {
      values[i] = static_cast<float>((index / kCells) >> (i - 2) & 1);
    }
  }

  bool recover(const Observation& x, std::span<double> state) const override {
    if (x.sparse) {
      state[0] = x.indexes[0];
      return true;
    }
    const int cell = cell_at(static_cast<int>(x.values[0]), static_cast<int>(x.values[1]));
    state[0] = cell;
    for (std::size_t i = 2; i < x.values.size(); ++i) {
      if (x.values[i] != 0) state[0] += kCells << (i - 2);
    }
    return cell >= 0;
  }

 private:
  struct Cell {
    int row = 0;
    int column = 0;
    int object = -1;
    std::array<int, 4> moves{};
  };

  /// The row and column of each. The classes take turns, so the first few hold all three.
  static constexpr std::array<std::array<int, 2>, 12> kObjects = {{{2, 6},
                                                                   {10, 6},
                                                                   {6, 2},
                                                                   {6, 10},
                                                                   {7, 7},
                                                                   {5, 5},
                                                                   {0, 0},
                                                                   {5, 0},
                                                                   {12, 7},
                                                                   {12, 12},
                                                                   {0, 5},
                                                                   {7, 12}}};

  static bool is_door(int along) { return along == 2 || along == 3 || along == 9 || along == 10; }

  [[nodiscard]] int cell_at(int row, int column) const {
    return row >= 0 && row < kSide && column >= 0 && column < kSide ? grid_(row, column) : -1;
  }

  [[nodiscard]] int neighbour(const Cell& cell, int action) const {
    const int stride = action < 2 ? -1 : 1;
    const int there = action % 2 == 0 ? cell_at(cell.row, cell.column + stride)
                                      : cell_at(cell.row + stride, cell.column);
    return there >= 0 ? there : grid_(cell.row, cell.column);
  }

  Matrix<int> grid_;
  std::vector<Cell> cells_;
  std::vector<float> task_;
};

class CollectingEnvironment final : public Simulation {
 public:
  CollectingEnvironment(Space space, const Collecting& rooms, int time_limit)
      : Simulation(std::move(space), time_limit), rooms_(&rooms) {}

  [[nodiscard]] std::shared_ptr<const FiniteMdp> mdp() const override {
    if (space().states > 0) std::call_once(built_, [this] { build(); });
    return mdp_;
  }
  [[nodiscard]] Matrix<int> grid() const override {
    return space().states > 0 ? rooms_->grid() : Matrix<int>{};
  }

 private:
  void build() const {
    const int states = space().states;
    const std::size_t pairs = std::size_t{4} * states;
    std::vector<float> signals(space().signal_count());
    auto rewards = Matrix<double>::zeros(pairs, 1);
    auto phi = Matrix<double>::zeros(pairs, signals.size() - 1);
    std::vector<Outcome> outcomes;
    outcomes.reserve(pairs);
    MdpOptions options{.start = std::vector<double>(states)};
    options.start[rooms_->start_cell()] = 1;
    Random unused(0);
    for (int state = 0; state < states; ++state) {
      if (state % Collecting::kCells == rooms_->goal_cell()) options.terminal.push_back(state);
      for (int action = 0; action < 4; ++action) {
        double moved = state;
        rooms_->step({&moved, 1}, action, signals, unused);
        rewards.data[outcomes.size()] = signals[0];
        std::copy(signals.begin() + 1, signals.end(), phi.row(outcomes.size()).begin());
        outcomes.push_back({state, action, static_cast<int>(moved), 1});
      }
    }
    options.signals.push_back({"reward", Per::action, std::move(rewards)});
    options.signals.push_back({std::string(Space::kPhi), Per::action, std::move(phi)});
    mdp_ = std::make_shared<FiniteMdp>(states, 4, outcomes, std::move(options));
  }

  const Collecting* rooms_;
  mutable std::once_flag built_;
  mutable std::shared_ptr<const FiniteMdp> mdp_;
};

Matrix<double> draw_object_tasks(int count, int features, Random random) {
  auto tasks = Matrix<double>::zeros(count, features);
  for (std::size_t i = 0; i < tasks.data.size(); ++i) {
    tasks.data[i] = i % features < Collecting::kClasses ? random.uniform(-1, 1) : 1;
  }
  return tasks;
}

}  // namespace

Options ObjectRooms::options() {
  return {
      {"objects", &objects, {0, 12}, "how many of the objects are there"},
      {"mo_gymnasium",
       &mo_gymnasium,
       {0, 1},
       "1: three features, with the goal paying all, as in MO-Gymnasium"},
      {"observation", &observation, {}, "state (an index) or vector (row, column, objects taken)"},
      {"training_tasks", &training_tasks, {1, 1000}, "how many tasks to train on"},
      {"test_tasks", &test_tasks, {0, 1000}, "how many tasks to hold out"},
      {"task_seed", &task_seed, kNotNegative, "the seed from which the tasks are drawn"},
      {"discount", &discount, kUnitInterval, "the discount of returns"},
      {"time_limit", &time_limit, kNotNegative, "the most steps in an episode; 0 means no limit"},
  };
}

std::unique_ptr<Environment> ObjectRooms::make(int copies) const {
  check_options(kName, ObjectRooms(*this).options());
  if (observation != "state" && observation != "vector") {
    throw InputError(
        fmt::format("{}.observation is \"{}\"; it must be state or vector", kName, observation));
  }
  const int features = Collecting::kClasses + 1 - mo_gymnasium;
  Space space{
      .actions = 4,
      .signals = {"reward", {std::string(Space::kPhi), features}},
      .discount = discount,
      .copies = copies,
      .training_tasks = draw_object_tasks(training_tasks, features, Random(2ULL * task_seed)),
      .test_tasks = draw_object_tasks(test_tasks, features, Random(2ULL * task_seed + 1)),
  };
  if (observation == "state") {
    space.states = kCells << objects;
  } else {
    space.shape = {2 + objects};
    space.low.assign(2 + objects, 0);
    space.high.assign(2 + objects, 1);
    space.high[0] = space.high[1] = Collecting::kSide - 1;
  }
  const auto rooms = std::make_shared<Collecting>(objects, space.training_tasks.row(0));
  space.dynamics = rooms;
  return std::make_unique<CollectingEnvironment>(std::move(space), *rooms, time_limit);
}

}  // namespace erelong
