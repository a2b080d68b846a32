#pragma once

#include <vector>

#include "erelong/agents/agent.h"
#include "observation_table.h"

namespace erelong::python {

/// Transitions from Python, checked against a Space.
class StepTable {
 public:
  /// From a Steps of erelong/results.py.
  StepTable(const Space& space, nb::handle steps);
  /// What came of `choices` in `xs`, a row for each copy. The flags may be single booleans.
  StepTable(const Space& space, ObservationTable xs, std::span<const Choice> choices,
            nb::handle signals, nb::handle xs_next, nb::handle terminated, nb::handle truncated);
  StepTable(const StepTable&) = delete;
  StepTable& operator=(const StepTable&) = delete;
  ~StepTable() = default;

  [[nodiscard]] std::span<Step> steps() { return steps_; }

 private:
  void take_signals(const Space& space, nb::handle signals);
  void add(int copy, Choice choice, Ending ending);

  ObservationTable xs_;
  ObservationTable xs_next_;
  Matrix<float> signals_;
  std::vector<Step> steps_;
};

/// Keeps a user's own loop to the contract of an Actor: `act` and `learn` alternate, and each step
/// starts where the last one ended. Where the user departs from it, the actor is interrupted.
class Turns {
 public:
  /// A policy learns nothing, so it need not be told of each step: `infers_steps` tells it.
  Turns(Space space, bool infers_steps);

  /// An int for one observation, and an array for rows.
  Any act(Actor& actor, nb::handle observations);
  /// Either a Steps alone, or the parts of a step for every copy.
  void learn(Actor& actor, nb::handle signals, nb::handle xs_next, nb::handle terminated,
             nb::handle truncated);
  void interrupt(Actor& actor);

  /// The probabilities of the last actions.
  [[nodiscard]] NumpyArray behaviour() const;
  /// Whether the actor has acted through this since it was last interrupted.
  [[nodiscard]] bool is_under_way() const { return under_way_; }

 private:
  void deliver(Actor& actor, std::span<Step> steps);
  void infer_steps(Actor& actor, const ObservationTable& xs_next);

  Space space_;
  bool infers_steps_;
  bool under_way_ = false;
  bool awaits_steps_ = false;
  ObservationTable xs_;
  std::vector<Choice> choices_;
  /// Where each copy is, if its episode goes on.
  ObservationTable expected_;
  std::vector<bool> continues_;
};

}  // namespace erelong::python
