#pragma once

#include <memory>
#include <string_view>

#include "erelong/base/options.h"
#include "erelong/envs/environment.h"

// The small chains on which prediction is tested. Each has its behaviour and features in its MDP.

namespace erelong {

/// States 1 to `length` in a row, between two that end the episode. It starts in the middle, and
/// the actions are left and right. Leaving on the right pays 1.
struct RandomWalk {
  static constexpr std::string_view kName = "random-walk";
  static constexpr std::string_view kHelp =
      "5 states in a row, or any number; the right end pays 1";

  int length = 5;
  double left_reward = 0;
  double discount = 1;
  int time_limit = 10'000;

  Options options();
  [[nodiscard]] FiniteMdp mdp() const;
  [[nodiscard]] std::unique_ptr<Environment> make(int copies = 1) const;
};

struct LongRandomWalk : RandomWalk {
  static constexpr std::string_view kName = "random-walk-19";
  static constexpr std::string_view kHelp = "19 states in a row; the ends pay -1 and 1";
  LongRandomWalk() : RandomWalk{.length = 19, .left_reward = -1} {}
};

/// Baird's counterexample: 7 states, 8 features and no reward. Off-policy TD diverges on the policy
/// that always takes the solid action, which the behaviour takes one time in seven.
struct Baird {
  static constexpr std::string_view kName = "baird";
  static constexpr std::string_view kHelp = "Baird's counterexample, where off-policy TD diverges";
  /// To one of the first six states at random, and to the seventh.
  static constexpr int kDashed = 0;
  static constexpr int kSolid = 1;

  double discount = 0.99;
  int time_limit = 1000;

  Options options();
  [[nodiscard]] static FiniteMdp mdp();
  [[nodiscard]] std::unique_ptr<Environment> make(int copies = 1) const;
};

/// Ghiassian and Sutton's Collision task. Going forward through states 0 to 7 pays 1 at the end.
/// From state 4 on, the behaviour turns away half of the time, which ends the episode in state 8.
struct Collision {
  static constexpr std::string_view kName = "collision";
  static constexpr std::string_view kHelp =
      "8 states and 6 random features, for off-policy prediction";
  static constexpr int kForward = 0;
  static constexpr int kTurnAway = 1;

  /// Decides which three of the six features are active in each state.
  int feature_seed = 0;
  double discount = 0.9;

  Options options();
  [[nodiscard]] FiniteMdp mdp() const;
  [[nodiscard]] std::unique_ptr<Environment> make(int copies = 1) const;
};

}  // namespace erelong
