#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "logs/archive.h"
#include "logs/numbers.h"

namespace erelong::logs {

/// What the option `missing` says.
struct MissingRule {
  MissingRule() = default;
  explicit MissingRule(const std::string& list);

  [[nodiscard]] bool has_word(std::string_view cell) const;
  [[nodiscard]] bool has_number(double number) const;

  /// Without a list, the conventional codes are judged column by column.
  bool conventional = true;
  std::vector<double> numbers;
  std::vector<std::string> words;
};

/// Whether loggers use a number, such as -9999, for no value.
bool is_conventional_code(double number);

/// What one column has held, to tell whether a conventional code in it is a reading.
class CodeJudge {
 public:
  enum class Verdict : std::uint8_t {
    reading,
    level,  ///< far from the others, but in a column that moves between a few levels
    missing,
  };

  void add_reading(double number);
  Verdict judge(double code);

  void transfer(Archive& archive);

 private:
  [[nodiscard]] bool varies_continuously() const;
  Verdict judge_early(double code);

  double count_ = 0;
  double changes_ = 0;
  double last_ = kMissing;
  double low_ = std::numeric_limits<double>::infinity();
  double high_ = -std::numeric_limits<double>::infinity();
  /// Sums of the distance from the first reading, which keeps them exact under a large offset.
  double first_ = 0;
  double sum_ = 0;
  double sum_of_squares_ = 0;
  /// The first few distinct readings.
  std::vector<double> levels_;
  /// The last code that was found to mean missing. It stays so while readings keep clear of it.
  double code_ = kMissing;
  /// Whether a code was kept as a level among the first readings.
  bool has_level_ = false;
};

}  // namespace erelong::logs
