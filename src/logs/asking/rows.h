#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "erelong/logs/horizon.h"
#include "logs/archive.h"
#include "logs/asking/channels.h"

namespace erelong::asking {

/// The last two rows of a stream, and its labels. A row is first offered, which changes nothing
/// that lasts, and then accepted.
class Rows {
 public:
  /// A missing value is the last one for so many rows, which lets sensors log at different rates.
  static constexpr std::int64_t kHeldRows = 30;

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
  /// The seconds between rows, if they have always been the same; else NaN.
  [[nodiscard]] double even_period() const;

  void transfer(logs::Archive& archive);

 private:
  struct Label {
    std::string text;
    bool seen = false;

    void transfer(logs::Archive& archive) { archive(text, seen); }
  };

  const Channels* channels_;
  /// For each category.
  std::vector<std::vector<Label>> labels_;
  std::vector<double> given_;
  std::vector<double> now_;
  Moment moment_;

  bool started_ = false;
  std::vector<double> before_;
  /// The rows for which each column has been missing.
  std::vector<std::int64_t> ages_;
  double time_before_;
  double shortest_step_;
  double longest_step_;
};

}  // namespace erelong::asking
