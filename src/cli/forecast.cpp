#include <unistd.h>

#include <csignal>
#include <utility>

#include "cli/forecast_job.h"
#include "cli/learn_environment.h"
#include "cli/plant.h"
#include "cli/progress.h"
#include "cli/stop_signals.h"
#include "cli/summary.h"
#include "cli/verb.h"
#include "erelong/base/error.h"

namespace erelong::cli {
namespace {

/// The verbs `learn` and `predict`.
class Forecasting final : public JobVerb {
 public:
  explicit Forecasting(bool learning) : settings_{.learning = learning} {}

  [[nodiscard]] std::string_view name() const override {
    return settings_.learning ? "learn" : "predict";
  }
  [[nodiscard]] std::string_view help() const override {
    return settings_.learning
               ? "Learn to answer questions about a log or an environment, and score the answers"
               : "Answer questions about a log with a frozen model";
  }

  std::vector<Argument> arguments() override {
    if (settings_.learning) {
      return {{"LOG", &settings_.log,
               "a log file, - for standard input, plant for a simulated plant, or an environment"}};
    }
    return {{"MODEL", &settings_.model, "a file from learn --save"},
            {"LOG", &settings_.log,
             "a log file, - for standard input, or plant for a simulated plant"}};
  }
  Options options() override {
    Options all = settings_.options();
    if (settings_.learning)
      all.push_back({"rule",
                     &rule_,
                     {},
                     "for an environment: the learning rule, such as 'td(step_size=0.1)'"});
    return all;
  }
  std::vector<ListOption> lists() override {
    return {{"ask", &settings_.asks, "a question, such as 'time until Pressure > 4 within 2h'"}};
  }

  void prepare(Catalog& catalog) override {
    if (settings_.learning && settings_.log != kPlantName)
      environment_ = environment_to_learn(catalog, settings_.log);
  }
  std::vector<Section> sections() override {
    if (!environment_) return {};
    return {{"env", environment_->name(), environment_->options()}};
  }

  int run(const Context& context) override {
    settings_.config = context.config;
    settle_steps(context);
    if (environment_) return learn_environment(context, settings_, rule_, *environment_);
    if (!rule_.empty()) throw InputError("--rule is for an environment; a log has its own learner");
    if (!settings_.learning && settings_.model.empty()) throw InputError("MODEL is empty");
    // A live stream may never end, so its answers are its results.
    if (settings_.log == "-" && settings_.out.empty() && !context.json) settings_.out = "-";
    if (!settings_.extra.empty() && settings_.out.empty()) {
      throw InputError("--extra adds columns to the predictions; give --out too");
    }
    // The signal is raised again only once the job has removed its temporary files.
    std::optional<StopSignals> signals;
    ForecastJob job(settings_, context.out);
    LogSource source = settings_.open_log();
    const bool streams = settings_.out == "-";
    const int descriptor = source.descriptor;
    Progress progress(context.err, !streams || ::isatty(STDOUT_FILENO) == 0);
    signals.emplace();
    job.open(std::move(source), [&] {
      progress.show_rows(job.rows(), descriptor);
      return StopSignals::received() != 0;
    });
    signals->remove_if_killed(job.temporary_path());
    progress.clear();

    Report reading;
    job.add_reading(reading);
    reading.print(context.err, false);
    while (job.step() != nullptr) {
    }
    progress.clear();
    Report notes;
    job.add_notes(notes);
    notes.print(context.err, false);
    job.finish();
    progress.clear();

    Report results;
    if (context.json) {
      job.add_reading(results);
      job.add_notes(results);
    }
    job.add_results(results, context.json);
    if (StopSignals::received() != 0) {
      results.add("stopped", settings_.save.empty()
                                 ? "by a signal"
                                 : "by a signal; go on with --resume " + settings_.save);
    }
    if (StopSignals::received() != SIGPIPE) {
      results.print(streams ? context.err : context.out, context.json);
    }
    return job.forecaster().diverged().empty() ? kSuccess : kDiverged;
  }

  Outcome measure(const Context& context, const Check& check) override {
    settle_steps(context);
    if (environment_) return measure_environment(context, check, settings_, rule_, *environment_);
    ForecastJob job(settings_, context.out);
    job.open(settings_.open_log(), [&] {
      check();
      return false;
    });
    // Logs differ in length, and all share these rows.
    constexpr std::int64_t kFirstPoint = 256;
    Outcome outcome;
    for (std::int64_t next = kFirstPoint; job.step() != nullptr;) {
      if (job.rows() < next) continue;
      outcome.at.push_back(static_cast<double>(std::exchange(next, 2 * next)));
      for (const Metric& ratio : mean_ratios(job.forecaster().scores())) {
        outcome.curves[ratio.name].push_back(ratio.value);
      }
    }
    job.finish();
    outcome.figures = mean_ratios(job.forecaster().scores());
    outcome.figures.insert(
        outcome.figures.end(),
        {{"rows", static_cast<double>(job.rows())},
         {"signals", static_cast<double>(job.forecaster().columns().signals.size())},
         {"alarms", static_cast<double>(job.forecaster().surprise().alarm_count())}});
    note_diverged(outcome, job.forecaster().diverged());
    return outcome;
  }

 private:
  /// A random walk finds an environment's rewards only now and then.
  void settle_steps(const Context& context) {
    if (environment_ && !context.given.contains("steps")) settings_.steps = 200'000;
  }

  ForecastSettings settings_;
  std::string rule_;
  std::optional<EnvironmentRecipe> environment_;
};

}  // namespace

std::unique_ptr<JobVerb> learn_job() { return std::make_unique<Forecasting>(true); }
std::unique_ptr<Verb> learn_verb() { return learn_job(); }
std::unique_ptr<Verb> predict_verb() { return std::make_unique<Forecasting>(false); }

}  // namespace erelong::cli
