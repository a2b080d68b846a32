#pragma once

#include <cstdint>
#include <limits>
#include <string_view>

namespace erelong::logs {

inline constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();
/// Squares and their sums stay finite below this.
inline constexpr double kLargestReading = 1e100;

enum class Decimal : std::uint8_t {
  unknown,  ///< only whole numbers so far
  point,
  comma,
  either,  ///< both marks are in use, so neither groups thousands
};

/// The number in a cell, or NaN. Beside plain numbers it reads grouped thousands, "+1", "1-",
/// "(1)", "1%" and the typographic minus. Anything past the largest reading is NaN.
double parse_number(std::string_view cell, Decimal decimal);

/// Whether a cell is empty, or says in one of the usual ways that it has no value.
bool says_missing(std::string_view cell);

/// Works out the decimal mark from cells.
class DecimalEvidence {
 public:
  void add(std::string_view cell, std::int64_t line);
  /// Throws InputError when "1,234" could mean either number.
  [[nodiscard]] Decimal decide(char separator) const;
  /// Whether a cell such as "0.5" shows that points are decimal marks.
  [[nodiscard]] bool proves_points() const { return points_ > 0; }
  /// The first cell whose comma may be a decimal mark; else empty.
  [[nodiscard]] std::string_view first_comma() const { return first_comma_; }
  [[nodiscard]] bool only_open_points() const {
    return open_point_ && open_comma_.empty() && points_ + commas_ == 0;
  }

 private:
  int points_ = 0;
  int commas_ = 0;
  std::string_view first_comma_;
  /// Cells such as "1.234", which both marks can read.
  bool open_point_ = false;
  std::string_view open_comma_;
  std::int64_t open_comma_line_ = 0;
};

}  // namespace erelong::logs
