#include "erelong/studies/exam.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <numeric>
#include <utility>

#include "erelong/agents/behaviour.h"
#include "erelong/base/error.h"
#include "erelong/envs/simulation.h"

namespace erelong::successor {
namespace {

/// The episodes of one task. Their starts do not depend on which other tasks are played.
std::unique_ptr<Simulation> sitting(const Space& space, std::uint64_t seed, std::size_t task) {
  auto simulation = std::make_unique<Simulation>(space, 0);
  simulation->reset(Random(seed).bits() + task);
  return simulation;
}

/// The true model, ending also where a step of one task pays more than a level.
class StopsAtSuccess final : public Model {
 public:
  StopsAtSuccess(Model& model, std::span<const float> task, double level)
      : Model(model.sizes()), model_(&model), task_(task), level_(level) {}

  void step(std::span<const float> states, std::span<const std::int32_t> actions,
            const Arrivals& out, Random& random) override {
    model_->step(states, actions, out, random);
    for (std::size_t i = 0; i < actions.size(); ++i) {
      const float* phi = &out.phi[i * task_.size()];
      if (std::inner_product(task_.begin(), task_.end(), phi, 0.0) > level_) out.stop[i] = 1;
    }
  }
  [[nodiscard]] float tolerance() const override { return model_->tolerance(); }

 private:
  Model* model_;
  std::span<const float> task_;
  double level_;
};

}  // namespace

Exam::Exam(Space space, Matrix<double> tasks, ExamOptions options)
    : space_(std::move(space)), tasks_(std::move(tasks)), options_(std::move(options)) {
  const std::size_t features = space_.channel(Space::kPhi).width;
  if (tasks_.rows == 0 || features == 0 || tasks_.columns != features) {
    throw InputError(fmt::format("an exam needs tasks with phi's {} weights", features));
  }
  if (options_.starts < 1 || options_.steps < 1) {
    throw InputError("an exam needs at least one start and one step");
  }
  if (!options_.best.empty() && options_.best.size() != tasks_.rows) {
    throw InputError("best must be empty, or hold a return for each task");
  }
  space_.copies = options_.starts;

  constexpr int kRandomTries = 32;
  Behaviour random(space_.actions, options_.seed);
  Totals totals;
  for (int i = 0; i < kRandomTries; ++i) play(random, 0, static_cast<int>(tasks_.rows), totals);
  random_return_ = totals.reward / kRandomTries;
  const double known = std::accumulate(options_.best.begin(), options_.best.end(), 0.0);
  best_return_ = options_.best.empty() ? search_best() : known / static_cast<double>(tasks_.rows);
}

double Exam::search_best() const {
  const std::unique_ptr<Model> truth = true_model(space_);
  const bool stops = options_.stop_at_success && options_.success_reward;
  std::vector<float> root(truth->sizes().state);
  Planner planner;
  Random random(options_.seed);
  double sum = 0;
  for (std::size_t row = 0; row < tasks_.rows; ++row) {
    const std::vector<float> task(tasks_.row(row).begin(), tasks_.row(row).end());
    StopsAtSuccess stopping(*truth, task, options_.success_reward.value_or(0));
    const Query query{
        .search = {.depth = options_.steps, .beam = options_.beam, .rollouts = 1, .shared_beam = 1},
        .discount = space_.discount,
        .tasks = task};
    const std::unique_ptr<Simulation> episodes = sitting(space_, options_.seed, row);
    for (const Observation& x : episodes->observations()) {
      truth->encode({&x, 1}, root);
      sum += std::ranges::max(planner.plan(stops ? stopping : *truth, root, query, random).values);
    }
  }
  return sum / static_cast<double>(tasks_.rows * options_.starts);
}

void Exam::play(Actor& actor, int first, int count, Totals& totals) const {
  const int starts = options_.starts;
  const std::size_t copies = static_cast<std::size_t>(count) * starts;
  const int phi = space_.channel(Space::kPhi).start;
  const double share = 1 / static_cast<double>(tasks_.rows * starts);
  std::vector<std::unique_ptr<Simulation>> sittings(count);
  for (int i = 0; i < count; ++i) sittings[i] = sitting(space_, options_.seed, first + i);
  std::vector<Observation> xs;
  std::vector<Choice> choices(copies);
  std::vector<Step> steps;
  std::vector<bool> over(copies);
  std::vector<bool> succeeded(copies);

  actor.interrupt();
  double weight = share;
  for (int t = 0; t < options_.steps && std::count(over.begin(), over.end(), false) > 0; ++t) {
    xs.clear();
    steps.clear();
    for (const auto& each : sittings) {
      xs.insert(xs.end(), each->observations().begin(), each->observations().end());
    }
    actor.act(xs, choices);
    for (int i = 0; i < count; ++i) {
      const auto own = std::span(choices).subspan(static_cast<std::size_t>(i) * starts, starts);
      for (const Step& step : sittings[i]->step(own)) {
        steps.push_back({i * starts + step.copy, step.transition});
      }
    }
    actor.learn(steps);
    for (const Step& step : steps) {
      if (over[step.copy]) continue;
      const std::span<const double> task = tasks_.row(first + step.copy / starts);
      const double reward =
          std::inner_product(task.begin(), task.end(), &step.transition.signals[phi], 0.0);
      const bool ends = step.transition.ending == Ending::terminates;
      const bool succeeds = options_.success_reward ? reward > *options_.success_reward : ends;
      totals.reward += weight * reward;
      if (succeeds && !succeeded[step.copy]) totals.success += share;
      succeeded[step.copy] = succeeded[step.copy] || succeeds;
      over[step.copy] = ends || (succeeds && options_.stop_at_success);
    }
    weight *= space_.discount;
  }
}

const Matrix<double>& Exam::told_or_own(const Matrix<double>& told) const {
  if (told.rows == 0) return tasks_;
  if (told.rows != tasks_.rows) {
    throw InputError(
        fmt::format("{} tasks were told, but the exam has {}", told.rows, tasks_.rows));
  }
  return told;
}

PolicyOptions Exam::policy_options(const Matrix<double>& told) const {
  const Matrix<double>& tasks = told_or_own(told);
  PolicyOptions options{.copies = static_cast<int>(tasks.rows) * options_.starts,
                        .seed = options_.seed};
  for (int copy = 0; copy < options.copies; ++copy) {
    const std::span<const double> task = tasks.row(copy / options_.starts);
    options.task.insert(options.task.end(), task.begin(), task.end());
  }
  return options;
}

Grade Exam::grade_of(const Totals& totals) const {
  return {(totals.reward - random_return_) / (best_return_ - random_return_), totals.success};
}

Grade Exam::grade(const Agent& agent, const Matrix<double>& told) const {
  const Matrix<double>& tasks = told_or_own(told);
  Totals totals;
  for (std::size_t row = 0; row < tasks.rows; ++row) {
    const std::unique_ptr<Actor> actor =
        agent.policy({.copies = options_.starts,
                      .seed = options_.seed + row,
                      .task = {tasks.row(row).begin(), tasks.row(row).end()}});
    play(*actor, static_cast<int>(row), 1, totals);
  }
  return grade_of(totals);
}

Grade Exam::grade(Actor& actor) const {
  Totals totals;
  play(actor, 0, static_cast<int>(tasks_.rows), totals);
  return grade_of(totals);
}

}  // namespace erelong::successor
