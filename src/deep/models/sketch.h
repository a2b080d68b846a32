#pragma once

#include "deep/mlp.h"
#include "deep/models/design.h"

namespace erelong::deep::models {

/// Two simple laws, which are fitted by themselves and with few weights, so that they hold far from
/// the data. The model and the head then learn only what these miss. With ⊗ for all products:
///
///     move(x, a) = A ([1, x] ⊗ [x, a])        reading_i(x) = b_i + s_i |B ([1, x] ⊗ x) − c_i|
///
/// The first is a sparse quadratic, and the second a distance in a space of few dimensions.
class Sketch {
 public:
  Sketch(const Design& design, Parameters& parameters, Random& random);

  /// In strides. `input` is the states and then the one-hot actions.
  [[nodiscard]] Tensor move(const Parameters& weights, const Tensor& input) const;
  [[nodiscard]] Tensor read(const Parameters& weights, const Tensor& states) const;
  /// Adds the gradient of `share` × the sum of the sizes of A's, B's and s's weights.
  void thin(const Parameters& weights, double share) const;

 private:
  [[nodiscard]] Tensor products(const Tensor& input) const;

  int state_;
  Mlp moves_;
  Mlp places_;
  Block centres_;
  Block slopes_;
  Block levels_;
};

}  // namespace erelong::deep::models
