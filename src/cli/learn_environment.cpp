#include "cli/learn_environment.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <numeric>

#include "cli/environment_questions.h"
#include "cli/horde_check.h"
#include "cli/progress.h"
#include "cli/saved_settings.h"
#include "cli/stop_signals.h"
#include "cli/summary.h"
#include "erelong/agents/behaviour.h"
#include "erelong/agents/horde_feed.h"
#include "erelong/agents/run.h"
#include "erelong/gvf/questions.h"
#include "erelong/logs/horizon.h"
#include "studies/files.h"

namespace erelong::cli {
namespace {

/// The steps between looks at the clock and the signals.
constexpr std::int64_t kStride = 256;

void refuse_log_settings(const Context& context) {
  constexpr std::array<std::string_view, 10> kShared{"horizons",   "out",    "report", "save",
                                                     "save_every", "resume", "steps",  "seed",
                                                     "threads",    "rule"};
  for (const std::string& key : context.given) {
    if (key.starts_with("env.") || std::ranges::count(kShared, key) > 0) continue;
    throw InputError(key + " is a setting for logs, and this is an environment");
  }
}

std::vector<Gvf> asked_of(const ForecastSettings& settings, const Space& space) {
  if (settings.horizons.empty()) return environment_questions(settings.asks, space);
  std::vector<Gvf> gvfs;
  for (const Channel& channel : space.signals) {
    if (channel.name.ends_with("_next")) continue;
    for (const Horizon& horizon : parse_horizons(settings.horizons)) {
      if (horizon.timed) throw InputError("an environment has no clock; give --horizons in steps");
      gvfs.push_back(questions::fading_average(channel.name + "@" + horizon.label,
                                               signal(channel.name), horizon.length));
    }
  }
  if (settings.asks.empty()) return gvfs;
  for (Gvf& gvf : environment_questions(settings.asks, space)) gvfs.push_back(std::move(gvf));
  return gvfs;
}

/// Takes the environment's saved settings.
Checkpoint load_horde_run(const Context& context, const ForecastSettings& settings,
                          const std::string& rule, EnvironmentRecipe& environment) {
  Checkpoint saved = Checkpoint::load(settings.model);
  saved.expect_kind(Horde::kKind);
  if (!saved.has("environment.name")) throw InputError(settings.model + " was not saved by learn");
  if (!settings.asks.empty() || !settings.horizons.empty() || !rule.empty()) {
    throw InputError("a resumed model keeps its questions and its rule; leave them out");
  }
  EnvironmentRecipe kept = context.catalog.environment(saved.text("environment.name"))
                               .parse(saved.text("environment.settings"));
  refuse_changes(context, "env", environment, kept);
  environment = std::move(kept);
  return saved;
}

/// A Horde, and the run that feeds it.
struct HordeRun {
  HordeRun(const EnvironmentRecipe& made_by, const ForecastSettings& settings,
           const std::string& rule, const std::optional<Checkpoint>& saved)
      : recipe(made_by),
        environment(recipe.make(1)),
        horde(saved ? Horde::load(*saved, "")
                    : make_horde(asked_of(settings, environment->space()), environment->space(),
                                 rule.empty() ? std::optional<Rule>() : parse_rule(rule),
                                 /*fixed_behaviour=*/true)),
        behaviour(*environment, settings.seed),
        run(behaviour, *environment, settings.seed),
        check(horde, *environment) {
    horde.set_threads(settings.threads);
    if (saved) carry(Fields::reading(*saved));
  }

  void carry(const Fields& fields) {
    behaviour.carry(fields.under("behaviour"));
    run.carry(fields.under("run"));
    check.carry(fields.under("check"));
  }

  /// Lets the Horde learn the run's steps, with its predictions going to `out`.
  void feed(PredictionsFile& out) {
    out.open(horde.plan().column_names());
    run.on_steps = [this, &out](std::span<const Step> steps) {
      for (const Step& step : steps) {
        const std::span<const float> predictions = horde.learn(step.transition);
        check.count(step.transition.x, predictions);
        out.write_row(predictions);
      }
    };
  }

  void write(PredictionsFile& out, const Destination& model, const Destination& page) {
    if (model) save(model.path());
    out.commit();
    if (!page) return;
    write_whole(page.path(),
                document::to_html("Answers learned on " + recipe.name(), check.page()));
  }

  /// It opens as a plain Horde too.
  void save(const std::string& path) {
    Checkpoint checkpoint{std::string(Horde::kKind)};
    horde.save(checkpoint, "");
    checkpoint.put_text("environment.name", recipe.name());
    checkpoint.put_text("environment.settings", recipe.settings());
    carry(Fields::writing(checkpoint));
    checkpoint.save(path);
  }

  EnvironmentRecipe recipe;
  std::unique_ptr<Environment> environment;
  Horde horde;
  Behaviour behaviour;
  Run run;
  HordeCheck check;
};

void take_steps(HordeRun& job, const ForecastSettings& settings, const Destination& model,
                PredictionsFile& out, Progress& progress) {
  using Clock = std::chrono::steady_clock;
  const std::int64_t first = job.run.steps();
  const std::int64_t last = first + settings.steps;
  std::int64_t measure_at = first;
  for (auto saved = Clock::now(); job.run.steps() < last && StopSignals::received() == 0;) {
    if (job.run.steps() >= measure_at) {
      if (!settings.report.empty()) job.check.record();
      measure_at += settings.steps / 50 + 1;
    }
    job.run.until(std::min({last, measure_at, job.run.steps() + kStride}));
    progress.show(fmt::format("{} steps", job.run.steps()),
                  static_cast<double>(job.run.steps() - first) / settings.steps);
    if (!out.flush()) return;
    const std::chrono::duration<double> unsaved = Clock::now() - saved;
    if (!model.replaceable() || settings.save_every == 0 || unsaved.count() < settings.save_every)
      continue;
    job.save(model.path());
    saved = Clock::now();
  }
}

}  // namespace

std::optional<EnvironmentRecipe> environment_to_learn(Catalog& catalog, const std::string& source) {
  const std::filesystem::path path(source);
  std::error_code error;
  const bool is_file = source == "-" || std::filesystem::exists(path, error) || error;
  if (!is_file && source.starts_with("env:")) return catalog.environment(source.substr(4));
  if (path.extension() == ".map") return catalog.environment(source);
  // A run's or a study's folder may well have an environment's name.
  if ((is_file && !std::filesystem::is_directory(path, error)) || path.has_extension() ||
      source.empty() || source.starts_with('/') || source.starts_with('.'))
    return {};
  try {
    return catalog.environment(source);
  } catch (const InputError& unknown) {
    if (is_file) return {};
    throw InputError(fmt::format("{}, and {}", FileError::from_errno("read", source, ENOENT).what(),
                                 unknown.what()));
  }
}

int learn_environment(const Context& context, const ForecastSettings& settings,
                      const std::string& rule, EnvironmentRecipe environment) {
  refuse_log_settings(context);
  settings.check_paths();
  const StopSignals signals;
  PredictionsFile out(settings.out, context.out);
  const Destination model({"--save", settings.save});
  const Destination page({"--report", settings.report});
  std::optional<Checkpoint> saved;
  if (!settings.model.empty()) saved = load_horde_run(context, settings, rule, environment);
  HordeRun job(environment, settings, rule, saved);

  job.feed(out);
  Progress progress(context.err, settings.out != "-");
  take_steps(job, settings, model, out, progress);
  progress.clear();
  job.check.record();
  job.write(out, model, page);

  Report report;
  report.add("environment", environment.name());
  report.add("steps", job.run.steps());
  report.add("episodes", job.run.episodes());
  job.check.add_to(report);
  add_diverged(report, job.horde.diverged());
  if (StopSignals::received() != 0) report.add("stopped", "by a signal");
  if (StopSignals::received() != SIGPIPE)
    report.print(settings.out == "-" ? context.err : context.out, context.json);
  return job.horde.diverged().empty() ? kSuccess : kDiverged;
}

Outcome measure_environment(const Context& context, const Check& check,
                            const ForecastSettings& settings, const std::string& rule,
                            const EnvironmentRecipe& environment) {
  refuse_log_settings(context);
  PredictionsFile out(settings.out, context.out);
  HordeRun job(environment, settings, rule, {});
  job.feed(out);
  Outcome outcome;
  std::vector<double>& errors = outcome.curves["error"];
  for (std::int64_t point = 1; point <= kCurvePoints; ++point) {
    const std::int64_t last = (settings.steps * point + kCurvePoints - 1) / kCurvePoints;
    for (; job.run.steps() < last; check())
      job.run.until(std::min(last, job.run.steps() + kStride));
    job.check.record();
    outcome.at.push_back(static_cast<double>(last));
    errors.push_back(job.check.relative_error());
  }
  job.write(out, Destination({"the model", settings.save}),
            Destination({"the report", settings.report}));
  outcome.figures = {
      {"error", errors.back()},
      {"mean_error", std::accumulate(errors.begin(), errors.end(), 0.0) / kCurvePoints},
      {"episodes", static_cast<double>(job.run.episodes())}};
  note_diverged(outcome, job.horde.diverged());
  return outcome;
}

}  // namespace erelong::cli
