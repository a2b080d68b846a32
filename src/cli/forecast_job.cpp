#include "cli/forecast_job.h"

#include <fmt/core.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <utility>

#include "cli/plant.h"
#include "cli/summary.h"
#include "cli/verb.h"
#include "erelong/base/error.h"
#include "logs/cells.h"
#include "logs/choices.h"
#include "logs/clock.h"

namespace erelong::cli {
namespace {

ForecastSettings checked(ForecastSettings settings) {
  // A mistyped horizon should not wait for a live log's first rows.
  asks_of(settings.horizons, {});
  settings.check_paths();
  return settings;
}

void refuse_other_surprise(SurpriseOptions given, SurpriseOptions saved) {
  SurpriseOptions defaults;
  const Options wanted = given.options();
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const std::string value = to_string(wanted[i]);
    const std::string kept = to_string(saved.options()[i]);
    if (value == kept || value == to_string(defaults.options()[i])) continue;
    throw InputError(fmt::format("{} is {}, but the model has {}; leave it out, or start anew",
                                 wanted[i].name, value, kept));
  }
}

}  // namespace

Checkpoint load_model(const std::string& path) {
  Checkpoint checkpoint = Checkpoint::load(path);
  checkpoint.expect_kind(Forecaster::kKind);
  return checkpoint;
}

bool has_reader(const Checkpoint& model) { return LogReader::is_in(model, kReaderPart); }

std::vector<Ask> asks_of(const std::string& horizons, const std::vector<std::string>& asks) {
  std::vector<Ask> all;
  if (!horizons.empty() || asks.empty()) {
    all.push_back(Ask::every_average(parse_horizons(horizons.empty() ? "4,16,64" : horizons)));
  }
  all.insert(all.end(), asks.begin(), asks.end());
  return all;
}

Options ForecastSettings::options() {
  Options all{
      {"horizons", &horizons, {}, "rows or times for every signal's average: 4,16,64 or 30s,1h"},
      {"out", &out, {}, "a file for the predictions, or - for standard output"},
      {"extra", &extra, {}, "more columns for --out: bands, surprise, or both"},
      {"report", &report, {}, "a file for an HTML page of charts, scores and alarms"},
      {"save_every", &save_every, kNotNegative,
       "the seconds between checkpoints of the outputs; 0 waits for the end"},
  };
  const auto append = [&](const Options& more) { all.insert(all.end(), more.begin(), more.end()); };
  if (learning) {
    append({{"save", &save, {}, "a file for the model"},
            {"resume", &model, {}, "a saved model to go on from"}});
    append(surprise.options());
  }
  append({{"steps",
           &steps,
           {.low = 1},
           "the rows of a simulated plant, or the steps in an environment (there 200000)"},
          seed_option(seed),
          threads_option(threads)});
  append(reading.options());
  return all;
}

void ForecastSettings::check_paths() const {
  std::vector<NamedPath> kept{{"the log", log == kPlantName ? ""
                                          : log == "-"      ? "/dev/stdin"
                                                            : log},
                              {"the --config file", config}};
  if (log.starts_with("env:")) kept.push_back({"the environment", log.substr(4)});
  refuse_overwriting({"--save", save}, kept);
  kept.insert(kept.end(), {{"the model", save}, {"the model", model}});
  refuse_overwriting({"--out", out}, kept);
  kept.push_back({"the predictions", out});
  refuse_overwriting({"--report", report}, kept);
}

LogSource ForecastSettings::open_log() const {
  if (log == kPlantName) return plant(steps, seed);
  return log == "-" ? LogSource::standard_input() : LogSource::file(log);
}

ForecastJob::ForecastJob(ForecastSettings settings, std::ostream& stream)
    : settings_(checked(std::move(settings))),
      out_(settings_.out, stream),
      model_({"--save", settings_.save}),
      page_({"--report", settings_.report}) {
  static constexpr std::array<std::string_view, 2> kExtras{"bands", "surprise"};
  for (const std::string& word : logs::split_list(settings_.extra)) {
    const int extra = logs::choose("--extra", word, kExtras);
    bands_ = bands_ || extra == 0;
    surprise_ = surprise_ || extra == 1;
  }
}

void ForecastJob::open(LogSource source, std::function<bool()> stopped) {
  name_ = source.name;
  stopped_ = std::move(stopped);
  source.read = [this, descriptor = source.descriptor,
                 read = std::move(source.read)](std::span<char> room) {
    await(descriptor);
    return read(room);
  };
  parts_ = std::make_unique<Parts>(settings_.model.empty() ? start(std::move(source))
                                                           : load(std::move(source)));
  forecaster().set_threads(settings_.threads);
  feed_ = std::make_unique<LogFeed>(parts_->reader, forecaster());
  if (page_) report_.emplace(forecaster());
  out_.open(names());
}

ForecastJob::Parts ForecastJob::start(LogSource source) const {
  LogReader reader(std::move(source), settings_.reading);
  Forecaster fresh(columns_of(reader), asks_of(settings_.horizons, settings_.asks),
                   settings_.surprise);
  return {std::move(reader), std::move(fresh)};
}

ForecastJob::Parts ForecastJob::load(LogSource source) const {
  const Checkpoint checkpoint = load_model(settings_.model);
  Forecaster loaded = Forecaster::load(checkpoint, kForecasterPart);
  refuse_other_surprise(settings_.surprise, loaded.surprise().options());
  const std::vector<Ask> asks = asks_of(settings_.horizons, settings_.asks);
  const bool asked = !settings_.horizons.empty() || !settings_.asks.empty();
  if (asked && asks != loaded.asks()) {
    if (settings_.learning) {
      std::string words;
      for (const Ask& ask : loaded.asks()) words += ask.words + "; ";
      throw InputError(fmt::format("{} was asked {}leave out --ask and --horizons, or start anew",
                                   settings_.model, words));
    }
    loaded.ask(asks);
  }
  if (settings_.learning && has_reader(checkpoint)) {
    return {LogReader(std::move(source), checkpoint, kReaderPart, settings_.reading),
            std::move(loaded)};
  }
  loaded.restart();
  LogOptions reading = settings_.reading;
  reading.required = required_signals(loaded.columns());
  return {LogReader(std::move(source), reading), std::move(loaded)};
}

/// Runs before each read of the log, when the reader and the forecaster are both between rows.
void ForecastJob::await(int descriptor) {
  constexpr int kWaitMilliseconds = 200;
  flush();
  for (int wait = 0;; wait = kWaitMilliseconds) {
    if (stopped_()) throw LogSource::Stopped();
    const std::chrono::duration<double> since = Clock::now() - saved_at_;
    const bool due = settings_.save_every > 0 && since.count() >= settings_.save_every;
    if (due && has_values_ && rows_ > saved_rows_ && (model_ || page_)) save(false);
    pollfd log{.fd = descriptor, .events = POLLIN, .revents = 0};
    if (descriptor < 0 || ::poll(&log, 1, wait) > 0) return;
    // The log is live, so someone may be following the predictions.
    if (has_values_) out_.publish();
  }
}

void ForecastJob::flush() {
  if (!out_.flush() && !stopped_()) throw Error("cannot write to standard output");
}

const LogRow* ForecastJob::step() {
  const LogRow* const row = parts_->reader.next();
  if (row == nullptr) return nullptr;
  const std::span<const double> answers =
      settings_.learning ? feed_->learn(*row) : feed_->predict(*row);
  numbers_.assign(answers.begin(), answers.end());
  if (bands_) {
    for (const Band& band : forecaster().bands()) {
      numbers_.insert(numbers_.end(), {band.low, band.high});
    }
  }
  if (surprise_) {
    const SurpriseScores scores = forecaster().surprise().scores();
    numbers_.insert(numbers_.end(), {scores.changed, scores.unlike});
  }
  out_.write_row(numbers_);
  if (report_) report_->add(feed_->values(), feed_->moment());
  has_values_ = has_values_ ||
                std::ranges::any_of(row->signals, [](double value) { return !std::isnan(value); });
  ++rows_;
  cuts_ += row->cut ? 1 : 0;
  return row;
}

void ForecastJob::save(bool last) {
  // A full disk shows in the predictions and the page before any old file is replaced.
  flush();
  std::optional<AtomicFile> page;
  if (report_ && (last || page_.replaceable())) {
    // A page is made to be passed on, so it does not tell where the log is kept.
    const std::string title = std::filesystem::path(name_).filename().string();
    page.emplace(page_.path()).write(report_->page(title, &parts_->reader));
    page->flush();
  }
  if (model_ && (last || model_.replaceable())) {
    Checkpoint checkpoint{std::string(Forecaster::kKind)};
    parts_->reader.save(checkpoint, kReaderPart);
    forecaster().save(checkpoint, kForecasterPart);
    checkpoint.save(model_.path());
  }
  if (page) page->commit();
  out_.publish();
  saved_rows_ = rows_;
  saved_at_ = Clock::now();
}

void ForecastJob::finish() {
  if (rows_ > 0 && !has_values_ && settings_.model.empty()) {
    throw InputError(fmt::format("{} has no numeric rows", name_));
  }
  save(true);
  out_.commit();
}

std::vector<std::string> ForecastJob::names() const {
  const std::vector<std::string> questions = parts_->forecaster.names();
  std::vector<std::string> all = questions;
  if (bands_) {
    for (const std::string& name : questions)
      all.insert(all.end(), {name + " low", name + " high"});
  }
  if (surprise_) all.insert(all.end(), {"surprise changed", "surprise unlike"});
  return all;
}

void ForecastJob::add_reading(Report& report) const {
  report.add("log", name_);
  add_description(report, parts_->reader.describe());
  if (parts_->reader.skipped() > 0) report.add("rows_already_learned", parts_->reader.skipped());
}

void ForecastJob::add_notes(Report& report) const {
  report.add_list("notes", parts_->reader.notes());
}

void ForecastJob::add_results(Report& report, bool json) const {
  report.add("rows", rows_);
  add_summary(report, parts_->forecaster, json, logs::warning_of_cuts(cuts_, rows_));
}

}  // namespace erelong::cli
