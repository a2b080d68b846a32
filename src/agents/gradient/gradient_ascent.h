#pragma once

#include <span>
#include <vector>

#include "erelong/linear/td_learner.h"

namespace erelong::gradient {

/// Algorithm 1's two wide updates: `TdLearner`'s TD(0) for the cumulant φ(S) ⊗ push, and a step of
/// the policy along the new answer.
///
///     Δ = φ(S) ⊗ push + γ ηᵀφ(S') − ηᵀφ(S)        η += α φ(S) Δᵀ        θ += rate · ηᵀφ(S)
///
/// With coarse features, most steps arrive at the features that they left. Over a run of those, the
/// sum of α Δ is share · ηᵀφ + φ ⊗ pushes, so η waits until the features change and a step keeps
/// only those few numbers. θ never waits.
class GradientAscent {
 public:
  /// η can wait only when each step follows on from the last, as with one copy of an environment.
  GradientAscent(int features, int actions, bool may_wait);

  void step(const TdStep& td, std::span<const double> push, double rate, LinearFunction<>& policy);
  /// Forgets the change that is waiting.
  void interrupt();
  void carry(const Fields& fields);

 private:
  void step_narrowly(const TdStep& td, std::span<const double> push, double rate,
                     LinearFunction<>& policy);
  /// The same code in wider instructions, which give the same bits.
#ifdef __x86_64__
  [[gnu::target("avx2"), gnu::flatten]]
#endif
  void
  step_widely(const TdStep& td, std::span<const double> push, double rate,
              LinearFunction<>& policy);
  /// Adds to η the change that is waiting, and `share_next` times the answer at S'.
  void settle(const TdStep& td, double share_next, double rate, std::span<double> parameters);

  LinearFunction<float> weights_;
  bool may_wait_;
  bool is_wide_;
  double share_ = 0;
  std::vector<double> pushes_;
  /// Whether `answer_` is ηᵀφ(S) of the next step.
  bool is_known_ = false;
  std::vector<float> answer_;
  std::vector<float> change_;
  /// Zero between steps.
  LinearFunction<> marks_;
};

}  // namespace erelong::gradient
