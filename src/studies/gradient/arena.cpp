#include "studies/gradient/arena.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "erelong/agents/run.h"
#include "erelong/envs/simulation.h"

namespace erelong::gradient {
namespace {

constexpr int kChecksPerDoubling = 4;

}  // namespace

/// A new agent in a new copy of the world, which shares the arena's tables.
struct Arena::Trial {
  Trial(const Arena& arena, const AgentRecipe& recipe, std::uint64_t seed)
      : world(arena.environment_->space(), arena.time_limit_),
        agent(recipe.make(world.space(), seed)),
        run(*agent, world, seed) {}

  Simulation world;
  std::unique_ptr<Agent> agent;
  Run run;
};

Arena::Arena(const GridWorld& world, int ascent_steps)
    : environment_(world.make()),
      time_limit_(world.time_limit),
      evaluator_(*environment_->mdp(), signal(0), world.discount) {
  for (const double share : environment_->mdp()->start()) weights_.push_back(share > 0 ? 1 : 0);
  ascend(ascent_steps);
}

void Arena::ascend(int steps) {
  const Schema& schema = environment_->mdp()->schema();
  auto parameters = Matrix<double>::zeros(schema.features, schema.actions);
  std::vector<double> means(parameters.data.size());
  std::vector<double> squares = means;
  for (int step = 1; step <= steps; ++step) {
    const ExactGradient found = evaluator_.gradient(parameters, weights_);
    if (step == 1) uniform_ = found.objective;
    best_ = std::max(best_, found.objective);
    const double rate = 0.1 * std::sqrt(1 - std::pow(0.999, step)) / (1 - std::pow(0.9, step));
    for (std::size_t i = 0; i < means.size(); ++i) {
      const double slope = found.gradient.data[i];
      means[i] = std::lerp(slope, means[i], 0.9);
      squares[i] = std::lerp(slope * slope, squares[i], 0.999);
      parameters.data[i] += rate * means[i] / (std::sqrt(squares[i]) + 1e-12);
    }
  }
}

Arena Arena::with_time_limit(int time_limit) const {
  Arena other = *this;
  other.time_limit_ = time_limit;
  return other;
}

double Arena::sum_of(const Agent& agent) const {
  auto policy = Matrix<double>::zeros(weights_.size(), agent.space().actions);
  for (std::int32_t state = 0; state < agent.space().states; ++state) {
    agent.probabilities(std::span(&state, 1), policy.row(state));
  }
  const std::vector<double> values = evaluator_.values(policy);
  return std::inner_product(values.begin(), values.end(), weights_.begin(), 0.0);
}

Arena::Finish Arena::run(const AgentRecipe& agent, const Race& race, std::uint64_t seed) const {
  Trial trial(*this, agent, seed);
  const auto steps_at = [&](double check) {
    return race.first * std::exp2(check / kChecksPerDoubling);
  };
  Finish finish{HUGE_VAL, 0};
  double before = 0;
  for (int check = 0, held = 0; held <= kChecksPerDoubling; ++check) {
    trial.run.until(std::llround(steps_at(check)));
    if (trial.agent->diverged()) return {HUGE_VAL, 0};
    const double now = score(sum_of(*trial.agent));
    finish.score = std::lerp(finish.score, now, 0.4);
    held = now >= race.threshold ? held + 1 : 0;
    if (held == 0) finish.steps = HUGE_VAL;
    if (held == 1) finish.steps = steps_at(check - (now - race.threshold) / (now - before));
    if (finish.steps > race.limit && steps_at(check) >= race.limit) return {HUGE_VAL, finish.score};
    before = now;
  }
  return finish;
}

double Arena::cost(const AgentRecipe& agent, const Race& race, std::uint64_t seed) const {
  const Finish finish = run(agent, race, seed);
  if (finish.steps <= race.limit) return std::log(finish.steps);
  return std::log(race.limit) + 0.3 + std::max(1 - finish.score / race.threshold, 0.0);
}

std::vector<double> Arena::sums(const AgentRecipe& agent, std::span<const double> times,
                                Clock clock, std::uint64_t seed) const {
  Trial trial(*this, agent, seed);
  std::vector<double> found;
  for (const double time : times) {
    if (clock == Clock::steps) trial.run.until(std::llround(time));
    while (clock == Clock::rollouts && static_cast<double>(trial.run.episodes()) < time) {
      trial.run.step();
    }
    found.push_back(sum_of(*trial.agent));
  }
  return found;
}

}  // namespace erelong::gradient
