#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "erelong/base/fields.h"
#include "erelong/base/recipe.h"
#include "erelong/envs/space.h"
#include "erelong/exact/finite_mdp.h"
#include "erelong/gvf/transition.h"

namespace erelong {

/// An action, and the probability with which it was chosen.
struct Choice {
  int action = 0;
  float probability = 1;
};

/// A transition of one copy of an environment. When it ends an episode, `x_next` is that episode's
/// last observation.
struct Step {
  int copy;
  Transition transition;
};

[[noreturn]] void refuse_choices(const Space& space, std::span<const Choice> choices);

/// Throws InputError unless there is one action in range for each copy.
inline void check_choices(const Space& space, std::span<const Choice> choices) {
  bool sound = choices.size() == static_cast<std::size_t>(space.copies);
  for (const Choice& choice : choices) sound &= choice.action >= 0 && choice.action < space.actions;
  if (!sound) refuse_choices(space, choices);
}

/// Copies of an environment that step together. Each starts a new episode when its last one ends.
class Environment {
 public:
  Environment(const Environment&) = delete;
  Environment& operator=(const Environment&) = delete;
  virtual ~Environment() = default;

  [[nodiscard]] const Space& space() const { return space_; }

  /// Starts a new episode in every copy. The seed decides all chance from here on.
  virtual void reset(std::uint64_t seed) = 0;
  /// What each copy sees now.
  [[nodiscard]] virtual std::span<const Observation> observations() const = 0;
  /// Takes one action in each copy, and returns the transitions in the order of the copies. They
  /// last until the next step. A copy that spends the step on restarting, as Gymnasium's may,
  /// ignores its action and gives no transition. Throws InputError for an action out of range.
  virtual std::span<const Step> step(std::span<const Choice> choices) = 0;

  /// Carries the state of the episodes under way. Returns false, having carried nothing, when that
  /// state is out of reach: a resumed run then starts new episodes.
  virtual bool carry(const Fields& /*fields*/) { return false; }

  /// The same environment as tables, or null. Its features are the space's.
  [[nodiscard]] virtual std::shared_ptr<const FiniteMdp> mdp() const { return nullptr; }
  /// For drawing: the state in each cell of a grid, and -1 for a wall. Empty for other worlds.
  [[nodiscard]] virtual Matrix<int> grid() const { return {}; }

 protected:
  explicit Environment(Space space) : space_(std::move(space)) { space_.check(); }

 private:
  Space space_;
};

/// Makes so many copies of an environment.
using EnvironmentRecipe = Recipe<std::unique_ptr<Environment>, int>;

}  // namespace erelong
