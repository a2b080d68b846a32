#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace erelong {

/// How far a fading average looks ahead. For h rows, γ = 1 - 1/h and the average is
///
///     G(t) = (1 - γ) Σ over k ≥ 0 of γ^k c(t + 1 + k)
///
/// which is not the value h rows ahead.
struct Horizon {
  static constexpr double kMaxRows = 1e6;

  /// As it was typed. It follows the @ in the name of a prediction.
  std::string label;
  double rows = 1;

  [[nodiscard]] double continuation() const { return 1 - 1 / rows; }
  bool operator==(const Horizon&) const = default;
};

/// Reads a list such as "4,16,64". Throws InputError.
std::vector<Horizon> parse_horizons(std::string_view list);
/// Writes what `parse_horizons` reads.
std::string to_string(const std::vector<Horizon>& horizons);

}  // namespace erelong
