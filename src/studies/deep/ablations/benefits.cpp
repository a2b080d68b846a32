#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "studies/deep/ablations/inquiry.h"
#include "studies/deep/disguise.h"

namespace erelong::trials {
namespace {

/// Reacher, of which only the angles are seen.
class HiddenSpeeds final : public Disguise {
 public:
  static constexpr int kSeen = 4;

  using Disguise::Disguise;

  void observe(std::span<const double> state, std::span<float> values) const override {
    std::array<float, kSeen + 2> all{};
    Disguise::observe(state, all);
    std::copy_n(all.begin(), kSeen, values.begin());
  }
  bool recover(const Observation& /*x*/, std::span<double> /*state*/) const override {
    return false;
  }
};

Space without_speeds(Space space) {
  space.dynamics = std::make_shared<HiddenSpeeds>(space);
  space.shape = {HiddenSpeeds::kSeen};
  space.low.resize(HiddenSpeeds::kSeen);
  space.high.resize(HiddenSpeeds::kSeen);
  return space;
}

void ask_of_transfer(Inquiry& inquiry) {
  const std::vector<double> labels = {10, 30, 100, 300};
  const Names names = {"our features", "the paper's features", "SFDQN on our features"};
  const auto labelled = [&](std::size_t i) {
    return along(names[i], labels, [&](Sitting& one, double x) {
      one.labels = static_cast<int>(x);
      one.rival = i == 2;
    });
  };
  Sheet& sheet = inquiry.arm;
  std::vector<Sitting> ours = labelled(0);
  std::ranges::copy(labelled(2), std::back_inserter(ours));
  sheet.add({Method::learned, Inquiry::kSteps}, ours);
  sheet.add({Method::paper, Inquiry::kSteps}, labelled(1));
  sheet.run();
  const auto all_at = [&](double x) {
    return Names{at(names[0], x), at(names[1], x), at(names[2], x)};
  };
  const Names few = all_at(labels[1]);
  const Names many = all_at(labels.back());
  inquiry.answer(
      {"Is transfer faster, and are the features more general?",
       fmt::format("faster than SFDQN: {}; ours more general than the paper's: {}",
                   verdict_on(sheet.gain(few[0], few[2])),
                   verdict_on(sheet.gain(many[0], many[1]))),
       sheet.summary(few) + "; " + sheet.summary(many),
       "Speed is the score from 30 rewards of the new task, and generality that from 300.",
       {sheet.plot("Transfer with learned features", "rewards", names, labels)}});
}

constexpr const char* kPlainOnline = "ε-greedy";

void ask_of_exploration(Inquiry& inquiry) {
  const std::vector<double> steps = inquiry.online_steps();
  Sheet& sheet = inquiry.arm;
  const Names names = try_online(sheet,
                                 {{kPlainOnline, ""},
                                  {"curious", "curiosity=1"},
                                  {"curious, with annealed γ", "curiosity=1, anneal_steps=500"}},
                                 steps);
  const auto last = [&](std::size_t i) { return at(names[i], steps.back()); };
  const auto covered = [&](std::size_t i) {
    return 100 * sheet.mean(last(i), &Outcome::coverage).value;
  };
  inquiry.answer(
      {"Can the model and γ guide exploration?",
       fmt::format("it sees more: {}; it scores more: {}; γ adds to that: {}",
                   verdict_on(sheet.gain(last(1), last(0), &Outcome::coverage)),
                   verdict_on(sheet.gain(last(1), last(0))),
                   verdict_on(sheet.gain(last(2), last(1)))),
       fmt::format("{}. They visit {:.0f}%, {:.0f}% and {:.0f}% of the grid",
                   sheet.summary({last(0), last(1), last(2)}), covered(0), covered(1), covered(2)),
       "Online, a curious agent adds the model's predicted error to the reward in its plans. The "
       "grid is over the cosines of the two angles.",
       {sheet.plot("Curiosity and the score", "steps", names, steps),
        sheet.plot("Curiosity and the states seen", "steps", names, steps, &Outcome::coverage)}});
}

void ask_of_other_models(Inquiry& inquiry) {
  const Laboratory& laboratory = inquiry.laboratory;
  Sheet blind(laboratory, inquiry.arm.course.seen_as(without_speeds(inquiry.arm.course.space)));
  const Names memories =
      try_variants(blind, Method::dynamic,
                   {{"no speeds, residual", ""},
                    {"no speeds, recurrent", "model=recurrent, batch=32, unroll=4"}});
  Sheet noisy(laboratory, Course::axes(laboratory, Inquiry::kStarts, {.noise = Axes::kStride}));
  const Names draws = try_variants(
      noisy, Method::dynamic,
      {{"noise, residual", ""}, {"noise, generative", "model=generative, rollouts=32"}});
  Sheet& arm = inquiry.arm;
  const Names contrasts =
      try_variants(arm, Method::paper,
                   {{"no reconstruction", "reconstruction_weight=0"},
                    {"contrast in its place", "reconstruction_weight=0, contrastive_weight=0.1"}});
  const auto helps = [](const Sheet& sheet, const Names& pair) {
    return verdict_on(sheet.gain(pair[1], pair[0]));
  };
  inquiry.answer(
      {"Do recurrent, generative or contrastive models help where they should?",
       fmt::format("recurrent: {}; generative: {}; contrastive: {}", helps(blind, memories),
                   helps(noisy, draws), helps(arm, contrasts)),
       fmt::format("{}; {}; {}", blind.summary(memories), noisy.summary(draws),
                   arm.summary(contrasts)),
       "The recurrent model gets an arm whose speeds are hidden, the generative one Axes with "
       "noise as large as a step, and the contrastive one the paper's agent with no decoder. "
       "With noise the best return is overestimated, so both scores are low.",
       {blind.bars("Reacher without speeds", memories), noisy.bars("Axes with noise", draws),
        arm.bars("No decoder", contrasts)}});
}

void ask_of_discounts(Inquiry& inquiry) {
  constexpr int kFewSteps = 125;
  const std::vector<double> discounts = {0, 0.3, 0.6, 0.9, 1};
  const std::vector<double> doubts = {0, 0.3, 1, 3};
  const std::vector<double> steps = inquiry.online_steps();
  Sheet& sheet = inquiry.arm;
  const auto vary = [&](const char* setting, const std::vector<double>& xs, int tape) {
    sheet.add({Method::dynamic, tape}, along(setting, xs, [&](Sitting& one, double x) {
                one.planning = fmt::format("{}={}", setting, x);
              }));
  };
  vary("discount", discounts, Inquiry::kSteps);
  vary("doubt", doubts, kFewSteps);
  const Names online =
      try_online(sheet, {{kPlainOnline, ""}, {"annealed γ", "anneal_steps=500"}}, steps);
  const Names last = {at(online[0], steps.back()), at(online[1], steps.back())};
  const Names doubting = points_of("doubt", doubts);
  const Names discounted = points_of("discount", discounts);
  inquiry.answer(
      {"Can γ be varied or annealed, and does that help?",
       fmt::format("the best is {}; annealing helps: {}; doubt helps: {}",
                   best_of(sheet, discounted), verdict_on(sheet.gain(last[1], last[0])),
                   verdict_on(sheet.gain(doubting[2], doubting[0]))),
       fmt::format("{}; {}; {}", sheet.summary(discounted), sheet.summary(last),
                   sheet.summary(doubting)),
       fmt::format(
           "One trained model plans with any γ. Annealing raises it from 0 over 500 steps "
           "online. Doubt lowers it where the model expects to err, and is tried after only "
           "{} steps; its verdict is on a doubt of 1.",
           kFewSteps),
       {sheet.plot("γ, chosen after training", "γ", {"discount"}, discounts),
        sheet.plot("γ, annealed in training", "steps", online, steps),
        sheet.plot("γ, by the state", "doubt", {"doubt"}, doubts)}});
}

}  // namespace

void ask_of_benefits(Inquiry& inquiry) {
  ask_of_transfer(inquiry);
  ask_of_exploration(inquiry);
  ask_of_other_models(inquiry);
  ask_of_discounts(inquiry);
}

}  // namespace erelong::trials
