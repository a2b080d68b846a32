#include "studies/deep/trials.h"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <numeric>
#include <set>
#include <utility>

#include "agents/labels.h"
#include "erelong/envs/simulation.h"
#include "erelong/studies/tuning.h"
#include "studies/deep/disguise.h"

namespace erelong::trials {
namespace {

double thread_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

template <class Settings>
Settings parsed(std::string_view text) {
  Settings settings;
  parse_options(Settings::kName, settings.options(), text);
  return settings;
}

template <class Settings>
auto trained_on(std::string_view text, const Space& space, const Tape& tape, std::uint64_t seed) {
  const auto settings = parsed<Settings>(text);
  // Another seed than the tape's, whose actions would else follow the first weights.
  auto agent = settings.make(space, Random(seed).bits() + 1);
  agent->learn_from(tape, settings.decay_updates);
  return agent;
}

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

/// Examines whatever `grade` plays, which is told the tasks as `fitter` makes them out. That may be
/// null when there are no labels.
Outcome sit(const Course& course, const Sitting& sitting, const Agent* fitter, std::uint64_t seed,
            const std::function<successor::Grade(const Exam&, const Matrix<double>& told)>& grade) {
  const Exam& exam = sitting.exam != nullptr ? *sitting.exam : course.exam;
  const Matrix<double>& tasks = exam.tasks();
  const bool own_features = fitter != nullptr && fitter->learns_features();
  const int labels =
      sitting.labels == 0 && own_features ? EvaluationOptions().labels : sitting.labels;
  const Matrix<double> told = labels > 0 ? fitted_tasks(*fitter, tasks, labels, seed) : tasks;
  const double start = thread_seconds();
  const successor::Grade found = grade(exam, told);
  const double decisions =
      static_cast<double>(tasks.rows) * course.rules.starts * course.rules.steps;
  Outcome outcome{.score = found.score,
                  .success = found.success,
                  .decision_seconds = (thread_seconds() - start) / decisions};
  if (!own_features) {
    const double squares =
        std::inner_product(told.data.begin(), told.data.end(), tasks.data.begin(), 0.0, std::plus(),
                           [](double a, double b) { return (a - b) * (a - b); });
    outcome.error = std::sqrt(squares / static_cast<double>(told.data.size()));
  }
  return outcome;
}

Outcome sit(const Course& course, const Sitting& sitting, const Agent& agent, std::uint64_t seed) {
  return sit(course, sitting, &agent, seed,
             [&](const Exam& exam, const Matrix<double>& told) { return exam.grade(agent, told); });
}

/// ψ·w is linear in φ, so SFDQN loses nothing by learning the successor features of the fitted
/// rewards in place of those of the far wider φ.
successor::Grade rival_on_features(const Course& course, const DynamicSfAgent& agent, int steps,
                                   const Exam& exam, const Matrix<double>& told,
                                   std::uint64_t seed) {
  constexpr int kManyLabels = 400;
  Matrix<double> weights = fitted_tasks(agent, course.space.training_tasks, kManyLabels, seed);
  const std::size_t known = weights.rows;
  weights.rows += told.rows;
  weights.data.insert(weights.data.end(), told.data.begin(), told.data.end());
  const auto units = [&](std::size_t first, std::size_t count) {
    auto tasks = Matrix<double>::zeros(count, weights.rows);
    for (std::size_t i = 0; i < count; ++i) tasks(i, first + i) = 1;
    return tasks;
  };
  const Tape tape = wander(course.space, steps, seed);
  std::vector<Observation> arrivals(tape.size());
  for (std::size_t i = 0; i < tape.size(); ++i) arrivals[i] = tape[i].x_next;
  const Matrix<float> features = agent.features(arrivals);
  std::size_t next = 0;
  const auto write = [&](const Transition& /*transition*/, std::span<float> phi) {
    const std::span<const float> row = features.row(next++);
    for (std::size_t j = 0; j < phi.size(); ++j) {
      phi[j] = static_cast<float>(std::inner_product(row.begin(), row.end(), &weights(j, 0), 0.0));
    }
  };
  const Dataset data = with_features(course.space, tape, units(0, known), write);
  return exam.grade(
      *trained_on<Sfdqn>(course.settings({Method::gpi, steps}), data.space, data.tape, seed),
      units(known, told.rows));
}

double metric_of(const Agent& agent, std::string_view name) {
  const std::vector<Metric> metrics = agent.metrics();
  return std::ranges::find(metrics, name, &Metric::name)->value;
}

std::vector<Outcome> examine_model(const Course& course, const Learner& learner,
                                   const std::vector<Sitting>& sittings, std::uint64_t seed) {
  const double start = thread_seconds();
  const std::unique_ptr<DynamicSfAgent> agent = trained_model(course, learner, seed);
  const double seconds = thread_seconds() - start;
  std::vector<Outcome> outcomes;
  for (const Sitting& sitting : sittings) {
    auto settings = parsed<DynamicSf>(course.settings(learner));
    parse_options(DynamicSf::kName, settings.options(), sitting.planning);
    Outcome& outcome = outcomes.emplace_back(
        sit(course, sitting, agent.get(), seed, [&](const Exam& exam, const Matrix<double>& told) {
          return sitting.rival ? rival_on_features(course, *agent, learner.steps, exam, told, seed)
                               : exam.grade(Replanned(*agent, settings.planning), told);
        }));
    if (sitting.rival) {
      outcome.decision_seconds = 0;
      continue;
    }
    outcome.training_seconds = seconds;
    outcome.parameters = static_cast<double>(agent->parameters());
    outcome.spread = metric_of(*agent, "latent_spread");
    outcome.rank = metric_of(*agent, "latent_rank");
  }
  return outcomes;
}

std::vector<Outcome> examine_rival(const Course& course, const Learner& learner,
                                   const std::vector<Sitting>& sittings, std::uint64_t seed) {
  const double start = thread_seconds();
  const std::unique_ptr<ReplayAgent> agent = trained_rival(course, learner, seed);
  const double seconds = thread_seconds() - start;
  std::vector<Outcome> outcomes;
  for (const Sitting& sitting : sittings) {
    Outcome& outcome = outcomes.emplace_back(sit(course, sitting, *agent, seed));
    outcome.training_seconds = seconds;
    outcome.parameters = static_cast<double>(agent->parameters());
  }
  return outcomes;
}

std::vector<Outcome> examine_online(const Course& course, const Learner& learner,
                                    const std::vector<Sitting>& sittings, std::uint64_t seed) {
  constexpr int kCells = 10;
  const Space& space = course.space;
  AgentRecipe recipe = has_model(learner.method) ? AgentRecipe(DynamicSf()) : AgentRecipe(Sfdqn());
  const std::unique_ptr<Agent> agent = recipe.parse(course.settings(learner)).make(space, seed);
  Simulation simulation(space, course.rules.steps);
  Run run(*agent, simulation, seed);
  std::set<int> visited;
  run.on_steps = [&](std::span<const Step> taken) {
    const auto cell = [&](int i) {
      const double share =
          (taken[0].transition.x_next.values[i] - space.low[i]) / (space.high[i] - space.low[i]);
      return std::clamp(static_cast<int>(share * kCells), 0, kCells - 1);
    };
    visited.insert(cell(0) * kCells + cell(1));
  };
  std::vector<Outcome> outcomes;
  for (const Sitting& sitting : sittings) {
    run.until(sitting.after > 0 ? sitting.after : learner.steps);
    outcomes.push_back(sit(course, sitting, *agent, seed));
    outcomes.back().coverage = static_cast<double>(visited.size()) / (kCells * kCells);
  }
  return outcomes;
}

/// An observation, and then the product of each pair of its entries.
class Products final : public Disguise {
 public:
  explicit Products(const Space& space) : Disguise(space), inputs_(space.inputs()) {}

  void observe(std::span<const double> state, std::span<float> values) const override {
    Disguise::observe(state, values.first(inputs_));
    std::size_t next = inputs_;
    for (std::size_t i = 0; i < inputs_; ++i) {
      for (std::size_t k = 0; k <= i; ++k) values[next++] = values[i] * values[k];
    }
  }

 private:
  std::size_t inputs_;
};

Space with_products(Space space) {
  const int inputs = space.inputs() * (space.inputs() + 3) / 2;
  space.dynamics = std::make_shared<Products>(space);
  space.shape = {inputs};
  space.low.resize(inputs, -1);
  space.high.resize(inputs, 1);
  return space;
}

std::vector<std::string> names_of(const std::vector<Sitting>& sittings) {
  std::vector<std::string> names(sittings.size());
  std::ranges::transform(sittings, names.begin(), &Sitting::name);
  return names;
}

std::vector<Knob> knobs_of(Method method, double discount) {
  std::vector<Knob> knobs = {{"step_size", has_model(method) ? 2e-3 : 5e-4, 4e-2},
                             {"weight_decay", 1e-3, 1}};
  if (method == Method::dynamic || method == Method::learned)
    knobs.push_back({"sparsity", 0.01, 1});
  if (method == Method::paper) knobs.push_back({"model_weight", 0.1, 30});
  if (has_model(method)) return knobs;
  // A short horizon can transfer better, so the discount is as free as a planner's depth is.
  knobs.insert(knobs.end(),
               {{"target_interval", 30, 1500, true, true}, {"discount", 0, discount, false}});
  return knobs;
}

}  // namespace

Trial trial_of(const Course& course, const Learner& learner, std::vector<Sitting> sittings) {
  if (learner.method == Method::products) {
    const auto wide = std::make_shared<Course>(course.seen_as(with_products(course.space)));
    return {names_of(sittings), [wide, learner, all = std::move(sittings)](std::uint64_t seed) {
              return examine_rival(*wide, learner, all, seed);
            }};
  }
  auto* examine = has_model(learner.method) ? examine_model : examine_rival;
  if (is_online(learner.method)) examine = examine_online;
  return {names_of(sittings),
          [&course, learner, examine, all = std::move(sittings)](std::uint64_t seed) {
            return examine(course, learner, all, seed);
          }};
}

Trial true_trial(const Course& course, std::vector<Sitting> sittings) {
  Trial trial{names_of(sittings), {}, std::ranges::max(sittings, {}, &Sitting::labels).labels > 0};
  trial.run = [&course, all = std::move(sittings)](std::uint64_t seed) {
    std::vector<Outcome> outcomes;
    for (const Sitting& sitting : all) {
      auto settings = parsed<DynamicSf>(course.model_settings);
      parse_options(DynamicSf::kName, settings.options(), sitting.planning);
      const auto grade = [&](const Exam& exam, const Matrix<double>& told) {
        PolicyOptions options = exam.policy_options(told);
        options.seed = seed;
        return exam.grade(*successor::greedy_actor(
            {successor::true_model(course.space), settings.planning.search, course.space.discount},
            options));
      };
      // With given features, any agent fits a task in the same way, trained or not.
      const auto fitter = sitting.labels > 0 ? settings.make(course.space, seed) : nullptr;
      outcomes.push_back(sit(course, sitting, fitter.get(), seed, grade));
    }
    return outcomes;
  };
  return trial;
}

std::unique_ptr<DynamicSfAgent> trained_model(const Course& course, const Learner& learner,
                                              std::uint64_t seed) {
  return trained_on<DynamicSf>(course.settings(learner), course.space,
                               wander(course.space, learner.steps, seed), seed);
}

std::unique_ptr<ReplayAgent> trained_rival(const Course& course, const Learner& learner,
                                           std::uint64_t seed) {
  auto* train =
      learner.method == Method::relabelled ? trained_on<RelabelledDqn> : trained_on<Sfdqn>;
  return train(course.settings(learner), course.space, wander(course.space, learner.steps, seed),
               seed);
}

Matrix<double> fitted_tasks(const Agent& agent, const Matrix<double>& tasks, int labels,
                            std::uint64_t seed) {
  Simulation simulation(agent.space(), kWanderSteps);
  Random seeds(~seed);
  Matrix<double> fitted{tasks.rows, 0, {}};
  for (std::size_t row = 0; row < tasks.rows; ++row) {
    const std::vector<double> weights =
        fit_to_labels(agent, simulation,
                      {.seed = seeds.bits(),
                       .task = {tasks.row(row).begin(), tasks.row(row).end()},
                       .labels = labels});
    fitted.columns = weights.size();
    fitted.data.insert(fitted.data.end(), weights.begin(), weights.end());
  }
  return fitted;
}

void tune_again(const Laboratory& laboratory, Course& course) {
  const Course validation = course.validation(laboratory);
  for (Learner& learner : course.tuned) {
    const Cost cost = [&](const std::string& settings, std::uint64_t seed) {
      return -trial_of(validation, {learner.method, learner.steps, settings}, {{}})
                  .run(seed)[0]
                  .score;
    };
    learner.changes = tune(laboratory, "tuning " + name_of(learner.method),
                           knobs_of(learner.method, course.space.discount), cost,
                           laboratory.quick ? Effort{2, 0, 1, 1, 1} : Effort{12, 6, 1, 3, 2});
  }
}

}  // namespace erelong::trials
