#include "deep/value_network.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace erelong::deep {
namespace {

/// What is left of the step size after its decay, so that a longer run goes on learning.
constexpr double kFinalStepShare = 0.02;

std::optional<Convolutions> image_reader(Parameters& parameters, const InputMap& inputs,
                                         int channels, Random& random) {
  const std::vector<int>& image = inputs.image_shape();
  if (image.empty()) return std::nullopt;
  return Convolutions(parameters, image, halving_layers(image, channels), random);
}

}  // namespace

SumScales::SumScales(int width, double discount)
    : discount_(discount),
      means_(width),
      squares_(width),
      lows_(width),
      highs_(width),
      centers_(width),
      spreads_(width, 1) {}

void SumScales::add(std::span<const float> cumulants, bool terminates) {
  ++count_;
  terminations_ += terminates ? 1 : 0;
  // Any sum is a weighted mean of cumulants that go on for ever, and of one that comes last.
  const float repeats = terminates || discount_ == 1 ? 1 : static_cast<float>(1 / (1 - discount_));
  for (std::size_t i = 0; i < cumulants.size(); ++i) {
    const float sum = cumulants[i] * repeats;
    const double surprise = cumulants[i] - means_[i];
    means_[i] += surprise / static_cast<double>(count_);
    squares_[i] += surprise * (cumulants[i] - means_[i]);
    lows_[i] = count_ == 1 ? sum : std::min(lows_[i], sum);
    highs_[i] = count_ == 1 ? sum : std::max(highs_[i], sum);
  }
}

void SumScales::refresh() {
  constexpr double kLongestHorizon = 100;
  if (count_ == 0) return;
  const auto count = static_cast<double>(count_);
  const double continuation = discount_ * (1 - static_cast<double>(terminations_) / count);
  const double horizon = 1 / std::max(1 - continuation, 1 / kLongestHorizon);
  for (std::size_t i = 0; i < means_.size(); ++i) {
    // A cumulant that has not varied yet is measured by its size, or else taken as it is.
    const double spread = squares_[i] > 0 ? std::sqrt(squares_[i] / count) : std::abs(means_[i]);
    centers_[i] = static_cast<float>(means_[i] * horizon);
    spreads_[i] = static_cast<float>(spread * std::sqrt(horizon));
    if (!std::isnormal(spreads_[i])) spreads_[i] = 1;
  }
}

void SumScales::clip(std::span<float> sums) const {
  if (discount_ == 1) return;
  for (std::size_t row = 0; row < sums.size(); row += lows_.size()) {
    for (std::size_t i = 0; i < lows_.size(); ++i) {
      sums[row + i] = std::min(std::max(sums[row + i], lows_[i]), highs_[i]);
    }
  }
}

void SumScales::carry(const Fields& fields) {
  fields.bounded("count", count_);
  fields.bounded("terminations", terminations_, 0, count_);
  fields("means", means_);
  fields("squares", squares_);
  fields("lows", lows_);
  fields("highs", highs_);
  fields("centers", centers_);
  fields("spreads", spreads_);
}

ValueNetworks::ValueNetworks(std::string_view owner, const ReplaySettings& settings,
                             const InputMap& inputs, Shape shape, double discount, Random& random)
    : shape_(shape),
      input_width_(inputs.width()),
      target_interval_(settings.target_interval),
      clips_(settings.clip != 0),
      scales_(shape.width, discount),
      live_(device_named(owner, settings.device)),
      convolutions_(image_reader(live_, inputs, settings.channels, random)),
      mlp_(live_,
           {.inputs = convolutions_ ? convolutions_->outputs() : inputs.width(),
            .hidden = std::vector<int>(settings.layers, settings.width),
            .outputs = shape.width,
            .activation = activation_named(owner, settings.activation),
            .groups = shape.networks,
            .heads = shape.actions,
            .shared_head = settings.shared_head != 0,
            // Actions then start nearly tied, so that their first differences are learned ones.
            .last_scale = settings.standardize != 0 ? 0.01 : 1},
           random),
      delayed_(live_.frozen()),
      adam_(live_, {.step_size = settings.step_size,
                    .weight_decay = settings.weight_decay,
                    .decay_steps = settings.decay_updates,
                    .final_share = kFinalStepShare}) {}

std::span<const float> ValueNetworks::dense_input(const Parameters& parameters,
                                                  std::span<const float> x, Tensor& holder) const {
  if (!convolutions_) return x;
  const c10::NoGradGuard no_gradients;
  const Tensor images = tensor_of(x, {std::ssize(x) / input_width_, input_width_}, live_.device());
  holder = (*convolutions_)(parameters, images).cpu().contiguous();
  return {holder.const_data_ptr<float>(), static_cast<std::size_t>(holder.numel())};
}

void ValueNetworks::to_own_units(std::span<float> sums) const {
  const float* centers = scales_.centers().data();
  const float* spreads = scales_.spreads().data();
  for (std::size_t row = 0; row < sums.size(); row += shape_.width) {
    for (int i = 0; i < shape_.width; ++i) sums[row + i] = centers[i] + spreads[i] * sums[row + i];
  }
}

void ValueNetworks::predict(std::span<const float> x, std::span<float> sums) const {
  const TorchScope scope;
  Tensor holder;
  mlp_.infer(live_, dense_input(live_, x, holder), sums);
  to_own_units(sums);
}

void ValueNetworks::rank(std::span<const float> x, std::span<const float> tasks,
                         std::span<float> values) const {
  const TorchScope scope;
  std::vector<float> scaled(tasks.begin(), tasks.end());
  for (std::size_t i = 0; i < scaled.size(); ++i) scaled[i] *= scales_.spreads()[i % shape_.width];
  Tensor holder;
  mlp_.infer_dots(live_, dense_input(live_, x, holder), scaled, values);
}

void ValueNetworks::predict_delayed(std::span<const float> x, std::span<const int> actions,
                                    std::span<float> sums) const {
  const TorchScope scope;
  Tensor holder;
  mlp_.infer(delayed_, dense_input(delayed_, x, holder), sums, actions);
  to_own_units(sums);
  if (clips_) scales_.clip(sums);
}

double ValueNetworks::regress(const Matrix<float>& x, std::span<const int> actions,
                              std::span<const float> targets) {
  const TorchScope scope;
  const Tensor rows = tensor_of(x, live_.device());
  const Tensor sums = mlp_(live_, convolutions_ ? (*convolutions_)(live_, rows) : rows, actions);
  errors_.resize(targets.size());
  copy_out(sums, errors_);
  const float* centers = scales_.centers().data();
  const float* spreads = scales_.spreads().data();
  for (std::size_t row = 0; row < targets.size(); row += shape_.width) {
    for (int i = 0; i < shape_.width; ++i)
      errors_[row + i] -= (targets[row + i] - centers[i]) / spreads[i];
  }
  double loss = 0;
  const float slope = 2 / static_cast<float>(errors_.size());
  for (float& error : errors_) {
    loss += error * error;
    error *= slope;
  }
  if (!std::isfinite(loss)) return loss;

  backward(sums, tensor_of(errors_, sums.sizes(), live_.device()));
  if (!adam_.step(live_)) return std::numeric_limits<double>::infinity();
  if (adam_.steps() % target_interval_ == 0) delayed_.follow(live_);
  return loss / static_cast<double>(errors_.size());
}

void ValueNetworks::copy_network(int from, int to) {
  const TorchScope scope;
  mlp_.copy_group(live_, from, to);
  mlp_.copy_group(delayed_, from, to);
}

void ValueNetworks::carry(const Fields& fields) {
  const TorchScope scope;
  scales_.carry(fields.under("scales"));
  live_.carry(fields.under("live"));
  delayed_.carry(fields.under("delayed"));
  adam_.carry(fields.under("adam"));
}

}  // namespace erelong::deep
