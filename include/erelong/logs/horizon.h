#pragma once

#include <cmath>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace erelong {

/// When a row was seen.
struct Moment {
  /// Seconds; since 1970 when the clock has dates. NaN without a clock.
  double time = std::numeric_limits<double>::quiet_NaN();
  /// Seconds since the row before. It is 0 at the first row, after a cut and for an unread time.
  double elapsed = 0;
  /// This row does not follow on from the one before.
  bool cut = false;
};

/// How far a question looks ahead. The future fades by γ in each row, so a fading average is
///
///     G(t) = (1 - γ) c(t + 1) + γ G(t + 1)
///
/// which is not the value one horizon ahead.
struct Horizon {
  static constexpr double kMaxRows = 1e6;
  static constexpr double kMinSeconds = 1e-6;
  static constexpr double kMaxSeconds = 1e9;

  /// As it was typed. It follows the @ in the name of a prediction.
  std::string label;
  /// Rows, or seconds when `timed`.
  double length = 1;
  bool timed = false;

  /// γ for a row that came `elapsed` seconds after the one before.
  [[nodiscard]] double continuation(double elapsed) const {
    return timed ? std::exp(-elapsed / length) : 1 - 1 / length;
  }
  /// The seconds in the unit that was typed, such as 3600 for "2h"; 1 for rows.
  [[nodiscard]] double unit() const;
  /// Whether the two differ at most in spelling.
  [[nodiscard]] bool same_as(const Horizon& other) const {
    return length == other.length && timed == other.timed;
  }
  bool operator==(const Horizon&) const = default;
};

/// Reads a number of rows, or a time such as "500ms", "2s", "30min", "6h" or "1d". Throws
/// InputError.
Horizon parse_horizon(std::string_view text);
/// Reads a list such as "4,16,64". Throws InputError.
std::vector<Horizon> parse_horizons(std::string_view list);
/// Writes what `parse_horizons` reads.
std::string to_string(const std::vector<Horizon>& horizons);

}  // namespace erelong
