#include "studies/deep/trials.h"

#include <ctime>
#include <numeric>
#include <utility>

#include "erelong/agents/behaviour.h"
#include "erelong/agents/run.h"
#include "erelong/envs/simulation.h"

namespace erelong::trials {
namespace {

/// An agent as an Exam asks for it, with other plans than its own.
class Replanned final : public Agent {
 public:
  Replanned(const DynamicSfAgent& agent, const DynamicSf::Planning& planning)
      : Agent(agent.space()), agent_(&agent), planning_(planning) {}

  void act(std::span<const Observation> /*xs*/, std::span<Choice> /*choices*/) override {}
  void learn(std::span<const Step> /*steps*/) override {}
  [[nodiscard]] std::unique_ptr<Actor> policy(const PolicyOptions& options) const override {
    return agent_->policy(options, planning_);
  }

 private:
  void carry_state(const Fields& /*fields*/) override {}

  const DynamicSfAgent* agent_;
  DynamicSf::Planning planning_;
};

/// Appends a row to `fitted`. The agent sees the task's rewards, and not the task.
void add_fit(const Agent& agent, std::span<const double> task, const Tape& samples,
             Matrix<double>& fitted) {
  const int phi = agent.space().channel(Space::kPhi).start;
  std::vector<double> rewards(samples.size());
  for (std::size_t i = 0; i < samples.size(); ++i) {
    rewards[i] = std::inner_product(task.begin(), task.end(), &samples[i].signals[phi], 0.0);
  }
  const std::vector<double> weights = agent.fit_task(samples, rewards);
  ++fitted.rows;
  fitted.columns = weights.size();
  fitted.data.insert(fitted.data.end(), weights.begin(), weights.end());
}

}  // namespace

Tape wander(const Space& space, int steps, std::uint64_t seed, int episode) {
  Simulation simulation(space, episode);
  Behaviour random(space.actions, seed);
  Tape tape(space);
  Run run(random, simulation, seed);
  run.on_steps = [&](std::span<const Step> taken) { tape.push(taken[0].transition); };
  run.until(steps);
  return tape;
}

Matrix<double> fitted_tasks(const Agent& agent, const Matrix<double>& tasks, std::uint64_t seed,
                            const Labels& labels) {
  Random seeds(~seed);
  Matrix<double> fitted;
  for (std::size_t row = 0; row < tasks.rows; ++row) {
    add_fit(agent, tasks.row(row), wander(agent.space(), labels.count, seeds.bits(), labels.episode), fitted);
  }
  return fitted;
}

Matrix<double> fitted_tasks(const Agent& agent, const Matrix<double>& tasks, const Tape& samples) {
  Matrix<double> fitted;
  for (std::size_t row = 0; row < tasks.rows; ++row) add_fit(agent, tasks.row(row), samples, fitted);
  return fitted;
}

DynamicSf with(DynamicSf settings, std::string_view changes) {
  parse_options(DynamicSf::kName, settings.options(), changes);
  return settings;
}

std::unique_ptr<DynamicSfAgent> trained(const DynamicSf& settings, const Space& space,
                                        const Tape& tape, std::uint64_t seed) {
  // Another seed than the tape's, whose actions would else follow the first weights.
  std::unique_ptr<DynamicSfAgent> agent = settings.make(space, Random(seed).bits() + 1);
  agent->learn_from(tape, settings.decay_updates);
  return agent;
}

Grade grade(const Exam& exam, const DynamicSfAgent& agent, const DynamicSf::Planning& planning,
            const Matrix<double>& told) {
  return exam.grade(Replanned(agent, planning), told);
}

double thread_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

}  // namespace erelong::trials
