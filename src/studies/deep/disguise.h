#pragma once

#include <memory>

#include "erelong/envs/simulation.h"

namespace erelong::trials {

/// A space's own dynamics, for a class that changes one thing about them.
class Disguise : public Dynamics {
 public:
  explicit Disguise(const Space& space) : world_(space.dynamics) {}

  [[nodiscard]] int state_size() const override { return world_->state_size(); }
  [[nodiscard]] bool deterministic() const override { return world_->deterministic(); }
  void start(std::span<double> state, Random& random) const override {
    world_->start(state, random);
  }
  bool step(std::span<double> state, int action, std::span<float> signals,
            Random& random) const override {
    return world_->step(state, action, signals, random);
  }
  void observe(std::span<const double> state, std::span<float> values) const override {
    world_->observe(state, values);
  }
  bool recover(const Observation& x, std::span<double> state) const override {
    return world_->recover(x, state);
  }

 private:
  std::shared_ptr<const Dynamics> world_;
};

}  // namespace erelong::trials
