#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "erelong/logs/horizon.h"
#include "logs/archive.h"
#include "logs/asking/channels.h"

namespace erelong::asking {

/// How a stream has been sampled, which decides whether a total follows from an average.
struct Sampling {
  /// The seconds between rows, if they have always been the same; else NaN.
  double period = 0;
  /// The columns that were empty in over one row in a hundred.
  std::vector<std::string> sparse;

  void transfer(logs::Archive& archive);
};

/// The last two rows of a stream, and its labels. A row is first offered, which changes nothing
/// that lasts, and then accepted.
class Rows {
 public:
  /// A missing value is the last one for so many rows, or for so many of its column's spacings if
  /// that is longer. This lets sensors log at different rates.
  static constexpr double kHeldRows = 30;
  static constexpr double kHeldSpacings = 3;

  /// Borrows `channels`.
  explicit Rows(const Channels& channels);

  /// The number of a label of the category at a place in the row. Throws InputError at the limit.
  int label(int column, std::string_view text);
  /// The labels that accepted rows have had.
  [[nodiscard]] std::vector<std::string> labels_seen(int column) const;

  /// Throws InputError.
  void offer(std::span<const double> row, const Moment& moment);
  void accept();
  void restart();

  /// The offered row as it came, with NaN for what is no reading.
  [[nodiscard]] std::span<const double> given() const { return given_; }
  /// The same with values held. Where it follows on from no row, `before` is the row itself.
  [[nodiscard]] std::span<const double> now() const { return now_; }
  [[nodiscard]] std::span<const double> before() const { return follows() ? before_ : now_; }
  [[nodiscard]] bool follows() const { return started_ && !moment_.cut; }
  [[nodiscard]] const Moment& moment() const { return moment_; }
  /// The rows since the column had a value: 0 if the offered row has one.
  [[nodiscard]] std::int64_t age(int column) const {
    return std::isnan(given_[column]) ? gaps_[column].age + 1 : 0;
  }
  [[nodiscard]] Sampling sampling() const;

  void transfer(logs::Archive& archive);

 private:
  struct Label {
    std::string text;
    bool seen = false;

    void transfer(logs::Archive& archive) { archive(text, seen); }
  };

  /// The empty cells of one column.
  struct Gaps {
    /// The rows for which it has been missing, lately and in all.
    std::int64_t age = 0;
    std::int64_t empty = 0;
    /// The most rows from one value to the next. It fades with each value.
    double spacing = 0;

    void add(bool missing);
    [[nodiscard]] bool holds() const;
  };

  const Channels* channels_;
  /// For each category.
  std::vector<std::vector<Label>> labels_;
  std::vector<double> given_;
  std::vector<double> now_;
  Moment moment_;

  bool started_ = false;
  std::vector<double> before_;
  std::vector<Gaps> gaps_;
  std::int64_t count_ = 0;
  double time_before_;
  double last_step_ = 0;
  double shortest_step_;
  double longest_step_;
};

}  // namespace erelong::asking
