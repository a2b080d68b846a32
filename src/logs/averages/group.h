#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "logs/averages.h"
#include "logs/averages/cycles.h"
#include "logs/averages/history.h"
#include "logs/averages/learner.h"
#include "logs/averages/mix.h"

namespace erelong::logs::averaging {

/// One row, and what all groups need to know about it.
struct Row {
  std::span<const double> values;
  bool learning = false;
  bool follows = false;
  /// The number of rows learned before it.
  std::int64_t number = 0;
  /// The usual seconds between rows; 0 while unknown.
  double period = 0;
  /// For each of the distinct horizons.
  std::span<const double> continuations;
  /// For signals whose past is measured in rows, and in time.
  Rates by_rows{};
  Rates by_time{};
  Passage passage;
  /// The sine and cosine of the time of day.
  std::array<float, 2> daytime{};
};

/// An average, with its place among all of them and among the distinct horizons.
struct Asked {
  Average average;
  int index = 0;
  int horizon = 0;
};

/// Neighbouring signals, whose averages are learned from each other and from nothing else.
class Group {
 public:
  /// A row costs the square of this for each group.
  static constexpr int kMostSignals = 24;

  /// `asked` is in the order of its signals, which start at `first`.
  Group(int first, int signals, std::span<const Asked> asked);

  /// Writes its own averages' entries.
  void step(const Row& row, std::span<double> predictions, std::span<double> baselines);
  void restart();

  [[nodiscard]] int first() const { return first_; }
  [[nodiscard]] const History& history(int signal) const {
    return sources_[signal - first_].history;
  }
  void list_diverged(std::vector<Divergence>& all) const;

  void save(Checkpoint& checkpoint, const std::string& prefix) const;
  void load(const Checkpoint& checkpoint, const std::string& prefix);

 private:
  struct Source {
    [[nodiscard]] float scaled(double amount) const;

    History history;
    /// Brings features and cumulants into single precision. No answer depends on it.
    double unit = 0;
    double per_unit = 0;
    bool timed = false;
  };

  struct Question {
    Asked asked;
    Mix mix;
  };

  /// A signal that is asked about.
  struct Target {
    int source;
    /// Its questions.
    int first;
    int count;
    /// Where its features start.
    int features;
    Cycle<kHoursInDay> day{};
    Cycle<kHoursInWeek> week{};
  };

  void follow(const Row& row, int index);
  void learn(const Row& row, Target& target);
  void answer(const Row& row, const Target& target, std::span<double> predictions,
              std::span<double> baselines);
  template <class Self, class Visit>
  static void each_part(Self& self, Visit visit);

  int first_;
  std::vector<Source> sources_;
  std::vector<Question> questions_;
  std::vector<Target> targets_;
  /// The features are the joint ones and then each target's. The signals are each target's change
  /// and its continuations. The GVFs are each target's recent and lasting ones, and then the joint.
  std::optional<Learner> learner_;
  std::span<const float> residuals_;
};

}  // namespace erelong::logs::averaging
