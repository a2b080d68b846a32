#include "deep/convolution.h"

#include <ATen/ops/conv2d.h>

#include <algorithm>
#include <cmath>

#include "erelong/base/error.h"

namespace erelong::deep {

std::vector<ConvolutionLayer> halving_layers(std::span<const int> image_shape, int channels) {
  std::vector<ConvolutionLayer> layers;
  for (int side = std::max(image_shape[1], image_shape[2]); side > 4 || layers.empty();
       side = (side + 1) / 2) {
    layers.push_back({.channels = channels, .kernel = 3, .stride = 2, .padding = 1});
  }
  return layers;
}

Convolutions::Convolutions(Parameters& parameters, std::span<const int> image_shape,
                           std::span<const ConvolutionLayer> layers, Random& random) {
  if (image_shape.size() != image_shape_.size()) {
    throw InputError("convolutions need observations of the shape {channels, height, width}");
  }
  std::ranges::copy(image_shape, image_shape_.begin());
  std::array<int, 3> shape = image_shape_;
  for (const ConvolutionLayer& layer : layers) {
    if (std::min(shape[1], shape[2]) + 2 * layer.padding < layer.kernel) {
      throw InputError(fmt::format("an image of {} × {} is too small for {} convolutions",
                                   image_shape[1], image_shape[2], layers.size()));
    }
    const double inputs = 1.0 * shape[0] * layer.kernel * layer.kernel;
    parameters.check_room((inputs + 1) * layer.channels);
    const auto draw = [&](at::IntArrayRef sizes, double bound) {
      std::vector<float> values(c10::multiply_integers(sizes));
      for (float& value : values) value = static_cast<float>(random.uniform(-bound, bound));
      return parameters.add(values, sizes);
    };
    // He's scale, since PyTorch's lets the signal fade through a stack of ReLUs.
    const Block weights =
        draw({layer.channels, shape[0], layer.kernel, layer.kernel}, std::sqrt(6 / inputs));
    stages_.push_back({layer, weights, draw({layer.channels}, 0)});
    const auto side = [&](int length) {
      return (length + 2 * layer.padding - layer.kernel) / layer.stride + 1;
    };
    shape = {layer.channels, side(shape[1]), side(shape[2])};
  }
  parameters.check_room(1.0 * shape[0] * shape[1] * shape[2]);
  outputs_ = shape[0] * shape[1] * shape[2];
}

Tensor Convolutions::operator()(const Parameters& parameters, const Tensor& x) const {
  Tensor y = x.reshape({x.size(0), image_shape_[0], image_shape_[1], image_shape_[2]});
  for (const Stage& stage : stages_) {
    y = at::conv2d(y, parameters[stage.weights], parameters[stage.biases], stage.layer.stride,
                   at::IntArrayRef(std::int64_t{stage.layer.padding}))
            .relu_();
  }
  return y.flatten(1);
}

}  // namespace erelong::deep
