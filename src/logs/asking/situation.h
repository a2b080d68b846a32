#pragma once

#include <span>
#include <vector>

#include "logs/asking/series.h"

namespace erelong::asking {

/// The features from which an event, a what-if or a raw question is learned. Its own come first:
/// how far each threshold is, and the recent past of the signals that it reads. Then come the other
/// columns. The columns in its policy are the action, and not part of the situation.
class Situation {
 public:
  /// Without `given`, a log with more other signals than this offers none.
  static constexpr std::size_t kMostOthers = 16;

  Situation(const Question& question, const Channels& channels, const Series& series);

  /// The differences between the two sides of the question's comparisons.
  [[nodiscard]] const std::vector<Signal>& margins() const { return margin_signals_; }
  /// Where the features may be cut: after the levels of its own signals, after all its own, and at
  /// the end.
  [[nodiscard]] const std::vector<int>& lengths() const { return lengths_; }

  /// Scales are taken from the `typical` rows only: those that are learned from.
  std::span<const float> step(std::span<const double> margins, const logs::Averages& averages,
                              const Moment& moment, bool typical);
  /// Whether, in the last row, its own and its given signals were near where typical rows had them.
  [[nodiscard]] bool familiar() const { return familiar_; }

  void transfer(logs::Archive& archive);

 private:
  /// The mean, spread and range of a number, which one wild value moves little.
  struct Scale {
    double count = 0;
    double mean = 0;
    double variance = 0;
    double lowest = 0;
    double highest = 0;

    void add(double value);
    [[nodiscard]] double standardised(double value, double furthest) const;
    [[nodiscard]] bool near(double value) const;
    void transfer(logs::Archive& archive) { archive(count, mean, variance, lowest, highest); }
  };

  struct Level {
    int series;
    /// How many of the features of Averages, and of the hinges, go with it.
    int gaps;
    int hinges;
    bool must_be_familiar;
    Scale scale{};
    Scale first_scale{};

    /// The value on the scale of the first rows. A scale that went on moving would bend the line
    /// along which a what-if reaches far from the typical rows.
    double straight(double value, bool typical);
  };

  void find_margins(const Gvf& gvf, const Channels& channels);
  void add_others(const Question& question, const Channels& channels, const Series& series,
                  const std::vector<int>& taken);
  [[nodiscard]] int length() const;

  bool has_policy_;
  std::vector<Signal> margin_signals_;
  std::vector<Scale> margin_scales_;
  std::vector<Level> levels_;
  /// How many of them are the question's own.
  std::size_t own_ = 0;
  /// The stream may have a time of day, and its rows have been far enough apart for it to matter.
  bool has_day_ = false;
  bool slow_ = false;
  std::vector<int> lengths_;

  std::vector<float> features_;
  bool familiar_ = true;
};

}  // namespace erelong::asking
