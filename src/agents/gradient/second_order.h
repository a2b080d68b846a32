#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "agents/gradient/rollout.h"

namespace erelong::gradient {

/// The sums of LSTD(λ), A = Σ e (φ − γφ')ᵀ and b = Σ e R. Unlike the Horde's `Lstd`, which solves
/// at every step, they can be weighted and forgotten, and are solved when asked.
class LstdSums {
 public:
  /// A solution takes about features³ steps, so more than this are refused.
  static constexpr int kMostFeatures = 2048;

  /// Throws InputError, naming the agent, for too many features.
  LstdSums(std::string_view agent, int features);

  /// Adds S to the trace with this weight, adds the step's terms, and decays the trace.
  void add(const TdStep& step, double reward, double weight = 1);
  void scale(double factor);
  /// Sets the weights to (A + ridge · I)⁻¹ b.
  void solve(double ridge, LinearFunction<>& critic) const;
  void carry(const Fields& fields);

 private:
  Matrix<double> products_;
  std::vector<double> rewards_;
  /// It is empty between rollouts.
  Trace trace_;
};

/// The Fisher matrix of a softmax policy, F = the mean of φφᵀ ⊗ (diag π − ππᵀ), as a weight for
/// each distinct feature vector.
class Fisher {
 public:
  void add(const Observation& x, double weight = 1);
  /// Scales the weights, and drops those that no longer matter.
  void scale(double factor);

  /// Solves (F + damping · I) x = gradient, and moves the policy by length · x / √(gradientᵀx).
  /// The gradient's scale makes no difference, and a zero gradient moves nothing.
  void step(const Matrix<double>& gradient, double length, double damping,
            SoftmaxPolicy& policy) const;

  void carry(const Fields& fields, int features);

 private:
  void keep_above(double least);

  FeatureRows rows_;
  std::vector<double> weights_;
  /// By a 64-bit hash of the features. Rows that collided would only blur the preconditioning.
  std::unordered_map<std::uint64_t, std::size_t> places_;
};

}  // namespace erelong::gradient
