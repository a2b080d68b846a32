#pragma once

#include <memory>
#include <string>
#include <vector>

#include "erelong/envs/simulation.h"

namespace erelong {

struct FiniteOptions {
  double discount = 0.99;
  /// Episodes are truncated after this many steps; 0 means never.
  int time_limit = 0;
  int copies = 1;
  /// For drawing: the state in each cell, and -1 for a wall.
  Matrix<int> grid{};
  /// For people to read. Each is empty where numbers serve.
  std::vector<std::string> state_names{};
  std::vector<std::string> action_names{};
};

/// Runs any FiniteMdp, whose first signal is taken as the reward. A step costs one random draw,
/// however many outcomes it has. The space has the MDP's signals and features; features that are
/// binary, with equally many active in each state, are given as indexes.
class FiniteEnvironment final : public Simulation {
 public:
  explicit FiniteEnvironment(FiniteMdp mdp, FiniteOptions options = {});
  explicit FiniteEnvironment(std::shared_ptr<const FiniteMdp> mdp, FiniteOptions options = {});

  [[nodiscard]] std::shared_ptr<const FiniteMdp> mdp() const override { return mdp_; }
  [[nodiscard]] Matrix<int> grid() const override { return options_.grid; }
  [[nodiscard]] const FiniteOptions& options() const { return options_; }

 private:
  std::shared_ptr<const FiniteMdp> mdp_;
  FiniteOptions options_;
};

/// The MDP's features as a map from states.
FeatureMap features_of(const FiniteMdp& mdp);

}  // namespace erelong
