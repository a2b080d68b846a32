#pragma once

#include <vector>

#include "cli/outcome.h"
#include "cli/report.h"
#include "erelong/logs/forecaster.h"
#include "erelong/logs/reader.h"

namespace erelong::cli {

void add_description(Report& report, const LogDescription& description);
/// The scores, evidence and alarms: all of them for `json`, and else as many as fit a screen.
/// A `hindrance` says what kept the forecaster from learning, and goes into the verdict.
void add_summary(Report& report, const Forecaster& forecaster, bool json,
                 const std::string& hindrance = "");
void add_diverged(Report& report, const std::vector<Divergence>& diverged);
void note_diverged(Outcome& outcome, const std::vector<Divergence>& diverged);

/// The mean error over that of persistence, and over that of the moving averages.
std::vector<Metric> mean_ratios(const std::vector<Score>& scores);

}  // namespace erelong::cli
