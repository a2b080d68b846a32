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
  std::vector<Tuned> tuned;
};

std::vector<BatchPanel> batch_panels() {
  // Without a baseline, the critic alone takes so long to reach 0.8 that only N = 1 waits for it.
  constexpr Race kLong{0.8, 2e3, 1.5e6};
  constexpr Race kHalfWay{0.5, 1e3, 2e5};
  constexpr Race kUsual{0.8, 2e3, 1.5e5};
  return {
      {0, 1, kLong, 80, {{0.106, 0.316, 0}, {0.33, 0.58, 0}, {0.16, 0.8, 0.19}, {0.33, 0.58, 0}}},
      {0, 3, kHalfWay, 60, {{1.09, 0.0914, 0.682}, {2.96, 0.281, 0.66}, {2.29, 0.188, 0.585}}},
      {0, 10, kHalfWay, 60, {{3.24, 0.114, 0.328}, {7.02, 0.401, 0.0824}, {4.46, 0.138, 0.857}}},
      {1, 1, kUsual, 100, {{0.806, 0.24, 0.101}, {1.79, 0.282, 0.0509}, {1.58, 0.0919, 0.837}}},
      {1, 10, kUsual, 60, {{11.6, 0.139, 0.447}, {16.5, 0.05, 0.925}, {6.24, 0.05, 0.155}}}};
}

AgentRecipe batch_agent(std::size_t form, int baseline, int rollouts) {
  return BatchGradient{.form = kBatchForms[form].form, .rollouts = rollouts, .baseline = baseline};
}

std::string cumulant_name(int baseline) {
  return baseline != 0 ? "with a baseline" : "no baseline";
}

std::vector<Standing> race_forms(const Contest& contest, const Arena& arena,
                                 const BatchPanel& panel) {
  const std::vector<Knob> knobs{{"step_size", 0.05 * panel.rollouts, 5.0 * panel.rollouts},
                                {"td_step_size", 0.05, 1},
                                {"trace_decay", 0, 1, false}};
  std::vector<Standing> standings;
  for (std::size_t form = 0; form < panel.tuned.size(); ++form) {
    standings.push_back(
        contest.race(arena,
                     {kBatchForms[form].name, batch_agent(form, panel.baseline, panel.rollouts),
                      knobs, panel.tuned[form]},
                     panel.race, panel.seeds, {18, 18, 3, 4, 16}));
  }
  return standings;
}

void judge_forms(Contest& contest, int baseline, std::span<const Standing> standings) {
  const std::array<std::string, 2> figures{"gradient_gvf_speedup", "successor_speedup"};
  const std::array<std::string, 2> claims{"bootstrapping the gradient saves data",
                                          "estimating it through successor features saves data"};
  for (std::size_t i = 0; i < figures.size(); ++i) {
    contest.judge(figures[i] + (baseline != 0 ? "_with_baseline" : ""),
                  baseline != 0 ? "Figure 2a, once q has a baseline" : "Figure 2a", claims[i],
                  standings[0], standings[i + 1]);
  }
}

void show_batch_best_settings(Contest& contest) {
  const Arena arena{Rooms()};
  contest.heading("Figure 2a: each form at its best settings");
  contest.describe_scale("rooms", arena);
  contest.paragraph(
      "An update takes N rollouts for the critic and N more for the gradient, and steps count "
      "both. The paper's cumulant is q times the score; a baseline subtracts the state's value "
      "from q.");
  std::vector<std::vector<Standing>> all;
  const std::vector<BatchPanel> panels = batch_panels();
  for (const BatchPanel& panel : panels) {
    const std::vector<Standing>& standings = all.emplace_back(race_forms(contest, arena, panel));
    contest.plot_rollouts(fmt::format("N = {}, {}", panel.rollouts, cumulant_name(panel.baseline)),
                          arena, entrants_of(std::span(standings).first(kPapersForms)),
                          1600 / panel.rollouts, 30, "policy updates", 2 * panel.rollouts);
    if (panel.rollouts == 1) judge_forms(contest, panel.baseline, standings);
  }
  for (std::size_t i = 0; i < panels.size(); ++i) {
    contest.paragraph(
        fmt::format("N = {}, {}:", panels[i].rollouts, cumulant_name(panels[i].baseline)));
    contest.tabulate(all[i]);
  }
}

void show_batch_shared_settings(Contest& contest) {
  const Arena arena{Rooms()};
  contest.heading("Figures 2b and 6: every form at the same settings");
  contest.paragraph("The paper's cumulant, with a TD step of 0.5.");
  for (const auto& [rollouts, trace_decay] : {std::pair(1, 0.0), {1, 0.9}, {10, 0.0}}) {
    for (const double step_size : {0.1, 1.0, 10.0}) {
      std::vector<Entrant> entrants;
      for (std::size_t form = 0; form < kPapersForms; ++form) {
        entrants.push_back({kBatchForms[form].name,
                            with(batch_agent(form, 0, rollouts),
                                 fmt::format("step_size={}, td_step_size=0.5, trace_decay={}",
                                             step_size, trace_decay))});
      }
      contest.plot_rollouts(
          fmt::format("N = {}, λ = {}, policy step {}", rollouts, trace_decay, step_size), arena,
          entrants, 1200 / rollouts, 12, "policy updates", 2 * rollouts);
    }
  }
}

void show_batch_robustness(Contest& contest) {
  const Arena arena{Rooms()};
  contest.heading("Robustness");
  contest.paragraph(fmt::format(
      "The mean score between steps 60,000 and 100,000, with N = 1. From the top, rows have TD "
      "steps of 0.01, 0.1 and 1, each with λ of 0, 0.5 and 0.9. A + marks a score of {} or "
      "more, and the title gives the share of those.",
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
      shares[form] = contest.map_robustness(
          fmt::format("{}, {}", kBatchForms[form].name, cumulant_name(baseline)), arena,
          batch_agent(form, baseline, 1), rows, "TD step and λ");
      contest.findings.figures.push_back({fmt::format("{}_robustness{}", kBatchForms[form].form,
                                                      baseline != 0 ? "_with_baseline" : ""),
                                          shares[form]});
    }
    const auto [critic, gvf, successor] = shares;
    contest.findings.claims.push_back(
        {baseline != 0 ? "Figure 2b, once q has a baseline" : "Figure 2b",
         "successor features work over a much wider range of settings",
         fmt::format(
             "{:.0f}% of the grid, against {:.0f}% for the gradient GVF and {:.0f}% for the critic "
             "alone",
             100 * successor, 100 * gvf, 100 * critic),
         successor > 1.5 * std::max(critic, gvf) ? "holds" : "does not hold"});
  }
}

}  // namespace

Options PolicyGradientStudy::options() {
  return {{"part", &part, {}, "all, best, fixed or robustness"}, tune_option(tune)};
}

Findings PolicyGradientStudy::make(const Laboratory& laboratory) const {
  const std::vector<Part> parts{{"best", show_batch_best_settings},
                                {"fixed", show_batch_shared_settings},
                                {"robustness", show_batch_robustness}};
  return hold_contest(laboratory, tune != 0, parts, part);
}

}  // namespace erelong::gradient
