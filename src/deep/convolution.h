#pragma once

#include <array>
#include <span>
#include <vector>

#include "deep/parameters.h"

namespace erelong::deep {

struct ConvolutionLayer {
  int channels;
  int kernel;
  int stride;
  int padding = 0;
};

/// Layers of 3 × 3 and stride 2, with `channels` each, that halve an image until no side is over 4.
std::vector<ConvolutionLayer> halving_layers(std::span<const int> image_shape, int channels);

/// Convolutions, each followed by a ReLU.
class Convolutions {
 public:
  /// `image_shape` is {channels, height, width}. Throws InputError for an image that is too small.
  Convolutions(Parameters& parameters, std::span<const int> image_shape,
               std::span<const ConvolutionLayer> layers, Random& random);

  /// The length of a row of the result.
  [[nodiscard]] int outputs() const { return outputs_; }

  /// From [rows, channels × height × width] to [rows, outputs].
  Tensor operator()(const Parameters& parameters, const Tensor& x) const;

 private:
  struct Stage {
    ConvolutionLayer layer;
    Block weights;
    Block biases;
  };

  std::array<int, 3> image_shape_{};
  std::vector<Stage> stages_;
  int outputs_ = 0;
};

}  // namespace erelong::deep
