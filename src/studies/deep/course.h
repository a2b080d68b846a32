#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "erelong/agents/tape.h"
#include "erelong/envs/axes.h"
#include "erelong/studies/exam.h"
#include "erelong/studies/study.h"

/// What the studies of learned models share.
namespace erelong::trials {

using successor::Exam;

/// All but the online ones learn from a tape of random steps, which is the same for each.
enum class Method : std::uint8_t {
  dynamic,         ///< a learned model, with the space's φ
  plain,           ///< the same without its sketch
  learned,         ///< with our learned features
  paper,           ///< with the paper's: a latent in which rewards are linear
  dynamic_online,  ///< with the space's φ, through the run loop
  gpi,             ///< SFDQN
  matched,         ///< SFDQN with as many parameters as `dynamic`
  products,        ///< SFDQN that also reads the products of its inputs, as a sketch does
  single,          ///< SFDQN with one frozen ψ
  relabelled,      ///< deep Q-learning that is told the held-out tasks
  gpi_online,
};

inline bool has_model(Method method) { return method <= Method::dynamic_online; }
inline bool is_online(Method method) {
  return method == Method::dynamic_online || method == Method::gpi_online;
}
std::string name_of(Method method);

struct Learner {
  Method method;
  int steps;
  /// To its tuned settings, such as "model=recurrent".
  std::string changes{};
};

/// An environment with its exam on the held-out tasks, and the agents' settings there.
struct Course {
  /// `starts` is the number of episodes of each task.
  static Course axes(const Laboratory& laboratory, int starts, const Axes& world = {});
  static Course reacher(const Laboratory& laboratory, int starts);

  /// The same starts, in episodes that end at the goal.
  [[nodiscard]] Exam stopping_exam() const;
  [[nodiscard]] Exam training_exam() const { return {space, space.training_tasks, rules}; }
  /// The same world, observed in another way. The best return is not searched for again.
  [[nodiscard]] Course seen_as(Space other) const;
  /// The same world with other goals in place of the held-out ones: those, turned by a sixteenth
  /// of a circle about the middle. Tuning on it never sees a held-out task.
  [[nodiscard]] Course validation(const Laboratory& laboratory) const;

  /// All that differs from the agent's defaults. What was tuned is that for the nearest steps.
  [[nodiscard]] std::string settings(const Learner& learner) const;

  Space space;
  successor::ExamOptions rules;
  Exam exam;
  /// The (x, y) of the first four goals, which lie east, west, north and south, and of the rest.
  std::vector<std::array<double, 2>> goals;
  /// What the search found, as each one's `changes`.
  std::vector<Learner> tuned;
  /// The settings of every agent that has a model.
  std::string model_settings;
  /// On a tape. A model's batch is larger, so that both sides draw as many transitions.
  int model_updates;
  int rival_updates;
};

/// The length of an episode of random actions.
inline constexpr int kWanderSteps = 25;

/// Random actions in the space's true dynamics. A shorter tape from one seed starts a longer one.
Tape wander(const Space& space, int steps, std::uint64_t seed);

}  // namespace erelong::trials
