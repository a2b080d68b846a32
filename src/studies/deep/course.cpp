#include "studies/deep/course.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <set>
#include <utility>

#include "erelong/agents/run.h"
#include "erelong/deep/reacher.h"
#include "erelong/envs/axes.h"
#include "erelong/envs/simulation.h"

namespace erelong::trials {
namespace {

using OutcomeNumbers = std::array<double, sizeof(Outcome) / sizeof(double)>;

constexpr std::string_view kSharedSettings = "step_size=0.01, decay_updates=4000";
constexpr std::string_view kPaperSettings =
    "features=learned, encoder=dense, linear_head=1, basis=0, step_size=0.003";

Course course_of(const Laboratory& laboratory, std::string name, baselines::Domain domain,
                 const Space& space, successor::ExamOptions rules, std::string_view settings) {
  rules.seed = laboratory.report_seed(1 << 20);
  DynamicSf given = with(with({}, kSharedSettings), settings);
  if (laboratory.quick) {
    rules.starts = 1;
    rules.steps = 8;
    rules.beam = 4;
    given = with(given, "decay_updates=20, width=16, encoder_width=16, batch=16, basis=8");
  }
  return {.name = std::move(name),
          .domain = domain,
          .space = space,
          .rules = rules,
          .exam = Exam(space, space.test_tasks, rules),
          .given = given,
          .learned = with(given, "features=learned"),
          .paper = with(given, kPaperSettings),
          .rival_updates = laboratory.quick ? 20 : baselines::kUpdates};
}

/// Times an exam, which `sit` takes.
Outcome timed(const Course& course, const Exam& exam, const std::function<Grade()>& sit) {
  const double start = thread_seconds();
  const Grade found = sit();
  const double decisions = static_cast<double>(exam.tasks().rows) * course.rules.starts * course.rules.steps;
  return {.score = found.score,
          .success = found.success,
          .decision_seconds = (thread_seconds() - start) / decisions};
}

const Exam& exam_of(const Course& course, const Sitting& sitting) {
  return sitting.exam != nullptr ? *sitting.exam : course.exam;
}

Trial trial_of(const std::vector<Sitting>& sittings, decltype(Trial::run) run) {
  Trial trial{{}, std::move(run)};
  for (const Sitting& sitting : sittings) trial.names.push_back(sitting.name);
  return trial;
}

/// ψ·w is linear in φ, so SFDQN loses nothing by learning the successor features of the fitted
/// rewards in place of those of the far wider φ.
Outcome rival_on_features(const Course& course, const DynamicSfAgent& agent, const Tape& tape,
                          const Matrix<double>& told, std::uint64_t seed) {
  Matrix<double> weights = fitted_tasks(agent, course.space.training_tasks, tape);
  const std::size_t known = weights.rows;
  weights.rows += told.rows;
  weights.data.insert(weights.data.end(), told.data.begin(), told.data.end());
  const auto units = [&](std::size_t first, std::size_t count) {
    auto tasks = Matrix<double>::zeros(count, weights.rows);
    for (std::size_t i = 0; i < count; ++i) tasks(i, first + i) = 1;
    return tasks;
  };
  std::vector<Observation> arrivals(tape.size());
  for (std::size_t i = 0; i < tape.size(); ++i) arrivals[i] = tape[i].x_next;
  const Matrix<float> features = agent.features(arrivals);
  std::size_t next = 0;
  const Dataset data = with_features(course.space, tape, units(0, known), [&](const Transition&, std::span<float> phi) {
    const std::span<const float> row = features.row(next++);
    for (std::size_t j = 0; j < phi.size(); ++j) {
      phi[j] = static_cast<float>(std::inner_product(row.begin(), row.end(), &weights(j, 0), 0.0));
    }
  });
  const double start = thread_seconds();
  constexpr auto kGpi = baselines::Method::gpi;
  const auto rival = baselines::trained(kGpi, baselines::stored(kGpi, course.domain, static_cast<int>(tape.size())),
                                        data.space, data.tape, course.rival_updates, seed);
  const double seconds = thread_seconds() - start;
  Outcome outcome = timed(course, course.exam, [&] { return course.exam.grade(*rival, units(known, told.rows)); });
  outcome.training_seconds = seconds;
  outcome.parameters = static_cast<double>(rival->parameters());
  return outcome;
}

double metric_of(const Agent& agent, std::string_view name) {
  const std::vector<Metric> metrics = agent.metrics();
  return std::ranges::find(metrics, name, &Metric::name)->value;
}

}  // namespace

Course Course::axes(const Laboratory& laboratory, int starts, std::string_view observation) {
  const Axes world{.observation = std::string(observation)};
  return course_of(laboratory, "Axes", baselines::Domain::axes, world.make()->space(),
                   {.starts = starts, .steps = world.time_limit, .success_reward = -Axes::kRadius, .beam = 32},
                   "depth=1");
}

Course Course::walls(const Laboratory& laboratory, int starts) {
  const AxesWalls world;
  return course_of(laboratory, "Walls", baselines::Domain::axes, world.make()->space(),
                   {.starts = starts, .steps = world.time_limit, .success_reward = -Axes::kRadius, .beam = 400},
                   "depth=4, beam=1");
}

Course Course::reacher(const Laboratory& laboratory, int starts) {
  const Reacher world;
  return course_of(laboratory, "Reacher", baselines::Domain::reacher, world.make(1)->space(),
                   {.starts = starts, .steps = world.time_limit, .success_reward = -world.radius, .beam = 200},
                   "depth=6, beam=4");
}

Exam Course::stopping_exam() const {
  successor::ExamOptions stopping = rules;
  stopping.stop_at_success = true;
  return {space, space.test_tasks, stopping};
}

Exam Course::training_exam() const { return {space, space.training_tasks, rules}; }

Trial model_trial(const Course& course, const DynamicSf& settings, int steps,
                  std::vector<Sitting> sittings) {
  return trial_of(sittings, [&course, settings, steps, sittings](std::uint64_t seed) {
    const Tape tape = wander(course.space, steps, seed);
    const double start = thread_seconds();
    const std::unique_ptr<DynamicSfAgent> agent = trained(settings, course.space, tape, seed);
    const double seconds = thread_seconds() - start;
    std::vector<Outcome> outcomes;
    Matrix<double> told;
    const Sitting* fitted = nullptr;
    for (const Sitting& sitting : sittings) {
      const Exam& exam = exam_of(course, sitting);
      if (!sitting.fits && !agent->learns_features()) {
        told = {};
        fitted = nullptr;
      } else if (fitted == nullptr || fitted->labels != sitting.labels ||
                 exam_of(course, *fitted).tasks() != exam.tasks()) {
        told = fitted_tasks(*agent, exam.tasks(), seed, sitting.labels);
        fitted = &sitting;
      }
      if (sitting.rival) {
        outcomes.push_back(rival_on_features(course, *agent, tape, told, seed));
        continue;
      }
      const DynamicSf::Planning planning = with(settings, sitting.planning).planning;
      Outcome outcome = timed(course, exam, [&] { return grade(exam, *agent, planning, told); });
      outcome.training_seconds = seconds;
      outcome.parameters = static_cast<double>(agent->parameters());
      outcome.spread = metric_of(*agent, "latent_spread");
      outcome.rank = metric_of(*agent, "latent_rank");
      outcomes.push_back(outcome);
    }
    return outcomes;
  });
}

Trial rival_trial(const Course& course, baselines::Method method, std::string settings, int steps,
                  std::vector<Sitting> sittings) {
  return trial_of(sittings, [&course, method, settings = std::move(settings), steps, sittings](std::uint64_t seed) {
    const Tape tape = wander(course.space, steps, seed);
    const double start = thread_seconds();
    const auto agent = baselines::trained(method, settings, course.space, tape, course.rival_updates, seed);
    const double seconds = thread_seconds() - start;
    std::vector<Outcome> outcomes;
    for (const Sitting& sitting : sittings) {
      const Exam& exam = exam_of(course, sitting);
      const Matrix<double> told =
          sitting.fits ? fitted_tasks(*agent, exam.tasks(), seed, sitting.labels) : Matrix<double>();
      Outcome& outcome = outcomes.emplace_back(timed(course, exam, [&] { return exam.grade(*agent, told); }));
      outcome.training_seconds = seconds;
      outcome.parameters = static_cast<double>(agent->parameters());
    }
    return outcomes;
  });
}

Trial truth_trial(const Course& course, std::vector<Sitting> sittings) {
  return trial_of(sittings, [&course, sittings](std::uint64_t seed) {
    std::vector<Outcome> outcomes;
    for (const Sitting& sitting : sittings) {
      const Exam& exam = exam_of(course, sitting);
      // With given features, any agent fits a task in the same way, trained or not.
      const Matrix<double> told =
          sitting.fits ? fitted_tasks(*course.given.make(course.space, seed), exam.tasks(), seed, sitting.labels)
                       : Matrix<double>();
      PolicyOptions options = exam.policy_options(told);
      options.seed = seed;
      const auto actor = successor::greedy_actor(
          {successor::true_model(course.space), with(course.given, sitting.planning).planning.search,
           course.space.discount},
          options);
      outcomes.push_back(timed(course, exam, [&] { return exam.grade(*actor); }));
    }
    return outcomes;
  });
}

Trial online_trial(const Course& course, const AgentRecipe& recipe, const std::string& name,
                   const std::vector<int>& steps) {
  Trial trial;
  for (const int count : steps) trial.names.push_back(at(name, count));
  trial.run = [&course, recipe, steps](std::uint64_t seed) {
    constexpr int kCells = 10;
    const std::unique_ptr<Agent> agent = recipe.make(course.space, seed);
    Simulation simulation(course.space, course.rules.steps);
    Run run(*agent, simulation, seed);
    std::set<int> visited;
    run.on_steps = [&](std::span<const Step> taken) {
      const auto cell = [&](int i) {
        const double share = (taken[0].transition.x_next.values[i] - course.space.low[i]) /
                             (course.space.high[i] - course.space.low[i]);
        return std::clamp(static_cast<int>(share * kCells), 0, kCells - 1);
      };
      visited.insert(cell(0) * kCells + cell(1));
    };
    std::vector<Outcome> outcomes;
    for (const int count : steps) {
      run.until(count);
      outcomes.push_back(timed(course, course.exam, [&] { return course.exam.grade(*agent); }));
      outcomes.back().coverage = static_cast<double>(visited.size()) / (kCells * kCells);
    }
    return outcomes;
  };
  return trial;
}

std::string matched_in_size(std::string_view settings, const DynamicSf& ours, const Space& space) {
  const std::int64_t wanted = ours.make(space, 0)->parameters();
  const auto size_at = [&](int width) {
    Sfdqn rival;
    parse_options(Sfdqn::kName, rival.options(), settings);
    rival.width = width;
    return rival.make(space, 0)->parameters();
  };
  int width = 1;
  while (size_at(width) < wanted) ++width;
  return fmt::format("{}, width={}", settings, width);
}

std::string at(std::string_view name, double x) { return fmt::format("{}, {}", name, x); }

Sheet::Sheet(const Laboratory& laboratory, const std::vector<Trial>& trials, int seeds) {
  const auto results = laboratory.map("training", static_cast<int>(trials.size()) * seeds, [&](int job) {
    Laboratory::Result numbers;
    for (const Outcome& outcome : trials[job / seeds].run(laboratory.report_seed(job % seeds))) {
      const auto row = std::bit_cast<OutcomeNumbers>(outcome);
      numbers.insert(numbers.end(), row.begin(), row.end());
    }
    return numbers;
  });
  for (std::size_t job = 0; job < results.size(); ++job) {
    const double* numbers = results[job].data();
    for (const std::string& name : trials[job / seeds].names) {
      OutcomeNumbers row{};
      std::copy_n(numbers, row.size(), row.begin());
      numbers += row.size();
      outcomes_[name].push_back(std::bit_cast<Outcome>(row));
    }
  }
}

std::vector<double> Sheet::samples(const std::string& name, Measure measure) const {
  std::vector<double> numbers;
  for (const Outcome& outcome : outcomes_.at(name)) numbers.push_back(outcome.*measure);
  return numbers;
}

Estimate Sheet::mean(const std::string& name, Measure measure) const {
  return mean_of(samples(name, measure));
}

Estimate Sheet::gain(const std::string& name, const std::string& over, Measure measure) const {
  std::vector<double> gains = samples(name, measure);
  std::ranges::transform(gains, samples(over, measure), gains.begin(), std::minus());
  return mean_of(gains);
}

document::Plot Sheet::plot(std::string title, std::string x_label,
                           const std::vector<std::string>& names, const std::vector<int>& xs,
                           Measure measure) const {
  document::Plot result{.title = std::move(title),
                        .x_label = std::move(x_label),
                        .y_label = measure == &Outcome::score ? "held-out score" : "share",
                        .log_x = true};
  for (const std::string& name : names) {
    std::vector<std::vector<double>> runs;
    for (const int x : xs) {
      const std::vector<double> point = samples(at(name, x), measure);
      runs.resize(point.size());
      for (std::size_t seed = 0; seed < point.size(); ++seed) runs[seed].push_back(point[seed]);
    }
    result.curves.push_back(mean_curve(name, {xs.begin(), xs.end()}, runs));
  }
  return result;
}

document::Bars Sheet::bars(std::string title, const std::vector<std::string>& names) const {
  document::Bars result{std::move(title), "score"};
  for (const std::string& name : names) result.bars.push_back(bar_of(name, mean(name)));
  return result;
}

document::Table Sheet::table(const std::vector<std::string>& names) const {
  document::Table result{{"Agent", "Score", "Success", "Parameters", "Training, s", "Decision, µs"}};
  for (const std::string& name : names) {
    const auto shown = [&](Measure measure, double scale, int digits) {
      const double value = scale * mean(name, measure).value;
      return value > 0 ? fmt::format("{:.{}f}", value, digits) : "";
    };
    result.rows.push_back({name, to_string(mean(name)),
                           fmt::format("{:.0f}%", 100 * mean(name, &Outcome::success).value),
                           shown(&Outcome::parameters, 1, 0), shown(&Outcome::training_seconds, 1, 2),
                           shown(&Outcome::decision_seconds, 1e6, 0)});
  }
  return result;
}

double Sheet::crossing(const std::string& name, const std::vector<int>& xs, double level) const {
  for (std::size_t i = 0; i < xs.size(); ++i) {
    const double score = mean(at(name, xs[i])).value;
    if (!(score >= level)) continue;
    if (i == 0) return xs[0];
    const double before = mean(at(name, xs[i - 1])).value;
    return xs[i - 1] * std::pow(1.0 * xs[i] / xs[i - 1], (level - before) / (score - before));
  }
  return std::numeric_limits<double>::infinity();
}

}  // namespace erelong::trials
