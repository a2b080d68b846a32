#pragma once

#include <optional>
#include <span>
#include <vector>

#include "deep/batch.h"
#include "deep/convolution.h"
#include "deep/mlp.h"
#include "erelong/deep/sfdqn.h"

namespace erelong::deep {

/// What the cumulants seen so far say about their discounted sums.
class SumScales {
 public:
  SumScales(int width, double discount);

  void add(std::span<const float> cumulants, bool terminates);
  [[nodiscard]] std::int64_t count() const { return count_; }

  /// Sets `centers` and `spreads`, which start as 0 and 1, to those of a typical sum.
  void refresh();
  [[nodiscard]] std::span<const float> centers() const { return centers_; }
  [[nodiscard]] std::span<const float> spreads() const { return spreads_; }

  /// Brings rows of sums within what such cumulants could add up to.
  void clip(std::span<float> sums) const;

  void carry(const Fields& fields);

 private:
  double discount_;
  std::int64_t count_ = 0;
  std::int64_t terminations_ = 0;
  std::vector<double> means_;
  std::vector<double> squares_;
  /// The bounds of a sum.
  std::vector<float> lows_;
  std::vector<float> highs_;
  std::vector<float> centers_;
  std::vector<float> spreads_;
};

/// Networks that each give a vector of discounted sums for every action, with their delayed copy
/// and optimiser. They share the convolutions that read an image. Rows `x` come from an InputMap,
/// and sums are in their own units, whatever scale the networks work in.
class ValueNetworks {
 public:
  struct Shape {
    int networks;
    int actions;
    int width;
  };

  ValueNetworks(std::string_view owner, const ReplaySettings& settings, const InputMap& inputs,
                Shape shape, double discount, Random& random);

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] std::int64_t parameters() const { return live_.count(); }
  [[nodiscard]] std::int64_t updates() const { return adam_.steps(); }
  SumScales& scales() { return scales_; }

  /// Networks × rows × actions × width.
  void predict(std::span<const float> x, std::span<float> sums) const;
  /// Networks × rows × actions: the order of the actions on each network's own task. The numbers
  /// differ from the action values by a constant.
  void rank(std::span<const float> x, std::span<const float> tasks, std::span<float> values) const;
  /// The delayed copy's sums. With an action for each network and row, only that action's.
  void predict_delayed(std::span<const float> x, std::span<const int> actions,
                       std::span<float> sums) const;

  /// One step of Adam towards `targets`, which are networks × rows × width. Returns the mean
  /// squared error in the networks' scale; if that is not finite, nothing has changed.
  double regress(const Matrix<float>& x, std::span<const int> actions,
                 std::span<const float> targets);
  /// Starts network `to` as a copy of network `from`.
  void copy_network(int from, int to);

  void carry(const Fields& fields);

 private:
  /// What the dense layers read: `x`, or the convolutions' output, which `holder` then keeps.
  std::span<const float> dense_input(const Parameters& parameters, std::span<const float> x,
                                     Tensor& holder) const;
  void to_own_units(std::span<float> sums) const;

  Shape shape_;
  int input_width_;
  int target_interval_;
  bool clips_;
  SumScales scales_;
  Parameters live_;
  std::optional<Convolutions> convolutions_;
  Mlp mlp_;
  Parameters delayed_;
  Adam adam_;
  std::vector<float> errors_;
};

}  // namespace erelong::deep
