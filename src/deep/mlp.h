#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "deep/kernels/kernels.h"
#include "deep/parameters.h"

namespace erelong::deep {

/// "relu" or "tanh". Throws InputError, which starts with `owner`.
Activation activation_named(std::string_view owner, std::string_view name);

struct MlpShape {
  int inputs = 0;
  /// At most `kMostLayers` widths. With none, the network is linear.
  std::vector<int> hidden{};
  /// The width of one head. The last layer has no activation.
  int outputs = 0;
  Activation activation = Activation::relu;
  /// So many separate networks, which run in one call.
  int groups = 1;
  /// So many last layers, such as one for each action.
  int heads = 1;
  /// One more last layer, whose output is added to that of every head.
  bool shared_head = false;
  /// Multiplies the first weights of the last layers.
  double last_scale = 1;
};

/// Dense layers. On the CPU the whole network is one operator of libtorch's autograd, since on
/// small networks the cost of an operator is far above that of its arithmetic. It has no second
/// derivative. A row's result does not depend on the other rows. Threads may share it.
class Mlp {
 public:
  /// Weights start uniform within ±1/√inputs, as PyTorch's do. Throws InputError when too large.
  Mlp(Parameters& parameters, MlpShape shape, Random& random);

  [[nodiscard]] const MlpShape& shape() const { return shape_; }
  [[nodiscard]] const Block& block() const { return block_; }

  /// `x` is [rows, inputs], which all groups read, or [groups, rows, inputs]. The result is
  /// [groups, rows, heads × outputs], without the first dimension if it is 1 and `x` had none.
  ///
  /// `picks`, when given, names one head for each row, or for each row of each group. Only that
  /// head is computed, and the last dimension is `outputs`.
  Tensor operator()(const Parameters& parameters, const Tensor& x,
                    std::span<const int> picks = {}) const;
  /// The same by libtorch's own operators, which is how it runs on CUDA.
  [[nodiscard]] Tensor plain(const Parameters& parameters, const Tensor& x,
                             std::span<const int> picks = {}) const;

  /// The same for rows that all groups read, with no tensor, gradient or allocation on the CPU.
  void infer(const Parameters& parameters, std::span<const float> x, std::span<float> y,
             std::span<const int> picks = {}) const;
  /// Each head's dot product with a vector, at the cost of a network with `heads` outputs.
  /// `weights` has `outputs` numbers, or that many for each group. `y` is [groups, rows, heads].
  void infer_dots(const Parameters& parameters, std::span<const float> x,
                  std::span<const float> weights, std::span<float> y) const;

  /// Gives group `to` the weights of group `from`.
  void copy_group(Parameters& parameters, int from, int to) const;

 private:
  MlpShape shape_;
  MlpLayout layout_;
  Block block_;
};

}  // namespace erelong::deep
