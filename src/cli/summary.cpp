#include "cli/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <limits>
#include <utility>

namespace erelong::cli {
namespace {

constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

Report::Table whole_scores(const Forecaster& forecaster, const std::vector<Score>& scores) {
  const std::vector<Evidence> evidence = forecaster.evidence();
  Report::Table table{{"question", "words", "rows", "rms_error", "persistence_error", "ratio",
                       "baseline_error", "baseline_ratio", "coverage", "evidence", "declined"}};
  for (std::size_t i = 0; i < scores.size(); ++i) {
    const Score& score = scores[i];
    const Question& question = forecaster.questions()[i];
    table.rows.push_back({question.name(), question.words, score.rows, score.error,
                          score.persistence_error, score.ratio(), score.baseline_error,
                          score.baseline_ratio(), score.coverage, evidence[i].text,
                          evidence[i].declined});
  }
  return table;
}

/// With many questions, the horizons of one signal share a line.
Report::Table short_scores(const Forecaster& forecaster, const std::vector<Score>& scores) {
  constexpr std::size_t kMostUnfolded = 24;
  constexpr std::size_t kMostInLine = 4;
  const std::vector<Question>& questions = forecaster.questions();
  const auto is_plain = [](const Question& question) {
    return question.kind == Question::Kind::average && question.horizon && !question.gvf.policy &&
           question.name() == question.subject_name + "@" + question.horizon->label;
  };
  const auto fixed = [](double number, int digits, std::string_view unit) {
    return fmt::format("{:>4} ",
                       std::isnan(number) ? "-" : fmt::format("{:.{}f}{}", number, digits, unit));
  };
  const bool folded = questions.size() > kMostUnfolded;
  Report::Table table{{"question", "vs_persistence", "vs_averages", "in_90%_band"}};
  if (!folded) table.columns.emplace_back("rms_error");
  for (std::size_t first = 0, next = 0; first < questions.size(); first = next) {
    std::array<std::string, 4> cells{questions[first].name()};
    do {
      if (next > first) cells[0] += "," + questions[next].horizon.value_or(Horizon()).label;
      cells[1] += fixed(scores[next].ratio(), 2, "");
      cells[2] += fixed(scores[next].baseline_ratio(), 2, "");
      cells[3] += fixed(100 * scores[next].coverage, 0, "%");
      ++next;
    } while (folded && next < std::min(questions.size(), first + kMostInLine) &&
             is_plain(questions[first]) && is_plain(questions[next]) &&
             questions[next].subject_name == questions[first].subject_name);
    table.rows.emplace_back(cells.begin(), cells.end());
    if (!folded) table.rows.back().emplace_back(scores[first].error);
  }
  return table;
}

void add_evidence(Report& report, const Forecaster& forecaster) {
  const std::vector<Evidence> evidence = forecaster.evidence();
  Report::List rests_on;
  Report::List declined;
  for (std::size_t i = 0; i < evidence.size(); ++i) {
    const std::string& name = forecaster.questions()[i].name();
    if (!evidence[i].text.empty()) rests_on.push_back(name + ": " + evidence[i].text);
    if (!evidence[i].declined.empty()) declined.push_back(name + ": " + evidence[i].declined);
  }
  report.add_list("evidence", std::move(rests_on));
  report.add_list("declined", std::move(declined));
}

/// The geometric mean of the ratios that are known. A perfect answer would hide all the others.
double mean_ratio(const std::vector<Score>& scores, double (Score::*ratio)() const) {
  double sum = 0;
  double count = 0;
  for (const Score& score : scores) {
    if (!((score.*ratio)() > 0)) continue;
    sum += std::log((score.*ratio)());
    count += 1;
  }
  return count > 0 ? std::exp(sum / count) : kUnknown;
}

std::string compared(double ratio, std::string_view rival) {
  const double percent = std::round(100 * (1 - ratio));
  return percent > 0 ? fmt::format("{:.0f}% less error than {}", percent, rival)
                     : fmt::format("no better than {}", rival);
}

void add_verdict(Report& report, const std::vector<Score>& scores, bool json,
                 const std::string& hindrance) {
  const double ratio = mean_ratio(scores, &Score::ratio);
  const double baseline_ratio = mean_ratio(scores, &Score::baseline_ratio);
  report.add("mean_ratio", ratio);
  if (json) report.add("mean_baseline_ratio", baseline_ratio);
  std::string verdict = compared(ratio, "persistence");
  if (!std::isnan(baseline_ratio))
    verdict += ", and " + compared(baseline_ratio, "moving averages");
  if (std::isnan(ratio)) {
    verdict = "nothing is scored yet";
    if (hindrance.empty()) {
      verdict += "; that takes 100 rows, several horizons more, and a signal that varies";
    }
  }
  report.add("verdict", hindrance.empty() ? verdict : verdict + "; " + hindrance);
}

std::string time_text(double seconds) {
  if (std::isnan(seconds)) return "-";
  std::tm parts{};
  std::array<char, 32> text{};
  // From 1979 to beyond any calendar.
  const bool is_date = seconds > 3e8 && seconds < 2e11;
  const auto whole = static_cast<std::time_t>(is_date ? seconds : 0);
  if (!is_date || ::gmtime_r(&whole, &parts) == nullptr) return fmt::format("{:.10g} s", seconds);
  return {text.data(), std::strftime(text.data(), text.size(), "%F %T", &parts)};
}

void add_alarms(Report& report, const Forecaster& forecaster, bool json) {
  constexpr std::size_t kMostShown = 8;
  const Surprise& surprise = forecaster.surprise();
  const std::vector<std::string>& signals = forecaster.columns().signals;
  std::vector<Alarm> alarms = surprise.alarms();
  const bool shortened = !json && alarms.size() > kMostShown;
  if (shortened) {
    std::ranges::stable_sort(alarms, std::greater(), &Alarm::peak);
    alarms.resize(kMostShown);
    std::ranges::stable_sort(alarms, {}, &Alarm::first_row);
  }
  Report::Table table{{"kind", "first_row", "last_row", "time", "peak", "signals"}};
  for (const Alarm& alarm : alarms) {
    table.rows.push_back({std::string(to_string(alarm.kind)), alarm.first_row, alarm.last_row,
                          time_text(alarm.first_time), alarm.peak, name_signals(alarm, signals)});
  }
  report.add("alarm_count", surprise.alarm_count());
  report.add_table(shortened ? "highest_alarms" : "alarms", std::move(table));
  report.add_list("warnings", surprise.warnings(signals));
}

}  // namespace

void add_description(Report& report, const LogDescription& description) {
  report.add("separator", description.separator);
  report.add("decimal_mark", description.decimal);
  report.add("header", description.header);
  report.add("clock", description.clock);
  report.add("period_in_seconds", description.period.value_or(kUnknown));
  Report::Table left_out{{"column", "reason"}};
  for (const auto& [column, reason] : description.left_out) {
    left_out.rows.push_back({column, reason});
  }
  report.add_table("left_out", std::move(left_out));
}

void add_summary(Report& report, const Forecaster& forecaster, bool json,
                 const std::string& hindrance) {
  const std::vector<Score> scores = forecaster.scores();
  report.add("target", "NAME@H is NAME's fading average over the next H, not its value then");
  if (json) {
    report.add_table("scores", whole_scores(forecaster, scores));
  } else {
    report.add_table("scores (ratios of errors; below 1 is better)",
                     short_scores(forecaster, scores));
    add_evidence(report, forecaster);
  }
  add_verdict(report, scores, json, hindrance);
  add_alarms(report, forecaster, json);
  add_diverged(report, forecaster.diverged());
}

std::vector<Metric> mean_ratios(const std::vector<Score>& scores) {
  return {{"mean_ratio", mean_ratio(scores, &Score::ratio)},
          {"mean_baseline_ratio", mean_ratio(scores, &Score::baseline_ratio)}};
}

void note_diverged(Outcome& outcome, const std::vector<Divergence>& diverged) {
  if (diverged.empty()) return;
  outcome.status = Outcome::Status::diverged;
  outcome.reason =
      fmt::format("\"{}\" diverged at step {}", diverged.front().gvf, diverged.front().step);
}

void add_diverged(Report& report, const std::vector<Divergence>& diverged) {
  Report::Table table{{"question", "step"}};
  for (const auto& [gvf, step] : diverged) table.rows.push_back({gvf, step});
  report.add_table("diverged", std::move(table));
}

}  // namespace erelong::cli
