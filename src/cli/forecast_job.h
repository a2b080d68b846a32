#pragma once

#include <functional>
#include <span>
#include <string>

#include "cli/outputs.h"
#include "cli/verb.h"
#include "erelong/logs/feed.h"
#include "erelong/logs/forecaster.h"
#include "erelong/logs/reader.h"

// What `learn` and `predict` share: a log goes in, and predictions and scores come out.

namespace erelong::cli {

/// The prefixes of the two parts of a saved model.
inline constexpr const char* kReaderPart = "reader.";
inline constexpr const char* kForecasterPart = "forecaster.";

/// The settings of both verbs.
struct ForecastSettings {
  /// A path, "-" for standard input, or "plant".
  std::string log;
  std::string out;
  int steps = 20'000;
  int seed = 0;
  int threads = 1;
  LogOptions reading;

  Argument log_argument();
  /// `own` and then the shared options.
  Options options(Options own);
  /// The file that `log` names; empty for a simulated source.
  [[nodiscard]] NamedPath log_path() const;
  /// Opens the log. The rows in `outputs` are passed on before each wait for more of it.
  [[nodiscard]] LogSource open_log(Outputs& outputs) const;
};

/// Loads a checkpoint that `learn --save` wrote.
Checkpoint load_model(const std::string& path);

/// Gives each row to `answer` and writes what it returns. Then it saves the model, replaces the
/// output files and prints the results. Returns the exit status.
int forecast(const Context& context, const std::string& log, LogReader& reader,
             const Forecaster& forecaster, Outputs& outputs,
             const std::function<std::span<const double>(const LogRow&)>& answer);

void add_reading(Report& report, const LogDescription& description);
void add_scores(Report& report, const Forecaster& forecaster);
void add_diverged(Report& report, const std::vector<Divergence>& diverged);

}  // namespace erelong::cli
