#include "deep/models/imagination.h"

#include <algorithm>
#include <cmath>

namespace erelong::deep::models {
namespace {

successor::Sizes imagined_sizes(const Design& design, std::size_t tasks, bool curious) {
  const int features = tasks > 0 ? static_cast<int>(tasks) : design.targets;
  return {design.actions, design.state + design.hidden + 1, features + (curious ? 1 : 0)};
}

}  // namespace

Basis World::basis() const {
  constexpr std::size_t kTypicalStates = 2048;
  const std::vector<float> states = networks.encode(memory.arrivals(kTypicalStates));
  return {states, design.state, networks.read(states), design.targets, design.settings.basis};
}

Imagination::Imagination(const World& world, const DynamicSf::Planning& planning,
                         const Matrix<double>& tasks, bool curious)
    : Model(imagined_sizes(world.design, tasks.rows, curious)),
      world_(&world),
      design_(&world.design),
      planning_(planning),
      curious_(curious),
      past_(Matrix<float>::zeros(0, world.design.hidden)) {
  if (tasks.rows > 0) basis_ = std::make_unique<Basis>(world.basis());
  for (std::size_t i = 0; i < tasks.rows; ++i) rewards_.emplace_back(*basis_, tasks.row(i));
}

Matrix<float>& Imagination::past(std::size_t copies) {
  past_.rows = std::max(past_.rows, copies);
  past_.data.resize(past_.rows * past_.columns);
  return past_;
}

void Imagination::encode(std::span<const Observation> xs, std::span<float> states) {
  const std::vector<float> encoded = world_->networks.encode(xs);
  float* out = states.data();
  for (std::size_t i = 0; i < xs.size(); ++i) {
    out = std::copy_n(&encoded[i * design_->state], design_->state, out);
    out = std::ranges::copy(past(xs.size()).row(i), out).out;
    *out++ = 1;
  }
}

void Imagination::witness(std::span<const Step> steps) {
  if (design_->hidden == 0) return;
  Random unused(0);
  for (const Step& step : steps) {
    const std::span<float> hidden = past(step.copy + 1).row(step.copy);
    if (step.transition.ending != Ending::continues) {
      std::ranges::fill(hidden, 0);
      continue;
    }
    rows_ = world_->networks.encode({&step.transition.x, 1});
    rows_.insert(rows_.end(), hidden.begin(), hidden.end());
    world_->networks.predict(rows_, {&step.transition.action, 1}, unused, predicted_);
    std::copy_n(&predicted_.states[design_->state], hidden.size(), hidden.begin());
  }
}

std::span<const float> Imagination::leading(std::span<const float> states, std::size_t width) {
  const std::size_t stride = sizes().state;
  rows_.resize(states.size() / stride * width);
  for (std::size_t row = 0; row < states.size() / stride; ++row) {
    for (std::size_t k = 0; k < width; ++k) rows_[row * width + k] = states[row * stride + k];
  }
  return rows_;
}

void Imagination::step(std::span<const float> states, std::span<const std::int32_t> actions,
                       const successor::Arrivals& out, Random& random) {
  // So many rows at a time keep their activations in the cache.
  constexpr std::size_t kRows = 512;
  const std::size_t width = sizes().state;
  const std::size_t features = sizes().features;
  const std::size_t targets = design_->targets;
  const bool stops = planning_.stops != 0 && world_->memory.saw_termination();
  for (std::size_t first = 0; first < actions.size(); first += kRows) {
    const std::size_t count = std::min(kRows, actions.size() - first);
    world_->networks.predict(leading(states.subspan(first * width, count * width), width - 1),
                             actions.subspan(first, count), random, predicted_);
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t row = first + i;
      const std::size_t last = i * (targets + 1) + targets;
      float* next = &out.states[row * width];
      for (std::size_t k = 0; k + 1 < width; ++k) next[k] = predicted_.states[i * (width - 1) + k];
      const float trust = states[row * width + width - 1];
      next[width - 1] = trust;
      if (planning_.doubt > 0) {
        next[width - 1] *= std::exp(-static_cast<float>(planning_.doubt) *
                                    std::max(predicted_.extras[last], 0.0F));
      }
      out.stop[row] = stops ? 1 / (1 + std::exp(-predicted_.readings[last])) : 0;
      write_features(i, trust, out.phi.subspan(row * features, features));
    }
  }
}

// Doubt fades φ to its mean and not to zero, or a task of costs would seek what the model does not
// know, and a task of rewards would shun it.
void Imagination::write_features(std::size_t row, float trust, std::span<float> phi) {
  const std::size_t targets = design_->targets;
  const float* readings = &predicted_.readings[row * (targets + 1)];
  const float* extras = &predicted_.extras[row * (targets + 1)];
  const float* state = &predicted_.states[row * (sizes().state - 1)];
  for (std::size_t i = 0; i < rewards_.size(); ++i) {
    phi[i] = std::lerp(rewards_[i].mean(), rewards_[i](state, readings), trust);
  }
  if (!rewards_.empty()) return;

  // Where φ depends on the arrival alone, the corrections would only add noise.
  const std::vector<double>& losses = world_->networks.losses().values;
  const float correction = losses[Losses::corrected] < losses[Losses::reward] / 2 ? 1 : 0;
  const std::span<const float> means = world_->memory.targets().means();
  const std::span<const float> spreads = world_->memory.targets().spreads();
  for (std::size_t i = 0; i < targets; ++i) {
    phi[i] = means[i] + trust * spreads[i] * (readings[i] + correction * extras[i]);
  }
  if (!curious_) return;
  const auto usual = static_cast<float>(losses[Losses::error]);
  const float surprise = usual > 0 ? std::max(extras[targets], 0.0F) / usual : 1;
  phi[targets] = (surprise - 1) * std::ranges::max(spreads);
}

std::span<const float> Imagination::for_library(std::span<const float> states) {
  rows_ = world_->networks.decode(leading(states, design_->state));
  const Moments& inputs = world_->memory.inputs();
  const std::size_t width = inputs.means().size();
  for (std::size_t row = 0; width > 0 && row < rows_.size(); row += width) {
    for (std::size_t i = 0; i < width; ++i) {
      rows_[row + i] = inputs.means()[i] + inputs.spreads()[i] * rows_[row + i];
    }
  }
  return rows_;
}

}  // namespace erelong::deep::models
