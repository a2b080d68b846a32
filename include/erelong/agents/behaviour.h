#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "erelong/agents/agent.h"

namespace erelong {

/// An actor that learns nothing. It draws from row s of a table of probabilities in state s, or
/// uniformly when the table is empty.
class Behaviour final : public Actor {
 public:
  Behaviour(int actions, std::uint64_t seed, Matrix<double> table = {});
  /// The behaviour of the environment's FiniteMdp, where it has one.
  Behaviour(const Environment& environment, std::uint64_t seed);

  void act(std::span<const Observation> xs, std::span<Choice> choices) override;
  void learn(std::span<const Step> /*steps*/) override {}
  void carry(const Fields& fields) { fields("random", random_); }

 private:
  int actions_;
  Random random_;
  Matrix<double> table_;
};

}  // namespace erelong
