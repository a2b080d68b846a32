#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "erelong/logs/scores.h"
#include "logs/asking/formula.h"
#include "logs/asking/tally.h"
#include "logs/averages.h"

namespace erelong::asking {

/// Feeds Averages, and reads questions' answers from it. Its series are the signals, then
/// indicators of the categories' first labels, and then whatever else is averaged or totalled.
class Series {
 public:
  static constexpr int kLabelsPerCategory = 6;
  static constexpr int kMostCategories = 8;

  /// A question that is a multiple of one of the averages.
  struct Reading {
    int series;
    int average;
    double scale;
  };

  explicit Series(const Channels& channels);

  /// Makes room for an average or a total, leaving its `if` aside.
  Reading add(const Question& question, const Channels& channels, Rows& rows);
  [[nodiscard]] int size() const { return static_cast<int>(values_.size()); }
  [[nodiscard]] const std::vector<logs::Average>& averages() const { return averages_; }
  /// The places in a row of the categories that have indicators, and the first series of each.
  [[nodiscard]] const std::vector<int>& categories() const { return categories_; }
  [[nodiscard]] int first_indicator(std::size_t category) const {
    return signals_ + static_cast<int>(category) * kLabelsPerCategory;
  }

  /// The value of each series in the offered row.
  std::span<const double> step(const Rows& rows);
  /// Notes which of those values `learned` let in. The others are not scored.
  void settle(const logs::Averages& learned);
  [[nodiscard]] Forecast forecast(const Reading& reading, const logs::Averages& learned) const;
  [[nodiscard]] bool has_had_value(int series) const { return signs_[series].any; }

  void transfer(logs::Archive& archive);

 private:
  /// What is averaged, or what is totalled.
  using Derived = std::variant<Formula, Tally>;

  /// What the values so far say of the possible ones.
  struct Signs {
    bool negative = false;
    bool positive = false;
    bool any = false;
    /// The present value is neither wild nor the very first, which nothing vouches for.
    bool trusted = false;
  };

  int series_of(const Question& question, const Channels& channels, Rows& rows);
  static double derive(Derived& derived, const Rows& rows);

  int signals_;
  std::vector<int> categories_;
  std::vector<Derived> derived_;
  std::unordered_map<std::string, int> derived_places_;
  std::vector<logs::Average> averages_;
  std::unordered_map<std::string, int> average_places_;

  std::vector<double> values_;
  std::vector<Signs> signs_;
  double elapsed_ = 0;
};

}  // namespace erelong::asking
