#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "erelong/studies/training.h"

namespace erelong {

/// Builds a History as a run goes, in memory that does not grow with the run. Rows end at multiples
/// of a spacing, which doubles whenever they run out.
class HistoryKeeper {
 public:
  explicit HistoryKeeper(const Agent& agent);

  void add(const Episode& episode);
  /// The step at which the open row ends.
  [[nodiscard]] std::int64_t row_end() const;
  void close_row(std::int64_t at);

  /// With the open row, if it holds any of the run's `steps`.
  [[nodiscard]] History history(std::int64_t steps) const;
  [[nodiscard]] double recent_return() const;

  void carry(const Fields& fields);

 private:
  /// A row holds these, with sums in place of means, and then the metrics.
  enum Column : std::uint8_t { step, episodes, reward, discounted_reward, length, metrics };
  static constexpr std::size_t kRecent = 100;

  [[nodiscard]] std::vector<double> open_row(std::int64_t steps) const;

  const Agent* agent_;
  std::vector<std::string> columns_;
  std::int64_t spacing_;
  Matrix<double> closed_;
  std::vector<double> open_;
  std::int64_t episodes_ = 0;
  std::vector<double> recent_;
};

}  // namespace erelong
