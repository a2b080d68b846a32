#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "erelong/agents/horde_feed.h"
#include "erelong/agents/option_planning.h"
#include "erelong/agents/softmax_policy.h"
#include "erelong/base/error.h"
#include "erelong/gvf/program.h"

namespace erelong {
namespace {

/// Computes each option's probabilities, one option after another.
Program<float> option_policies(const Horde& horde, const std::vector<questions::Option>& options) {
  const Plan& plan = horde.plan();
  std::vector<TermEntry> outputs;
  for (const questions::Option& option : options) {
    const TermId policy = plan.questions()[plan.index(option.name + ".reward")].policy;
    if (policy == kNoTerm) {
      throw InputError(
          fmt::format("the policy of {} must give a probability for each action", option.name));
    }
    append_entries(plan, policy, outputs);
  }
  Program<float> program(plan, outputs);
  if (!program.reads().empty()) throw InputError("an option to act on must not read a GVF");
  return program;
}

/// Acts by the options that have the highest value. It borrows those values.
class BestOptionActor final : public Actor {
 public:
  BestOptionActor(const Horde& horde, const std::vector<questions::Option>& options,
                  const LinearFunction<double>& values, double exploration, std::uint64_t seed)
      : random(seed),
        values_(&values),
        exploration_(exploration),
        map_(horde.features()),
        buffer_(map_.buffer()),
        program_(option_policies(horde, options)),
        unknown_(horde.plan().signals(), std::numeric_limits<float>::quiet_NaN()),
        policies_(Matrix<float>::zeros(options.size(), horde.plan().schema().actions)),
        worth_(options.size()),
        mixture_(policies_.columns) {}

  std::span<const double> probabilities(const Observation& x) {
    const Observation features = map_.encode(x, {}, buffer_);
    program_.run({x, unknown_, x, Ending::continues, 0, 1}, features, features,
                 policies_.data.data());
    if (std::ranges::any_of(policies_.data, [](float share) { return std::isnan(share); })) {
      throw InputError(
          "an option to act on must not read the signals, which come after the action");
    }
    values_->predict(features, worth_);
    const double best = std::ranges::max(worth_);
    const double share = (1 - exploration_) / static_cast<double>(std::ranges::count(worth_, best));
    std::ranges::fill(mixture_, exploration_ / static_cast<double>(mixture_.size()));
    for (std::size_t option = 0; option < worth_.size(); ++option) {
      if (worth_[option] != best) continue;
      add_scaled(mixture_.data(), share, policies_.row(option).data(), mixture_.size());
    }
    return mixture_;
  }

  void act(std::span<const Observation> xs, std::span<Choice> choices) override {
    for (std::size_t copy = 0; copy < xs.size(); ++copy) {
      choices[copy] = draw(probabilities(xs[copy]), random);
    }
  }
  void learn(std::span<const Step> /*steps*/) override {}

  Random random;

 private:
  const LinearFunction<double>* values_;
  double exploration_;
  FeatureMap map_;
  FeatureBuffer buffer_;
  Program<float> program_;
  std::vector<float> unknown_;
  Matrix<float> policies_;
  std::vector<double> worth_;
  std::vector<double> mixture_;
};

class OptionPlannerAgent final : public Agent {
 public:
  OptionPlannerAgent(const OptionPlanner& settings, const Space& space, std::uint64_t seed)
      : Agent(space),
        settings_(settings),
        horde_(make_option_horde(settings.repertoire, space, rule(settings, space))),
        recent_(space, kAnchors),
        values_(horde_.features().size()),
        option_values_(horde_.features().size(), static_cast<int>(settings.repertoire.size())),
        actor_(horde_, settings.repertoire, option_values_, settings.exploration, seed) {}

  void act(std::span<const Observation> xs, std::span<Choice> choices) override {
    actor_.act(xs, choices);
  }

  void learn(std::span<const Step> steps) override {
    for (const Step& step : steps) {
      if (diverged_) return;
      // With no traces, the copies' steps may come in any order.
      horde_.learn(step.transition);
      if (space().states == 0) recent_.push(step.transition);
      if (horde_.steps() % settings_.plan_every == 0) plan();
    }
  }

  [[nodiscard]] std::unique_ptr<Actor> policy(const PolicyOptions& options) const override {
    refuse_task(options);
    return std::make_unique<BestOptionActor>(horde_, settings_.repertoire, option_values_, 0,
                                             options.seed);
  }

  bool probabilities(const Observation& x, std::span<double> out) const override {
    BestOptionActor greedy(horde_, settings_.repertoire, option_values_, 0, 0);
    std::ranges::copy(greedy.probabilities(x), out.begin());
    return true;
  }

  [[nodiscard]] std::vector<Metric> beliefs(const Observation& x) const override {
    FeatureBuffer buffer = horde_.features().buffer();
    std::vector<double> worth(settings_.repertoire.size());
    option_values_.predict(horde_.features().encode(x, {}, buffer), worth);
    const auto best = std::ranges::max_element(worth);
    return {{"value", *best}, {"best_option", static_cast<double>(best - worth.begin())}};
  }

 private:
  static constexpr std::size_t kAnchors = 4096;

  /// An action that only exploration takes has the largest ratio, and must not overshoot.
  static Rule rule(const OptionPlanner& settings, const Space& space) {
    const double largest_ratio = space.actions / settings.exploration;
    const double step_size = std::min(settings.step_size, 1 / largest_ratio);
    return Tdrc{.step_size = step_size / features_of(space).active()};
  }

  void plan() {
    std::vector<Observation> anchors;
    anchors.reserve(recent_.size());
    for (std::size_t i = 0; i < recent_.size(); ++i) anchors.push_back(recent_[i].x);
    OptionPlan found = plan_with(
        learned_models(horde_, settings_.repertoire, space().discount),
        {.anchors = anchors, .start = values_, .tolerance = 0, .most_sweeps = settings_.sweeps});
    diverged_ = !horde_.diverged().empty() || !sound(found.values);
    if (diverged_) return;
    values_ = std::move(found.values);
    option_values_.weights() = std::move(found.option_values);
  }

  static bool sound(std::span<const double> weights) {
    return std::ranges::all_of(weights, [](double weight) { return std::abs(weight) < 1e100; });
  }

  void carry_state(const Fields& fields) override {
    const std::vector<std::string> columns = horde_.plan().column_names();
    const std::string features = to_string(horde_.features());
    fields("horde", horde_);
    fields.expect(
        horde_.plan().column_names() == columns && to_string(horde_.features()) == features,
        "horde");
    recent_.carry(fields.under("recent"));
    fields("values", values_);
    option_values_.carry(fields.under("option_values"));
    fields.expect(sound(option_values_.weights().data), "option_values");
    fields("random", actor_.random);
  }

  OptionPlanner settings_;
  Horde horde_;
  Tape recent_;
  std::vector<double> values_;
  LinearFunction<double> option_values_;
  BestOptionActor actor_;
};

}  // namespace

Options OptionPlanner::options() {
  constexpr Range kShare{.low = 0, .high = 1, .excludes_low = true};
  return {
      {"exploration", &exploration, kShare, "the probability of a random action"},
      {"step_size", &step_size, kShare,
       "of the models, over the active features; at most exploration / actions is used"},
      {"plan_every", &plan_every, {.low = 1}, "steps between plans"},
      {"sweeps",
       &sweeps,
       {.low = 1},
       "of value iteration in each plan, which starts from the last"},
  };
}

std::unique_ptr<Agent> OptionPlanner::make(const Space& space, std::uint64_t seed) const {
  check_options(kName, OptionPlanner(*this).options());
  space.check();
  if (features_of(space).memory_size() > 0) {
    throw InputError("planning needs features without memory");
  }
  return std::make_unique<OptionPlannerAgent>(*this, space, seed);
}

}  // namespace erelong
