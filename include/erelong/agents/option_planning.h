#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "erelong/agents/agent.h"
#include "erelong/agents/option_models.h"

namespace erelong {

struct PlanningOptions {
  /// The observations at which values are backed up. When empty, every discrete state.
  std::span<const Observation> anchors{};
  /// The weights of the first values; zeros when empty.
  std::span<const double> start{};
  /// It stops after a sweep that moves no anchor's value by more than this.
  double tolerance = 1e-8;
  int most_sweeps = 10'000;
};

/// What planning found, as weights with a row for each feature. With one-hot features they are the
/// values themselves.
struct OptionPlan {
  std::vector<double> values;
  /// A column for each option.
  Matrix<double> option_values;
  int sweeps = 0;
  /// False when it ran out of sweeps, or the values were no longer finite.
  bool settled = false;
};

/// Value iteration that jumps over whole options. Each sweep fits, by least squares at the anchors,
///
///     v·φ(s) = max_ω [ r(s, ω) + v·p(s, ω) ]
///
/// Over one-hot features the fit is exact. Over others the sweeps may fail to settle.
OptionPlan plan_with(const OptionModels& models, const PlanningOptions& options = {});

/// An agent that learns the models of given options from all its steps, and plans with them now and
/// then. At every step it takes an action of the option that looks best there, so it drops an
/// option as soon as a better one appears. With vectors for observations, it plans at those seen
/// lately.
struct OptionPlanner {
  static constexpr std::string_view kName = "option-planner";
  static constexpr std::string_view kHelp = "plans over given options with their learned models";

  /// Their policies give every action's probability, from the observation or its features alone.
  std::vector<questions::Option> repertoire{};
  double exploration = 0.3;
  double step_size = 0.05;
  int plan_every = 500;
  int sweeps = 20;

  /// All but the repertoire.
  Options options();
  [[nodiscard]] std::unique_ptr<Agent> make(const Space& space, std::uint64_t seed) const;
};

}  // namespace erelong
