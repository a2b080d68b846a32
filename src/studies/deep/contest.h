#pragma once

#include <vector>

#include "studies/deep/sheet.h"

namespace erelong::trials {

/// Learned models against stored successor features on one course, as both `axes` and `reacher`
/// hold it. Each list is of steps of the environment.
struct Contest {
  /// Those of dynamic SF with its sketch, and those of all the others.
  std::vector<double> model_steps;
  std::vector<double> rival_steps;
  /// In both lists. All are compared in full there, with learned features too.
  int most_steps;
  std::vector<double> online_steps;

  /// Runs it, and adds the figures for learned features and for each of `reported`. A method's
  /// points are then on the sheet, `at` its name and steps.
  void hold(Sheet& sheet, const std::vector<int>& reported, Findings& findings) const;
};

}  // namespace erelong::trials
