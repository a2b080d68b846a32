#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "erelong/base/checkpoint.h"
#include "erelong/linear/features.h"
#include "linear/features/part.h"

namespace erelong::maps {

/// The ranges of a map's inputs and their groups, checked.
class Box {
 public:
  /// Messages start with `owner`. With a positive `squash`, ranges may be unbounded.
  Box(std::string_view owner, std::vector<double> low, std::vector<double> high, InputGroups groups,
      double squash = 0);

  [[nodiscard]] int inputs() const { return static_cast<int>(low_.size()); }
  [[nodiscard]] const InputGroups& groups() const { return groups_; }

  /// Where `value` lies in the range of `input`, from 0 to `steps`.
  [[nodiscard]] double position(int input, float value, double steps) const {
    if (squash_ > 0 && !bounded(input)) return squashed(input, value) * steps;
    // Multiplying before dividing keeps whole numbers on the right side of a tile's edge.
    return std::clamp((value - low_[input]) * steps / (high_[input] - low_[input]), 0.0, steps);
  }

  /// `counts` with one entry for each input, each checked to lie in [least, most].
  [[nodiscard]] std::vector<int> for_each_input(std::string_view name, std::vector<int> counts,
                                                int least, int most) const;

  /// Such as "4 inputs in 6 groups".
  [[nodiscard]] std::string describe() const;

  void save(Checkpoint& checkpoint, const std::string& prefix) const;
  /// A description such as TileCoding, with its `low`, `high` and `groups` as they were saved.
  template <class Description>
  static Description load(const Checkpoint& checkpoint, const std::string& prefix) {
    return {.low = load_list<double>(checkpoint, prefix + "low"),
            .high = load_list<double>(checkpoint, prefix + "high"),
            .groups = load_groups(checkpoint, prefix + "groups")};
  }

 private:
  /// Gymnasium marks an unbounded input with the largest float, which would put all in one tile.
  static constexpr double kUnbounded = 1e38;

  static InputGroups load_groups(const Checkpoint& checkpoint, const std::string& name);
  [[nodiscard]] bool bounded(int input) const {
    return -kUnbounded < low_[input] && high_[input] < kUnbounded;
  }
  /// Where `value` lies in an unbounded range, from 0 to 1.
  [[nodiscard]] double squashed(int input, double value) const;
  void check_ranges() const;
  void check_groups() const;

  std::string_view owner_;
  std::vector<double> low_;
  std::vector<double> high_;
  InputGroups groups_;
  double squash_;
};

}  // namespace erelong::maps
