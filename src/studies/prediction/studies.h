#pragma once

#include <string>
#include <string_view>

#include "erelong/studies/study.h"

namespace erelong::prediction {

struct CollisionStudy {
  static constexpr std::string_view kName = "collision";
  static constexpr std::string_view kHelp =
      "every off-policy rule on Collision and Baird's example";

  int steps = 20'000;
  int runs = 50;
  int tuning_runs = 20;

  Options options();
  [[nodiscard]] Findings make(const Laboratory& laboratory) const;
};

struct HordeStudy {
  static constexpr std::string_view kName = "horde";
  static constexpr std::string_view kHelp =
      "eight hallway policies learned off-policy from one stream, against exact values";

  int steps = 50'000;
  int runs = 10;
  int tuning_runs = 2;
  std::string features = "6x6+1+1 6x6+2+5 6x6+4+2 6x6+5+4";

  Options options();
  [[nodiscard]] Findings make(const Laboratory& laboratory) const;
};

}  // namespace erelong::prediction
