#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "erelong/studies/statistics.h"
#include "erelong/studies/study.h"
#include "erelong/studies/tuning.h"
#include "studies/gradient/arena.h"

namespace erelong::gradient {

/// A value for each knob, from a search on tuning seeds.
using Tuned = std::vector<double>;

/// A learner, the settings to search, and the best that a search has found.
struct Contender {
  std::string name;
  AgentRecipe agent;
  std::vector<Knob> knobs;
  Tuned tuned;
};

/// A learner under a name for plots.
struct Entrant {
  std::string name;
  AgentRecipe agent;
};

/// How a contender did in a race.
struct Standing {
  Entrant entrant;
  std::string settings;
  Race race;
  /// For each seed; infinite where it did not finish.
  std::vector<double> steps;

  [[nodiscard]] bool finished() const;
  [[nodiscard]] double median() const;
};

/// How many times fewer steps `rival` took than `baseline`.
struct Speedup {
  Speedup(const Standing& baseline, const Standing& rival);

  /// Whether the rival is faster, slower or neither, beyond the noise of seeds and of tuning.
  [[nodiscard]] std::string verdict() const;

  /// A run that did not finish counts as the length of its race, which makes this a bound.
  Estimate ratio;
  std::string text;

 private:
  bool may_be_higher_;
  bool may_be_lower_;
};

/// Runs a study's races and plots, and writes its page.
class Contest {
 public:
  Contest(const Laboratory& laboratory, bool tune) : laboratory_(&laboratory), tune_(tune) {}

  /// Counts are those of the full study; a quick one uses far fewer seeds and steps.
  [[nodiscard]] Standing race(const Arena& arena, const Contender& contender, Race race, int seeds,
                              const Effort& effort = {}) const;

  /// Plots the sum of the values against rollouts, or against units of `per_unit` rollouts.
  void plot_rollouts(std::string title, const Arena& arena, std::span<const Entrant> entrants,
                     int units, int seeds, const std::string& unit = "rollouts", int per_unit = 1);
  /// Plots the score against steps.
  void plot_steps(std::string title, const Arena& arena, std::span<const Standing> standings,
                  double last, int seeds);
  /// Draws the mean score late in a run for each of `rows` of settings and each of eleven policy
  /// step sizes, and returns the share of those cells that reach `kRobustScore`.
  double map_robustness(std::string title, const Arena& arena, const AgentRecipe& agent,
                        std::span<const std::string> rows, std::string row_label);
  /// A row for each standing, with its speed-up over the first.
  void tabulate(std::span<const Standing> standings);

  /// Records the rival's speed-up as a figure, and as the verdict on a claim.
  void judge(std::string figure, std::string source, std::string claim, const Standing& baseline,
             const Standing& rival);

  void heading(std::string text);
  void paragraph(std::string text);
  /// Says how runs are scored, timed and tuned.
  void describe_method();
  void describe_scale(const std::string& name, const Arena& arena);

  /// Finding its scale takes seconds, so the parts share it.
  const Arena& maze();
  [[nodiscard]] const Laboratory& laboratory() const { return *laboratory_; }
  [[nodiscard]] bool quick() const { return laboratory_->quick; }

  static constexpr double kRobustScore = 0.7;

  Findings findings;

 private:
  [[nodiscard]] int scaled(int seeds) const { return quick() ? 2 : seeds; }

  const Laboratory* laboratory_;
  bool tune_;
  std::optional<Arena> maze_;
};

/// A part of a study that can run alone.
struct Part {
  std::string name;
  void (*show)(Contest&);
};

/// Runs the part that is `chosen`, or "all". Throws InputError when there is no such part.
Findings hold_contest(const Laboratory& laboratory, bool tune, std::span<const Part> parts,
                      const std::string& chosen);

std::vector<Entrant> entrants_of(std::span<const Standing> standings);
/// `agent` with some settings changed.
inline AgentRecipe with(AgentRecipe agent, std::string_view settings) {
  return agent.parse(settings);
}
Option tune_option(int& tune);

}  // namespace erelong::gradient
