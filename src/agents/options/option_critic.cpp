#include "erelong/agents/option_critic.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "agents/options/option_learner.h"
#include "erelong/agents/feature_reader.h"
#include "erelong/base/error.h"

namespace erelong {
namespace {

/// Runs options until they end, in each copy of an environment. It borrows the learner.
class OptionRunner final : public Actor {
 public:
  static constexpr std::int32_t kNone = -1;

  OptionRunner(const OptionLearner& learner, const Space& space, int copies, double exploration,
               std::uint64_t seed)
      : features(space, copies),
        running(copies, kNone),
        acting(copies),
        probabilities(Matrix<double>::zeros(copies, space.actions)),
        learner_(&learner),
        exploration_(exploration),
        random_(seed),
        shares_(learner.critic.heads()) {}

  void act(std::span<const Observation> xs, std::span<Choice> choices) override {
    for (int copy = 0; copy < std::ssize(xs); ++copy) {
      const Observation& x = features.read(copy, xs[copy]);
      acting[copy] = running[copy];
      if (acting[copy] == kNone) {
        learner_->choice(x, exploration_, shares_);
        acting[copy] = draw(shares_, random_).action;
      }
      choices[copy] = learner_->actor.choose(x, probabilities.row(copy), random_, acting[copy]);
    }
  }
  void learn(std::span<const Step> steps) override {
    for (const Step& step : steps) arrive(step, features.read_next(step));
  }
  void interrupt() override {
    features.interrupt();
    std::ranges::fill(running, kNone);
  }

  void arrive(const Step& step, const Observation& x_next) {
    const int option = acting[step.copy];
    const bool goes_on = step.transition.ending == Ending::continues &&
                         random_.uniform() >= learner_->termination(x_next, option);
    running[step.copy] = goes_on ? option : kNone;
  }

  void carry(const Fields& fields) {
    features.carry(fields.under("features"));
    fields("random", random_);
    fields("running", running);
    for (const int option : running) {
      fields.expect(option >= kNone && option < std::ssize(shares_), "running");
    }
  }

  FeatureReader features;
  /// The option that goes on from the last step. One that `act` starts counts only once it has
  /// taken a step, since a copy that is restarting ignores its action.
  std::vector<std::int32_t> running;
  std::vector<std::int32_t> acting;
  Matrix<double> probabilities;

 private:
  const OptionLearner* learner_;
  double exploration_;
  Random random_;
  std::vector<double> shares_;
};

/// How much, for how long and where each option has acted lately.
class OptionUse {
 public:
  OptionUse(int features, int options)
      : steps_(options), starts_(options), where_(features, 1, options), in_charge_(options) {}

  void count(const Observation& x, int option, bool started) {
    steps_[option] += 1;
    starts_[option] += started ? 1 : 0;
    if (++clock_ % kPeriod == 0) {
      for (double& tally : steps_) tally *= kFading;
      for (double& tally : starts_) tally *= kFading;
    }
    // Which option acts in a state is a GVF with no future.
    std::ranges::fill(in_charge_, 0.0);
    in_charge_[option] = 1;
    const double step_size = kRate / std::max(squared_length(x), 1.0);
    where_.learn({x, x, Ending::terminates, 0, step_size}, std::span<const double>(in_charge_));
  }

  [[nodiscard]] std::vector<Metric> metrics() const {
    const double steps = std::accumulate(steps_.begin(), steps_.end(), 0.0);
    std::vector<Metric> metrics = {
        {"option_length", length(steps, std::accumulate(starts_.begin(), starts_.end(), 0.0))},
        {"options_in_use", steps > 0 ? 1 : kUnknown}};
    for (std::size_t option = 0; option < steps_.size(); ++option) {
      const double share = steps > 0 ? steps_[option] / steps : kUnknown;
      metrics[1].value *= std::pow(share, -share);
      metrics.push_back({fmt::format("option{}_use", option), share});
      metrics.push_back(
          {fmt::format("option{}_length", option), length(steps_[option], starts_[option])});
    }
    return metrics;
  }

  /// All zeros where no option has acted.
  [[nodiscard]] std::vector<double> shares(const Observation& x) const {
    std::vector<double> shares(steps_.size());
    where_.predict(x, shares);
    for (double& share : shares) share = std::max(share, 0.0);
    const double sum = std::accumulate(shares.begin(), shares.end(), 0.0);
    for (double& share : shares) share = sum > 0 ? share / sum : 0;
    return shares;
  }

  void carry(const Fields& fields) {
    fields.bounded("clock", clock_);
    fields("steps", steps_);
    fields("starts", starts_);
    where_.carry(fields.under("where"));
  }

 private:
  static constexpr int kPeriod = 1000;
  static constexpr double kFading = 0.9;
  static constexpr double kRate = 0.02;
  static constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

  static double length(double steps, double starts) {
    return steps >= 1 ? steps / std::max(starts, 1.0) : kUnknown;
  }

  std::int64_t clock_ = 0;
  std::vector<double> steps_;
  std::vector<double> starts_;
  TdLearner<double> where_;
  std::vector<double> in_charge_;
};

class OptionCriticAgent final : public Agent {
 public:
  OptionCriticAgent(const OptionCritic& settings, const Space& space, int features,
                    std::uint64_t seed)
      : Agent(space),
        learner_(settings, features, space.actions, space.discount),
        runner_(learner_, space, space.copies, settings.exploration, seed),
        traces_(space.copies, learner_.traces()),
        use_(features, settings.option_count) {}

  void act(std::span<const Observation> xs, std::span<Choice> choices) override {
    runner_.act(xs, choices);
  }

  void learn(std::span<const Step> steps) override {
    for (const Step& step : steps) {
      const Transition& transition = step.transition;
      const OptionLearner::Move move{.x = runner_.features.now(step.copy),
                                     .x_next = runner_.features.read_next(step),
                                     .ending = transition.ending,
                                     .reward = transition.signals[0],
                                     .option = runner_.acting[step.copy],
                                     .action = transition.action,
                                     .probabilities = runner_.probabilities.row(step.copy)};
      use_.count(move.x, move.option, runner_.running[step.copy] == OptionRunner::kNone);
      runner_.arrive(step, move.x_next);
      diverged_ = diverged_ || !std::isfinite(learner_.learn(move, traces_[step.copy]));
    }
  }

  void interrupt() override {
    runner_.interrupt();
    for (OptionLearner::Traces& traces : traces_) {
      traces.critic.clear();
      traces.actor.clear();
    }
  }

  [[nodiscard]] std::unique_ptr<Actor> policy(const PolicyOptions& options) const override {
    refuse_task(options);
    return std::make_unique<OptionRunner>(learner_, space(), options.copies, 0, options.seed);
  }

  [[nodiscard]] std::vector<Metric> metrics() const override { return use_.metrics(); }

  [[nodiscard]] std::vector<Metric> beliefs(const Observation& x) const override {
    FeatureBuffer buffer = runner_.features.map().buffer();
    const Observation features = runner_.features.of(x, buffer);
    const std::vector<double> acts = use_.shares(features);
    std::vector<double> choice(acts.size());
    std::vector<Metric> beliefs = {{"value", learner_.choice(features, 0, choice)}};
    for (int option = 0; option < std::ssize(acts); ++option) {
      beliefs.push_back({fmt::format("option{}_acts", option), acts[option]});
    }
    for (int option = 0; option < std::ssize(acts); ++option) {
      beliefs.push_back(
          {fmt::format("option{}_ends", option), learner_.termination(features, option)});
    }
    return beliefs;
  }

 private:
  void carry_state(const Fields& fields) override {
    learner_.carry(fields);
    runner_.carry(fields);
    use_.carry(fields.under("use"));
    for (std::size_t copy = 0; copy < traces_.size(); ++copy) {
      traces_[copy].critic.carry(fields.under(fmt::format("critic_trace{}", copy)));
      traces_[copy].actor.carry(fields.under(fmt::format("actor_trace{}", copy)));
    }
  }

  OptionLearner learner_;
  OptionRunner runner_;
  std::vector<OptionLearner::Traces> traces_;
  OptionUse use_;
};

}  // namespace

Options OptionCritic::options() {
  return {
      {"option_count", &option_count, {.low = 1, .high = 256}, "how many options to learn"},
      {"deliberation_cost", &deliberation_cost, kNotNegative,
       "paid each time that an option ends; more gives longer options"},
      {"step_size", &step_size, kNotNegative, "of the options' policies"},
      {"critic_step_size", &critic_step_size, kNotNegative, "of the options' values"},
      {"termination_step_size", &termination_step_size, kNotNegative, "of where options end"},
      {"trace_decay", &trace_decay, kUnitInterval, "lambda, for the values and the policies"},
      {"exploration", &exploration, kUnitInterval, "the probability of starting a random option"},
      {"entropy", &entropy, kNotNegative, "the weight of each policy's entropy"},
      {"scale_free", &scale_free, kUnitInterval,
       "1 scales the cost by the largest reward, and gradients by the largest TD error"},
  };
}

std::unique_ptr<Agent> OptionCritic::make(const Space& space, std::uint64_t seed) const {
  constexpr double kMostWeights = 1 << 28;
  check_options(kName, OptionCritic(*this).options());
  space.check();
  const int features = features_of(space).size();
  const double numbers = features * (option_count * (space.actions + 3.0) + space.copies);
  if (numbers > kMostWeights) {
    throw InputError(fmt::format(
        "{} options over {} features and {} actions would hold {:.3g} numbers, and the limit is "
        "{:.3g}; use fewer features, options or copies",
        option_count, features, space.actions, numbers, kMostWeights));
  }
  return std::make_unique<OptionCriticAgent>(*this, space, features, seed);
}

}  // namespace erelong
