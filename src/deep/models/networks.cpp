#include "deep/models/networks.h"

#include <ATen/ops/log_sigmoid.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "deep/convolution.h"
#include "deep/mlp.h"

namespace erelong::deep::models {
namespace {

/// How far a latent is expected to move in a step.
constexpr float kLatentStride = 0.2F;
/// The share of the model's effort that goes to all but its mean: spreads, corrections, its error.
constexpr double kSideWeight = 0.1;
/// The least spread of a generative model, as the logarithm of a share of a stride.
constexpr double kLeastLogSpread = -5;

std::vector<float> numbers_of(const Tensor& tensor) {
  std::vector<float> numbers(tensor.numel());
  copy_out(tensor, numbers);
  return numbers;
}

/// One step of the model, before anything is drawn.
struct Forecast {
  /// The expected next state.
  Tensor next;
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
                 design.targets + 1);
  }

  [[nodiscard]] bool decodes() const { return decoder_.has_value(); }

  [[nodiscard]] Tensor encode(const Parameters& weights, const Tensor& x) const {
    if (!encoder_) return x;
    return (*encoder_)(weights, convolutions_ ? (*convolutions_)(weights, x) : x);
  }
  [[nodiscard]] Tensor decode(const Parameters& weights, const Tensor& state) const {
    return decoder_ ? (*decoder_)(weights, state) : state;
  }
  [[nodiscard]] Tensor read(const Parameters& weights, const Tensor& state) const {
    return (*head_)(weights, state);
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
    const Tensor input =
        cell_ ? at::cat({state, actions, result.hidden}, 1) : at::cat({state, actions}, 1);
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
      result.means = state.unsqueeze(1).addcmul(parts[0], strides);
      result.log_spreads = kLeastLogSpread - at::log_sigmoid(kLeastLogSpread - parts[1]);
      result.logits = parts[2].squeeze(2);
      result.next = (result.means * result.logits.detach().softmax(1).unsqueeze(2)).sum(1);
    } else {
      result.next = design_->model == ModelKind::feed_forward ? move : state.addcmul(move, strides);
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
  int components_ = 0;
  /// The model's outputs that describe the next state.
  int moves_ = 0;
};

/// The forecasts of a window's steps as one.
Forecast joined(const std::vector<Forecast>& steps) {
  if (steps.size() == 1) return steps[0];
  Forecast whole;
  for (Tensor Forecast::*field : {&Forecast::next, &Forecast::extras, &Forecast::logits,
                                  &Forecast::means, &Forecast::log_spreads}) {
    std::vector<Tensor> parts;
    parts.reserve(steps.size());
    for (const Forecast& step : steps) parts.push_back(step.*field);
    if (parts[0].defined()) whole.*field = at::cat(parts);
  }
  return whole;
}

/// The means learn by squared error, each for its share of the outcome, and the rest by
/// likelihood. Likelihood alone would let the means neglect whatever they first get wrong.
Tensor mixture_loss(const Forecast& forecast, const Tensor& target, const Tensor& strides) {
  const Tensor squares = ((forecast.means - target.unsqueeze(1)) / strides).square();
  const Tensor surprise =
      0.5 * squares.detach() * (-2 * forecast.log_spreads).exp() + forecast.log_spreads;
  const Tensor joint = forecast.logits.log_softmax(1) - surprise.sum(2);
  const Tensor fit = (joint.detach().softmax(1) * squares.mean(2)).sum(1).mean();
  return fit - joint.logsumexp(1).mean() * (kSideWeight / static_cast<double>(target.size(1)));
}

/// InfoNCE: each prediction must be nearer to its own arrival than to the batch's others.
Tensor contrastive_loss(const Tensor& predicted, const Tensor& arrived) {
  // A softmax ignores the predictions' own lengths, so this is minus the squared distance.
  const Tensor nearness = 2 * predicted.mm(arrived.t()) - arrived.square().sum(1);
  return -nearness.log_softmax(1).diagonal().mean();
}

AdamSettings adam_settings(const DynamicSf& settings) {
  return {.step_size = settings.step_size,
          .weight_decay = settings.weight_decay,
          .decay_steps = settings.decay_updates,
          .final_share = 0.02,
          .max_norm = 10,
          .square_decay = 0.99};
}

}  // namespace

class Networks::Parts {
 public:
  Parts(const Design& design, const Memory& memory, Random& random)
      : design_(design),
        settings_(design.settings),
        memory_(memory),
        live_(device_named(DynamicSf::kName, settings_.device)),
        layers_(design, live_, random),
        adam_(live_, adam_settings(settings_)),
        average_(live_.frozen()) {
    if (settings_.target_interval > 0) frozen_ = live_.frozen();
    losses_.values.assign(Losses::kinds, std::numeric_limits<double>::quiet_NaN());
  }

  bool update(Random& random) {
    memory_.draw(settings_.batch, design_.unroll, random, windows_);
    terms_.clear();
    term_weights_.clear();
    const bool joint = settings_.alternate == 0;
    const bool models_turn = adam_.steps() % 2 == 1;
    const Tensor seen = rows(windows_.rows.x_next.data);
    const Tensor arrived = layers_.encode(live_, seen);
    const Tensor readings = layers_.read(live_, arrived);
    const Tensor misses = rows(windows_.targets) - readings.narrow(1, 0, design_.targets);
    if (joint || !models_turn) add_reading_losses(seen, arrived, readings, misses);
    if (joint || models_turn) {
      const Tensor left = layers_.encode(live_, rows(windows_.rows.x.data));
      add_model_losses(joint ? left : left.detach(), joint ? arrived : arrived.detach(), seen,
                       misses.detach());
    }
    if (!terms_.empty()) backward(terms_, term_weights_);
    if (!adam_.step(live_)) return false;

    // Early on the average spans a tenth of the updates so far, and so forgets the first weights.
    const auto done = static_cast<double>(adam_.steps());
    average_.follow(live_, std::max(settings_.averaging, 10 / (done + 9)));
    if (frozen_ && adam_.steps() % settings_.target_interval == 0) frozen_->follow(live_);
    return true;
  }

  void predict(std::span<const float> states, std::span<const int> actions, Random& random,
               Predictions& out) const {
    const std::vector<float> taken = one_hot(actions);
    const std::vector<float> usual = strides();
    const Tensor stride = tensor(usual, design_.state);
    const Tensor both = tensor(states, design_.state + design_.hidden);
    const Forecast forecast = layers_.forecast(average_, both.narrow(1, 0, design_.state),
                                               both.narrow(1, design_.state, design_.hidden),
                                               tensor(taken, design_.actions), stride);
    const Tensor next = outcome(forecast, stride, random);
    const auto write = [](const Tensor& from, std::vector<float>& to) {
      to.resize(from.numel());
      copy_out(from, to);
    };
    write(design_.hidden > 0 ? at::cat({next, forecast.hidden}, 1) : next, out.states);
    write(layers_.read(average_, next), out.readings);
    write(forecast.extras, out.extras);
  }

  void carry(const Fields& fields) {
    live_.carry(fields.under("live"));
    average_.carry(fields.under("average"));
    if (frozen_) frozen_->carry(fields.under("frozen"));
    adam_.carry(fields.under("adam"));
    fields("losses", losses_.values);
  }

 private:
  friend class Networks;

  [[nodiscard]] Tensor tensor(std::span<const float> numbers, std::int64_t width) const {
    return tensor_of(numbers, {std::ssize(numbers) / width, width}, live_.device());
  }
  /// A row for each transition of the windows.
  [[nodiscard]] Tensor rows(std::span<const float> numbers) const {
    return tensor(numbers, std::ssize(numbers) / windows_.rows.size());
  }

  [[nodiscard]] std::vector<float> one_hot(std::span<const int> actions) const {
    std::vector<float> result(actions.size() * design_.actions);
    for (std::size_t i = 0; i < actions.size(); ++i) result[i * design_.actions + actions[i]] = 1;
    return result;
  }

  [[nodiscard]] std::vector<float> strides() const {
    return design_.has_latent() ? std::vector(design_.state, kLatentStride) : memory_.strides();
  }

  void note(Losses::Kind kind, const Tensor& loss) {
    double& average = losses_.values[kind];
    const double now = loss.item<float>();
    average = std::isnan(average) ? now : std::lerp(average, now, 0.02);
  }

  void add(const Tensor& loss, double weight) {
    if (weight == 0) return;
    terms_.push_back(loss);
    term_weights_.push_back(loss.new_full({}, weight));
  }

  [[nodiscard]] Tensor target_loss(const Tensor& misses) const {
    return (misses * misses * rows(windows_.weights)).sum();
  }

  void add_reading_losses(const Tensor& seen, const Tensor& arrived, const Tensor& readings,
                          const Tensor& misses) {
    const Tensor loss = target_loss(misses);
    note(Losses::reward, loss);
    add(loss, settings_.reward_weight);
    if (memory_.saw_termination()) {
      const Tensor signs = 2 * rows(windows_.terminates) - 1;
      add(at::log_sigmoid(readings.narrow(1, design_.targets, 1) * signs).mean(), -1);
    }
    if (layers_.decodes()) {
      const Tensor blur = at::mse_loss(layers_.decode(live_, arrived), seen);
      note(Losses::reconstruction, blur);
      add(blur, settings_.reconstruction_weight);
    }
  }

  /// A model with one outcome and no memory runs on its own predictions, so that its errors
  /// compound in training as they do in plans. The others are told each true state.
  [[nodiscard]] Forecast unroll(const Tensor& left, const Tensor& stride) const {
    const std::int64_t batch = settings_.batch;
    const bool runs_free = design_.hidden == 0 && design_.model != ModelKind::generative;
    const Tensor actions = rows(taken_);
    Tensor hidden = design_.hidden > 0 ? left.new_zeros({batch, design_.hidden}) : Tensor();
    std::vector<Forecast> steps;
    for (std::int64_t row = 0; row < left.size(0); row += batch) {
      Tensor state = design_.unroll == 1 ? left : left.narrow(0, row, batch);
      if (row > 0) {
        const Tensor follows = rows(windows_.follows).narrow(0, row, batch);
        if (runs_free) state = state.lerp(steps.back().next, follows);
        if (hidden.defined()) hidden = steps.back().hidden * follows;
      }
      steps.push_back(
          layers_.forecast(live_, state, hidden, actions.narrow(0, row, batch), stride));
    }
    return joined(steps);
  }

  void add_model_losses(const Tensor& left, const Tensor& arrived, const Tensor& seen,
                        const Tensor& misses) {
    taken_ = one_hot(windows_.rows.actions);
    strides_ = strides();
    const Tensor stride = tensor(strides_, design_.state);
    const Forecast forecast = unroll(left, stride);
    Tensor target = settings_.stop_gradient != 0 ? arrived.detach() : arrived;
    if (frozen_) target = layers_.encode(*frozen_, seen);

    // Observations are judged in strides, and a latent in its own units, as in the paper.
    const double weight =
        settings_.model_weight * (design_.has_latent() ? kLatentStride * kLatentStride : 1);
    const Tensor gaps = (forecast.next - target) / stride;
    const Tensor squares = (gaps * gaps).mean(1, true);
    const Tensor loss = squares.mean();
    note(Losses::model, loss);
    if (design_.categorical) {
      add((forecast.logits.log_softmax(1) * target).sum(1).mean(), -weight);
    } else {
      add(forecast.means.defined() ? mixture_loss(forecast, target, stride) : loss, weight);
    }

    const auto extras = forecast.extras.split_with_sizes({design_.targets, 1}, 1);
    const Tensor errors = squares.detach().sqrt();
    const Tensor corrected = target_loss(misses - extras[0]);
    note(Losses::error, errors.mean());
    note(Losses::corrected, corrected);
    add(corrected, weight * kSideWeight);
    add(at::mse_loss(extras[1], errors), weight * kSideWeight);

    if (settings_.contrastive_weight > 0) {
      add(contrastive_loss(forecast.next, arrived), settings_.contrastive_weight);
    }
    if (settings_.foresight_weight > 0) {
      const Tensor foreseen = layers_.read(live_, forecast.next).narrow(1, 0, design_.targets);
      add(target_loss(rows(windows_.targets) - foreseen), settings_.foresight_weight);
    }
  }

  /// The next state: drawn by a generative model, and else the likeliest or the mean.
  [[nodiscard]] Tensor outcome(const Forecast& forecast, const Tensor& stride,
                               Random& random) const {
    if (!forecast.logits.defined()) return forecast.next;
    Tensor scores = forecast.logits;
    if (design_.model == ModelKind::generative) {
      // The largest logit, after Gumbel noise, is a draw from their softmax.
      std::vector<float> noise(scores.numel());
      for (float& x : noise) x = static_cast<float>(-std::log(-std::log(random.uniform())));
      scores = scores + tensor(noise, scores.size(1));
    }
    const Tensor chosen = scores.argmax(1, true);
    if (design_.categorical) return scores.new_zeros(scores.sizes()).scatter_(1, chosen, 1);
    const Tensor index = chosen.unsqueeze(2).expand({-1, 1, design_.state});
    const Tensor spreads = forecast.log_spreads.gather(1, index).squeeze(1).exp() * stride;
    return forecast.means.gather(1, index).squeeze(1).addcmul(
        spreads, normal_noise(spreads.sizes(), random, live_.device()));
  }

  const Design& design_;
  const DynamicSf& settings_;
  const Memory& memory_;
  Parameters live_;
  Layers layers_;
  Adam adam_;
  Parameters average_;
  std::optional<Parameters> frozen_;
  Losses losses_;

  /// What the tensors of an update borrow.
  Windows windows_;
  std::vector<float> taken_;
  std::vector<float> strides_;
  std::vector<Tensor> terms_;
  std::vector<Tensor> term_weights_;
};

Networks::Networks(const Design& design, const Memory& memory, Random& random) {
  const TorchScope scope;
  parts_ = std::make_unique<Parts>(design, memory, random);
}

Networks::~Networks() = default;

bool Networks::update(Random& random) {
  const TorchScope scope;
  return parts_->update(random);
}

std::vector<float> Networks::encode(std::span<const Observation> xs) const {
  std::vector<float> inputs = parts_->memory_.read(xs);
  if (!parts_->design_.has_latent() || xs.empty()) return inputs;
  const TorchScope scope;
  return numbers_of(
      parts_->layers_.encode(parts_->average_, parts_->tensor(inputs, parts_->design_.inputs)));
}

std::vector<float> Networks::decode(std::span<const float> states) const {
  const TorchScope scope;
  return numbers_of(
      parts_->layers_.decode(parts_->average_, parts_->tensor(states, parts_->design_.state)));
}

std::vector<float> Networks::read(std::span<const float> states) const {
  if (states.empty()) return {};
  const TorchScope scope;
  return numbers_of(
      parts_->layers_.read(parts_->average_, parts_->tensor(states, parts_->design_.state)));
}

void Networks::predict(std::span<const float> states, std::span<const int> actions, Random& random,
                       Predictions& out) const {
  const TorchScope scope;
  parts_->predict(states, actions, random, out);
}

const Losses& Networks::losses() const { return parts_->losses_; }
std::int64_t Networks::updates() const { return parts_->adam_.steps(); }
std::int64_t Networks::parameters() const { return parts_->live_.count(); }

void Networks::carry(const Fields& fields) {
  const TorchScope scope;
  parts_->carry(fields);
}

}  // namespace erelong::deep::models
