#include "erelong/logs/log_report.h"

#include <fmt/core.h>

#include <cmath>

#include "erelong/base/error.h"
#include "logs/asking/channels.h"

namespace erelong {
namespace log_report {

/// Times further from 0 than this, about ten years, are shown as dates.
constexpr double kLeastDate = 3e8;

std::vector<report::Fact> reading_facts(const LogReader& reader) {
  const LogDescription description = reader.describe();
  std::vector<report::Fact> facts = {{"Separator", description.separator},
                                     {"Decimal mark", description.decimal},
                                     {"Header", description.header},
                                     {"Clock", description.clock}};
  if (description.period) facts.push_back({"Period", fmt::format("{:g} s", *description.period)});
  for (const std::string& note : reader.notes()) facts.push_back({"Note", note});
  for (const auto& [column, reason] : description.left_out) {
    facts.push_back({"Left out", fmt::format("{}: {}", column, reason)});
  }
  return facts;
}

report::Fact reference_fact(const SurpriseOptions& options) {
  return {"Reference period",
          fmt::format("the first {} rows, {}", options.reference,
                      options.reference_memory > 0 ? "and then the recent rows without an alarm"
                                                   : "frozen")};
}

/// An event or a formula is charted with the first signal that it reads.
std::optional<int> charted_signal(const Question& question, const asking::Channels& channels) {
  if (question.signal) return question.signal;
  for (const std::string& channel : asking::channels_in(question.subject)) {
    if (const std::optional<int> signal = channels.find_signal(channel)) return signal;
  }
  return std::nullopt;
}

std::vector<report::Question> questions(const Forecaster& forecaster) {
  const std::vector<Score> scores = forecaster.scores();
  const std::vector<Evidence> evidence = forecaster.evidence();
  const asking::Channels channels(forecaster.columns());
  std::vector<report::Question> lines;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    const Question& question = forecaster.questions()[i];
    const bool both = !evidence[i].text.empty() && !evidence[i].declined.empty();
    lines.push_back({.name = question.name(),
                     .signal = charted_signal(question, channels),
                     .in_signal_units = question.signal && question.kind == Question::Kind::average,
                     .rows = scores[i].rows,
                     .error = scores[i].error,
                     .ratio = scores[i].ratio(),
                     .baseline_ratio = scores[i].baseline_ratio(),
                     .coverage = scores[i].coverage,
                     .evidence = evidence[i].text + (both ? "; " : "") + evidence[i].declined});
  }
  return lines;
}

}  // namespace log_report

LogReport::LogReport(const Forecaster& forecaster)
    : forecaster_(&forecaster),
      recorder_(forecaster.columns().signals.size(), forecaster.questions().size()),
      readings_(forecaster.columns().signals.size()),
      answers_(forecaster.questions().size()) {}

void LogReport::add(std::span<const double> row, const Moment& moment) {
  const std::span<const Forecast> forecasts = forecaster_->forecasts();
  if (row.size() < readings_.size() || forecasts.size() != answers_.size()) {
    throw InputError(
        fmt::format("the report was made for {} signals and {} questions; this row has {} numbers "
                    "and {} answers",
                    readings_.size(), answers_.size(), row.size(), forecasts.size()));
  }
  const Surprise& surprise = forecaster_->surprise();
  if (recorder_.rows() == 0) first_row_ = surprise.rows();
  dated_ = dated_ || std::abs(moment.time) > log_report::kLeastDate;
  for (std::size_t i = 0; i < readings_.size(); ++i) {
    const SurpriseScores scores = surprise.signal_scores()[i];
    readings_[i] = {row[i], scores.changed >= 1, scores.unlike >= 1};
  }
  const std::span<const Band> bands = forecaster_->bands();
  for (std::size_t i = 0; i < answers_.size(); ++i) {
    const Forecast& forecast = forecasts[i];
    answers_[i] = {forecast.cumulant, forecast.continuation, forecast.prediction,
                   bands[i].low,      bands[i].high,         forecast.cut};
  }
  recorder_.add({readings_, answers_, moment.time, moment.cut});
}

std::string LogReport::page(const std::string& title, const LogReader* reader) const {
  const Surprise& surprise = forecaster_->surprise();
  report::Contents contents{.title = title,
                            .first_row = first_row_,
                            .dated = dated_,
                            .warnings = surprise.warnings(forecaster_->columns().signals),
                            .signals = forecaster_->columns().signals,
                            .questions = log_report::questions(*forecaster_)};
  if (reader != nullptr) contents.facts = log_report::reading_facts(*reader);
  contents.facts.push_back(log_report::reference_fact(surprise.options()));
  for (const Divergence& divergence : forecaster_->diverged()) {
    contents.warnings.push_back(
        fmt::format("learning diverged at step {} for {}", divergence.step, divergence.gvf));
  }
  if (first_row_ > 1) {
    contents.warnings.push_back(fmt::format(
        "the charts and alarms start at row {}; the scores also cover the rows before it",
        first_row_));
  }
  for (const Alarm& alarm : surprise.alarms()) {
    if (alarm.last_row < first_row_) continue;
    contents.alarms.push_back({alarm.kind == Alarm::Kind::unlike, alarm.first_row, alarm.last_row,
                               alarm.first_time, alarm.last_time, alarm.peak, alarm.signals,
                               alarm.signal_count});
  }
  return report::page(contents, recorder_);
}

}  // namespace erelong
