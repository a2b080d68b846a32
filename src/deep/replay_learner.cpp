#include "deep/replay_learner.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "agents/successor/rows.h"
#include "erelong/base/error.h"
#include "erelong/gvf/returns.h"

namespace erelong {

Options ReplaySettings::options() {
  constexpr Range kAtLeastOne{.low = 1};
  Options all = practice.options();
  all.insert(
      all.end(),
      {{"discount", &discount, kUnitInterval,
        "auto takes the environment's, or 0.95 if that is less"},
       {"width", &width, {1, 1 << 14}, "units in each hidden layer"},
       {"layers", &layers, {0, deep::kMostLayers}, "hidden layers"},
       {"activation", &activation, {}, "relu or tanh"},
       {"channels", &channels, {1, 1 << 10}, "of each convolution, where observations are images"},
       {"shared_head", &shared_head, kUnitInterval,
        "1 adds one shared output to that of every action"},
       {"standardize", &standardize, kUnitInterval,
        "1 scales the outputs by the first transitions' mean and spread"},
       {"clip", &clip, kUnitInterval,
        "1 keeps targets within what the features seen could add up to"},
       {"step_size", &step_size, kPositive, "of Adam"},
       {"decay_updates", &decay_updates, kNotNegative,
        "updates over which the step size falls to a fiftieth; 0 keeps it"},
       {"weight_decay", &weight_decay, kNotNegative, "decoupled, as in AdamW"},
       {"batch", &batch, {1, 1 << 16}, "transitions in an update"},
       {"target_interval", &target_interval, kAtLeastOne,
        "updates between refreshes of the delayed copy"},
       {"replay", &replay, kNotNegative, "transitions kept; 0 keeps as many as fit in 1 GiB"},
       {"warmup", &warmup, kNotNegative, "steps before the first update"},
       {"update_interval", &update_interval, kAtLeastOne, "steps between updates"},
       {"device", &device, {}, "cpu, cuda or cuda:N"}});
  return all;
}

namespace deep {
namespace {

using successor::room_in;
using successor::row_of;

/// The networks' scale follows the data for so many steps. A later change would undo their
/// learning.
constexpr std::int64_t kScalingSteps = 1024;

/// Nearer to 1, what a wasted step costs is smaller than a network's errors, and policies dither.
constexpr double kLargestUsualDiscount = 0.95;

std::size_t replay_capacity(const ReplaySettings& settings, const Space& space) {
  if (settings.replay > 0) return settings.replay;
  const std::size_t numbers =
      std::size_t{2} * std::max(space.inputs(), 1) + space.signal_count() + 3;
  return (std::size_t{1} << 30) / (sizeof(float) * numbers);
}

bool every_one_finite(std::span<const float> numbers) {
  // Unlike a search for the first, a count can use vector instructions.
  return std::ranges::count_if(numbers, [](float x) { return !std::isfinite(x); }) == 0;
}

}  // namespace

class ReplayLearner::Library final : public successor::SuccessorLibrary {
 public:
  explicit Library(const ReplayLearner& learner)
      : SuccessorLibrary({learner.space().actions, std::max(learner.space().inputs(), 1),
                          learner.networks_.shape().width}),
        learner_(&learner) {}

  [[nodiscard]] int policies() const override { return learner_->networks_begun(); }

  std::span<const float> psi(std::span<const float> states) override {
    const std::size_t rows = states.size() / sizes().state;
    const std::size_t inputs = learner_->inputs_.width();
    const std::span<float> x = room_in(x_, rows * inputs);
    for (std::size_t row = 0; row < rows; ++row)
      write_input(row_of(states, row, sizes().state), row_of(x, row, inputs));

    const std::size_t each = static_cast<std::size_t>(sizes().actions) * sizes().features;
    const std::span<float> sums =
        room_in(sums_, learner_->networks_.shape().networks * rows * each);
    learner_->networks_.predict(x, sums);
    const std::size_t count = policies();
    const std::span<float> psi = room_in(psi_, rows * count * each);
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t j = 0; j < count; ++j) {
        std::ranges::copy(row_of(sums, j * rows + row, each), &psi[(row * count + j) * each]);
      }
    }
    return psi;
  }

 private:
  void write_input(std::span<const float> state, std::span<float> input) const {
    const int states = learner_->space().states;
    if (states == 0) return learner_->inputs_.write(state, input);
    // A learned model may imagine any number.
    const auto index =
        static_cast<std::int32_t>(std::fmin(std::fmax(std::round(state[0]), 0), states - 1));
    learner_->inputs_.write(std::span(&index, 1), input);
  }

  const ReplayLearner* learner_;
  std::vector<float> x_;
  std::vector<float> sums_;
  std::vector<float> psi_;
};

ReplayLearner::ReplayLearner(std::string_view name, const ReplaySettings& settings,
                             const Space& space, successor::Curriculum curriculum, int networks,
                             int width, std::uint64_t seed)
    : ReplayAgent(space),
      settings_(settings),
      curriculum_(std::move(curriculum)),
      random_(seed),
      inputs_(space),
      discount_(settings.discount.value_or(std::min(space.discount, kLargestUsualDiscount))),
      networks_(name, settings, inputs_, {networks, space.actions, width}, discount_, random_),
      replay_(space, replay_capacity(settings, space)),
      evaluator_(std::make_unique<Library>(*this)) {
  const double row =
      1.0 * networks * (1.0 * space.actions * width + 1.0 * settings.layers * settings.width) +
      2.0 * inputs_.width();
  if (settings.batch * row > Parameters::kMost) {
    throw InputError(fmt::format("{}.batch is {}; with these networks it may be at most {:.0f}",
                                 name, settings.batch, std::floor(Parameters::kMost / row)));
  }
}

int ReplayLearner::networks_begun() const {
  return std::min(curriculum_.begun(), networks_.shape().networks);
}

void ReplayLearner::act(std::span<const Observation> xs, std::span<Choice> choices) {
  const std::size_t width = networks_.shape().width;
  const std::span<float> tasks = room_in(tasks_, xs.size() * width);
  for (std::size_t copy = 0; copy < xs.size(); ++copy) {
    write_training_weights(curriculum_.active(static_cast<int>(copy)), row_of(tasks, copy, width));
  }
  const std::span<const float> values = evaluator_.values(xs, tasks, random_);
  for (std::size_t copy = 0; copy < xs.size(); ++copy) {
    choices[copy] = curriculum_.choose(row_of(values, copy, space().actions), random_);
  }
}

void ReplayLearner::learn(std::span<const Step> steps) {
  for (const Step& step : steps) {
    remember(step);
    const std::int64_t count = networks_.scales().count();
    const bool settling =
        count <= kScalingSteps && std::has_single_bit(static_cast<std::uint64_t>(count));
    if (settings_.standardize != 0 && settling) networks_.scales().refresh();
    if (count >= settings_.warmup && count % settings_.update_interval == 0) update();
  }
}

void ReplayLearner::learn_from(const Tape& tape, int updates) {
  check_tape(space(), tape);
  const bool settling = networks_.updates() == 0 || networks_.scales().count() < kScalingSteps;
  for (std::size_t i = 0; i < tape.size(); ++i) remember({0, tape[i]});
  if (settings_.standardize != 0 && settling) networks_.scales().refresh();
  for (int i = 0; i < updates && !replay_.empty() && !diverged_; ++i) update();
}

void ReplayLearner::remember(const Step& step) {
  diverged_ = diverged_ || !every_one_finite(step.transition.signals);
  if (diverged_) return;
  replay_.push(step.transition);
  const std::span<float> cumulants = room_in(cumulants_, networks_.shape().width);
  write_cumulants(step.transition, cumulants);
  networks_.scales().add(cumulants, step.transition.ending == Ending::terminates);
  const int begun = networks_begun();
  curriculum_.advance(step);
  if (networks_begun() > begun) networks_.copy_network(begun - 1, begun);
}

void ReplayLearner::update() {
  if (diverged_) return;
  batch_.draw(replay_, inputs_, settings_.batch, random_);
  const std::size_t rows = batch_.size();
  const std::size_t width = networks_.shape().width;
  const std::size_t networks = networks_.shape().networks;
  const std::span<float> cumulants = room_in(cumulants_, networks * rows * width);
  for (std::size_t row = 0; row < rows; ++row) {
    write_cumulants(replay_[batch_.indexes[row]], row_of(cumulants, row, width));
  }
  endings_ = batch_.endings;
  for (std::size_t j = 1; j < networks; ++j) {
    std::copy_n(cumulants.begin(), rows * width, &cumulants[j * rows * width]);
    endings_.insert(endings_.end(), batch_.endings.begin(), batch_.endings.end());
  }
  const std::span<float> values_next = room_in(values_next_, cumulants.size());
  write_values_next(values_next);
  diverged_ = !every_one_finite(values_next) || !every_one_finite(cumulants.first(rows * width));
  if (diverged_) return;

  // With λ = 0 the rows need not follow one another, and any `values` give the same target.
  const auto discount = static_cast<float>(discount_);
  const Matrix<float> targets = returns<float>({.cumulants = cumulants,
                                                .continuations = {&discount, 1},
                                                .width = width,
                                                .values = values_next,
                                                .values_next = values_next,
                                                .endings = endings_},
                                               {.trace_decay = 0});
  constexpr double kLossStep = 0.01;
  const double loss = networks_.regress(batch_.x, batch_.actions, targets.data);
  diverged_ = !std::isfinite(loss);
  if (!diverged_) loss_ = std::isnan(loss_) ? loss : std::lerp(loss_, loss, kLossStep);
}

std::unique_ptr<successor::SuccessorLibrary> ReplayLearner::library() const {
  return std::make_unique<Library>(*this);
}

std::unique_ptr<Actor> ReplayLearner::policy(const PolicyOptions& options) const {
  return successor::greedy_actor(successor::Evaluator(library()), weigh(options));
}

std::vector<float> ReplayLearner::own_action_values(const Observation& x) const {
  const std::vector<double> task = weigh({}).task;
  successor::Evaluator evaluator(library());
  Random unused(0);
  const auto values =
      evaluator.values({&x, 1}, std::vector<float>(task.begin(), task.end()), unused);
  return {values.begin(), values.end()};
}

bool ReplayLearner::probabilities(const Observation& x, std::span<double> out) const {
  const std::vector<float> values = own_action_values(x);
  const float best = std::ranges::max(values);
  const auto ties = static_cast<double>(std::ranges::count(values, best));
  for (std::size_t action = 0; action < values.size(); ++action) {
    out[action] = ties == 0 ? 1 / static_cast<double>(values.size())
                            : (values[action] == best ? 1 / ties : 0);
  }
  return true;
}

std::vector<Metric> ReplayLearner::beliefs(const Observation& x) const {
  return {{"value", std::ranges::max(own_action_values(x))}};
}

std::vector<double> ReplayLearner::fit_task(const Tape& samples,
                                            std::span<const double> rewards) const {
  check_tape(space(), samples);
  return curriculum_.fit(samples, rewards);
}

std::vector<Metric> ReplayLearner::metrics() const {
  return {{"loss", loss_}, {"updates", static_cast<double>(networks_.updates())}};
}

void ReplayLearner::carry_state(const Fields& fields) {
  fields("random", random_);
  fields("loss", loss_);
  curriculum_.carry(fields.under("curriculum"));
  networks_.carry(fields.under("networks"));
  replay_.carry(fields.under("replay"));
}

}  // namespace deep
}  // namespace erelong
