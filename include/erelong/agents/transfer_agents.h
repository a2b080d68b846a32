#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "erelong/agents/successor.h"

/// Agents that take a new task with no more training, and their baselines. None needs a network.
/// docs/successor-features.md has the equations.
namespace erelong {

/// What the agents that learn by one-step TD share. They keep weights only for the states or
/// features that they have met, and refuse features that remember the past.
struct TdSettings {
  std::optional<double> step_size{};
  std::optional<double> discount{};
  successor::Practice practice{};
  double novelty = 0.1;
  int replay = 4;
  int replay_size = 100'000;
  /// With `auto`, the space's own features are used if it has any. Else a table is, until an
  /// observation holds a fraction; learning then starts again on `features_of` the space.
  std::string store = "auto";

  Options options();
};

/// Successor-feature Q-learning (Barreto et al. 2017): a ψ for each training task, all updated on
/// every step, and GPI over them.
struct Sfql : TdSettings {
  static constexpr std::string_view kName = "sfql";
  static constexpr std::string_view kHelp =
      "successor features of each training task, tabular or linear, and GPI for new tasks";

  int gpi_targets = 0;
  int fit_tasks = 0;

  Options options();
  [[nodiscard]] std::unique_ptr<Agent> make(const Space& space, std::uint64_t seed) const;
};

/// The baseline of Tasfi, Santana and Capretz: one ψ, which follows whichever task is being trained
/// on, and is then kept for a new w.
struct FrozenSf : TdSettings {
  static constexpr std::string_view kName = "frozen-sf";
  static constexpr std::string_view kHelp = "one set of successor features, reused without GPI";

  [[nodiscard]] std::unique_ptr<Agent> make(const Space& space, std::uint64_t seed) const;
};

/// Q-learning on the environment's reward or, with `task_steps`, on each training task in turn.
struct QLearning : TdSettings {
  static constexpr std::string_view kName = "q-learning";
  static constexpr std::string_view kHelp = "Q-learning, tabular or linear";

  int keep_values = 0;

  Options options();
  [[nodiscard]] std::unique_ptr<Agent> make(const Space& space, std::uint64_t seed) const;
};

/// Q-learning for every training task and every held-out one, from the same steps. It is told the
/// held-out tasks in advance, and `policy` refuses any other.
struct RelabelledQ : TdSettings {
  static constexpr std::string_view kName = "relabelled-q";
  static constexpr std::string_view kHelp =
      "Q-learning for all tasks at once, told the held-out ones in advance";

  [[nodiscard]] std::unique_ptr<Agent> make(const Space& space, std::uint64_t seed) const;
};

/// Dynamic successor features, by rolling the space's own dynamics forward. The settings of TD
/// are for the tail, which is SFQL's library.
struct TrueModelSf : TdSettings {
  static constexpr std::string_view kName = "true-model-sf";
  static constexpr std::string_view kHelp =
      "plans for any task with the environment's true model, and optionally a GPI tail";

  successor::Search search{.depth = 10, .beam = 64, .shared_beam = 1};
  int tail = 1;

  Options options();
  [[nodiscard]] std::unique_ptr<Agent> make(const Space& space, std::uint64_t seed) const;
};

/// Dynamic successor features with a model that counts the outcomes of each action in each state.
/// It is told nothing of the world's rules, and explores by planning to reach what it has not
/// tried.
struct CountedSf {
  static constexpr std::string_view kName = "counted-sf";
  static constexpr std::string_view kHelp =
      "plans for any task with a model of the outcomes that it has counted";

  std::string method = "auto";
  successor::Search search{.depth = 10, .beam = 0, .shared_beam = 1};
  std::optional<double> discount{};
  double epsilon = 0.01;
  double optimism = 1.5;
  int task_steps = 2000;
  double imagined_share = 0.75;
  int imagined_policies = 4;
  int cells = 20;

  Options options();
  [[nodiscard]] std::unique_ptr<Agent> make(const Space& space, std::uint64_t seed) const;
};

}  // namespace erelong
