// Every off-policy rule on the Collision task (Ghiassian and Sutton 2021) and on Baird's example.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "erelong/envs/classic.h"
#include "erelong/gvf/questions.h"
#include "studies/prediction/comparison.h"
#include "studies/prediction/studies.h"

namespace erelong::prediction {
namespace {

/// The value of always taking one of two actions.
std::vector<Gvf> value_of_always(int action, double discount) {
  return {questions::value("value", signal("reward"), discount, one_hot(action, 2))};
}

Task collision_task(std::uint64_t seed) {
  // The stream is drawn from `seed` itself, so the features take a number drawn from it.
  const Collision world{.feature_seed = static_cast<int>(Random(seed).bits() >> 33)};
  return task_of(world.mdp(), value_of_always(Collision::kForward, world.discount));
}

Task baird_task(std::uint64_t /*seed*/) {
  Task task = task_of(Baird::mdp(), value_of_always(Baird::kSolid, Baird().discount));
  task.weights = {8, 1, {1, 1, 1, 1, 1, 1, 10, 1}};
  return task;
}

std::vector<Claim> collision_claims(const Comparison& rules) {
  const std::string source = "Ghiassian and Sutton 2021";
  const auto errors = [&](std::string_view rule) -> const std::vector<double>& {
    return rules[rule].by_trace_decay.y;
  };
  const auto [least, most] = std::ranges::minmax(errors("emphatic_td"));
  const double td_at_zero = errors("td").front();
  std::string measured;
  bool traces_help = true;
  for (const std::string_view rule : {"td", "gtd", "tdrc"}) {
    measured += fmt::format("{}{} {:.2f} to {:.2f}", measured.empty() ? "" : "; ", rule,
                            errors(rule).front(), rules[rule].error.value);
    traces_help &= rules[rule].error.value < errors(rule).front() / 2;
  }
  const Estimate& cut = rules["retrace"].error;
  const Estimate& uncut = rules["td"].error;
  return {
      {source, "Emphatic TD has under half of TD(0)'s error at every λ (about 0.10 to 0.13)",
       fmt::format("{:.2f} to {:.2f}, against {:.2f}", least, most, td_at_zero),
       verdict_of(most < td_at_zero / 2)},
      {source, "Traces more than halve the error of TD, GTD and TDRC (about 0.32 to 0.10)",
       measured, verdict_of(traces_help)},
      {source, "Cutting the ratios, as V-trace does, leaves more error than TD(λ) has (about 0.16)",
       fmt::format("{} against {}", to_string(cut), to_string(uncut)),
       verdict_of(cut.value > uncut.value)},
  };
}

Claim baird_claim(const Comparison& rules, std::string source, std::string claim,
                  std::string_view rule, bool grows) {
  const std::vector<double>& errors = rules[rule].curve.y;
  return {std::move(source), std::move(claim),
          fmt::format("the error goes from {:.3g} to {:.3g}", errors.front(), errors.back()),
          verdict_of(grows == !(errors.back() <= errors.front()))};
}

}  // namespace

Options CollisionStudy::options() { return effort_options(steps, runs, tuning_runs); }

Findings CollisionStudy::make(const Laboratory& laboratory) const {
  Protocol collision{.name = "Collision",
                     .task = collision_task,
                     .steps = steps,
                     .runs = runs,
                     .tuning_runs = tuning_runs,
                     .trace_decays = {0, 0.5, 0.75, 0.9, 0.97, 1},
                     .step_sizes = powers_of_two(-11, -3),
                     .ridges = powers_of_two(-7, 1)};
  Protocol baird = collision;
  baird.name = "Baird";
  baird.task = baird_task;
  baird.every = 10;
  baird.trace_decays = {0};
  baird.step_sizes = powers_of_two(-12, -4);
  if (laboratory.quick) {
    collision.shorten();
    baird.shorten();
  }
  const Comparison on_collision = compare(laboratory, collision);
  const Comparison on_baird = compare(laboratory, baird);
  double floor = 0;
  for (int run = 0; run < collision.runs; ++run) {
    const Task task = collision_task(laboratory.report_seed(run));
    floor += task.least_error(task.gvfs) / collision.runs;
  }

  Findings findings;
  findings.figures = {{"best_error", on_collision.best().error.value},
                      {"least_possible_error", floor}};
  for (const Contender& each : on_collision.contenders) {
    findings.figures.push_back({fmt::format("{}_error", name(each.rule)), each.error.value});
  }
  for (const Contender& each : on_baird.contenders) {
    findings.figures.push_back(
        {fmt::format("baird_{}_final_error", name(each.rule)), each.final_error.value});
  }
  findings.claims = collision_claims(on_collision);
  findings.claims.push_back(baird_claim(
      on_baird, "Baird 1995", "Off-policy TD(0) diverges on the counterexample", "td", true));
  findings.claims.push_back(
      baird_claim(on_baird, "Ghiassian et al. 2020", "TDRC is stable on it", "tdrc", false));

  document::Plot curves = on_collision.learning_curves("Collision, each rule as tuned");
  curves.level = floor;
  curves.y_low = 0;
  curves.y_high = 0.7;
  document::Plot divergence = on_baird.learning_curves("Baird's example, each rule as tuned");
  divergence.log_y = true;
  divergence.y_low = 0.01;
  divergence.y_high = 1000;
  findings.page = {
      document::Heading{"Collision"},
      document::Paragraph{fmt::format(
          "The target policy goes forward through eight states, and the behaviour often turns "
          "away. Six binary features are drawn anew for each run. States count in the error as "
          "often as the behaviour is in them, and no weights could have less than {:.3f} on "
          "average (the dashed line). best_error is that of {}, which did best in tuning. SwiftTD "
          "and least squares on returns take no target policy.",
          floor, name(on_collision.best().rule))},
      document::Paragraph{collision.method()},
      curves,
      on_collision.trace_decay_curves("Collision, tuned for each λ"),
      on_collision.table(),
      document::Heading{"Baird's example"},
      document::Paragraph{
          "Every true value is zero, and the weights start at (1, 1, 1, 1, 1, 1, 10, 1). "
          "Tuning gives a rule that diverges its smallest step size."},
      document::Paragraph{baird.method()},
      divergence,
      on_baird.table(),
  };
  return findings;
}

}  // namespace erelong::prediction
