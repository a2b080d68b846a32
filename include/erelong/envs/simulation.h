#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "erelong/base/random.h"
#include "erelong/envs/environment.h"

namespace erelong {

/// A world as pure functions of a state, which is `state_size()` numbers that the caller keeps. It
/// is both what a Simulation runs and a planner's true model. Threads may share it.
class Dynamics {
 public:
  Dynamics() = default;
  Dynamics(const Dynamics&) = delete;
  Dynamics& operator=(const Dynamics&) = delete;
  virtual ~Dynamics() = default;

  /// Where states are discrete, the first number is the state's index.
  [[nodiscard]] virtual int state_size() const = 0;
  virtual void start(std::span<double> state, Random& random) const = 0;
  /// Moves `state` on and writes the transition's signals. Returns whether the episode terminates.
  virtual bool step(std::span<double> state, int action, std::span<float> signals,
                    Random& random) const = 0;
  /// Writes the observed vector. It is not called where states are discrete.
  virtual void observe(std::span<const double> /*state*/, std::span<float> /*values*/) const {}
  /// The state that gave an observation. Returns false when an observation does not tell.
  virtual bool recover(const Observation& /*x*/, std::span<double> /*state*/) const {
    return false;
  }
  /// Whether `step` ignores its generator.
  [[nodiscard]] virtual bool deterministic() const { return false; }
};

/// Runs `space.copies` copies of `space.dynamics`. An episode is truncated after `time_limit`
/// steps; 0 means never. It starts as after `reset(0)`, and a step allocates nothing.
class Simulation : public Environment {
 public:
  Simulation(Space space, int time_limit);

  void reset(std::uint64_t seed) final;
  [[nodiscard]] std::span<const Observation> observations() const final { return observations_; }
  std::span<const Step> step(std::span<const Choice> choices) final;
  bool carry(const Fields& fields) final;

  [[nodiscard]] int time_limit() const { return time_limit_; }

 private:
  /// The rows of `indexes_` or `values_` that each copy has.
  enum Slot : std::uint8_t { current, left, reached, slots };

  void restart(int copy);
  void observe(int copy, Slot slot);
  void duplicate(int copy, Slot from, Slot to);
  [[nodiscard]] Observation view(int copy, Slot slot) const;

  const Dynamics* dynamics_;
  int time_limit_;
  bool discrete_;
  Random random_{0};
  Matrix<double> states_;
  std::vector<std::int64_t> ages_;
  std::vector<std::int32_t> indexes_;
  Matrix<float> values_;
  Matrix<float> signals_;
  std::vector<Observation> observations_;
  std::vector<Step> steps_;
};

}  // namespace erelong
