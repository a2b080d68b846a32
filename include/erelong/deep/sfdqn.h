#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "erelong/agents/successor.h"
#include "erelong/agents/tape.h"

namespace erelong {

/// An agent whose networks learn action values from a replay buffer, against a delayed copy.
class ReplayAgent : public Agent {
 public:
  /// Adds the transitions to its replay buffer, and then makes so many updates. Throws InputError,
  /// having changed nothing, for a tape of another space or with numbers that are not finite.
  virtual void learn_from(const Tape& tape, int updates) = 0;
  /// What it has learned, for GPI or as a planner's tail. It borrows from the agent.
  [[nodiscard]] virtual std::unique_ptr<successor::SuccessorLibrary> library() const = 0;
  /// How many numbers it learns.
  [[nodiscard]] virtual std::int64_t parameters() const = 0;

 protected:
  using Agent::Agent;
};

/// The settings that such agents share. `options` has the help of each.
struct ReplaySettings {
  successor::Practice practice{.epsilon = 0.1};
  std::optional<double> discount{};

  int width = 64;
  int layers = 2;
  std::string activation = "relu";
  int channels = 16;
  int shared_head = 1;
  int standardize = 1;
  int clip = 1;

  double step_size = 1e-3;
  int decay_updates = 0;
  double weight_decay = 0.1;
  int batch = 32;
  int target_interval = 200;
  int replay = 0;
  int warmup = 32;
  int update_interval = 1;
  std::string device = "cpu";

  Options options();
};

/// Deep successor features with GPI (Barreto et al. 2017). Each training task j has a network, and
/// every transition moves each of them towards
///
///     φ + γ ψ̄_j(s', a'),    a' = argmax_b ψ_j(s', b)·w_j
///
/// where ψ̄ is the delayed copy. It acts on any task w by argmax_a max_j ψ_j(s, a)·w.
struct Sfdqn : ReplaySettings {
  static constexpr std::string_view kName = "sfdqn";
  static constexpr std::string_view kHelp =
      "deep successor features with replay; solves new tasks by GPI";

  /// "own", as above, or "gpi": a' is the best for w_j under any of the networks.
  std::string next_action = "own";
  /// 1 keeps one network for all training tasks, so that there is nothing to choose among.
  int single = 0;

  /// The settings of Barreto et al.'s arm.
  static Sfdqn as_published();

  Options options();
  [[nodiscard]] std::unique_ptr<ReplayAgent> make(const Space& space, std::uint64_t seed) const;
};

/// Deep Q-learning of every task that the space names, the held-out ones too, from one replay
/// buffer with rewards φ·w. It practises the training tasks alone, and refuses a task that it was
/// not told. The features of its library are those tasks' rewards, and then the environment's.
struct RelabelledDqn : ReplaySettings {
  static constexpr std::string_view kName = "relabelled-dqn";
  static constexpr std::string_view kHelp =
      "deep Q-learning that is told the test tasks, and learns them from relabelled rewards";

  [[nodiscard]] std::unique_ptr<ReplayAgent> make(const Space& space, std::uint64_t seed) const;
};

/// Transitions, and the space that an agent needs to learn from them.
struct Dataset {
  Space space;
  Tape tape;
};

/// The same transitions with another φ, such as a learned one, which `write` gives for each.
/// `training_tasks` has a row of weights over it for each task.
Dataset with_features(const Space& space, const Tape& tape, Matrix<double> training_tasks,
                      const std::function<void(const Transition&, std::span<float> phi)>& write);

}  // namespace erelong
