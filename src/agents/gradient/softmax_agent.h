#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>

#include "erelong/agents/agent.h"
#include "erelong/agents/feature_reader.h"
#include "erelong/agents/softmax_policy.h"

namespace erelong::gradient {

/// Calls `run(xs...)`. Where all have the same few binary features, a caller marked `flatten` gets
/// a copy of `run` for that count, whose loops over features are unrolled.
template <class Run, class... Features>
inline void unrolled(Run run, const Features&... xs) {
  const auto ran_with = [&](std::size_t count) {
    if (!((xs.indexes.size() == count && xs.values.empty()) && ...)) return false;
    run(Observation(xs.indexes.first(count))...);
    return true;
  };
  if (!ran_with(3) && !ran_with(2) && !ran_with(1)) run(xs...);
}

/// An agent that draws its actions from a linear softmax policy, and has a linear critic. How the
/// two learn is up to the class that derives from it.
class SoftmaxAgent : public Agent {
 public:
  void act(std::span<const Observation> xs, std::span<Choice> choices) final;
  void interrupt() override { features_.interrupt(); }

  /// It still draws its actions: where features confuse states, the best policy is a random one.
  [[nodiscard]] std::unique_ptr<Actor> policy(const PolicyOptions& options) const final;
  bool probabilities(const Observation& x, std::span<double> out) const final;
  [[nodiscard]] std::vector<Metric> beliefs(const Observation& x) const override;

 protected:
  SoftmaxAgent(const Space& space, std::uint64_t seed, std::optional<double> discount);

  void carry_state(const Fields& fields) override;

  /// A step size along features.
  [[nodiscard]] double per_feature(double step_size) const { return step_size * inverse_length_; }
  /// What the policy was when the copy last acted.
  [[nodiscard]] std::span<const double> chances(int copy) const { return chances_.row(copy); }

  /// Whether a number has not run away. If it has, the agent has diverged.
  bool sound(double number) {
    if (!(std::abs(number) < 1e100)) diverged_ = true;
    return !diverged_;
  }
  /// `error` times the step size, or else times `share` over the largest error so far.
  double scaled(double error, std::optional<double> step_size, double share) {
    largest_error_ = std::max(largest_error_, std::abs(error));
    if (step_size) return *step_size * error;
    return largest_error_ > 0 ? share * (error / largest_error_) : 0;
  }

  FeatureReader features_;
  SoftmaxPolicy actor_;
  TdLearner<> critic_;
  double discount_;
  double largest_error_ = 0;

 private:
  Random random_;
  Matrix<double> chances_;
  /// The largest φᵀφ so far.
  double length_ = 0;
  double inverse_length_ = 0;
};

/// Throws InputError, ending with `advice`, when an agent would keep too many numbers.
void check_room(std::string_view agent, double numbers, std::string_view advice);

inline constexpr Range kSwitch{.low = 0, .high = 1};
inline constexpr Range kCount{.low = 1, .high = 1e8};

Option discount_option(std::optional<double>& discount);

}  // namespace erelong::gradient
