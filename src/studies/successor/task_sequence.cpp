#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "erelong/agents/run.h"
#include "erelong/agents/transfer_agents.h"
#include "erelong/studies/statistics.h"
#include "erelong/studies/tuning.h"
#include "studies/successor/transfer.h"

namespace erelong::successor {
namespace {

struct Runner {
  std::string name;
  AgentRecipe recipe;
  std::string tuned;
  /// The reward on each task, for each run.
  std::vector<std::vector<double>> runs{};
};

std::vector<double> rewards_by_task(const TransferStudy& study, AgentRecipe recipe,
                                    const std::string& settings, std::uint64_t seed) {
  ObjectRooms rooms = study.rooms(seed);
  rooms.training_tasks = study.tasks;
  const std::unique_ptr<Environment> environment = rooms.make();
  const Space& space = environment->space();
  const int phi = space.channel(Space::kPhi).start;
  recipe.parse(settings).set("task_steps", std::to_string(study.task_steps));
  const std::unique_ptr<Agent> agent = recipe.make(space, seed);

  std::vector<double> rewards(study.tasks);
  Run run(*agent, *environment, seed);
  for (int task = 0; task < study.tasks; ++task) {
    const std::span<const double> weights = space.training_tasks.row(task);
    run.on_steps = [&](std::span<const Step> steps) {
      rewards[task] += std::inner_product(weights.begin(), weights.end(),
                                          &steps[0].transition.signals[phi], 0.0);
    };
    run.until(std::int64_t{task + 1} * study.task_steps);
  }
  return rewards;
}

double late_mean(const std::vector<double>& rewards) {
  const auto late = std::span(rewards).subspan(rewards.size() / 2);
  return std::accumulate(late.begin(), late.end(), 0.0) / static_cast<double>(late.size());
}

std::vector<double> late_means(const Runner& runner) {
  std::vector<double> means(runner.runs.size());
  std::ranges::transform(runner.runs, means.begin(), late_mean);
  return means;
}

/// The ratio of two means over the same seeds, with its interval by the delta method.
Estimate late_ratio(const Runner& above, const Runner& below) {
  std::vector<double> samples = late_means(above);
  const std::vector<double> others = late_means(below);
  const double divisor = mean_of(others).value;
  const double ratio = mean_of(samples).value / divisor;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    samples[i] = ratio + (samples[i] - ratio * others[i]) / divisor;
  }
  return mean_of(samples);
}

std::string tune_runner(const TransferStudy& study, const Laboratory& laboratory,
                        const Runner& runner) {
  const Cost cost = [&](const std::string& settings, std::uint64_t seed) {
    return -late_mean(rewards_by_task(study, runner.recipe, settings, seed));
  };
  return tune(laboratory, runner.name, {{"epsilon", 0.004, 0.12}}, cost,
              {.points = 5, .local_points = 0, .seeds = 4, .finalists = 3, .final_seeds = 8});
}

}  // namespace

void add_task_sequence(const TransferStudy& study, const Laboratory& laboratory,
                       Findings& findings) {
  // Nothing here is left to chance, so an update may as well remove all of its error.
  const auto with = [](AgentRecipe recipe, const std::string& settings) {
    return recipe.parse("step_size=1, novelty=0, " + settings);
  };
  std::vector<Runner> runners = {
      {"SFQL with GPI", with(Sfql(), "replay=0, fit_tasks=1"), "epsilon=0.00695"},
      {"Q-learning", with(QLearning(), "replay=0"), "epsilon=0.00695"},
      {"Q-learning, values kept", with(QLearning(), "replay=0, keep_values=1"), "epsilon=0.0649"},
      {"Q-learning, 4 replays a step", with(QLearning(), "replay=4"), "epsilon=0.00695"},
      {"one psi, told each w", with(FrozenSf(), "replay=0"), "epsilon=0.0602"},
  };
  std::vector<double> tasks(study.tasks);
  std::iota(tasks.begin(), tasks.end(), 1);
  document::Plot plot{.title = "Reward on each task", .x_label = "task", .y_label = "reward"};
  document::Table table{{"agent", "reward on a late task", "SFQL's over it",
                         study.tune != 0 ? "settings found" : "settings"}};
  for (Runner& runner : runners) {
    if (study.tune != 0) runner.tuned = tune_runner(study, laboratory, runner);
    runner.runs = laboratory.map(runner.name, study.sequence_runs, [&](int run) {
      return rewards_by_task(study, runner.recipe, runner.tuned, laboratory.report_seed(run));
    });
    plot.curves.push_back(mean_curve(runner.name, tasks, runner.runs));
    table.rows.push_back({runner.name, to_string(mean_of(late_means(runner))),
                          to_string(late_ratio(runners[0], runner)), runner.tuned});
  }

  const Estimate afresh = late_ratio(runners[0], runners[1]);
  const Estimate kept = late_ratio(runners[0], runners[2]);
  const Estimate replayed = late_ratio(runners[0], runners[3]);
  findings.figures.insert(findings.figures.end(),
                          {{"gpi_over_q_learning", afresh.value},
                           {"gpi_over_kept_q_learning", kept.value},
                           {"gpi_over_replayed_q_learning", replayed.value}});
  findings.claims.push_back(
      {"Barreto et al. 2017", "SFQL earns several times Q-learning's reward on later tasks",
       fmt::format("{} times; {} if Q-learning keeps its values, and {} if it alone replays",
                   to_string(afresh), to_string(kept), to_string(replayed)),
       verdict_of(afresh.low > 2)});
  findings.page.insert(
      findings.page.end(),
      {document::Heading{"One task after another"},
       document::Paragraph{fmt::format(
           "Each of {} runs draws {} tasks, and spends {} steps on each. The late tasks are the "
           "second half, and their reward is all that was earned while learning. Every agent is "
           "tabular. SFQL sees phi, and fits each w from the rewards. Q-learning starts each task "
           "from zero unless it says otherwise. The step size is 1, and epsilon was tuned for each "
           "agent with equal effort, on other seeds.",
           study.sequence_runs, study.tasks, study.task_steps)},
       plot, table});
}

}  // namespace erelong::successor
