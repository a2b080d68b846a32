#include <fmt/core.h>

#include <cmath>

#include "studies/deep/contest.h"
#include "studies/deep/studies.h"

namespace erelong::trials {
namespace {

constexpr double kGoodScore = 0.8;

/// Where a curve first reaches `kGoodScore`, between its points in the logarithm of the steps. It
/// is the first point if the curve starts above, and the last if it never gets there.
double steps_to_good(const std::vector<double>& steps, const std::vector<double>& scores) {
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (!(scores[i] >= kGoodScore)) continue;
    if (i == 0) return steps[0];
    const double share = (kGoodScore - scores[i - 1]) / (scores[i] - scores[i - 1]);
    return steps[i - 1] * std::pow(steps[i] / steps[i - 1], share);
  }
  return steps.back();
}

/// The steps that a method's mean curve needs, and then those that the ends of its band do.
Estimate steps_needed(const Sheet& sheet, Method method, const std::vector<double>& steps) {
  const document::Curve curve = sheet.curve(name_of(method), steps);
  return {steps_to_good(steps, curve.y), steps_to_good(steps, curve.high),
          steps_to_good(steps, curve.low)};
}

void add_ratios(const Sheet& sheet, const Contest& contest, Findings& findings) {
  const Estimate ours = steps_needed(sheet, Method::dynamic, contest.model_steps);
  const auto needed = [&](Method method) {
    return steps_needed(sheet, method, contest.rival_steps);
  };
  const Estimate single = needed(Method::single);
  const Estimate matched = needed(Method::matched);
  const auto add = [&](const char* figure, const char* rival, const Estimate& theirs) {
    findings.figures.push_back({figure, theirs.value / ours.value});
    const bool never = theirs.value == contest.rival_steps.back();
    findings.claims.push_back(
        {"erelong", fmt::format("Dynamic SF reaches {} in fewer steps than {}.", kGoodScore, rival),
         fmt::format("{:.0f} [{:.0f}, {:.0f}] steps against {}{:.0f} [{:.0f}, {:.0f}]", ours.value,
                     ours.low, ours.high, never ? "more than " : "", theirs.value, theirs.low,
                     theirs.high),
         verdict_on({theirs.value - ours.value, theirs.low - ours.high, theirs.high - ours.low})});
  };
  // At equal size, SFDQN has either a narrow network for each training task or one wide one.
  add("steps_ratio", "the better SFDQN of its size",
      single.value < matched.value ? single : matched);
  add("wide_steps_ratio", "SFDQN of four times its size", needed(Method::gpi));
  add("products_steps_ratio", "SFDQN with products", needed(Method::products));
  add("relabelled_steps_ratio", "relabelled DQN", needed(Method::relabelled));
  add("no_sketch_steps_ratio", "it does with no sketch", needed(Method::plain));
}

}  // namespace

Findings ReacherStudy::make(const Laboratory& laboratory) const {
  Sheet sheet(laboratory, Course::reacher(laboratory, 8));
  if (tune != 0) tune_again(laboratory, sheet.course);
  Contest contest{.model_steps = {25, 50, 75, 125, 250, 1000, 8000},
                  .rival_steps = {250, 500, 1000, 2000, 8000},
                  .most_steps = 8000,
                  .online_steps = {125, 500, 2000}};
  if (laboratory.quick) {
    contest.model_steps = contest.rival_steps = {1000, 8000};
    contest.online_steps = {40, 60};
  }
  Findings findings;
  contest.hold(sheet, {1000, 8000}, findings);
  add_ratios(sheet, contest, findings);
  return findings;
}

}  // namespace erelong::trials
