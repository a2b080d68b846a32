#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "erelong/studies/study.h"

namespace erelong {

/// A setting to search, uniformly or in its logarithm.
struct Knob {
  std::string name;
  double low;
  double high;
  bool logarithmic = true;
  bool whole = false;
};

/// How hard to search. Rivals get the same.
struct Effort {
  /// Points that cover the ranges, and then points near the best so far, in three rounds.
  int points = 64;
  int local_points = 48;
  int seeds = 6;
  /// The best points are run again on more seeds, and the best of those wins.
  int finalists = 5;
  int final_seeds = 30;
};

/// The cost of one run with settings such as "step_size=0.1, trace_decay=0.4". Threads call it.
using Cost = std::function<double(const std::string& settings, std::uint64_t seed)>;

/// The settings of lowest mean cost, to three digits. A NaN counts as infinite. It uses tuning
/// seeds only.
std::string tune(const Laboratory& laboratory, std::string_view stage,
                 const std::vector<Knob>& knobs, const Cost& cost, const Effort& effort = {});

}  // namespace erelong
