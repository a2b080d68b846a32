#include "erelong/envs/mountain_car.h"

#include <algorithm>
#include <cmath>

#include "envs/episode_options.h"
#include "erelong/envs/simulation.h"
#include "erelong/linear/features.h"

namespace erelong {
namespace {

class CarDynamics final : public Dynamics {
 public:
  static constexpr double kLeftWall = -1.2;
  static constexpr double kGoal = 0.5;
  static constexpr double kRightWall = 0.6;
  static constexpr double kTopSpeed = 0.07;

  [[nodiscard]] int state_size() const override { return 2; }
  [[nodiscard]] bool deterministic() const override { return true; }

  void start(std::span<double> state, Random& random) const override {
    state[0] = random.uniform(-0.6, -0.4);
    state[1] = 0;
  }

  bool step(std::span<double> state, int action, std::span<float> signals,
            Random& /*random*/) const override {
    signals[0] = -1;
    observe(state, signals.subspan(1, 2));
    double& position = state[0];
    double& velocity = state[1];
    velocity += 0.001 * (action - 1) - 0.0025 * std::cos(3 * position);
    velocity = std::clamp(velocity, -kTopSpeed, kTopSpeed);
    position = std::clamp(position + velocity, kLeftWall, kRightWall);
    if (position == kLeftWall) velocity = std::max(velocity, 0.0);
    observe(state, signals.subspan(3, 2));
    return position >= kGoal && velocity >= 0;
  }

  void observe(std::span<const double> state, std::span<float> values) const override {
    values[0] = static_cast<float>(state[0]);
    values[1] = static_cast<float>(state[1]);
  }

  bool recover(const Observation& x, std::span<double> state) const override {
    std::ranges::copy(x.values, state.begin());
    return true;
  }
};

}  // namespace

Options MountainCar::options() {
  return {
      {"tilings", &tilings, {.low = 1, .high = 64}, "the number of grids over the observation"},
      {"tiles", &tiles, {.low = 1, .high = 256}, "tiles across each of position and velocity"},
      discount_option(discount),
      time_limit_option(time_limit),
  };
}

std::unique_ptr<Environment> MountainCar::make(int copies) const {
  Space space{.actions = 3,
              .shape = {2},
              .low = {CarDynamics::kLeftWall, -CarDynamics::kTopSpeed},
              .high = {CarDynamics::kRightWall, CarDynamics::kTopSpeed},
              .signals = {"reward", "position", "velocity", "position_next", "velocity_next"},
              .discount = discount,
              .copies = copies,
              .dynamics = std::make_shared<CarDynamics>()};
  space.features =
      TileCoding{.low = space.low, .high = space.high, .tilings = tilings, .tiles = {tiles}};
  return std::make_unique<Simulation>(std::move(space), time_limit);
}

}  // namespace erelong
