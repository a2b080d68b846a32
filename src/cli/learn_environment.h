#pragma once

#include <optional>
#include <string>

#include "cli/forecast_job.h"
#include "cli/verb.h"

namespace erelong::cli {

/// The environment that the argument of `learn` names; none when it is a log. A file is a log,
/// unless its name ends in .map or has "env:" before it.
std::optional<EnvironmentRecipe> environment_to_learn(Catalog& catalog, const std::string& source);

/// `learn ENV`: a Horde learns the questions while the environment's behaviour acts. Returns the
/// exit status.
int learn_environment(const Context& context, const ForecastSettings& settings,
                      const std::string& rule, EnvironmentRecipe environment);
/// The same as a run of a sweep.
Outcome measure_environment(const Context& context, const Check& check,
                            const ForecastSettings& settings, const std::string& rule,
                            const EnvironmentRecipe& environment);

}  // namespace erelong::cli
