#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <chrono>
#include <cmath>
#include <csignal>
#include <filesystem>
#include <limits>
#include <optional>

#include "cli/progress.h"
#include "cli/saved_settings.h"
#include "cli/stop_signals.h"
#include "cli/verb.h"
#include "erelong/envs/files.h"
#include "erelong/studies/training.h"

namespace erelong::cli {
namespace {

/// Means over the episodes that ended in some rows of a history.
class EpisodeMeans {
 public:
  /// As in a History, after its step and its count of episodes.
  static constexpr std::array<const char*, 3> kNames{"return", "discounted_return", "length"};

  void add(std::span<const double> row) {
    if (row[1] == 0) return;
    episodes_ += row[1];
    for (std::size_t i = 0; i < sums_.size(); ++i) sums_[i] += row[1] * row[2 + i];
  }
  [[nodiscard]] double episodes() const { return episodes_; }
  [[nodiscard]] double mean(std::size_t i) const {
    return episodes_ > 0 ? sums_[i] / episodes_ : std::numeric_limits<double>::quiet_NaN();
  }

 private:
  double episodes_ = 0;
  std::array<double, kNames.size()> sums_{};
};

Outcome measured(const Training& training, const std::optional<Episode>& first) {
  const Matrix<double> rows = training.history().rows;
  const auto steps = static_cast<double>(training.planned_steps());
  std::vector<EpisodeMeans> bins(kCurvePoints);
  EpisodeMeans all;
  EpisodeMeans last;
  for (std::size_t row = rows.rows; row-- > 0;) {
    const double step = std::min(rows(row, 0), steps);
    bins.at(static_cast<std::size_t>(std::ceil(step * kCurvePoints / steps)) - 1)
        .add(rows.row(row));
    all.add(rows.row(row));
    if (10 * step > 9 * steps || last.episodes() == 0) last.add(rows.row(row));
  }
  Outcome outcome;
  for (int bin = 1; bin <= kCurvePoints; ++bin) outcome.at.push_back(steps * bin / kCurvePoints);
  for (std::size_t i = 0; i < EpisodeMeans::kNames.size(); ++i) {
    const std::string name = EpisodeMeans::kNames[i];
    outcome.figures.insert(outcome.figures.end(),
                           {{name, last.mean(i)}, {"mean_" + name, all.mean(i)}});
    for (const EpisodeMeans& bin : bins) outcome.curves[name].push_back(bin.mean(i));
  }
  if (first) {
    outcome.figures.insert(
        outcome.figures.end(),
        {{"first_return", first->reward}, {"first_discounted_return", first->discounted_reward}});
  }
  outcome.figures.push_back({"episodes", all.episodes()});
  for (const Metric& metric : training.agent().agent->metrics()) outcome.figures.push_back(metric);
  return outcome;
}

class Train final : public JobVerb {
 public:
  [[nodiscard]] std::string_view name() const override { return "train"; }
  [[nodiscard]] std::string_view help() const override {
    return "Train an agent in an environment";
  }

  std::vector<Argument> arguments() override {
    return {{"AGENT", &agent_name_, "an agent from `erelong list`, or default"},
            {"ENV", &environment_name_, kEnvironmentHelp}};
  }
  Options options() override {
    return {{"steps",
             &steps_,
             {.low = 0, .high = 1e15},
             "the steps in all; with --resume, as first planned"},
            {"out", &out_, {}, "the run's folder; without it, a new one under runs/"},
            {"copies",
             &copies_,
             {.low = 1, .high = 65536},
             "copies of the environment that step together"},
            {"save_every", &save_every_, kNotNegative,
             "the seconds between checkpoints; 0 waits for the end"},
            seed_option(seed_),
            one_thread_option(threads_)};
  }
  std::vector<Switch> switches() override {
    return {{"resume", &resume_, "go on from the folder's checkpoint"}};
  }
  void prepare(Catalog& catalog) override {
    agent_ = catalog.agent(agent_name_);
    environment_ = catalog.environment(environment_name_);
  }
  std::vector<Section> sections() override {
    return {{"agent", agent_->name(), agent_->options()},
            {"env", environment_->name(), environment_->options()}};
  }

  int run(const Context& context) override {
    const std::int64_t steps = whole_steps();
    if (out_.empty()) out_ = usual_folder();
    const RunFolder folder(out_);
    Training training =
        resume_ ? resumed(context, folder) : Training(*agent_, *environment_, copies_, seed_);
    if (!resume_) folder.create();
    const std::int64_t total =
        resume_ && !context.given.contains("steps") ? training.planned_steps() : steps;

    const StopSignals signals;
    const std::int64_t first = training.run().steps();
    const double seconds = advance(context, training, folder, total);
    Report report = summary(training);
    report.add("steps_per_second",
               std::round(static_cast<double>(training.run().steps() - first) / seconds));
    if (StopSignals::received() != 0) report.add("stopped", "by a signal; go on with --resume");
    if (training.run().episodes() == 0 && training.run().steps() > 0) {
      report.add("note", "no episode has ended; give more steps, or an env.time_limit");
    }
    const bool diverged = training.agent().agent->diverged();
    if (diverged) report.add("diverged", kDivergedAdvice);
    if (StopSignals::received() != SIGPIPE) report.print(context.out, context.json);
    return diverged ? kDiverged : kSuccess;
  }

  Outcome measure(const Context& /*context*/, const Check& check) override {
    Training training(*agent_, *environment_, copies_, seed_);
    std::optional<Episode> first;
    training.run().on_episode = [&first,
                                 record = training.run().on_episode](const Episode& episode) {
      if (!first && episode.copy == 0) first = episode;
      record(episode);
    };
    training.until(whole_steps(), [&] {
      check();
      return false;
    });
    if (!out_.empty()) RunFolder(out_).write(training);
    if (training.agent().agent->diverged()) return {Outcome::Status::diverged, kDivergedAdvice};
    return measured(training, first);
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr const char* kDivergedAdvice =
      "its numbers were no longer finite; try a smaller step size";

  [[nodiscard]] std::int64_t whole_steps() const {
    if (steps_ != std::floor(steps_)) throw InputError("train.steps must be a whole number");
    return static_cast<std::int64_t>(steps_);
  }

  static double seconds_since(Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
  }

  /// The first of runs/AGENT-ENV, runs/AGENT-ENV-2, ... that is free; to resume, the one before it.
  [[nodiscard]] std::string usual_folder() const {
    std::string stem =
        agent_->name() + "-" +
        (is_file_name(environment_name_) ? std::filesystem::path(environment_name_).stem().string()
                                         : environment_->name());
    std::ranges::replace_if(
        stem, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '-');
    const auto path = [&](int number) {
      return "runs/" + stem + (number > 1 ? fmt::format("-{}", number) : "");
    };
    int number = 1;
    std::error_code ignored;
    while (std::filesystem::exists(path(number), ignored)) ++number;
    return path(resume_ ? number - 1 : number);
  }

  [[nodiscard]] Training resumed(const Context& context, const RunFolder& folder) const {
    Training training = Training::load(Checkpoint::load(folder.checkpoint_path()), context.catalog);
    refuse_changes(context, "agent", *agent_, training.agent().recipe);
    refuse_changes(context, "env", *environment_, *training.environment_recipe());
    refuse_change(context, "seed", std::to_string(seed_), std::to_string(training.seed()));
    refuse_change(context, "copies", std::to_string(copies_),
                  std::to_string(training.environment().space().copies));
    return training;
  }

  /// Returns the seconds spent on training itself.
  double advance(const Context& context, Training& training, const RunFolder& folder,
                 std::int64_t total) const {
    // A run that is killed at once can still be resumed.
    training.plan(total);
    training.checkpoint().save(folder.checkpoint_path());
    Progress progress(context.err);
    const std::int64_t first = training.run().steps();
    double seconds = 0;
    do {
      const Clock::time_point start = Clock::now();
      training.until(total, [&] {
        const std::int64_t steps = training.run().steps();
        progress.show(fmt::format("{} steps, return {:.4g}", steps, training.recent_return()),
                      static_cast<double>(steps - first) / static_cast<double>(total - first));
        return StopSignals::received() != 0 ||
               (save_every_ > 0 && seconds_since(start) >= save_every_);
      });
      seconds += seconds_since(start);
      folder.write(training);
    } while (training.run().steps() < total && StopSignals::received() == 0 &&
             !training.agent().agent->diverged());
    return seconds;
  }

  [[nodiscard]] Report summary(const Training& training) const {
    Report report;
    report.add("agent", training.agent().recipe.name());
    report.add("environment", training.environment_name());
    report.add("steps", training.run().steps());
    report.add("episodes", training.run().episodes());
    report.add("recent_return", training.recent_return());
    Report::Object metrics;
    for (const Metric& metric : training.agent().agent->metrics())
      metrics.emplace_back(metric.name, metric.value);
    report.add_object("metrics", std::move(metrics));
    report.add("folder", out_);
    return report;
  }

  std::string agent_name_;
  std::string environment_name_;
  std::optional<AgentRecipe> agent_;
  std::optional<EnvironmentRecipe> environment_;
  double steps_ = 100'000;
  std::string out_;
  int copies_ = 1;
  double save_every_ = 60;
  int seed_ = 0;
  int threads_ = 1;
  bool resume_ = false;
};

}  // namespace

std::unique_ptr<JobVerb> train_job() { return std::make_unique<Train>(); }
std::unique_ptr<Verb> train_verb() { return train_job(); }

}  // namespace erelong::cli
