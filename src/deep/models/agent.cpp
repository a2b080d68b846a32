#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "deep/models/imagination.h"
#include "erelong/base/error.h"
#include "erelong/deep/sfdqn.h"

namespace erelong {
namespace deep::models {
namespace {

using successor::Evaluator;

constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

/// An actor whose model is told each real step, which a recurrent one needs.
class Witnessing final : public Actor {
 public:
  Witnessing(std::unique_ptr<Actor> actor, Imagination& model)
      : actor_(std::move(actor)), model_(&model) {}

  void act(std::span<const Observation> xs, std::span<Choice> choices) override {
    actor_->act(xs, choices);
  }
  void learn(std::span<const Step> steps) override { model_->witness(steps); }
  void interrupt() override { std::ranges::fill(model_->past(0).data, 0); }

 private:
  std::unique_ptr<Actor> actor_;
  Imagination* model_;
};

/// The mean standard deviation of some states' entries, and how many directions they fill:
/// (Σλ)² / Σλ² over the eigenvalues of their covariance, which their inner products share.
std::pair<double, double> spread_and_rank(std::vector<float> states, std::size_t width) {
  const std::size_t count = states.size() / width;
  if (count < 2) return {kUnknown, kUnknown};
  for (std::size_t k = 0; k < width; ++k) {
    double sum = 0;
    for (std::size_t i = 0; i < count; ++i) sum += states[i * width + k];
    const auto mean = static_cast<float>(sum / static_cast<double>(count));
    for (std::size_t i = 0; i < count; ++i) states[i * width + k] -= mean;
  }
  double trace = 0;
  double squares = 0;
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      const float* row = &states[i * width];
      const double product = std::inner_product(row, row + width, &states[j * width], 0.0);
      squares += (i == j ? 1 : 2) * product * product;
      if (i == j) trace += product;
    }
  }
  return {std::sqrt(trace / static_cast<double>(states.size())),
          squares > 0 ? trace * trace / squares : 0};
}

bool same_observation(const Observation& one, const Observation& other) {
  return std::ranges::equal(one.values, other.values) &&
         std::ranges::equal(one.indexes, other.indexes);
}

bool all_finite(std::span<const float> numbers) {
  return std::ranges::all_of(numbers, [](float number) { return std::isfinite(number); });
}

/// Null without a tail. It learns at the agent's pace, and with the same discount.
std::unique_ptr<ReplayAgent> tail_of(const DynamicSf& settings, const Space& space,
                                     std::uint64_t seed) {
  if (settings.planning.tail == 0) return nullptr;
  Sfdqn tail;
  tail.practice = settings.practice;
  tail.discount = settings.planning.discount.value_or(space.discount);
  tail.step_size = settings.step_size;
  tail.decay_updates = settings.decay_updates;
  tail.replay = settings.replay;
  tail.warmup = settings.warmup;
  tail.update_interval = settings.update_interval;
  tail.device = settings.device;
  return tail.make(space, ~seed);
}

class ModelAgent final : public DynamicSfAgent {
 public:
  ModelAgent(const DynamicSf& settings, const Space& space, std::uint64_t seed)
      : DynamicSfAgent(space),
        random_(seed),
        world_(settings, space, random_),
        settings_(world_.design.settings),
        curriculum_(space, settings.practice),
        tail_(tail_of(settings, space, seed)),
        model_(new Imagination(world_, settings.planning, {}, settings.curiosity > 0)),
        evaluator_(evaluator(std::unique_ptr<Imagination>(model_), settings.planning)) {}

  void act(std::span<const Observation> xs, std::span<Choice> choices) override {
    tasks_.clear();
    for (int copy = 0; copy < std::ssize(xs); ++copy) {
      const int task = curriculum_.active(copy);
      for (int i = 0; i < world_.design.targets; ++i) {
        const float weight =
            learns_features() ? (i == task ? 1.0F : 0.0F) : curriculum_.weights()(task, i);
        tasks_.push_back(weight);
      }
      if (settings_.curiosity > 0) tasks_.push_back(static_cast<float>(settings_.curiosity));
    }
    evaluator_.query.discount = discount_now();
    const std::span<const float> values = evaluator_.values(xs, tasks_, random_);
    const std::size_t actions = space().actions;
    for (std::size_t copy = 0; copy < xs.size(); ++copy) {
      choices[copy] = curriculum_.choose(values.subspan(copy * actions, actions), random_);
    }
  }

  void learn(std::span<const Step> steps) override {
    for (const Step& step : steps) {
      const Transition& seen = step.transition;
      diverged_ = diverged_ || !all_finite(seen.signals) || !all_finite(seen.x.values) ||
                  !all_finite(seen.x_next.values);
      if (diverged_) return;
      remember(step);
      if (steps_ >= settings_.warmup && steps_ % settings_.update_interval == 0) update();
    }
    model_->witness(steps);
    if (tail_) tail_->learn(steps);
    diverged_ = diverged_ || (tail_ && tail_->diverged());
  }

  void interrupt() override {
    world_.memory.interrupt();
    std::ranges::fill(model_->past(0).data, 0);
  }

  void learn_from(const Tape& tape, int updates) override {
    check_tape(space(), tape);
    for (std::size_t i = 0; i < tape.size(); ++i) {
      if (i == 0 || !same_observation(tape[i - 1].x_next, tape[i].x)) interrupt();
      remember({0, tape[i]});
    }
    interrupt();
    for (int i = 0; i < updates && steps_ > 0; ++i) update();
    if (tail_) tail_->learn_from(tape, updates);
    diverged_ = diverged_ || (tail_ && tail_->diverged());
  }

  [[nodiscard]] std::unique_ptr<Actor> policy(const PolicyOptions& options) const override {
    return policy(options, settings_.planning);
  }

  [[nodiscard]] std::unique_ptr<Actor> policy(const PolicyOptions& options,
                                              const DynamicSf::Planning& planning) const override {
    PolicyOptions told = options;
    Matrix<double> tasks;
    if (learns_features()) {
      tasks.data = options.task.empty() ? own_task() : options.task;
      tasks.columns = tasks.data.size();
      tasks.rows = tasks.data.empty() ? 0 : 1;
      // The model gives that task's reward as its one feature, which spares the planner the rest.
      told.task = {1};
    } else {
      told = curriculum_.with_task(options);
    }
    auto imagination = std::make_unique<Imagination>(world_, planning, tasks);
    Imagination& borrowed = *imagination;
    return std::make_unique<Witnessing>(
        successor::greedy_actor(evaluator(std::move(imagination), planning), told), borrowed);
  }

  [[nodiscard]] std::unique_ptr<successor::Model> model(
      const Matrix<double>& tasks) const override {
    if (learns_features() != (tasks.rows > 0)) {
      throw InputError("a model takes tasks when its features are learned, and only then");
    }
    return std::make_unique<Imagination>(world_, settings_.planning, tasks);
  }

  [[nodiscard]] Matrix<float> features(std::span<const Observation> xs) const override {
    for (const Observation& x : xs) check_observation(x);
    if (learns_features()) return learned_features(world_.basis(), xs);
    const std::vector<float> readings = world_.networks.read(world_.networks.encode(xs));
    const Moments& scales = world_.memory.targets();
    auto phi = Matrix<float>::zeros(xs.size(), world_.design.targets);
    for (std::size_t i = 0; i < phi.rows; ++i) {
      for (std::size_t k = 0; k < phi.columns; ++k) {
        phi(i, k) = scales.means()[k] + scales.spreads()[k] * readings[i * (phi.columns + 1) + k];
      }
    }
    return phi;
  }

  [[nodiscard]] std::vector<double> fit_task(const Tape& samples,
                                             std::span<const double> rewards) const override {
    check_tape(space(), samples);
    if (!learns_features()) return curriculum_.fit(samples, rewards);
    if (samples.empty() || samples.size() != rewards.size()) {
      throw InputError(
          fmt::format("there are {} rewards for {} transitions; give one for each, of at least one",
                      rewards.size(), samples.size()));
    }
    if (!std::ranges::all_of(rewards, [](double reward) { return std::isfinite(reward); })) {
      throw InputError("the rewards must be finite");
    }
    std::vector<Observation> xs(samples.size());
    for (std::size_t i = 0; i < xs.size(); ++i) xs[i] = samples[i].x_next;
    return fit_arrivals(xs, rewards);
  }

  [[nodiscard]] bool learns_features() const override { return world_.design.learns_features; }
  [[nodiscard]] std::int64_t parameters() const override { return world_.networks.parameters(); }

  [[nodiscard]] std::vector<Metric> metrics() const override {
    constexpr std::size_t kStates = 64;
    const auto [spread, rank] = spread_and_rank(
        world_.networks.encode(world_.memory.arrivals(kStates)), world_.design.state);
    const std::vector<double>& losses = world_.networks.losses().values;
    return {{"reward_loss", losses[Losses::reward]},
            {"model_loss", losses[Losses::model]},
            {"reconstruction_loss", losses[Losses::reconstruction]},
            {"contrastive_loss", losses[Losses::contrastive]},
            {"foresight_loss", losses[Losses::foresight]},
            {"latent_spread", spread},
            {"latent_rank", rank},
            {"discount", discount_now()}};
  }

 private:
  void carry_state(const Fields& fields) override {
    fields("random", random_);
    fields.bounded("steps", steps_);
    world_.memory.carry(fields.under("memory"));
    fields.expect(world_.memory.tape().empty() == (steps_ == 0), "steps");
    world_.networks.carry(fields.under("networks"));
    curriculum_.carry(fields.under("curriculum"));
    if (tail_) tail_->carry(fields.under("tail"));
    if (world_.design.hidden > 0) fields("past", model_->past(space().copies));
  }

  [[nodiscard]] Evaluator evaluator(std::unique_ptr<Imagination> model,
                                    const DynamicSf::Planning& planning) const {
    if (planning.tail != 0 && (!tail_ || planning.discount != settings_.planning.discount)) {
      throw InputError("a tail must be trained with tail=1, and at the discount of its plans");
    }
    return {std::move(model), planning.search, planning.discount.value_or(space().discount),
            planning.tail != 0 ? tail_->library() : nullptr};
  }

  [[nodiscard]] double discount_now() const {
    const double last = settings_.planning.discount.value_or(space().discount);
    if (steps_ >= settings_.anneal_steps) return last;
    return std::lerp(settings_.first_discount, last,
                     static_cast<double>(steps_) / settings_.anneal_steps);
  }

  void remember(const Step& step) {
    std::span<const float> targets = curriculum_.phi(step.transition);
    if (learns_features()) {
      rewards_.resize(curriculum_.count());
      for (int task = 0; task < curriculum_.count(); ++task) {
        const bool seen = settings_.all_rewards != 0 || task == curriculum_.active(step.copy);
        rewards_[task] = seen ? curriculum_.reward(task, step.transition) : std::nanf("");
      }
      targets = rewards_;
    }
    world_.memory.push(step.copy, step.transition, targets);
    curriculum_.advance(step);
    ++steps_;
  }

  void update() { diverged_ = diverged_ || !world_.networks.update(random_); }

  void check_observation(const Observation& x) const {
    const bool fits = space().states > 0 ? x.indexes.size() == 1 && x.indexes[0] >= 0 &&
                                               x.indexes[0] < space().states
                                         : std::ssize(x.values) == space().inputs();
    if (!fits) throw InputError("an observation is not of the space that the agent was made for");
  }

  [[nodiscard]] Matrix<float> learned_features(const Basis& basis,
                                               std::span<const Observation> xs) const {
    const std::vector<float> states = world_.networks.encode(xs);
    return basis.features(states, world_.networks.read(states));
  }

  [[nodiscard]] std::vector<double> fit_arrivals(std::span<const Observation> xs,
                                                 std::span<const double> rewards) const {
    const Basis basis = world_.basis();
    return basis.fit(learned_features(basis, xs), rewards);
  }

  /// The environment's own reward on the learned features; empty when the head predicts just that.
  [[nodiscard]] std::vector<double> own_task() const {
    constexpr std::size_t kLabels = 2048;
    if (space().channel(Space::kPhi).width == 0) return {};
    std::vector<double> rewards;
    const std::vector<Observation> xs = world_.memory.arrivals(kLabels, &rewards);
    return xs.empty() ? std::vector<double>(world_.basis().size()) : fit_arrivals(xs, rewards);
  }

  Random random_;
  World world_;
  const DynamicSf& settings_;
  successor::Curriculum curriculum_;
  std::unique_ptr<ReplayAgent> tail_;
  /// The evaluator owns it.
  Imagination* model_;
  Evaluator evaluator_;
  std::int64_t steps_ = 0;
  std::vector<float> tasks_;
  std::vector<float> rewards_;
};

}  // namespace
}  // namespace deep::models

std::unique_ptr<DynamicSfAgent> DynamicSf::make(const Space& space, std::uint64_t seed) const {
  return std::make_unique<deep::models::ModelAgent>(*this, space, seed);
}

}  // namespace erelong
