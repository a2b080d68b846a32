#pragma once

#include <string_view>

#include "erelong/studies/study.h"

namespace erelong::gradient {

struct PolicyGradientStudy {
  static constexpr std::string_view kName = "policy-gradient";
  static constexpr std::string_view kHelp =
      "the batch policy gradient: sampled, as a GVF, and through successor features";
  int tune = 0;

  Options options();
  [[nodiscard]] Findings make(const Laboratory& laboratory) const;
};

struct ActorCriticStudy {
  static constexpr std::string_view kName = "actor-critic";
  static constexpr std::string_view kHelp =
      "Algorithm 1 against actor-critic, and faster learners against AC(lambda)";
  int tune = 0;

  Options options();
  [[nodiscard]] Findings make(const Laboratory& laboratory) const;
};

}  // namespace erelong::gradient
