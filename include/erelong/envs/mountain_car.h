#pragma once

#include <memory>
#include <string_view>

#include "erelong/base/options.h"
#include "erelong/envs/environment.h"

namespace erelong {

/// A car that must swing to and fro to climb out of a valley (Sutton and Barto 2018, example 10.1).
/// It sees its position and velocity. The actions push left, coast and push right, and each pays
/// −1. The signals are reward, position, velocity, position_next and velocity_next.
struct MountainCar {
  static constexpr std::string_view kName = "mountain-car";
  static constexpr std::string_view kHelp = "swing a weak car out of a valley, with tile features";

  int tilings = 8;
  int tiles = 8;
  double discount = 0.99;
  int time_limit = 1000;

  Options options();
  [[nodiscard]] std::unique_ptr<Environment> make(int copies = 1) const;
};

}  // namespace erelong
