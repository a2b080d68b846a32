#include "deep/models/networks.h"

#include <ATen/ops/log_sigmoid.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "deep/models/layers.h"

namespace erelong::deep::models {
namespace {

/// How far a latent is expected to move in a step.
constexpr float kLatentStride = 0.2F;
/// The share of the model's effort that goes to all but its mean: spreads, corrections, its error.
constexpr double kSideWeight = 0.1;

std::vector<float> numbers_of(const Tensor& tensor) {
  std::vector<float> numbers(tensor.numel());
  copy_out(tensor, numbers);
  return numbers;
}

/// The forecasts of a window's steps as one.
Forecast joined(const std::vector<Forecast>& steps) {
  if (steps.size() == 1) return steps[0];
  Forecast whole;
  for (Tensor Forecast::*field : {&Forecast::next, &Forecast::sketched, &Forecast::extras,
                                  &Forecast::logits, &Forecast::means, &Forecast::log_spreads}) {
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
    Tensor sketched;
    const Tensor readings = layers_.read(live_, arrived, &sketched);
    if (joint || !models_turn) add_reading_losses(seen, arrived, readings, sketched);
    if (joint || models_turn) {
      const Tensor left = layers_.encode(live_, rows(windows_.rows.x.data));
      add_model_losses(joint ? left : left.detach(), joint ? arrived : arrived.detach(), seen,
                       readings.detach());
    }
    if (!terms_.empty()) backward(terms_, term_weights_);
    if (layers_.sketch()) {
      layers_.sketch()->thin(live_,
                             settings_.sparsity / static_cast<double>(memory_.tape().size()));
    }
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

  Tensor note(Losses::Kind kind, Tensor loss) {
    double& average = losses_.values[kind];
    const double now = loss.item<float>();
    average = std::isnan(average) ? now : std::lerp(average, now, 0.02);
    return loss;
  }

  void add(const Tensor& loss, double weight) {
    if (weight == 0) return;
    terms_.push_back(loss);
    term_weights_.push_back(loss.new_full({}, weight));
  }

  /// The mean squared error of the targets that were seen, in the first columns of `readings`.
  [[nodiscard]] Tensor target_loss(const Tensor& readings) const {
    const Tensor predicted = readings.narrow(1, 0, design_.targets);
    if (windows_.seen.empty()) return at::mse_loss(predicted, rows(windows_.targets));
    return at::mse_loss(predicted * rows(windows_.seen), rows(windows_.targets)) /
           windows_.share_seen;
  }

  void add_reading_losses(const Tensor& seen, const Tensor& arrived, const Tensor& readings,
                          const Tensor& sketched) {
    add(note(Losses::reward, target_loss(readings)), settings_.reward_weight);
    if (sketched.defined()) add(target_loss(sketched), settings_.reward_weight);
    if (memory_.saw_termination()) {
      const Tensor signs = 2 * rows(windows_.terminates) - 1;
      add(at::log_sigmoid(readings.narrow(1, design_.targets, 1) * signs).mean(), -1);
    }
    if (layers_.decodes()) {
      const Tensor blur = at::mse_loss(layers_.decode(live_, arrived), seen);
      add(note(Losses::reconstruction, blur), settings_.reconstruction_weight);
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
                        const Tensor& readings) {
    taken_ = one_hot(windows_.rows.actions);
    strides_ = strides();
    const Tensor stride = tensor(strides_, design_.state);
    const Forecast forecast = unroll(left, stride);
    Tensor target = settings_.stop_gradient != 0 ? arrived.detach() : arrived;
    if (frozen_) target = layers_.encode(*frozen_, seen);

    // Observations are judged in strides, and a latent in its own units, as in the paper.
    const double weight =
        settings_.model_weight * (design_.has_latent() ? kLatentStride * kLatentStride : 1);
    const Tensor expected = forecast.next / stride;
    const Tensor reached = target / stride;
    const Tensor loss = note(Losses::model, at::mse_loss(expected, reached));
    if (design_.categorical) {
      add((forecast.logits.log_softmax(1) * target).sum(1).mean(), -weight);
    } else {
      add(forecast.means.defined() ? mixture_loss(forecast, target, stride) : loss, weight);
    }

    if (forecast.sketched.defined()) add(at::mse_loss(forecast.sketched / stride, reached), weight);

    const Tensor errors = (expected.detach() - reached.detach()).square_().mean(1, true).sqrt_();
    note(Losses::error, errors.mean());
    add(note(Losses::corrected, target_loss(readings + forecast.extras)), weight * kSideWeight);
    add(at::mse_loss(forecast.extras.narrow(1, design_.targets, 1), errors), weight * kSideWeight);

    if (settings_.contrastive_weight > 0) {
      add(note(Losses::contrastive, contrastive_loss(forecast.next, arrived)),
          settings_.contrastive_weight);
    }
    if (settings_.foresight_weight > 0) {
      const Tensor foreseen = layers_.read(live_, forecast.next);
      add(note(Losses::foresight, target_loss(foreseen)), settings_.foresight_weight);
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
