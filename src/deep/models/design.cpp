#include "deep/models/design.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "deep/batch.h"
#include "erelong/base/error.h"

namespace erelong {

Options DynamicSf::options() {
  constexpr Range kFlag{0, 1};
  constexpr Range kWidths{1, 4096};
  Options all = {
      {"features", &features, {}, "given: the space's phi; learned: from rewards alone"},
      {"encoder", &encoder, {}, "none (the model moves observations), dense, convolutional, auto"},
      {"model", &model, {}, "feed-forward, residual, recurrent or generative"},
      {"activation", &activation, {}, "relu or tanh"},
      {"width", &width, kWidths, "units in a hidden layer of the model and of the head"},
      {"layers", &layers, {0, 8}, "hidden layers of each network"},
      {"encoder_width", &encoder_width, kWidths, "units in a layer of the encoder and decoder"},
      {"latent", &latent, kWidths, "numbers that an encoder gives"},
      {"linear_head", &linear_head, kFlag, "1: rewards and phi are linear in the model's state"},
      {"sketch", &sketch, kFlag, "1: simple laws come first, where the state is a short vector"},
      {"sparsity", &sparsity, kNotNegative, "the penalty on their weights, over the steps kept"},
      {"components", &components, {1, 64}, "Gaussians in a generative model's mixture"},
      {"basis", &basis, {0, 1024}, "radial functions in each bank of learned features"},
      {"all_rewards", &all_rewards, kFlag,
       "1: learned features see every training task's reward, not only the active one's"},
      {"reward_weight", &reward_weight, kNotNegative, "of the head's loss"},
      {"model_weight", &model_weight, kNotNegative, "of the loss on the predicted state"},
      {"reconstruction_weight", &reconstruction_weight, kNotNegative, "of the decoder's loss"},
      {"contrastive_weight", &contrastive_weight, kNotNegative,
       "of telling the true next state from the batch's others"},
      {"foresight_weight", &foresight_weight, kNotNegative,
       "of the head's loss on the predicted state"},
      {"stop_gradient", &stop_gradient, kFlag, "1: the model's target teaches the encoder nothing"},
      {"target_interval", &target_interval, kNotNegative,
       "updates between copies of a frozen encoder for that target; 0 freezes nothing"},
      {"alternate", &alternate, kFlag, "1: the model and the other parts take turns to learn"},
      {"unroll", &unroll, {0, 256}, "steps in a window of training; 0 is 1, or 6 if recurrent"},
      {"step_size", &step_size, kPositive, "Adam's"},
      {"decay_updates", &decay_updates, kNotNegative,
       "updates over which the step size falls to a fiftieth; 0 keeps it"},
      {"weight_decay", &weight_decay, kNotNegative, "decoupled, as in AdamW"},
      {"averaging", &averaging, {0, 1, true}, "the pace of the average of weights that acts"},
      {"batch", &batch, {2, 8192}, "windows in an update"},
      {"replay", &replay, {.low = 1}, "the most transitions kept"},
      {"warmup", &warmup, kNotNegative, "steps before the first update"},
      {"update_interval", &update_interval, {.low = 1}, "steps between updates"},
      {"discount", &planning.discount, kUnitInterval, "of plans; auto is the environment's"},
      {"first_discount", &first_discount, kUnitInterval, "where an annealed discount starts"},
      {"anneal_steps", &anneal_steps, kNotNegative, "steps over which the discount is annealed"},
      {"doubt", &planning.doubt, kNotNegative,
       "a step's discount is multiplied by exp(-doubt × the model's predicted error)"},
      {"curiosity", &curiosity, kNotNegative, "a bonus in training for that error"},
      {"tolerance", &planning.tolerance, kNotNegative, "paths merge when their states are so near"},
      {"stops", &planning.stops, kFlag, "0: plan as if no episode ever terminated"},
      {"tail", &planning.tail, kFlag, "1: train SFDQN too, and close each path with GPI"},
      {"device", &device, {}, "cpu, cuda or cuda:N"},
  };
  for (const Options& more : {planning.search.options(), practice.options()}) {
    all.insert(all.end(), more.begin(), more.end());
  }
  return all;
}

namespace deep::models {
namespace {

int choice_of(std::string_view option, const std::string& value,
              const std::vector<std::string>& known) {
  const auto found = std::ranges::find(known, value);
  if (found != known.end()) return static_cast<int>(found - known.begin());
  throw InputError(
      fmt::format("{}.{} is \"{}\"; {}", DynamicSf::kName, option, value, suggest(value, known)));
}

void require(bool sound, std::string_view problem) {
  if (!sound) throw InputError(fmt::format("{}: {}", DynamicSf::kName, problem));
}

}  // namespace

Design::Design(DynamicSf given, const Space& space)
    : settings(std::move(given)), reading(space), actions(space.actions) {
  check_options(DynamicSf::kName, settings.options());
  space.check();
  learns_features = choice_of("features", settings.features, {"given", "learned"}) == 1;
  model = static_cast<ModelKind>(
      choice_of("model", settings.model, {"feed-forward", "residual", "recurrent", "generative"}));

  const bool images = space.shape.size() == 3;
  const bool one_hot = space.states > 0 && space.states <= kMostOneHotStates;
  vectors = space.states == 0 && !images;
  if (one_hot) reading.features.reset();
  if (vectors) {
    std::ranges::fill(reading.low, -std::numeric_limits<double>::infinity());
    std::ranges::fill(reading.high, std::numeric_limits<double>::infinity());
  }
  inputs = InputMap(reading).width();

  if (settings.encoder != "auto") {
    encoder = static_cast<EncoderKind>(
        choice_of("encoder", settings.encoder, {"none", "dense", "convolutional", "auto"}));
  } else if (!vectors && !one_hot) {
    encoder = images ? EncoderKind::convolutional : EncoderKind::dense;
  }
  categorical = one_hot && !has_latent();
  sketched = settings.sketch != 0 && vectors && !has_latent() && inputs <= kMostSketchedInputs &&
             actions <= kMostSketchedActions && settings.linear_head == 0;
  state = has_latent() ? settings.latent : inputs;
  hidden = model == ModelKind::recurrent ? (settings.width + 3) / 4 : 0;
  unroll = settings.unroll > 0 ? settings.unroll : (hidden > 0 ? 6 : 1);
  const successor::Curriculum curriculum(space, settings.practice);
  targets = learns_features ? curriculum.count() : curriculum.features();

  require(images || encoder != EncoderKind::convolutional,
          "a convolutional encoder needs images; set encoder=dense");
  require(settings.planning.tail == 0 || (vectors && !learns_features),
          "a tail needs given features and observations that are vectors; set tail=0");
  require(settings.planning.tail == 0 || !has_latent() || settings.reconstruction_weight > 0,
          "a tail reads decoded states; raise reconstruction_weight, or set encoder=none");
  require(settings.planning.tail == 0 || settings.anneal_steps == 0,
          "a tail is tied to one discount; set anneal_steps=0, or tail=0");
  require(settings.planning.search.depth > 0 || settings.planning.tail != 0,
          "depth 0 needs a tail; raise depth, or set tail=1");
  require(settings.model_weight + settings.contrastive_weight + settings.foresight_weight > 0,
          "no loss trains the model; raise model_weight");
  require(!learns_features || state <= successor::RewardFit::kMostFeatures,
          "the model's state is too wide to fit rewards to; set encoder=dense and a small latent");
  constexpr double kMostBatchNumbers = 1 << 28;
  require(2.0 * settings.batch * unroll * (inputs + settings.width) <= kMostBatchNumbers &&
              (settings.contrastive_weight == 0 || settings.batch * unroll <= 8192),
          "an update would not fit in memory; lower batch or unroll");
}

}  // namespace deep::models
}  // namespace erelong
