#include "studies/deep/baselines.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <utility>
#include <vector>

#include "erelong/deep/reacher.h"
#include "erelong/envs/axes.h"
#include "erelong/envs/simulation.h"
#include "erelong/studies/exam.h"
#include "erelong/studies/tuning.h"

namespace erelong::baselines {
namespace {

struct Tuned {
  Method method;
  Domain domain;
  int steps;
  std::string_view settings;
};

constexpr Tuned kTuned[] = {
    {Method::gpi, Domain::reacher, 8000, "step_size=0.006, weight_decay=0.1, target_interval=400"},
};

using Point = std::complex<double>;

/// A world whose φ is minus the distances to some goals, of which it turns all but the first four.
/// Those lie east, west, north and south of the middle, and so tell the position.
class TurnedGoals final : public Dynamics {
 public:
  TurnedGoals(std::shared_ptr<const Dynamics> world, std::span<const std::array<double, 2>> goals)
      : world_(std::move(world)), radius_((goals[0][0] - goals[1][0]) / 2) {
    const Point middle(goals[2][0], goals[0][1]);
    for (const auto& [x, y] : goals.subspan(kKept)) {
      turned_.push_back((Point(x, y) - middle) * std::polar(1.0, std::numbers::pi / 8));
    }
  }

  [[nodiscard]] int state_size() const override { return world_->state_size(); }
  [[nodiscard]] bool deterministic() const override { return world_->deterministic(); }
  void start(std::span<double> state, Random& random) const override {
    world_->start(state, random);
  }
  void observe(std::span<const double> state, std::span<float> values) const override {
    world_->observe(state, values);
  }
  bool recover(const Observation& x, std::span<double> state) const override {
    return world_->recover(x, state);
  }

  bool step(std::span<double> state, int action, std::span<float> signals,
            Random& random) const override {
    const bool terminates = world_->step(state, action, signals, random);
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

  std::shared_ptr<const Dynamics> world_;
  double radius_;
  std::vector<Point> turned_;
};

template <class Settings>
std::unique_ptr<ReplayAgent> made_with(Settings settings, std::string_view changes,
                                       const Space& space, int updates, std::uint64_t seed) {
  settings.decay_updates = updates;
  parse_options(Settings::kName, settings.options(), changes);
  // Another seed than the tape's, whose actions would else follow the first weights.
  return settings.make(space, Random(seed).bits());
}

}  // namespace

std::string_view stored(Method method, Domain domain, int steps) {
  const auto distance = [&](const Tuned& tuned) {
    return std::tuple(tuned.domain != domain, tuned.method != method,
                      std::abs(std::log(std::max(steps, 1) / static_cast<double>(tuned.steps))));
  };
  return std::ranges::min(kTuned, {}, distance).settings;
}

std::unique_ptr<ReplayAgent> trained(Method method, std::string_view settings, const Space& space,
                                     const Tape& tape, int updates, std::uint64_t seed) {
  Sfdqn sfdqn;
  sfdqn.single = method == Method::single ? 1 : 0;
  std::unique_ptr<ReplayAgent> agent =
      method == Method::relabelled ? made_with(RelabelledDqn(), settings, space, updates, seed)
                                   : made_with(sfdqn, settings, space, updates, seed);
  agent->learn_from(tape, updates);
  return agent;
}

Space validation_space(Domain domain) {
  const bool arm = domain == Domain::reacher;
  Space space = (arm ? Reacher().make(1) : Axes().make(1))->space();
  space.dynamics = arm ? std::make_shared<TurnedGoals>(space.dynamics, Reacher::kTargets)
                       : std::make_shared<TurnedGoals>(space.dynamics, Axes().goals());
  return space;
}

std::string search(const Laboratory& laboratory, Method method, Domain domain,
                   const Collect& collect, int updates) {
  const Space space = validation_space(domain);
  // The order of the scores is the same whatever the best return is, so none is searched for.
  const successor::Exam exam(
      space, space.test_tasks,
      {.starts = laboratory.quick ? 1 : 16,
       .steps = domain == Domain::reacher ? Reacher().time_limit : Axes().time_limit,
       .seed = laboratory.tuning_seed(0),
       .best = std::vector<double>(space.test_tasks.rows)});
  // A short horizon can transfer better, so the discount is as free as a planner's depth is.
  const std::vector<Knob> knobs = {{"step_size", 1e-3, 3e-2}, {"weight_decay", 3e-3, 0.5},
      {"target_interval", 30, 1500, true, true}, {"discount", 0, space.discount, false}};
  const Cost cost = [&](const std::string& settings, std::uint64_t seed) {
    return -exam.grade(*trained(method, settings, space, collect(space, seed), updates, seed))
                .score;
  };
  return tune(laboratory, "tuning a baseline", knobs, cost,
              laboratory.quick ? Effort{2, 0, 1, 1, 1} : Effort{16, 15, 1, 3, 3});
}

}  // namespace erelong::baselines
