#include "deep/models/sketch.h"

#include <algorithm>
#include <vector>

namespace erelong::deep::models {
namespace {

/// The dimensions of the space in which distances are taken.
constexpr int kPlaceWidth = 4;
/// A plan that strays must not square its way to infinity, so a factor stops at so many spreads.
constexpr float kLargestFactor = 8;

}  // namespace

Sketch::Sketch(const Design& design, Parameters& parameters, Random& random)
    : state_(design.state),
      moves_(
          parameters,
          {.inputs = (state_ + 1) * (state_ + design.actions), .outputs = state_, .last_scale = 0},
          random),
      places_(parameters,
              {.inputs = (state_ + 1) * state_, .outputs = kPlaceWidth, .last_scale = 0.1},
              random) {
  const std::int64_t readings = design.targets + 1;
  std::vector<float> centres(kPlaceWidth * readings);
  for (float& x : centres) x = static_cast<float>(0.3 * random.normal());
  centres_ = parameters.add(centres, {kPlaceWidth, readings, 1});
  slopes_ = parameters.add(std::vector<float>(readings, -1), {readings, 1});
  levels_ = parameters.add(std::vector<float>(readings, 1), {readings, 1});
}

Tensor Sketch::products(const Tensor& input) const {
  const std::int64_t rows = input.size(0);
  const std::int64_t width = input.size(1);
  if (!input.is_cpu() || input.requires_grad()) {
    const Tensor factors = input.narrow(1, 0, state_).clamp(-kLargestFactor, kLargestFactor);
    return at::cat({input, (factors.unsqueeze(2) * input.unsqueeze(1)).flatten(1)}, 1);
  }
  // On rows this short, libtorch's broadcasting is many times slower than a loop.
  const Tensor packed = input.contiguous();
  Tensor result = at::empty({rows, (state_ + 1) * width}, at::kFloat);
  const float* in = packed.const_data_ptr<float>();
  float* out = result.data_ptr<float>();
  for (std::int64_t row = 0; row < rows; ++row, in += width) {
    for (int i = -1; i < state_; ++i, out += width) {
      const float factor = i < 0 ? 1 : std::clamp(in[i], -kLargestFactor, kLargestFactor);
      for (std::int64_t k = 0; k < width; ++k) out[k] = factor * in[k];
    }
  }
  return result;
}

Tensor Sketch::move(const Parameters& weights, const Tensor& input) const {
  return moves_(weights, products(input));
}

Tensor Sketch::read(const Parameters& weights, const Tensor& states) const {
  // It rounds the point of each cone, where there would be no gradient.
  constexpr double kTip = 1e-4;
  // The states lie along the last dimension, since only that one is computed in vectors.
  const Tensor gaps =
      places_(weights, products(states)).t().contiguous().unsqueeze(1) - weights[centres_];
  return weights[levels_].addcmul((gaps.square().sum(0) + kTip).sqrt(), weights[slopes_]).t();
}

void Sketch::thin(const Parameters& weights, double share) const {
  const c10::NoGradGuard no_gradients;
  for (const Block& block : {moves_.block(), places_.block(), slopes_}) {
    weights[block].mutable_grad().add_(weights[block].sign(), share);
  }
}

}  // namespace erelong::deep::models
