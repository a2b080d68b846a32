#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "erelong/base/fields.h"
#include "erelong/base/recipe.h"
#include "erelong/envs/environment.h"

namespace erelong {

class Tape;

/// Whatever the run loop drives. `act` and `learn` alternate, and trust their arguments to be what
/// an Environment with the same Space gives.
class Actor {
 public:
  Actor() = default;
  Actor(const Actor&) = delete;
  Actor& operator=(const Actor&) = delete;
  virtual ~Actor() = default;

  /// Chooses an action for each copy.
  virtual void act(std::span<const Observation> xs, std::span<Choice> choices) = 0;
  /// What came of those actions. A copy that was only restarting has no step.
  virtual void learn(std::span<const Step> steps) = 0;
  /// The episodes under way were abandoned: forget their traces, options and unfinished rollouts.
  virtual void interrupt() {}

  /// Whether it stopped learning because a number was no longer finite. It still acts.
  [[nodiscard]] bool diverged() const { return diverged_; }

 protected:
  bool diverged_ = false;
};

struct PolicyOptions {
  int copies = 1;
  std::uint64_t seed = 0;
  /// Weights over the agent's reward features. When empty, the task that it was trained on.
  std::vector<double> task{};
};

struct Metric {
  std::string name;
  double value;
};

/// An actor that learns. The same settings, seed and steps give the same bits, wherever it is saved
/// and loaded on the way.
class Agent : public Actor {
 public:
  [[nodiscard]] const Space& space() const { return space_; }

  /// What it has learned, as an actor that does not explore and learns nothing. That actor borrows
  /// from the agent and never changes it. Throws InputError for a task, unless the agent transfers.
  [[nodiscard]] virtual std::unique_ptr<Actor> policy(const PolicyOptions& options) const = 0;
  /// Writes that policy's probability of each action in `x`. Returns false when they depend on more
  /// than `x`.
  virtual bool probabilities(const Observation& /*x*/, std::span<double> /*out*/) const {
    return false;
  }

  /// The task whose reward best matches `rewards`, one for each transition of `samples`. Throws
  /// InputError unless the agent transfers.
  [[nodiscard]] virtual std::vector<double> fit_task(const Tape& samples,
                                                     std::span<const double> rewards) const;
  /// Whether its reward features are its own and not the space's phi, so that a task must come
  /// from `fit_task`.
  [[nodiscard]] virtual bool learns_features() const { return false; }

  /// Numbers about its progress, such as a loss or the mean length of an option. The names never
  /// change; a number not yet known is NaN.
  [[nodiscard]] virtual std::vector<Metric> metrics() const { return {}; }
  /// What it believes about one observation, such as "value". Reports draw each as a map.
  [[nodiscard]] virtual std::vector<Metric> beliefs(const Observation& /*x*/) const { return {}; }

  /// Carries all that `make` does not set.
  void carry(const Fields& fields) {
    fields.bounded("diverged", diverged_, 0, 1);
    carry_state(fields);
  }

 protected:
  explicit Agent(Space space) : space_(std::move(space)) { space_.check(); }

  virtual void carry_state(const Fields& fields) = 0;
  /// For `policy` in an agent that does not transfer.
  static void refuse_task(const PolicyOptions& options);

 private:
  Space space_;
};

/// Makes an agent for a space, from a seed.
using AgentRecipe = Recipe<std::unique_ptr<Agent>, const Space&, std::uint64_t>;

}  // namespace erelong
