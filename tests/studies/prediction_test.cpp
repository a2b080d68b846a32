#include <gtest/gtest.h>

#include <map>
#include <string>

#include "studies/prediction/studies.h"

namespace erelong::prediction {
namespace {

std::map<std::string, double> figures_of(const Findings& findings) {
  std::map<std::string, double> figures;
  for (const Metric& figure : findings.figures) figures[figure.name] = figure.value;
  return figures;
}

TEST(CollisionStudy, LstdNearsTheFloorAndGtdSurvivesBaird) {
  const auto figures = figures_of(CollisionStudy().make({.quick = true, .threads = 1}));
  EXPECT_GT(figures.at("lstd_error"), figures.at("least_possible_error"));
  // From zero weights the error starts at 0.69.
  EXPECT_LT(figures.at("lstd_error"), figures.at("least_possible_error") + 0.1);
  // On Baird's example it starts at 5.3.
  EXPECT_GT(figures.at("baird_td_final_error"), 10);
  EXPECT_LT(figures.at("baird_gtd_final_error"), 5);
}

TEST(HordeStudy, OneStreamTeachesAllEightPolicies) {
  const auto figures = figures_of(HordeStudy{.runs = 1}.make({.quick = true, .threads = 1}));
  EXPECT_GT(figures.at("best_final_error"), figures.at("least_possible_error"));
  // The error starts at 0.72, and a quick run has 2,000 steps.
  EXPECT_LT(figures.at("best_final_error"), 0.4);
}

}  // namespace
}  // namespace erelong::prediction
