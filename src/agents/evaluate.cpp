#include "erelong/agents/evaluate.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "agents/labels.h"
#include "erelong/agents/behaviour.h"
#include "erelong/agents/tape.h"
#include "erelong/base/error.h"

namespace erelong {
namespace {

void check_task(const Space& space, const std::vector<double>& task) {
  const std::size_t width = space.channel(Space::kPhi).width;
  if (task.empty()) return;
  if (width == 0) throw InputError("a task needs reward features, and this environment has no phi");
  if (task.size() != width) {
    throw InputError(
        fmt::format("the task has {} weights, but phi has {} entries", task.size(), width));
  }
  if (!std::ranges::all_of(task, [](double weight) { return std::isfinite(weight); })) {
    throw InputError("the task's weights must be finite");
  }
}

}  // namespace

std::vector<double> fit_to_labels(const Agent& agent, Environment& environment,
                                  const EvaluationOptions& options) {
  const int phi = environment.space().channel(Space::kPhi).start;
  Tape samples(environment.space());
  std::vector<double> rewards;
  Behaviour random(environment.space().actions, ~options.seed);
  Run run(random, environment, ~options.seed);
  std::int64_t rounds = 0;
  Random picks(options.seed);
  int shown = 0;
  run.on_steps = [&](std::span<const Step> steps) {
    // Always the same place would miss whole steps of episodes that have a fixed length.
    if (rounds % kStepsForEachLabel == 0) shown = picks.below(kStepsForEachLabel);
    if (rounds++ % kStepsForEachLabel != shown) return;
    for (const Step& step : steps) {
      samples.push(step.transition);
      rewards.push_back(std::inner_product(options.task.begin(), options.task.end(),
                                           step.transition.signals.begin() + phi, 0.0));
    }
  };
  while (std::ssize(rewards) < options.labels) run.step();
  return agent.fit_task(samples, rewards);
}

std::vector<Episode> play(Actor& actor, Environment& environment,
                          const EvaluationOptions& options) {
  if (options.episodes < 1) throw InputError("episodes must be at least 1");
  check_task(environment.space(), options.task);
  const int copies = environment.space().copies;
  std::vector<int> owed(copies, options.episodes / copies);
  std::fill_n(owed.begin(), options.episodes % copies, owed.front() + 1);

  std::vector<Episode> episodes;
  const auto keep = [&](const Episode& episode) {
    if (owed[episode.copy]-- > 0) episodes.push_back(episode);
  };
  Random seeds(options.seed);
  while (std::ssize(episodes) < options.episodes) {
    Run run(actor, environment, seeds.bits());
    run.task = options.task;
    run.on_episode = keep;
    bool too_long = false;
    while (!too_long && std::ssize(episodes) < options.episodes) {
      run.step();
      for (int copy = 0; copy < copies; ++copy) {
        if (owed[copy] <= 0 || run.episode(copy).length < options.longest_episode) continue;
        keep(run.episode(copy));
        too_long = true;
      }
    }
  }
  return episodes;
}

std::vector<Episode> evaluate(const Agent& agent, Environment& environment,
                              const EvaluationOptions& options) {
  check_fit(agent.space(), environment.space());
  check_task(environment.space(), options.task);
  const bool must_fit = (agent.learns_features() || options.hides_task) && !options.task.empty();
  const std::unique_ptr<Actor> policy =
      agent.policy({.copies = environment.space().copies,
                    .seed = options.seed,
                    .task = must_fit ? fit_to_labels(agent, environment, options) : options.task});
  return play(*policy, environment, options);
}

std::optional<Answer> solve_policy(const Agent& agent, const FiniteMdp& mdp, double discount) {
  if (agent.diverged()) return {};
  auto policy = Matrix<double>::zeros(mdp.states(), mdp.actions());
  for (std::int32_t state = 0; state < mdp.states(); ++state) {
    if (!agent.probabilities(std::span(&state, 1), policy.row(state))) return {};
  }
  const Signal table = lookup(constant(std::move(policy.data)), state(), mdp.actions());
  try {
    return solve(mdp, {{"value", signal(0), discount, table}}).front();
  } catch (const NoAnswerError&) {
    return {};
  }
}

}  // namespace erelong
