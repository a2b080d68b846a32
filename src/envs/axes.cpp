#include "erelong/envs/axes.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "erelong/base/error.h"
#include "erelong/envs/simulation.h"

namespace erelong {
namespace {

class AxesDynamics final : public Dynamics {
 public:
  enum class View : std::uint8_t { position, distances, pixels };
  static constexpr int kGoals = 12;
  static constexpr int kTrainingGoals = 4;

  AxesDynamics(Axes axes, View view) : axes_(std::move(axes)), view_(view), goals_(axes_.goals()) {}

  [[nodiscard]] int state_size() const override { return 2; }
  [[nodiscard]] bool deterministic() const override { return axes_.noise == 0; }

  void start(std::span<double> state, Random& random) const override {
    do {
      state[0] = random.uniform();
      state[1] = random.uniform();
    } while (blocked(state[0], state[1]));
  }

  bool step(std::span<double> state, int action, std::span<float> signals,
            Random& random) const override {
    double x = state[0];
    double y = state[1];
    (action % 2 == 0 ? x : y) += action == 1 || action == 2 ? Axes::kStride : -Axes::kStride;
    if (axes_.noise > 0) {
      x += axes_.noise * random.normal();
      y += axes_.noise * random.normal();
    }
    if (!blocked(x, y) && !crosses_wall(state[0], state[1], x, y)) {
      state[0] = x;
      state[1] = y;
    }
    for (int i = 0; i < kGoals; ++i) signals[1 + i] = -distance(state, i);
    signals[0] = signals[1 + axes_.goal];
    return axes_.stop_at_goal != 0 && -signals[0] < Axes::kRadius;
  }

  void observe(std::span<const double> state, std::span<float> values) const override {
    for (int i = 0; i < std::ssize(values); ++i) {
      if (view_ == View::position) values[i] = static_cast<float>(state[i]);
      if (view_ == View::distances) values[i] = distance(state, i);
      if (view_ == View::pixels) {
        values[i] = glow(state[0], i % Axes::kPixels) * glow(1 - state[1], i / Axes::kPixels);
      }
    }
  }

  bool recover(const Observation& x, std::span<double> state) const override {
    if (view_ == View::position) std::ranges::copy(x.values, state.begin());
    if (view_ == View::distances) trilaterate(x.values, state);
    if (view_ == View::pixels) find_spot(x.values, state);
    return true;
  }

 private:
  static constexpr double kWallHalfWidth = 0.03;
  static constexpr double kWallHalfLength = 0.35;
  /// The pixels that the square spans. One more on each side holds the edge of the spot.
  static constexpr double kSpan = Axes::kPixels - 3;

  [[nodiscard]] bool blocked(double x, double y) const {
    const double near = std::min(std::abs(x - 0.5), std::abs(y - 0.5));
    const double far = std::max(std::abs(x - 0.5), std::abs(y - 0.5));
    return far > 0.5 || (axes_.walls && near < kWallHalfWidth && far < kWallHalfLength);
  }

  /// A wall is thicker than a stride, but noise could carry the point over it.
  [[nodiscard]] bool crosses_wall(double x, double y, double x_next, double y_next) const {
    const auto crosses = [](double across, double along, double across_next, double along_next) {
      if ((across < 0.5) == (across_next < 0.5)) return false;
      const double share = (0.5 - across) / (across_next - across);
      return std::abs(along + share * (along_next - along) - 0.5) < kWallHalfLength;
    };
    return axes_.walls && (crosses(x, y, x_next, y_next) || crosses(y, x, y_next, x_next));
  }

  [[nodiscard]] float distance(std::span<const double> state, int goal) const {
    const double dx = state[0] - goals_[goal][0];
    const double dy = state[1] - goals_[goal][1];
    return std::sqrt(static_cast<float>(dx * dx + dy * dy));
  }

  /// A tent two pixels in radius, whose centre of mass is exactly `at`.
  static float glow(double at, int pixel) {
    return static_cast<float>(std::max(0.0, 1 - std::abs(1 + at * kSpan - pixel) / 2));
  }

  static void find_spot(std::span<const float> image, std::span<double> state) {
    double mass = 0;
    double column = 0;
    double row = 0;
    for (int down = 0; down < Axes::kPixels; ++down) {
      for (int across = 0; across < Axes::kPixels; ++across) {
        const double light = image[down * Axes::kPixels + across];
        mass += light;
        column += light * across;
        row += light * down;
      }
    }
    state[0] = (column / mass - 1) / kSpan;
    state[1] = 1 - (row / mass - 1) / kSpan;
  }

  /// The difference of two squared distances is linear in the position.
  void trilaterate(std::span<const float> distances, std::span<double> state) const {
    const auto power = [&](int i) {
      return goals_[i][0] * goals_[i][0] + goals_[i][1] * goals_[i][1] -
             static_cast<double>(distances[i]) * distances[i];
    };
    const auto line = [&](int i) {
      return std::array{goals_[i][0] - goals_[0][0], goals_[i][1] - goals_[0][1],
                        (power(i) - power(0)) / 2};
    };
    const auto [a, b, c] = line(1);
    const auto [d, e, f] = line(2);
    state[0] = (c * e - b * f) / (a * e - b * d);
    state[1] = (a * f - c * d) / (a * e - b * d);
  }

  Axes axes_;
  View view_;
  std::vector<std::array<double, 2>> goals_;
};

Matrix<double> one_goal_each(int first, int end) {
  auto tasks = Matrix<double>::zeros(end - first, AxesDynamics::kGoals);
  for (int goal = first; goal < end; ++goal) tasks(goal - first, goal) = 1;
  return tasks;
}

}  // namespace

Options Axes::options() {
  return {
      {"observation", &observation, {}, "position, distances (to the goals) or pixels"},
      {"goal", &goal, {0, AxesDynamics::kGoals - 1}, "the goal whose task gives the reward"},
      {"stop_at_goal", &stop_at_goal, {0, 1}, "1: reaching that goal ends the episode"},
      {"noise", &noise, kUnitInterval, "the standard deviation of noise added to each move"},
      {"discount", &discount, kUnitInterval, "the discount of returns"},
      {"time_limit", &time_limit, kNotNegative, "the most steps in an episode; 0 means no limit"},
  };
}

std::vector<std::array<double, 2>> Axes::goals() const {
  if (walls) {
    return {{0.25, 0.25}, {0.25, 0.75}, {0.75, 0.25}, {0.75, 0.75}, {0.4, 0.4}, {0.4, 0.6},
            {0.6, 0.4},   {0.6, 0.6},   {0.1, 0.3},   {0.7, 0.1},   {0.9, 0.7}, {0.3, 0.9}};
  }
  return {{0.78, 0.5}, {0.22, 0.5}, {0.5, 0.78}, {0.5, 0.22}, {0.94, 0.5}, {0.06, 0.5},
          {0.5, 0.94}, {0.5, 0.06}, {0.7, 0.7},  {0.3, 0.7},  {0.7, 0.3},  {0.3, 0.3}};
}

std::unique_ptr<Environment> Axes::make(int copies) const {
  using View = AxesDynamics::View;
  check_options(kName, Axes(*this).options());
  const std::array<std::string, 3> views = {"position", "distances", "pixels"};
  const auto index = std::ranges::find(views, observation) - views.begin();
  if (index == std::ssize(views)) {
    throw InputError(fmt::format("{}.observation is \"{}\"; {}", kName, observation,
                                 suggest(observation, views)));
  }
  const auto view = static_cast<View>(index);
  Space space{
      .actions = 4,
      .shape = {view == View::position ? 2 : AxesDynamics::kGoals},
      .signals = {"reward", {std::string(Space::kPhi), AxesDynamics::kGoals}},
      .discount = discount,
      .copies = copies,
      .training_tasks = one_goal_each(0, AxesDynamics::kTrainingGoals),
      .test_tasks = one_goal_each(AxesDynamics::kTrainingGoals, AxesDynamics::kGoals),
      .dynamics = std::make_shared<AxesDynamics>(*this, view),
  };
  if (view == View::pixels) {
    space.shape = {1, kPixels, kPixels};
    space.features = FeatureMap(kPixels * kPixels);
  }
  space.low.assign(space.inputs(), 0);
  space.high.assign(space.inputs(), view == View::distances ? std::sqrt(2.0) : 1);
  return std::make_unique<Simulation>(std::move(space), time_limit);
}

AxesWalls::AxesWalls() {
  walls = true;
  discount = 0.98;
  time_limit = 60;
}

}  // namespace erelong
