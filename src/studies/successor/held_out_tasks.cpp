#include <fmt/core.h>

#include <array>
#include <map>

#include "erelong/agents/run.h"
#include "erelong/agents/transfer_agents.h"
#include "erelong/studies/exam.h"
#include "erelong/studies/statistics.h"
#include "erelong/studies/tuning.h"
#include "studies/successor/solved_rooms.h"
#include "studies/successor/transfer.h"

namespace erelong::successor {
namespace {

constexpr int kExamSteps = 100;
/// Agents are graded after these shares of their steps.
constexpr std::array kShares = {1.0 / 64, 1.0 / 16, 1.0 / 4, 1.0};
constexpr Effort kHeldOutEffort{
    .points = 7, .local_points = 3, .seeds = 2, .finalists = 2, .final_seeds = 4};

/// Several grades of each run, as a score and a success rate for each.
class Grades {
 public:
  explicit Grades(std::vector<Laboratory::Result> runs) : runs_(std::move(runs)) {}

  static void add(Laboratory::Result& run, const Grade& grade) {
    run.insert(run.end(), {grade.score, grade.success});
  }

  [[nodiscard]] std::vector<double> scores(std::size_t grade) const { return column(2 * grade); }
  [[nodiscard]] Estimate score(std::size_t grade) const { return mean_of(scores(grade)); }
  [[nodiscard]] double success(std::size_t grade) const {
    return mean_of(column(2 * grade + 1)).value;
  }

  [[nodiscard]] std::vector<std::string> row(std::string name, std::size_t grade) const {
    return {std::move(name), to_string(score(grade)), fmt::format("{:.0f}%", 100 * success(grade))};
  }

  /// The first scores, one for each `x`.
  [[nodiscard]] document::Curve curve(std::string name, const std::vector<double>& x) const {
    std::vector<std::vector<double>> runs(runs_.size());
    for (std::size_t run = 0; run < runs.size(); ++run) {
      for (std::size_t i = 0; i < x.size(); ++i) runs[run].push_back(runs_[run][2 * i]);
    }
    return mean_curve(std::move(name), x, runs);
  }

 private:
  [[nodiscard]] std::vector<double> column(std::size_t index) const {
    std::vector<double> samples;
    samples.reserve(runs_.size());
    for (const Laboratory::Result& run : runs_) samples.push_back(run[index]);
    return samples;
  }

  std::vector<Laboratory::Result> runs_;
};

/// The gain of one grade over another, paired by run.
Estimate gain_of(std::vector<double> scores, const std::vector<double>& others) {
  for (std::size_t i = 0; i < scores.size(); ++i) scores[i] -= others[i];
  return mean_of(scores);
}

struct Learner {
  std::string name;
  AgentRecipe recipe;
  /// What tuning found, where it has knobs.
  std::string settings{};
  std::vector<Knob> knobs{};
  /// Other ways to act on what it finally learned: a name and settings for each.
  std::vector<std::pair<std::string, std::string>> variants{};
};

class HeldOut {
 public:
  HeldOut(const TransferStudy& study, const Laboratory& laboratory)
      : study_(study), laboratory_(laboratory), solved_(study.rooms(0).make()->space()) {
    std::vector<std::uint64_t> seeds(study.runs);
    for (int run = 0; run < study.runs; ++run) seeds[run] = laboratory.report_seed(run);
    for (int i = 0; i < study.tune * (kHeldOutEffort.seeds + kHeldOutEffort.final_seeds); ++i) {
      seeds.push_back(laboratory.tuning_seed(i));
    }
    const auto best = laboratory.map("best returns", static_cast<int>(seeds.size()), [&](int i) {
      const Matrix<double> tasks = space_of(seeds[i]).test_tasks;
      Laboratory::Result returns(tasks.rows);
      for (std::size_t j = 0; j < tasks.rows; ++j) returns[j] = solved_.best(tasks.row(j));
      return returns;
    });
    for (std::size_t i = 0; i < seeds.size(); ++i) {
      const Space space = space_of(seeds[i]);
      exams_.try_emplace(
          seeds[i], space, space.test_tasks,
          ExamOptions{.starts = 1, .steps = kExamSteps, .seed = seeds[i], .best = best[i]});
    }
  }

  void add_exact(Findings& findings) const {
    const int depth = study_.depth;
    const std::vector<int> depths = {0, depth / 3, 2 * depth / 3, depth};
    const Grades grades(laboratory_.map("exact parts", study_.runs, [&](int run) {
      return exact_grades(depths, laboratory_.report_seed(run));
    }));
    document::Table table{{"with the true model", "score", "reach the goal"},
                          {grades.row("GPI over 4 exact policies", 0)}};
    for (std::size_t i = 1; i < depths.size(); ++i) {
      table.rows.push_back(grades.row(fmt::format("hybrid, depth {}", depths[i]), i));
    }
    table.rows.push_back(grades.row(fmt::format("exact search alone, depth {}", depth), 4));
    table.rows.push_back(grades.row(fmt::format("greedy rollout, depth {}", depth), 5));
    table.rows.push_back(grades.row("one step of lookahead", 6));

    findings.figures.insert(findings.figures.end(), {{"hybrid_exact_score", grades.score(3).value},
                                                     {"hybrid_exact_success", grades.success(3)},
                                                     {"gpi_exact_score", grades.score(0).value}});
    const Estimate over_gpi = gain_of(grades.scores(3), grades.scores(0));
    findings.claims.push_back({"Alegre et al. 2023", "With exact parts, search improves on GPI",
                               "the score rises by " + to_string(over_gpi),
                               verdict_of(over_gpi.low > 0)});
    findings.claims.push_back(
        {"Tasfi, Santana and Capretz",
         "With the true model, a greedy rollout can stand in for stored successor features",
         fmt::format("it scores {}, and GPI {}", to_string(grades.score(5)),
                     to_string(grades.score(0))),
         verdict_of(gain_of(grades.scores(5), grades.scores(0)).high >= 0)});
    findings.page.insert(
        findings.page.end(),
        {document::Plot{.title = "Exact parts",
                        .x_label = "depth of search before the tail",
                        .y_label = "held-out score",
                        .curves = {grades.curve("hybrid", {depths.begin(), depths.end()})}},
         table});
  }

  void add_learned(std::vector<Learner> learners, Findings& findings) const {
    constexpr std::size_t kLast = kShares.size() - 1;
    std::vector<double> budgets(kShares.size());
    for (std::size_t i = 0; i < budgets.size(); ++i) budgets[i] = study_.steps * kShares[i];
    document::Plot plot{.title = "Learned from steps",
                        .x_label = "environment steps",
                        .y_label = "held-out score",
                        .log_x = true};
    document::Table table{{fmt::format("after {} steps", study_.steps), "score", "reach the goal",
                           study_.tune != 0 ? "settings found" : "settings"}};
    std::vector<Grades> all;
    for (Learner& learner : learners) {
      if (study_.tune != 0 && !learner.knobs.empty()) learner.settings = tune_learner(learner);
      learner.recipe.parse(learner.settings);
      const Grades& grades =
          all.emplace_back(laboratory_.map(learner.name, study_.runs, [&](int run) {
            return learned_grades(learner, budgets, laboratory_.report_seed(run));
          }));
      plot.curves.push_back(grades.curve(learner.name, budgets));
      table.rows.push_back(grades.row(learner.name, kLast));
      table.rows.back().push_back(learner.settings.empty() ? "defaults" : learner.settings);
      for (std::size_t i = 0; i < learner.variants.size(); ++i) {
        table.rows.push_back(
            grades.row("the same model: " + learner.variants[i].first, kLast + 1 + i));
        table.rows.back().push_back(learner.variants[i].second);
      }
    }

    findings.figures.insert(findings.figures.end(),
                            {{"hybrid_learned_score", all[0].score(kLast).value},
                             {"hybrid_learned_success", all[0].success(kLast)},
                             {"hybrid_unguided_score", all[1].score(kLast).value},
                             {"sfql_score", all[2].score(kLast).value}});
    const auto add_claim = [&](std::string source, std::string claim, int better, int worse) {
      const Estimate gain = gain_of(all[better].scores(kLast), all[worse].scores(kLast));
      findings.claims.push_back({std::move(source), std::move(claim),
                                 "the score rises by " + to_string(gain),
                                 verdict_of(gain.low > 0)});
    };
    add_claim("Tasfi, Santana and Capretz", "The model can guide exploration", 0, 1);
    add_claim("Barreto et al. 2017", "GPI transfers better than one frozen policy", 2, 3);
    findings.page.insert(findings.page.end(), {plot, table});
  }

 private:
  [[nodiscard]] Space space_of(std::uint64_t seed) const {
    return study_.rooms(seed).make()->space();
  }

  /// The hybrid at each depth, and then exact search, the greedy rollout and one step, with no
  /// tail.
  [[nodiscard]] Laboratory::Result exact_grades(const std::vector<int>& depths,
                                                std::uint64_t seed) const {
    const Space space = space_of(seed);
    const Exam& exam = exams_.at(seed);
    const std::unique_ptr<SuccessorLibrary> library = solved_.library(space.training_tasks);
    Laboratory::Result result;
    const auto grade = [&](const Search& search, SuccessorLibrary* tail) {
      Evaluator evaluator(true_model(space), search, space.discount);
      evaluator.query.tail = tail;
      Grades::add(result, exam.grade(*greedy_actor(std::move(evaluator), exam.policy_options())));
    };
    for (const int depth : depths)
      grade({.depth = depth, .beam = 0, .shared_beam = 1}, library.get());
    grade({.depth = study_.depth, .beam = 0, .shared_beam = 1}, nullptr);
    grade({.depth = study_.depth, .beam = 1}, nullptr);
    grade({.depth = 1}, nullptr);
    return result;
  }

  /// A grade at each budget, and then one for each variant.
  [[nodiscard]] Laboratory::Result learned_grades(const Learner& learner,
                                                  const std::vector<double>& budgets,
                                                  std::uint64_t seed) const {
    const std::unique_ptr<Environment> environment = study_.rooms(seed).make();
    const std::unique_ptr<Agent> agent = learner.recipe.make(environment->space(), seed);
    const Exam& exam = exams_.at(seed);
    Laboratory::Result result;
    Run run(*agent, *environment, seed);
    for (const double steps : budgets) {
      run.until(static_cast<std::int64_t>(steps));
      Grades::add(result, exam.grade(*agent));
    }
    Checkpoint learned("agent");
    if (!learner.variants.empty()) agent->carry(Fields::writing(learned));
    for (const auto& variant : learner.variants) {
      const std::unique_ptr<Agent> twin =
          AgentRecipe(learner.recipe).parse(variant.second).make(environment->space(), seed);
      twin->carry(Fields::reading(learned));
      Grades::add(result, exam.grade(*twin));
    }
    return result;
  }

  [[nodiscard]] std::string tune_learner(const Learner& learner) const {
    const Cost cost = [&](const std::string& settings, std::uint64_t seed) {
      const Learner tried{learner.name, AgentRecipe(learner.recipe).parse(settings)};
      return -learned_grades(tried, {static_cast<double>(study_.steps)}, seed)[0];
    };
    return tune(laboratory_, learner.name, learner.knobs, cost, kHeldOutEffort);
  }

  const TransferStudy& study_;
  const Laboratory& laboratory_;
  SolvedRooms solved_;
  std::map<std::uint64_t, Exam> exams_;
};

std::vector<Learner> held_out_learners() {
  const Knob epsilon{"epsilon", 0.005, 0.8};
  const std::vector<Knob> td = {epsilon, {"novelty", 0.01, 3}};
  // Nothing here is left to chance, so an update may as well remove all of its error.
  const auto replaying = [](AgentRecipe recipe) { return recipe.parse("step_size=1, replay=4"); };
  return {
      {.name = "counted model, hybrid",
       .recipe = CountedSf(),
       .settings = "epsilon=0.0118, optimism=2.96",
       .knobs = {epsilon, {"optimism", 0.5, 5}},
       .variants = {{"hybrid over the 4 training policies", "imagined_policies=0"},
                    {"GPI over the 4 training policies", "imagined_policies=0, depth=0"},
                    {"search alone", "method=search"},
                    {"value iteration for each task", "method=iterate"}}},
      {"counted model, hybrid, epsilon-greedy",
       CountedSf{.optimism = 0, .imagined_share = 0},
       "epsilon=0.8",
       {epsilon}},
      {"SFQL with GPI", replaying(Sfql()), "epsilon=0.366, novelty=1.54", td},
      {"one frozen psi", replaying(FrozenSf()), "epsilon=0.358, novelty=0.353", td},
      {"relabelled Q-learning", replaying(RelabelledQ()), "epsilon=0.525, novelty=3", td},
  };
}

}  // namespace

void add_held_out_tasks(const TransferStudy& study, const Laboratory& laboratory,
                        Findings& findings) {
  findings.page.insert(
      findings.page.end(),
      {document::Heading{"Tasks that were never trained on"},
       document::Paragraph{fmt::format(
           "Each of {} runs draws 4 training tasks and 12 held-out ones. The score is the "
           "discounted return of {} steps on the held-out tasks, where a random policy gets 0 and "
           "value iteration 1. Each learner gathers its own steps. The counted model is told "
           "nothing of the rooms; its tail is solved inside it, at no cost in steps. The agents "
           "that learn by TD replay 4 steps for each new one, and relabelled Q-learning is told "
           "the held-out tasks in advance. Each learner's exploration was tuned with equal effort, "
           "on other seeds.",
           study.runs, kExamSteps)}});
  const HeldOut held_out(study, laboratory);
  held_out.add_exact(findings);
  held_out.add_learned(held_out_learners(), findings);
}

}  // namespace erelong::successor
