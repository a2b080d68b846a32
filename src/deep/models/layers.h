#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "deep/convolution.h"
#include "deep/mlp.h"
#include "deep/models/sketch.h"

namespace erelong::deep::models {

/// The bounds of a generative model's spread, as logarithms of a share of a stride.
inline constexpr double kLeastLogSpread = -5;
inline constexpr double kMostLogSpread = 3;

/// One step of the model, before anything is drawn.
struct Forecast {
  /// The expected next state.
  Tensor next;
  /// What the sketch alone expects.
  Tensor sketched;
  Tensor hidden;
  Tensor extras;
  /// Of a choice among discrete states or among a mixture's components.
  Tensor logits;
  /// A mixture's, as [rows, components, state].
  Tensor means;
  Tensor log_spreads;
};

/// The layers, which are told what weights to use.
class Layers {
 public:
  Layers(const Design& design, Parameters& parameters, Random& random) : design_(&design) {
    const DynamicSf& settings = design.settings;
    const Activation activation = activation_named(DynamicSf::kName, settings.activation);
    const auto make = [&](int inputs, int layers, int width, int outputs, double last_scale = 1) {
      return Mlp(parameters,
                 {.inputs = inputs,
                  .hidden = std::vector<int>(layers, width),
                  .outputs = outputs,
                  .activation = activation,
                  .last_scale = last_scale},
                 random);
    };
    const int layers = settings.layers;
    const int wide = settings.encoder_width;
    if (design.encoder == EncoderKind::convolutional) {
      const std::vector<int>& shape = design.reading.shape;
      convolutions_.emplace(parameters, shape, halving_layers(shape, (wide + 7) / 8), random);
      encoder_ = make(convolutions_->outputs(), std::min(layers, 1), wide, design.state);
    } else if (design.has_latent()) {
      encoder_ = make(design.inputs, layers, wide, design.state);
    }
    if (design.has_latent() && settings.reconstruction_weight > 0) {
      decoder_ = make(design.state, layers, wide, design.inputs);
    }
    const int inputs = design.state + design.hidden + design.actions;
    if (design.hidden > 0) cell_ = make(inputs, 0, 0, 2 * design.hidden);
    components_ =
        design.model == ModelKind::generative && !design.categorical ? settings.components : 0;
    moves_ = components_ > 0 ? components_ * (2 * design.state + 1) : design.state;
    model_ = make(inputs, layers, settings.width, moves_ + design.targets + 1,
                  components_ > 0 ? 1 : 0.1);
    head_ = make(design.state, settings.linear_head != 0 ? 0 : layers, settings.width,
                 design.targets + 1, design.sketched ? 0.1 : 1);
    if (design.sketched) sketch_.emplace(design, parameters, random);
  }

  [[nodiscard]] bool decodes() const { return decoder_.has_value(); }

  [[nodiscard]] const std::optional<Sketch>& sketch() const { return sketch_; }

  [[nodiscard]] Tensor encode(const Parameters& weights, const Tensor& x) const {
    if (!encoder_) return x;
    return (*encoder_)(weights, convolutions_ ? (*convolutions_)(weights, x) : x);
  }
  [[nodiscard]] Tensor decode(const Parameters& weights, const Tensor& state) const {
    return decoder_ ? (*decoder_)(weights, state) : state;
  }
  /// `sketched`, unless it is null, gets what the sketch alone reads, if there is one.
  [[nodiscard]] Tensor read(const Parameters& weights, const Tensor& state,
                            Tensor* sketched = nullptr) const {
    if (!sketch_) return (*head_)(weights, state);
    const Tensor rough = sketch_->read(weights, state);
    if (sketched != nullptr) *sketched = rough;
    return (*head_)(weights, state) + rough;
  }

  /// `actions` are one-hot. `hidden` is undefined unless the model is recurrent.
  [[nodiscard]] Forecast forecast(const Parameters& weights, const Tensor& state,
                                  const Tensor& hidden, const Tensor& actions,
                                  const Tensor& strides) const {
    Forecast result;
    if (cell_) {
      // One gate says how far each unit moves to its candidate.
      const auto halves = (*cell_)(weights, at::cat({state, actions, hidden}, 1)).chunk(2, 1);
      result.hidden = hidden.lerp(halves[0].tanh(), halves[1].sigmoid());
    }
    const Tensor pair = at::cat({state, actions}, 1);
    const Tensor input = cell_ ? at::cat({pair, result.hidden}, 1) : pair;
    if (sketch_ && design_->model != ModelKind::feed_forward) {
      result.sketched = state.addcmul(sketch_->move(weights, pair), strides);
    }
    const Tensor& base = result.sketched.defined() ? result.sketched : state;
    const auto outputs =
        (*model_)(weights, input).split_with_sizes({moves_, design_->targets + 1}, 1);
    const Tensor& move = outputs[0];
    result.extras = outputs[1];
    if (design_->categorical) {
      result.logits = move;
      result.next = move.softmax(1);
    } else if (components_ > 0) {
      const auto parts = move.unflatten(1, {components_, -1})
                             .split_with_sizes({design_->state, design_->state, 1}, 2);
      result.means = base.unsqueeze(1).addcmul(parts[0], strides);
      result.log_spreads =
          kLeastLogSpread + (kMostLogSpread - kLeastLogSpread) * parts[1].sigmoid();
      result.logits = parts[2].squeeze(2);
      result.next = (result.means * result.logits.detach().softmax(1).unsqueeze(2)).sum(1);
    } else {
      result.next = design_->model == ModelKind::feed_forward ? move : base.addcmul(move, strides);
    }
    return result;
  }

 private:
  const Design* design_;
  std::optional<Convolutions> convolutions_;
  std::optional<Mlp> encoder_;
  std::optional<Mlp> decoder_;
  std::optional<Mlp> cell_;
  std::optional<Mlp> model_;
  std::optional<Mlp> head_;
  std::optional<Sketch> sketch_;
  int components_ = 0;
  /// The model's outputs that describe the next state.
  int moves_ = 0;
};

}  // namespace erelong::deep::models
