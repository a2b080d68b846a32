#pragma once

#include <string>
#include <string_view>

#include "erelong/studies/study.h"

namespace erelong::gradient {

class Contest;

struct PolicyGradientStudy {
  static constexpr std::string_view kName = "policy-gradient";
  static constexpr std::string_view kHelp =
      "the batch policy gradient: sampled, as a GVF, and through successor features";
  std::string part = "all";
  int tune = 0;

  Options options();
  [[nodiscard]] Findings make(const Laboratory& laboratory) const;
};

struct ActorCriticStudy {
  static constexpr std::string_view kName = "actor-critic";
  static constexpr std::string_view kHelp =
      "Algorithm 1 against actor-critic, and faster learners against AC(lambda)";
  std::string part = "all";
  int tune = 0;

  Options options();
  [[nodiscard]] Findings make(const Laboratory& laboratory) const;
};

/// The parts of that study which go beyond the paper.
void show_faster_in_rooms(Contest& contest);
void show_faster_in_maze(Contest& contest);
void show_defaults(Contest& contest);

}  // namespace erelong::gradient
