#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace erelong::report {

inline constexpr double kNone = std::numeric_limits<double>::quiet_NaN();

/// One signal on one row. NaN means missing.
struct Reading {
  double value = kNone;
  /// Whether it is in each kind of alarm.
  bool changed = false;
  bool unlike = false;
};

/// One question on one row. The cumulant and continuation are of the transition into the row.
struct Answer {
  double cumulant = kNone;
  double continuation = kNone;
  double prediction = kNone;
  double low = kNone;
  double high = kNone;
  /// For this question alone, the row does not follow on from the one before.
  bool cut = false;
};

struct Row {
  std::span<const Reading> readings{};
  std::span<const Answer> answers{};
  /// Seconds, or NaN without a clock.
  double time = kNone;
  bool cut = false;
};

/// Keeps what the charts of a report need, in under 50 MB for any length and width of log.
///
/// Rows are kept as points. When there are too many, neighbours merge, so that a point stands for
/// 1, 2, 4 ... rows. It keeps each signal's extremes and alarms over all of them, and the answers
/// and returns of one of them, picked without looking at the data.
class Recorder {
 public:
  /// Signals and questions past these are left out.
  static constexpr std::size_t kMaxSignals = 2500;
  static constexpr std::size_t kMaxQuestions = 7500;

  struct Point {
    /// The row that was picked, from 0, and its time.
    std::int64_t row = 0;
    double time = kNone;
    bool cut = false;
  };

  struct Extremes {
    double low = kNone;
    double high = kNone;
    bool changed = false;
    bool unlike = false;
  };

  struct Sample {
    double prediction = kNone;
    double low = kNone;
    double high = kNone;
    /// The return, or NaN when less than 90% of it is known.
    double realised = kNone;
  };

  Recorder(std::size_t signals, std::size_t questions);

  /// Throws InputError unless the row has a reading for each signal and an answer for each
  /// question.
  void add(const Row& row);

  [[nodiscard]] std::int64_t rows() const { return rows_; }
  [[nodiscard]] std::int64_t rows_per_point() const { return stride_; }
  /// How many signals and questions are kept.
  [[nodiscard]] std::size_t signals() const { return signals_; }
  [[nodiscard]] std::size_t questions() const { return questions_; }

  [[nodiscard]] std::span<const Point> points() const { return points_; }
  /// One for each point. Both throw InputError for an index that is not kept.
  [[nodiscard]] std::vector<Extremes> extremes(std::size_t signal) const;
  [[nodiscard]] std::vector<Sample> samples(std::size_t question) const;

 private:
  /// Some consecutive transitions: the return before them is `sum` + `discount` times that after.
  struct Stretch {
    double sum = 0;
    double discount = 1;
    /// The share of that return's weight that was not missing.
    double known = 0;

    void append(const Stretch& next);
  };

  /// A picked row's answer, and the transitions from there to the next picked row.
  struct Slot {
    double prediction = kNone;
    double low = kNone;
    double high = kNone;
    Stretch ahead{};
  };

  void start_point();
  void add_answers(const Row& row, bool picked);
  void halve();

  std::size_t given_signals_;
  std::size_t given_questions_;
  std::size_t signals_;
  std::size_t questions_;
  std::size_t capacity_;
  std::int64_t rows_ = 0;
  std::int64_t stride_ = 1;
  std::vector<Point> points_;
  /// A row of each for every point.
  std::vector<Extremes> extremes_;
  std::vector<Slot> slots_;
};

}  // namespace erelong::report
