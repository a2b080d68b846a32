#include "erelong/agents/run.h"

#include <fmt/format.h>

#include "erelong/base/error.h"

namespace erelong {
namespace {

std::string described(const Space& space) {
  return fmt::format("{} actions, {} and {} signals", space.actions,
                     space.states > 0
                         ? fmt::format("{} states", space.states)
                         : fmt::format("observations of {}", fmt::join(space.shape, " x ")),
                     space.signal_count());
}

}  // namespace

void check_fit(const Space& trained, const Space& given) {
  if (described(trained) != described(given)) {
    throw InputError(fmt::format("the agent was made for {}, but the environment has {}",
                                 described(trained), described(given)));
  }
}

Run::Run(Actor& actor, Environment& environment, std::uint64_t seed)
    : actor_(&actor),
      environment_(&environment),
      seed_(seed),
      phi_start_(environment.space().channel(Space::kPhi).start),
      choices_(environment.space().copies),
      tallies_(Matrix<double>::zeros(choices_.size(), tallies)) {
  if (const auto* agent = dynamic_cast<const Agent*>(&actor)) {
    check_fit(agent->space(), environment.space());
    if (agent->space().copies != environment.space().copies) {
      throw InputError(fmt::format("the agent was made for {} copies of the environment, not {}",
                                   agent->space().copies, environment.space().copies));
    }
  }
  start(seed);
}

void Run::start(std::uint64_t seed) {
  environment_->reset(Random(seed).bits());
  actor_->interrupt();
  for (std::size_t copy = 0; copy < choices_.size(); ++copy) clear(static_cast<int>(copy));
}

void Run::clear(int copy) {
  for (const Tally tally : {length, reward, discounted_reward}) tallies_(copy, tally) = 0;
  tallies_(copy, discount) = 1;
}

Episode Run::episode(int copy) const {
  const std::span<const double> tally = tallies_.row(copy);
  return {.copy = copy,
          .step = steps_,
          .length = static_cast<std::int64_t>(tally[length]),
          .reward = tally[reward],
          .discounted_reward = tally[discounted_reward]};
}

[[gnu::noinline]] void Run::finish(const Step& step) {
  Episode ended = episode(step.copy);
  ended.terminated = step.transition.ending == Ending::terminates;
  ++episodes_;
  clear(step.copy);
  if (on_episode) on_episode(ended);
}

void Run::step() {
  actor_->act(environment_->observations(), choices_);
  const std::span<const Step> steps = environment_->step(choices_);
  actor_->learn(steps);
  for (const Step& step : steps) {
    const std::span<const float> signals = step.transition.signals;
    double paid = task.empty() ? signals[0] : 0;
    for (std::size_t i = 0; i < task.size(); ++i) paid += task[i] * signals[phi_start_ + i];
    double* tally = tallies_.row(step.copy).data();
    tally[length] += 1;
    tally[reward] += paid;
    tally[discounted_reward] += tally[discount] * paid;
    // Subnormal numbers are slow, and a long episode would reach them.
    tally[discount] =
        tally[discount] > 1e-200 ? tally[discount] * environment_->space().discount : 0;
    ++steps_;
    if (step.transition.ending != Ending::continues) finish(step);
  }
  if (on_steps) on_steps(steps);
}

[[gnu::flatten]] void Run::until(std::int64_t total) {
  while (steps_ < total && !actor_->diverged()) step();
}

void Run::carry(const Fields& fields) {
  fields.bounded("steps", steps_);
  fields.bounded("episodes", episodes_);
  bool whole = !fields.is_reading() && environment_->carry(fields.under("environment"));
  fields.bounded("has_environment", whole, 0, 1);
  if (whole && fields.is_reading()) whole = environment_->carry(fields.under("environment"));
  if (whole) {
    fields("tallies", tallies_);
  } else if (fields.is_reading()) {
    // The first seed again would repeat the first episodes' starts.
    start(Random(seed_).bits() + steps_);
  }
}

}  // namespace erelong
