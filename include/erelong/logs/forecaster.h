#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "erelong/base/checkpoint.h"
#include "erelong/linear/horde.h"
#include "erelong/logs/horizon.h"
#include "erelong/logs/question.h"
#include "erelong/logs/scores.h"
#include "erelong/logs/surprise.h"

namespace erelong {

/// What the answers to one question rest on.
struct Evidence {
  /// The rows learned from. With an `if`, those under its condition.
  std::int64_t rows = 0;
  /// How often its event came, and how often the one after `before` came first.
  std::int64_t events = 0;
  std::int64_t rival_events = 0;
  /// How often the condition after `if` began to hold.
  std::int64_t stretches = 0;
  /// The counts that matter, such as "41 episodes in 9000 rows". Empty for a plain average.
  std::string text{};
  /// Why it gives no answer, in all rows or in some. Empty when it answers.
  std::string declined{};
};

/// Answers questions about a stream, a row at a time (docs/asking.md).
///
///     Forecaster forecaster({.signals = {"Temp", "Flow"}}, {"avg * over 4, 16"});
///     std::span<const double> answers = forecaster.learn(std::array{71.5, 3.2});
///
/// A row has a number for each signal and then a `label` for each category, with NaN for a missing
/// one. Results come in the order of `questions()` and last until the next row; NaN is no answer.
/// A row allocates nothing once two have been learned, and one that throws changes nothing.
/// Saving, loading and going on gives the same bits as never stopping. LogFeed gives it a log.
class Forecaster {
 public:
  static constexpr std::string_view kKind = "forecaster";
  static constexpr std::size_t kMaxLabels = 1024;

  /// Throws InputError.
  Forecaster(Columns columns, std::vector<Ask> asks, const SurpriseOptions& surprise = {});
  Forecaster(Forecaster&&) noexcept;
  Forecaster& operator=(Forecaster&&) noexcept;
  ~Forecaster();

  /// The number that stands for a category's label in a row. A new label gets the next one.
  int label(std::string_view category, std::string_view text);

  /// Learns from a row, and then predicts. Throws InputError.
  std::span<const double> learn(std::span<const double> row, const Moment& moment = {});
  /// Follows the stream and predicts, but learns nothing.
  std::span<const double> predict(std::span<const double> row, const Moment& moment = {});
  /// Forgets the recent rows, the scores and the alarms, for another stream. What was learned
  /// stays.
  void restart();

  /// Answers these questions from now on, with no relearning. Each must be a learned one or a
  /// linear mix of learned ones; else it throws InputError, which says what was learned.
  void ask(std::vector<Ask> asks);

  [[nodiscard]] const Columns& columns() const;
  /// What it answers, and what it learns. They are the same until `ask` is called.
  [[nodiscard]] const std::vector<Ask>& asks() const;
  [[nodiscard]] const std::vector<Ask>& learned_asks() const;
  [[nodiscard]] const std::vector<Question>& questions() const;
  /// The questions' names, such as "Temp@16".
  [[nodiscard]] std::vector<std::string> names() const;
  /// The number of rows learned.
  [[nodiscard]] std::int64_t rows() const;

  /// For the last row: the answers, the same with their cumulants and continuations, and their 90%
  /// bands.
  [[nodiscard]] std::span<const double> predictions() const;
  [[nodiscard]] std::span<const Forecast> forecasts() const;
  [[nodiscard]] std::span<const Band> bands() const;
  /// It watches `columns().signals`.
  [[nodiscard]] const Surprise& surprise() const;

  /// For the rows so far.
  [[nodiscard]] std::vector<Score> scores() const;
  [[nodiscard]] std::vector<Evidence> evidence() const;
  [[nodiscard]] std::vector<Divergence> diverged() const;

  /// 0 means one for each core. Only wide logs use more than one. Results do not depend on it.
  void set_threads(int threads);

  void save(Checkpoint& checkpoint, const std::string& prefix) const;
  static Forecaster load(const Checkpoint& checkpoint, const std::string& prefix);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace erelong
