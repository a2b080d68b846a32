#include "cli/plant.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "erelong/base/random.h"

namespace erelong::cli {
namespace {

/// Users draw warm water from a tank. A pump holds the level by letting in cold water, and a
/// thermostat switches a heater. Each step is one second.
class Plant {
 public:
  explicit Plant(int seed) : random_(seed) {}

  std::string next_row() {
    demand_ += (1.0 - demand_) / 200 + 0.02 * random_.normal();
    const double outflow = std::max(demand_, 0.0) * std::sqrt(level_);
    pump_ += (std::clamp(1.0 + 4 * (1.0 - level_), 0.0, 2.5) - pump_) / 15;
    level_ = std::max(level_ + (pump_ - outflow) / kLitresPerMetre, 0.05);

    if (std::abs(temperature_ - kSetPoint) > 1) heating_ = temperature_ < kSetPoint;
    element_ += ((heating_ ? kHeaterPower : 0) - element_) / 10;
    const double warming = element_ / kHeatCapacity - pump_ * (temperature_ - kInletTemperature);
    temperature_ += warming / (kLitresPerMetre * level_);

    const double flow = measured(outflow, 0.04);
    const double level = measured(level_, 0.005);
    const double pressure = measured(1.0 + 0.1 * level_ + 0.8 * pump_ * pump_, 0.05);
    const double current = measured(2.0 + 3.0 * pump_, 0.1);
    const double power = measured(element_, 1.5);
    const double temperature = measured(temperature_, 0.1);
    return fmt::format("{},{:.3f},{:.4f},{:.3f},{:.2f},{:.1f},{:.2f}\n", time_++, flow, level,
                       pressure, current, power, temperature);
  }

  static constexpr const char* kHeader =
      "Time (s),Outflow (L/s),Tank level (m),Pump pressure (bar),Pump current (A),"
      "Heater power (kW),Water temperature (degC)\n";

 private:
  static constexpr double kLitresPerMetre = 150;
  static constexpr double kHeaterPower = 220;
  static constexpr double kHeatCapacity = 4.18;
  static constexpr double kInletTemperature = 15;
  static constexpr double kSetPoint = 40;

  double measured(double value, double noise) { return value + noise * random_.normal(); }

  Random random_;
  int time_ = 0;
  double demand_ = 1;
  double level_ = 1;
  double pump_ = 1;
  double element_ = 0;
  double temperature_ = kSetPoint;
  bool heating_ = false;
};

}  // namespace

LogSource plant(int rows, int seed) {
  return {kPlantName, [tank = Plant(seed), text = std::string(Plant::kHeader),
                       rows](std::span<char> room) mutable {
            for (; rows > 0 && text.size() < room.size(); --rows) text += tank.next_row();
            const std::size_t count = text.copy(room.data(), room.size());
            text.erase(0, count);
            return count;
          }};
}

}  // namespace erelong::cli
