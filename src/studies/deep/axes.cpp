#include "studies/deep/contest.h"
#include "studies/deep/studies.h"

namespace erelong::trials {

Findings AxesStudy::make(const Laboratory& laboratory) const {
  Sheet sheet(laboratory, Course::axes(laboratory, 16));
  if (tune != 0) tune_again(laboratory, sheet.course);
  const std::vector<double> steps = {50, 125, 500, 2000};
  Contest contest{.model_steps = steps,
                  .rival_steps = steps,
                  .most_steps = 2000,
                  .online_steps = {125, 250, 500, 1000}};
  if (laboratory.quick) contest.online_steps = {40, 60};
  Findings findings;
  contest.hold(sheet, {500, 2000}, findings);
  return findings;
}

}  // namespace erelong::trials
