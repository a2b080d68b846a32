#include "studies/deep/course.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <utility>

#include "erelong/agents/behaviour.h"
#include "erelong/agents/run.h"
#include "erelong/deep/dynamic_sf.h"
#include "erelong/deep/reacher.h"
#include "erelong/deep/sfdqn.h"
#include "studies/deep/disguise.h"

namespace erelong::trials {
namespace {

// `--set tune=1` repeats the search for these.
std::vector<Learner> tuned_for_axes() {
  return {
      {Method::dynamic, 125, "step_size=0.00202, weight_decay=0.00162, sparsity=0.259"},
      {Method::dynamic, 500, "step_size=0.0259, weight_decay=0.00134, sparsity=0.0271"},
      {Method::plain, 125, "step_size=0.0169, weight_decay=0.00791"},
      {Method::learned, 2000, "step_size=0.0116, weight_decay=0.0254, sparsity=0.048"},
      {Method::paper, 2000, "step_size=0.00475, weight_decay=0.0415, model_weight=4.57"},
      {Method::gpi, 500,
       "step_size=0.0121, weight_decay=0.00535, target_interval=51, discount=0.254"},
      {Method::matched, 500,
       "step_size=0.0176, weight_decay=0.0056, target_interval=66, discount=0.28"},
      {Method::products, 500,
       "step_size=0.0176, weight_decay=0.0056, target_interval=66, discount=0.28"},
      {Method::single, 500,
       "step_size=0.0176, weight_decay=0.0056, target_interval=66, discount=0.28"},
      {Method::relabelled, 125,
       "step_size=0.00666, weight_decay=0.0308, target_interval=119, discount=0.666"},
      {Method::gpi_online, 1000,
       "step_size=0.00666, weight_decay=0.0308, target_interval=119, discount=0.666"},
  };
}

std::vector<Learner> tuned_for_reacher() {
  return {
      {Method::dynamic, 125, "step_size=0.0192, weight_decay=0.00648, sparsity=0.0307"},
      {Method::plain, 500, "step_size=0.04, weight_decay=0.194"},
      {Method::learned, 2000, "step_size=0.00821, weight_decay=0.00301, sparsity=0.0145"},
      {Method::paper, 2000, "step_size=0.00828, weight_decay=0.016, model_weight=23.8"},
      {Method::gpi, 1000,
       "step_size=0.00312, weight_decay=0.0419, target_interval=38, discount=0.724"},
      {Method::gpi, 8000,
       "step_size=0.00434, weight_decay=0.0045, target_interval=53, discount=0.517"},
      {Method::matched, 1000,
       "step_size=0.0103, weight_decay=0.0218, target_interval=123, discount=0.73"},
      {Method::products, 500,
       "step_size=0.0061, weight_decay=0.0677, target_interval=113, discount=0.75"},
      {Method::single, 2000,
       "step_size=0.00409, weight_decay=0.0019, target_interval=54, discount=0.517"},
      {Method::relabelled, 500,
       "step_size=0.0061, weight_decay=0.0677, target_interval=113, discount=0.75"},
      {Method::gpi_online, 2000,
       "step_size=0.00488, weight_decay=0.106, target_interval=124, discount=0.753"},
  };
}

using Point = std::complex<double>;

/// A world whose φ is minus the distances to some goals, of which it turns all but the first four.
/// The distances to those tell the position.
class TurnedGoals final : public Disguise {
 public:
  TurnedGoals(const Space& space, std::span<const std::array<double, 2>> goals)
      : Disguise(space), radius_((goals[0][0] - goals[1][0]) / 2) {
    const Point middle(goals[2][0], goals[0][1]);
    for (const auto& [x, y] : goals.subspan(kKept)) {
      turned_.push_back((Point(x, y) - middle) * std::polar(1.0, std::numbers::pi / 8));
    }
  }

  bool step(std::span<double> state, int action, std::span<float> signals,
            Random& random) const override {
    const bool terminates = Disguise::step(state, action, signals, random);
    const std::span<float> phi = signals.subspan(1);
    const auto square = [&](int goal) { return double{phi[goal]} * phi[goal]; };
    const Point position = Point(square(1) - square(0), square(3) - square(2)) / (4 * radius_);
    for (std::size_t i = 0; i < turned_.size(); ++i) {
      phi[kKept + i] = static_cast<float>(-std::sqrt(std::norm(position - turned_[i])));
    }
    return terminates;
  }

 private:
  static constexpr std::size_t kKept = 4;

  double radius_;
  std::vector<Point> turned_;
};

Course course_of(const Laboratory& laboratory, const Space& space, successor::ExamOptions rules,
                 std::span<const std::array<double, 2>> goals, std::vector<Learner> tuned,
                 std::string model_settings, int updates) {
  rules.seed = laboratory.report_seed(1 << 20);
  if (laboratory.quick) {
    rules.starts = 1;
    rules.steps = 8;
    rules.beam = 8;
    updates = 4;
    model_settings += ", width=16, encoder_width=16, basis=8";
  }
  return {.space = space,
          .rules = rules,
          .exam = Exam(space, space.test_tasks, rules),
          .goals = {goals.begin(), goals.end()},
          .tuned = std::move(tuned),
          .model_settings = std::move(model_settings),
          .model_updates = updates,
          .rival_updates = 4 * updates};
}

/// The least width at which SFDQN has as many parameters as a model with these settings.
int matching_width(const Space& space, std::string_view model_settings) {
  DynamicSf model;
  parse_options(DynamicSf::kName, model.options(), model_settings);
  const std::int64_t wanted = model.make(space, 0)->parameters();
  Sfdqn rival;
  rival.width = 1;
  while (rival.make(space, 0)->parameters() < wanted) ++rival.width;
  return rival.width;
}

}  // namespace

std::string name_of(Method method) {
  constexpr std::array kNames = {"dynamic SF",
                                 "dynamic SF, no sketch",
                                 "dynamic SF, learned features",
                                 "dynamic SF, the paper's features",
                                 "dynamic SF, online",
                                 "SFDQN",
                                 "SFDQN of equal size",
                                 "SFDQN with products",
                                 "one frozen SF",
                                 "relabelled DQN",
                                 "SFDQN, online"};
  return kNames[static_cast<std::size_t>(method)];
}

Course Course::axes(const Laboratory& laboratory, int starts, const Axes& world) {
  return course_of(laboratory, world.make()->space(),
                   {.starts = starts,
                    .steps = world.time_limit,
                    .success_reward = -Axes::kRadius,
                    .beam = world.walls ? 400 : 32},
                   world.goals(), tuned_for_axes(), "depth=1", 500);
}

Course Course::reacher(const Laboratory& laboratory, int starts) {
  const Reacher world;
  return course_of(
      laboratory, world.make(1)->space(),
      {.starts = starts, .steps = world.time_limit, .success_reward = -world.radius, .beam = 300},
      Reacher::kTargets, tuned_for_reacher(), "depth=6, beam=8, shared_beam=1", 1000);
}

Exam Course::stopping_exam() const {
  successor::ExamOptions stopping = rules;
  stopping.stop_at_success = true;
  return {space, space.test_tasks, stopping};
}

Course Course::seen_as(Space other) const {
  Course course = *this;
  course.space = std::move(other);
  course.rules.best.assign(space.test_tasks.rows, exam.best_return());
  course.exam = Exam(course.space, space.test_tasks, course.rules);
  return course;
}

Course Course::validation(const Laboratory& laboratory) const {
  Course course = *this;
  course.space.dynamics = std::make_shared<TurnedGoals>(space, goals);
  course.rules.seed = laboratory.tuning_seed(1 << 20);
  // The order of the scores is the same whatever the best return is, so a narrow search will do.
  course.rules.beam = std::min(rules.beam, 16);
  course.exam = Exam(course.space, space.test_tasks, course.rules);
  return course;
}

std::string Course::settings(const Learner& learner) const {
  const Method method = learner.method;
  std::string text = has_model(method) ? model_settings : "replay=0";
  if (!is_online(method)) {
    // All draw as many transitions. A latent needs more updates, and so has smaller batches.
    const int updates =
        has_model(method) ? model_updates * (method == Method::paper ? 2 : 1) : rival_updates;
    text += fmt::format(", decay_updates={}, batch={}", updates,
                        Sfdqn().batch * rival_updates / updates);
  }
  if (method == Method::plain) text += ", sketch=0";
  if (method == Method::learned) text += ", features=learned";
  if (method == Method::paper) text += ", features=learned, encoder=dense, linear_head=1, basis=0";
  if (method == Method::single) text += ", single=1";
  if (method == Method::matched) {
    text += fmt::format(", width={}", matching_width(space, model_settings));
  }
  const Learner& nearest = *std::ranges::min_element(tuned, {}, [&](const Learner& found) {
    return std::pair(found.method != method, std::abs(std::log(1.0 * learner.steps / found.steps)));
  });
  if (nearest.method == method && !nearest.changes.empty()) text += ", " + nearest.changes;
  return learner.changes.empty() ? text : text + ", " + learner.changes;
}

Tape wander(const Space& space, int steps, std::uint64_t seed) {
  Simulation simulation(space, kWanderSteps);
  Behaviour random(space.actions, seed);
  Tape tape(space);
  Run run(random, simulation, seed);
  run.on_steps = [&](std::span<const Step> taken) { tape.push(taken[0].transition); };
  run.until(steps);
  return tape;
}

}  // namespace erelong::trials
