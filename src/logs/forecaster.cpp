#include "erelong/logs/forecaster.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "erelong/base/error.h"
#include "erelong/logs/reader.h"
#include "logs/asking/inquiry.h"
#include "logs/asking/mixes.h"
#include "logs/numbers.h"
#include "logs/text.h"

namespace erelong {
namespace {

void transfer_asks(logs::Archive& archive, std::vector<Ask>& asks) {
  constexpr std::size_t kMostAsks = 1'000'000;
  std::vector<std::string> words;
  for (const Ask& ask : asks) words.push_back(ask.words);
  archive.list(words, kMostAsks);
  asks.assign(words.begin(), words.end());
}

void transfer_columns(logs::Archive& archive, Columns& columns) {
  archive.list(columns.signals, LogReader::kMaxColumns);
  archive.list(columns.categories, LogReader::kMaxColumns);
  archive(columns.clock);
}

}  // namespace

struct Forecaster::State {
  /// Each takes some tens of kilobytes, and microseconds a row.
  static constexpr std::size_t kMaxInquiries = 5000;

  State(Columns columns, std::vector<Ask> given, const SurpriseOptions& options)
      : channels(std::move(columns)),
        learned_asks(std::move(given)),
        learned(parse_questions(learned_asks, channels.columns())),
        rows(channels),
        series(channels),
        averages(assign_questions()),
        surprise(channels.signals(), options),
        scores(learned.size()),
        learned_forecasts(learned.size()),
        predictions(learned.size(), logs::kMissing) {}

  /// Gives each question to Averages or to an Inquiry of its own.
  logs::Averages assign_questions() {
    for (std::size_t i = 0; i < learned.size(); ++i) {
      const Question& question = learned[i];
      timed = timed || (question.horizon && question.horizon->timed);
      std::optional<asking::Series::Reading> reading;
      if (question.kind <= Question::Kind::total) reading = series.add(question, channels, rows);
      if (reading && !question.gvf.policy) {
        readings.emplace_back(i, *reading);
      } else if (inquiries.size() < kMaxInquiries) {
        inquiries.emplace_back(i, asking::Inquiry(question, reading, channels, series, rows));
      } else {
        throw InputError(
            fmt::format("over {} questions are events, what-ifs or raw; ask fewer", kMaxInquiries));
      }
    }
    return {series.size(), series.averages()};
  }

  std::span<const double> step(std::span<const double> row, const Moment& moment, bool learning) {
    rows.offer(row, moment);
    if (timed && rows.follows() && std::isnan(moment.time) && moment.elapsed == 0) {
      throw InputError("a horizon is a time, so a row needs its time or the seconds elapsed");
    }
    for (auto& [place, inquiry] : inquiries) inquiry.evaluate(rows);

    // Nothing below throws.
    averages.step(series.step(rows), rows.moment(), learning);
    series.settle(averages);
    for (const auto& [place, reading] : readings) {
      learned_forecasts[place] = series.forecast(reading, averages);
    }
    for (auto& [place, inquiry] : inquiries) {
      learned_forecasts[place] = inquiry.step(rows, series, averages, learning);
    }
    for (std::size_t i = 0; i < mixes.size(); ++i) mixed[i] = mixes[i].of(learned_forecasts);
    std::ranges::transform(forecasts(), predictions.begin(), &Forecast::prediction);
    scores.add(forecasts(), !rows.follows());
    surprise.add(rows.given().first(channels.signals()), rows.moment(), learning);
    rows.accept();
    rows_learned += learning ? 1 : 0;
    return predictions;
  }

  void ask(std::vector<Ask> given, asking::Sampling sampling) {
    std::vector<Question> questions = parse_questions(given, channels.columns());
    mixes = asking::find_mixes(questions, learned, sampling);
    asks = std::move(given);
    asked = std::move(questions);
    asked_sampling = std::move(sampling);
    scores = Scores(asked.size());
    mixed.assign(asked.size(), {});
    predictions.assign(asked.size(), logs::kMissing);
  }

  [[nodiscard]] std::span<const Forecast> forecasts() const {
    return asked.empty() ? learned_forecasts : mixed;
  }

  void transfer(logs::Archive& archive) {
    archive(rows_learned, rows, series);
    for (auto& [place, inquiry] : inquiries) archive(inquiry);
  }

  asking::Channels channels;
  std::vector<Ask> learned_asks;
  std::vector<Question> learned;
  bool timed = false;
  asking::Rows rows;
  asking::Series series;
  /// With the place of each among the learned questions.
  std::vector<std::pair<std::size_t, asking::Series::Reading>> readings;
  std::vector<std::pair<std::size_t, asking::Inquiry>> inquiries;
  logs::Averages averages;
  Surprise surprise;
  Scores scores;
  std::int64_t rows_learned = 0;

  /// Empty until `ask` is called.
  std::vector<Ask> asks;
  std::vector<Question> asked;
  asking::Sampling asked_sampling;
  std::vector<asking::Mix> mixes;

  std::vector<Forecast> learned_forecasts;
  std::vector<Forecast> mixed;
  std::vector<double> predictions;
};

Forecaster::Forecaster(Columns columns, std::vector<Ask> asks, const SurpriseOptions& surprise) {
  if (columns.signals.empty() ||
      std::max(columns.signals.size(), columns.categories.size()) > LogReader::kMaxColumns) {
    throw InputError(fmt::format("there must be from 1 to {} signals, and no more categories",
                                 LogReader::kMaxColumns));
  }
  state_ = std::make_unique<State>(std::move(columns), std::move(asks), surprise);
}

Forecaster::Forecaster(Forecaster&&) noexcept = default;
Forecaster& Forecaster::operator=(Forecaster&&) noexcept = default;
Forecaster::~Forecaster() = default;

int Forecaster::label(std::string_view category, std::string_view text) {
  const std::optional<int> column = state_->channels.find_category(std::string(category));
  if (!column) {
    throw InputError(fmt::format("no category is named {}; {}", logs::excerpt(category),
                                 suggest(category, columns().categories)));
  }
  return state_->rows.label(*column, text);
}

std::span<const double> Forecaster::learn(std::span<const double> row, const Moment& moment) {
  return state_->step(row, moment, true);
}

std::span<const double> Forecaster::predict(std::span<const double> row, const Moment& moment) {
  return state_->step(row, moment, false);
}

void Forecaster::restart() {
  state_->rows.restart();
  state_->averages.restart();
  for (auto& [place, inquiry] : state_->inquiries) inquiry.restart();
  state_->scores.restart();
  state_->surprise.restart();
}

void Forecaster::ask(std::vector<Ask> asks) {
  state_->ask(std::move(asks), state_->rows.sampling());
}

const Columns& Forecaster::columns() const { return state_->channels.columns(); }
const std::vector<Ask>& Forecaster::learned_asks() const { return state_->learned_asks; }

const std::vector<Ask>& Forecaster::asks() const {
  return state_->asked.empty() ? state_->learned_asks : state_->asks;
}

const std::vector<Question>& Forecaster::questions() const {
  return state_->asked.empty() ? state_->learned : state_->asked;
}

std::vector<std::string> Forecaster::names() const {
  std::vector<std::string> all;
  for (const Question& question : questions()) all.push_back(question.name());
  return all;
}

std::int64_t Forecaster::rows() const { return state_->rows_learned; }
std::span<const double> Forecaster::predictions() const { return state_->predictions; }
std::span<const Forecast> Forecaster::forecasts() const { return state_->forecasts(); }
std::span<const Band> Forecaster::bands() const { return state_->scores.bands(); }
const Surprise& Forecaster::surprise() const { return state_->surprise; }
std::vector<Score> Forecaster::scores() const { return state_->scores.results(); }

std::vector<Evidence> Forecaster::evidence() const {
  std::vector<Evidence> learned(state_->learned.size(), {.rows = rows()});
  for (const auto& [place, reading] : state_->readings) {
    if (state_->series.has_had_value(reading.series)) continue;
    const bool is_total = state_->learned[place].kind == Question::Kind::total;
    learned[place] = {.declined = is_total ? "it takes two values" : "it has had no value"};
  }
  for (const auto& [place, inquiry] : state_->inquiries) {
    learned[place] = inquiry.evidence(state_->channels, state_->rows);
  }
  if (state_->asked.empty()) return learned;
  std::vector<Evidence> mixed;
  for (const asking::Mix& mix : state_->mixes) {
    const auto rows_behind = [&](const asking::Mix::Term& term) {
      return learned[term.learned].rows;
    };
    mixed.push_back(learned[std::ranges::min(mix.terms, {}, rows_behind).learned]);
  }
  return mixed;
}

std::vector<Divergence> Forecaster::diverged() const {
  std::vector<Divergence> all;
  for (const Divergence& frozen : state_->averages.diverged()) {
    for (const auto& [place, reading] : state_->readings) {
      if (std::to_string(reading.average) != frozen.gvf) continue;
      all.push_back({state_->learned[place].name(), frozen.step});
    }
  }
  for (const auto& [place, inquiry] : state_->inquiries) {
    const Divergence* const frozen = inquiry.cascade().diverged();
    if (frozen != nullptr) all.push_back({state_->learned[place].name(), frozen->step});
  }
  return all;
}

void Forecaster::set_threads(int threads) { state_->averages.set_threads(threads); }

void Forecaster::save(Checkpoint& checkpoint, const std::string& prefix) const {
  logs::Archive archive;
  Columns saved_columns = columns();
  transfer_columns(archive, saved_columns);
  for (std::vector<Ask> list : {state_->learned_asks, state_->asks}) transfer_asks(archive, list);
  archive(state_->asked_sampling, *state_);
  archive.put(checkpoint, prefix + "state");
  state_->averages.save(checkpoint, prefix + "averages.");
  for (const auto& [place, inquiry] : state_->inquiries) {
    inquiry.cascade().save_weights(checkpoint, fmt::format("{}question.{}.", prefix, place));
  }
  state_->scores.save(checkpoint, prefix + "scores.");
  state_->surprise.save(checkpoint, prefix + "surprise.");
}

Forecaster Forecaster::load(const Checkpoint& checkpoint, const std::string& prefix) {
  logs::Archive archive(checkpoint, prefix + "state");
  Columns columns;
  std::vector<Ask> learned_asks;
  std::vector<Ask> asks;
  asking::Sampling sampling;
  transfer_columns(archive, columns);
  transfer_asks(archive, learned_asks);
  transfer_asks(archive, asks);
  archive(sampling);
  Forecaster forecaster(std::move(columns), std::move(learned_asks));
  State& state = *forecaster.state_;
  if (!asks.empty()) state.ask(std::move(asks), std::move(sampling));
  archive(state);
  state.averages.load(checkpoint, prefix + "averages.");
  for (auto& [place, inquiry] : state.inquiries) {
    inquiry.cascade().load_weights(checkpoint, fmt::format("{}question.{}.", prefix, place));
  }
  state.scores.restore(checkpoint, prefix + "scores.");
  state.surprise.restore(checkpoint, prefix + "surprise.");
  return forecaster;
}

}  // namespace erelong
