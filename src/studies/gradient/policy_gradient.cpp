// Figures 2 and 6 of the paper on general value functions.

#include "erelong/agents/policy_gradient.h"

#include <fmt/core.h>

#include <array>

#include "studies/gradient/contest.h"
#include "studies/gradient/studies.h"

namespace erelong::gradient {
namespace {

struct BatchForm {
  const char* form;
  const char* name;
};
constexpr std::array<BatchForm, 4> kBatchForms{{{"critic", "critic only"},
                                                {"gvf", "gradient GVF"},
                                                {"successor", "successor features"},
                                                {"adjoint", "gradient GVF, adjoint"}}};
constexpr std::size_t kPapersForms = 3;

/// One panel of Figure 2a, with the tuned settings of each form.
struct BatchPanel {
  int baseline;
  int rollouts;
  Race race;
  int seeds;
  std::vector<std::string> tuned;
};

std::string batch_settings(double step_size, double td_step_size, double trace_decay) {
  return fmt::format("step_size={}, td_step_size={}, trace_decay={}", step_size, td_step_size,
                     trace_decay);
}

std::vector<BatchPanel> batch_panels() {
  const auto at = batch_settings;
  // Without a baseline, the critic alone needs millions of steps for 0.8 once N passes 1.
  return {PANELS};
}

AgentRecipe batch_agent(std::size_t form, int baseline, int rollouts) {
  return BatchGradient{.form = kBatchForms[form].form, .rollouts = rollouts, .baseline = baseline};
}

std::string cumulant_name(int baseline) { return baseline != 0 ? "with a baseline" : "no baseline"; }

std::vector<Standing> race_forms(const Contest& contest, const Arena& arena, const BatchPanel& panel) {
  const std::vector<Knob> knobs{
      {"step_size", 0.01, 10}, {"td_step_size", 0.05, 1}, {"trace_decay", 0, 1, false}};
  std::vector<Standing> standings;
  for (std::size_t form = 0; form < panel.tuned.size(); ++form) {
    standings.push_back(contest.race(
        arena,
        {kBatchForms[form].name, batch_agent(form, panel.baseline, panel.rollouts), knobs, panel.tuned[form]},
        panel.race, panel.seeds, {24, 24, 3, 5, 12}));
  }
  return standings;
}

void judge_forms(Contest& contest, int baseline, std::span<const Standing> standings) {
  const std::array<std::string, 2> figures{"gradient_gvf_speedup", "successor_speedup"};
  const std::array<std::string, 2> claims{"bootstrapping the gradient saves data",
                                          "estimating it through successor features saves data"};
  for (std::size_t i = 0; i < figures.size(); ++i) {
    const Speedup speedup(standings[0], standings[i + 1]);
    contest.findings.figures.push_back({figures[i] + (baseline != 0 ? "_with_baseline" : ""), speedup.ratio.value});
    contest.findings.claims.push_back(
        {baseline != 0 ? "Figure 2a, once q has a baseline" : "Figure 2a", claims[i],
         fmt::format("a speed-up of {} over the critic alone", speedup.text), speedup.verdict()});
  }
}

void compare_best_settings(Contest& contest, const Arena& arena) {
  contest.heading("Figure 2a: each form at its best settings");
  contest.paragraph(
      "An update takes N rollouts for the critic and N more for the gradient, and steps count both. "
      "The paper's cumulant is q times the score; a baseline subtracts the state's value from q.");
  std::vector<std::vector<Standing>> all;
  const std::vector<BatchPanel> panels = batch_panels();
  for (const BatchPanel& panel : panels) {
    const std::vector<Standing>& standings = all.emplace_back(race_forms(contest, arena, panel));
    contest.plot_rollouts(fmt::format("N = {}, {}", panel.rollouts, cumulant_name(panel.baseline)), arena,
                          entrants_of(std::span(standings).first(kPapersForms)), 1600 / panel.rollouts, 30,
                          "policy updates", 2 * panel.rollouts);
    if (panel.rollouts == 1) judge_forms(contest, panel.baseline, standings);
  }
  for (std::size_t i = 0; i < panels.size(); ++i) {
    contest.paragraph(fmt::format("N = {}, {}:", panels[i].rollouts, cumulant_name(panels[i].baseline)));
    contest.tabulate(all[i]);
  }
}

void compare_shared_settings(Contest& contest, const Arena& arena) {
  contest.heading("Figures 2b and 6: every form at the same settings");
  contest.paragraph("The paper's cumulant, with a TD step of 0.5.");
  for (const auto& [rollouts, trace_decay] : {std::pair(1, 0.0), {1, 0.9}, {10, 0.0}}) {
    for (const double step_size : {0.1, 1.0, 10.0}) {
      std::vector<Entrant> entrants;
      for (std::size_t form = 0; form < kPapersForms; ++form) {
        entrants.push_back({kBatchForms[form].name,
                            with(batch_agent(form, 0, rollouts), batch_settings(step_size, 0.5, trace_decay))});
      }
      contest.plot_rollouts(fmt::format("N = {}, λ = {}, policy step {}", rollouts, trace_decay, step_size),
                            arena, entrants, 1200 / rollouts, 12, "policy updates", 2 * rollouts);
    }
  }
}

void compare_robustness(Contest& contest, const Arena& arena) {
  contest.heading("Robustness");
  contest.paragraph(fmt::format(
      "The mean score between steps 60,000 and 100,000, with N = 1. From the top, rows have TD steps "
      "of 0.01, 0.1 and 1, each with λ of 0, 0.5 and 0.9. A + marks a score of {} or more, and the "
      "title gives the share of those.",
      Contest::kRobustScore));
  std::vector<std::string> rows;
  for (const double step_size : {0.01, 0.1, 1.0}) {
    for (const double trace_decay : {0.0, 0.5, 0.9}) {
      rows.push_back(fmt::format("td_step_size={}, trace_decay={}", step_size, trace_decay));
    }
  }
  for (const int baseline : {0, 1}) {
    std::array<double, kPapersForms> shares{};
    for (std::size_t form = 0; form < kPapersForms; ++form) {
      shares[form] = contest.map_robustness(fmt::format("{}, {}", kBatchForms[form].name, cumulant_name(baseline)),
                                            arena, batch_agent(form, baseline, 1), rows, "TD step and λ");
      contest.findings.figures.push_back(
          {fmt::format("{}_robustness{}", kBatchForms[form].form, baseline != 0 ? "_with_baseline" : ""),
           shares[form]});
    }
    const auto [critic, gvf, successor] = shares;
    contest.findings.claims.push_back(
        {baseline != 0 ? "Figure 2b, once q has a baseline" : "Figure 2b",
         "successor features work over a much wider range of settings",
         fmt::format("{:.0f}% of the grid, against {:.0f}% for the gradient GVF and {:.0f}% for the critic alone",
                     100 * successor, 100 * gvf, 100 * critic),
         successor > 1.5 * std::max(critic, gvf) ? "holds" : "does not hold"});
  }
}

}  // namespace

Options PolicyGradientStudy::options() { return {tune_option(tune)}; }

Findings PolicyGradientStudy::make(const Laboratory& laboratory) const {
  const Arena arena{Rooms()};
  Contest contest(laboratory, tune != 0);
  contest.describe_method();
  contest.describe_scale("rooms", arena);
  compare_best_settings(contest, arena);
  compare_shared_settings(contest, arena);
  compare_robustness(contest, arena);
  return std::move(contest.findings);
}

}  // namespace erelong::gradient
