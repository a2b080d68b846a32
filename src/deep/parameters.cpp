#include "deep/parameters.h"

#include <ATen/ops/zeros_like.h>

#include <algorithm>
#include <cmath>

#include "deep/kernels/kernels.h"
#include "erelong/base/error.h"

namespace erelong::deep {

Parameters::Parameters(Device device)
    : values_(at::zeros({0}, at::dtype(at::kFloat).device(device))), gradients_(values_) {}

void Parameters::check_room(double count) const {
  const double total = count + static_cast<double>(values_.numel());
  if (total > kMost) {
    throw InputError(fmt::format(
        "the networks would have {:.0f} weights, and the limit is {}; make them narrower", total,
        kMost));
  }
}

Block Parameters::add(std::span<const float> values, at::IntArrayRef shape, std::int64_t padding) {
  constexpr std::int64_t kCacheLine = 16;
  check_room(static_cast<double>(values.size()));
  const Block block{static_cast<int>(layout_.size()), values_.numel(), std::ssize(values)};
  values_ = at::cat({values_, tensor_of(values, {block.size}, device()),
                     values_.new_zeros({(kCacheLine - block.size % kCacheLine) % kCacheLine})});
  gradients_ = at::zeros_like(values_);
  count_ += block.size - padding;
  layout_.emplace_back(block, shape.vec());
  make_views();
  return block;
}

void Parameters::make_views() {
  blocks_.clear();
  for (const auto& [block, shape] : layout_) {
    Tensor view = values_.narrow(0, block.offset, block.size).view(shape).detach();
    if (gradients_.defined()) {
      // Autograd adds in place to a gradient that is there, and so fills our buffer.
      view.set_requires_grad(true);
      view.mutable_grad() = gradients_.narrow(0, block.offset, block.size).view(shape);
    }
    blocks_.push_back(std::move(view));
  }
}

Parameters Parameters::frozen() const {
  Parameters copy(device());
  copy.values_ = values_.clone();
  copy.gradients_ = Tensor();
  copy.count_ = count_;
  copy.layout_ = layout_;
  copy.make_views();
  return copy;
}

void Parameters::follow(const Parameters& source, double share) {
  if (share == 1) {
    values_.copy_(source.values_);
  } else {
    values_.lerp_(source.values_, share);
  }
}

void Parameters::carry(const Fields& fields) { carry_tensor(fields, "values", values_); }

void carry_tensor(const Fields& fields, const std::string& name, const Tensor& tensor) {
  const Tensor near = tensor.cpu();
  const std::span<float> numbers(near.data_ptr<float>(), near.numel());
  fields(name, numbers, std::vector<std::size_t>(near.sizes().begin(), near.sizes().end()));
  if (fields.is_reading() && !tensor.is_cpu()) tensor.copy_(near);
}

Adam::Adam(const Parameters& parameters, const AdamSettings& settings)
    : settings_(settings),
      means_(at::zeros_like(parameters.values())),
      squares_(at::zeros_like(parameters.values())) {}

double Adam::step_size() const {
  if (settings_.decay_steps == 0) return settings_.step_size;
  const double done =
      std::min(static_cast<double>(steps_) / static_cast<double>(settings_.decay_steps), 1.0);
  return settings_.step_size * std::lerp(1.0, settings_.final_share, done);
}

bool Adam::step(Parameters& parameters) { return advance(parameters, means_.is_cpu()); }

bool Adam::plain_step(Parameters& parameters) { return advance(parameters, false); }

bool Adam::advance(Parameters& parameters, bool fused) {
  const Tensor& values = parameters.values();
  const Tensor& gradients = parameters.gradients();
  TORCH_CHECK(values.numel() == means_.numel(), "parameters were added after their optimiser");
  const double norm = std::sqrt(
      fused ? dense_kernels().squared_norm(gradients.const_data_ptr<float>(), gradients.numel())
            : gradients.dot(gradients).item<float>());
  if (!std::isfinite(norm)) {
    gradients.zero_();
    return false;
  }
  const double size = step_size();
  const auto count = static_cast<double>(++steps_);
  // Both corrections of the moments' bias fold into the step and epsilon.
  const double root = std::sqrt(1 - std::pow(settings_.square_decay, count));
  const double step = size * root / (1 - std::pow(settings_.mean_decay, count));
  const double epsilon = settings_.epsilon * root;
  const double shrink = std::max(1 - size * settings_.weight_decay, 0.0);
  const double scale =
      settings_.max_norm > 0 && norm > settings_.max_norm ? settings_.max_norm / norm : 1;
  if (fused) {
    dense_kernels().adam({values.data_ptr<float>(), gradients.data_ptr<float>(),
                          means_.data_ptr<float>(), squares_.data_ptr<float>(), values.numel(),
                          static_cast<float>(scale), static_cast<float>(settings_.mean_decay),
                          static_cast<float>(settings_.square_decay), static_cast<float>(shrink),
                          static_cast<float>(step), static_cast<float>(epsilon)});
    return true;
  }
  gradients.mul_(scale);
  means_.lerp_(gradients, 1 - settings_.mean_decay);
  squares_.mul_(settings_.square_decay).addcmul_(gradients, gradients, 1 - settings_.square_decay);
  values.mul_(shrink).addcdiv_(means_, squares_.sqrt().add_(epsilon), -step);
  gradients.zero_();
  return true;
}

void Adam::carry(const Fields& fields) {
  fields.bounded("steps", steps_);
  carry_tensor(fields, "means", means_);
  carry_tensor(fields, "squares", squares_);
}

}  // namespace erelong::deep
