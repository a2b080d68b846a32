#include "cli/forecast_job.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "cli/plant.h"
#include "erelong/base/error.h"

namespace erelong::cli {
namespace {

constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

}  // namespace

Argument ForecastSettings::log_argument() {
  return {"LOG", &log, "a log file, - for standard input, or plant for a simulated plant"};
}

Options ForecastSettings::options(Options own) {
  own.push_back({"out", &out, {}, "a file for the predictions, or - for standard output"});
  own.push_back({"steps", &steps, {.low = 1}, "the rows of a simulated source"});
  own.push_back(seed_option(seed));
  own.push_back(threads_option(threads));
  for (const Option& option : reading.options()) own.push_back(option);
  return own;
}

NamedPath ForecastSettings::log_path() const {
  if (log == kPlantName) return {};
  return {"the log", log == "-" ? "/dev/stdin" : log};
}

LogSource ForecastSettings::open_log(Outputs& outputs) const {
  LogSource source = log == kPlantName ? plant(steps, seed)
                     : log == "-"      ? LogSource::standard_input()
                                       : LogSource::file(log);
  source.read = [&outputs, read = std::move(source.read)](std::span<char> room) {
    outputs.flush();
    return read(room);
  };
  return source;
}

Checkpoint load_model(const std::string& path) {
  Checkpoint checkpoint = Checkpoint::load(path);
  checkpoint.expect_kind(Forecaster::kKind);
  return checkpoint;
}

int forecast(const Context& context, const std::string& log, LogReader& reader,
             const Forecaster& forecaster, Outputs& outputs,
             const std::function<std::span<const double>(const LogRow&)>& answer) {
  Report reading;
  reading.add("log", log);
  add_reading(reading, reader.describe());
  reading.print(context.err, false);

  outputs.write_names(forecaster.names());
  std::int64_t rows = 0;
  bool answered = false;
  for (; const LogRow* row = reader.next(); ++rows) {
    const std::span<const double> predictions = answer(*row);
    answered =
        answered || std::ranges::any_of(predictions, [](double p) { return !std::isnan(p); });
    outputs.write_row(predictions);
  }
  Report notes;
  notes.add_list("notes", reader.notes());
  notes.print(context.err, false);
  if (rows > 0 && !answered) throw InputError(fmt::format("{} has no numeric rows", log));

  if (outputs.saves()) {
    Checkpoint checkpoint{std::string(Forecaster::kKind)};
    reader.save(checkpoint, kReaderPart);
    forecaster.save(checkpoint, kForecasterPart);
    outputs.write_model(checkpoint);
  }
  outputs.commit();

  Report results;
  if (context.json) {
    results.add("log", log);
    add_reading(results, reader.describe());
    results.add_list("notes", reader.notes());
  }
  results.add("rows", rows);
  add_scores(results, forecaster);
  results.print(outputs.uses_stream() ? context.err : context.out, context.json);
  return forecaster.diverged().empty() ? kSuccess : kDiverged;
}

void add_reading(Report& report, const LogDescription& description) {
  report.add("separator", description.separator);
  report.add("decimal_mark", description.decimal);
  report.add("header", description.header);
  report.add("clock", description.clock);
  report.add("period_in_seconds", description.period.value_or(kUnknown));
  Report::Table left_out{{"column", "reason"}};
  for (const auto& [column, reason] : description.left_out)
    left_out.rows.push_back({column, reason});
  report.add_table("left_out", std::move(left_out));
}

void add_scores(Report& report, const Forecaster& forecaster) {
  report.add("target", "NAME@H is NAME's fading average over the next H rows, not its value then");
  const std::vector<std::string> names = forecaster.names();
  const std::vector<Score> scores = forecaster.scores();
  Report::Table table{{"question", "rows", "rms_error", "persistence_error", "ratio"}};
  double sum_of_logs = 0;
  double ratios = 0;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Score& score = scores[i];
    table.rows.push_back(
        {names[i], score.rows, score.error, score.persistence_error, score.ratio()});
    if (std::isnan(score.ratio())) continue;
    sum_of_logs += std::log(score.ratio());
    ratios += 1;
  }
  report.add_table("scores", std::move(table));
  const double mean = ratios > 0 ? std::exp(sum_of_logs / ratios) : kUnknown;
  report.add("mean_ratio", mean);
  report.add("verdict",
             ratios == 0 ? "nothing is scored yet; that takes 100 rows, four horizons more, and a "
                           "signal that varies"
             : mean < 1  ? fmt::format("{:.0f}% less error than persistence", 100 * (1 - mean))
                         : "no better than persistence");
  add_diverged(report, forecaster.diverged());
}

void add_diverged(Report& report, const std::vector<Divergence>& diverged) {
  Report::Table table{{"question", "step"}};
  for (const auto& [gvf, step] : diverged) table.rows.push_back({gvf, step});
  report.add_table("diverged", std::move(table));
}

}  // namespace erelong::cli
