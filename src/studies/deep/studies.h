#pragma once

#include <string>
#include <string_view>

#include "erelong/studies/study.h"

namespace erelong::trials {

/// What the studies `axes` and `reacher` can be told.
struct Tunable {
  int tune = 0;

  Options options() {
    return {{"tune", &tune, {0, 1}, "1: search for the settings again, on validation tasks"}};
  }
};

struct AxesStudy : Tunable {
  static constexpr std::string_view kName = "axes";
  static constexpr std::string_view kHelp =
      "transfer to held-out goals in a square: a learned model against SFDQN";

  [[nodiscard]] Findings make(const Laboratory& laboratory) const;
};

struct ReacherStudy : Tunable {
  static constexpr std::string_view kName = "reacher";
  static constexpr std::string_view kHelp =
      "transfer to held-out targets of an arm: a learned model against SFDQN";

  [[nodiscard]] Findings make(const Laboratory& laboratory) const;
};

struct AblationStudy {
  static constexpr std::string_view kName = "successor-ablations";
  static constexpr std::string_view kHelp =
      "an answer to each question that Policy Agnostic Successor Features poses";

  std::string part = "all";

  Options options() {
    return {{"part", &part, {}, "all, training, scope, equivalence, benefits or ablations"}};
  }
  [[nodiscard]] Findings make(const Laboratory& laboratory) const;
};

}  // namespace erelong::trials
