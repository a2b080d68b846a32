#include <fmt/core.h>

#include "studies/deep/ablations/inquiry.h"

namespace erelong::trials {
namespace {

void ask_of_one_agent(Inquiry& inquiry) {
  const std::string paper = "features=learned, encoder=dense, linear_head=1, basis=0, ";
  const std::vector<double> steps = inquiry.online_steps();
  Sheet& sheet = inquiry.axes;
  const Names names = try_online(sheet,
                                 {{"an update each step", paper + "update_interval=1"},
                                  {"every 4 steps", paper + "update_interval=4"},
                                  {"every 16 steps", paper + "update_interval=16"}},
                                 steps);
  const auto last = [&](std::size_t i) { return at(names[i], steps.back()); };
  inquiry.answer(
      {"Does one ε-greedy agent with replay learn w, the encoder and the model?",
       verdict_on(sheet.gain(last(0), at(names[0], steps.front()))),
       sheet.summary({last(0), last(1), last(2)}),
       "The paper's agent learns online on Axes, from rewards alone. The verdict compares "
       "its last score with its first.",
       {sheet.plot("The paper's agent online, on Axes", "steps", names, steps)}});
}

void ask_of_encoders(Inquiry& inquiry) {
  const int updates = 2 * inquiry.axes.course.model_updates;
  const std::string pace = fmt::format("step_size=0.005, batch=32, decay_updates={}", updates);
  Sheet sheet(inquiry.laboratory,
              inquiry.axes.course.seen_as(Axes{.observation = "pixels"}.make()->space()));
  Names names = try_variants(sheet, Method::learned,
                             {{"convolutional, learned features", "encoder=convolutional, " + pace},
                              {"dense, learned features", "encoder=dense, " + pace}});
  names.push_back(
      try_variants(sheet, Method::dynamic, {{"convolutional, given features", pace}})[0]);
  inquiry.answer(
      {"Is a convolutional encoder better than a dense one on pixels?",
       verdict_on(sheet.gain(names[0], names[1])),
       sheet.summary(names),
       fmt::format("Axes is seen as a 16 × 16 image, in {} updates of 32 transitions.", updates),
       {sheet.bars("Encoders on Axes in pixels", names)}});
}

void ask_of_models(Inquiry& inquiry) {
  Sheet& sheet = inquiry.arm;
  const Names names = try_variants(sheet, Method::dynamic,
                                   {{"residual", ""},
                                    {"feed-forward", "model=feed-forward"},
                                    {"recurrent", "model=recurrent, batch=32, unroll=4"},
                                    {"generative", "model=generative, rollouts=1"}});
  inquiry.answer(
      {"Does any kind of model beat the residual one?",
       verdict_on(sheet.gain(best_of(sheet, {names.begin() + 1, names.end()}), names[0])),
       sheet.summary(names),
       "Features are given. The verdict is on the best of the others.",
       {sheet.bars("Kinds of model", names)}});
}

void ask_of_losses(Inquiry& inquiry) {
  Sheet& sheet = inquiry.arm;
  const Names names = try_variants(sheet, Method::paper,
                                   {{kPaperLoss, ""},
                                    {"no reconstruction", "reconstruction_weight=0"},
                                    {"no reward loss", "reward_weight=0"},
                                    {"with contrast", "contrastive_weight=0.1"},
                                    {"with foresight", "foresight_weight=1"}});
  const auto helps = [&](std::size_t with, std::size_t without) {
    return verdict_on(sheet.gain(names[with], names[without]));
  };
  inquiry.answer({"Does each loss help the paper's learned features?",
                  fmt::format("reconstruction: {}; reward: {}; contrast: {}; foresight: {}",
                              helps(0, 1), helps(0, 2), helps(3, 0), helps(4, 0)),
                  sheet.summary(names),
                  "The paper's loss is reward, reconstruction and model. Foresight is the reward "
                  "predicted from the predicted latent.",
                  {sheet.bars("Losses", names)}});
}

void ask_of_targets(Inquiry& inquiry) {
  const std::string alone = "reward_weight=0, reconstruction_weight=0";
  Sheet& sheet = inquiry.arm;
  const Names names = try_variants(sheet, Method::paper,
                                   {{kPaperLoss, ""},
                                    {"no stop-gradient", "stop_gradient=0"},
                                    {"a frozen target encoder", "target_interval=100"},
                                    {"alternating updates", "alternate=1"},
                                    {"model loss alone", alone},
                                    {"that, with no stop-gradient", alone + ", stop_gradient=0"}});
  const auto helps = [&](std::size_t with, std::size_t without) {
    return verdict_on(sheet.gain(names[with], names[without]));
  };
  inquiry.answer(
      {"Do a stop-gradient, frozen weights or alternating updates help?",
       fmt::format(
           "stop-gradient: {}, and with the model loss alone: {}; frozen: {}; alternating: {}",
           helps(0, 1), helps(4, 5), helps(2, 0), helps(3, 0)),
       sheet.summary(names),
       fmt::format("A latent that collapses has no spread. The paper's fills {:.1f} directions.",
                   sheet.mean(kPaperLoss, &Outcome::rank).value),
       {sheet.bars("The model's target", names),
        sheet.bars("The spread of the latent", names, &Outcome::spread)}});
}

}  // namespace

void ask_of_training(Inquiry& inquiry) {
  ask_of_one_agent(inquiry);
  ask_of_encoders(inquiry);
  ask_of_models(inquiry);
  ask_of_losses(inquiry);
  ask_of_targets(inquiry);
}

}  // namespace erelong::trials
