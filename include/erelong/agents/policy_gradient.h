#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "erelong/agents/agent.h"
#include "erelong/base/options.h"

// Agents with a linear softmax policy over `features_of(space)`; docs/policy-gradient.md has their
// equations. Steps along features are divided by the largest φᵀφ seen so far, which for tile codes
// is the number of tilings. A discount that is left out is the space's. With default settings, the
// scale of the reward makes no difference.

namespace erelong {

/// The default agent. It learns from the λ-returns of short rollouts, and each feature sets its own
/// steps: the critic's from how often it was seen, and the actor's from the size of its gradients.
/// A step costs as much as there are active features.
struct AdaptiveActorCritic {
  static constexpr std::string_view kName = "adaptive-actor-critic";
  static constexpr std::string_view kHelp = "actor-critic in which each feature sets its own steps";
  double step_size = 0.6;
  double critic_step_size = 0.005;
  double critic_patience = 50;
  /// When left out, γ⁶, and at most 0.97; but while the rewards so far sum to less than zero, 0.3,
  /// in rollouts of at most 8 steps.
  std::optional<double> trace_decay{};
  double damping = 0.01;
  int rollout_length = 32;
  std::optional<double> discount{};

  Options options();
  [[nodiscard]] std::unique_ptr<Agent> make(const Space& space, std::uint64_t seed) const;
};

/// One-step actor-critic, or AC(λ) with a trace for the critic and one for the actor.
struct ActorCritic {
  static constexpr std::string_view kName = "actor-critic";
  static constexpr std::string_view kHelp = "one-step actor-critic, with a linear softmax policy";
  /// When left out, it follows the largest TD error so far.
  std::optional<double> step_size{};
  double critic_step_size = 0.2;
  double trace_decay = 0;
  /// 1 scales both steps by I = γ^t, where t counts from the start of the episode.
  int printed_weighting = 0;
  std::optional<double> discount{};

  Options options();
  [[nodiscard]] std::unique_ptr<Agent> make(const Space& space, std::uint64_t seed) const;
};

struct AcLambda : ActorCritic {
  static constexpr std::string_view kName = "ac-lambda";
  static constexpr std::string_view kHelp = "actor-critic with eligibility traces, AC(lambda)";
  AcLambda() : ActorCritic{.critic_step_size = 0.05, .trace_decay = 0.9} {}
};

/// Actor-critic that learns the policy gradient as a GVF, and moves the policy by its answer. It
/// keeps features² × actions numbers.
struct Algorithm1 {
  static constexpr std::string_view kName = "algorithm1";
  static constexpr std::string_view kHelp = "actor-critic that learns the policy gradient as a GVF";
  /// When left out, it follows the discount and the largest TD error so far.
  std::optional<double> step_size{};
  double critic_step_size = 0.3;
  double gradient_step_size = 0.3;
  /// 1 scales the steps of the critic and of the gradient GVF by I = γ^t.
  int printed_weighting = 0;
  /// 1 moves the policy once an episode, by the gradient at its first state.
  int starts_only = 0;
  std::optional<double> discount{};

  Options options();
  [[nodiscard]] std::unique_ptr<Agent> make(const Space& space, std::uint64_t seed) const;
};

/// Learns a critic from one set of rollouts, estimates the gradient from another, and takes a step.
struct BatchGradient {
  static constexpr std::string_view kName = "batch-gradient";
  static constexpr std::string_view kHelp =
      "policy gradient from batches of rollouts, sampled or bootstrapped";
  /// `critic` sums sampled cumulants; `gvf` learns the gradient GVF; `successor` goes through
  /// successor features; and `adjoint` equals `gvf` at λ = 0 without its features² × actions
  /// numbers.
  std::string form = "successor";
  /// When left out, it follows the discount and the largest cumulant so far.
  std::optional<double> step_size{};
  double td_step_size = 0.3;
  double trace_decay = 0.5;
  /// N, the size of each set.
  int rollouts = 1;
  /// 1 subtracts v(S) from the cumulant's q(S, A).
  int baseline = 1;
  /// A longer episode is cut into rollouts of this many steps.
  int rollout_length = 1000;
  std::optional<double> discount{};

  Options options();
  [[nodiscard]] std::unique_ptr<Agent> make(const Space& space, std::uint64_t seed) const;
};

/// A TD(λ) critic, and one Adam step for each rollout.
struct AdamActorCritic {
  static constexpr std::string_view kName = "adam-actor-critic";
  static constexpr std::string_view kHelp = "AC(lambda) with an Adam step for each rollout";
  double step_size = 0.1;
  double critic_step_size = 0.05;
  double trace_decay = 0.8;
  int rollout_length = 200;
  std::optional<double> discount{};

  Options options();
  [[nodiscard]] std::unique_ptr<Agent> make(const Space& space, std::uint64_t seed) const;
};

/// An LSTD(λ) critic that forgets, and a natural gradient step for each batch.
struct NaturalActorCritic {
  static constexpr std::string_view kName = "natural-actor-critic";
  static constexpr std::string_view kHelp = "an LSTD(lambda) critic and natural gradient steps";
  /// The length of a step in the Fisher metric: about the root of twice the KL divergence.
  double step_size = 0.05;
  double trace_decay = 0.85;
  /// Steps between updates. 0 chooses from the number of features.
  int batch = 0;
  double forgetting = 0.05;
  double damping = 3e-4;
  double ridge = 1;
  /// The share by which the policy's parameters shrink before each step.
  double shrinkage = 0.005;
  /// From 0, which leaves advantages as they are, to 1, which gives them the same mean square in
  /// every region, so that those far from any reward learn as fast as those near it.
  double levelling = 0.9;
  std::optional<double> discount{};

  Options options();
  [[nodiscard]] std::unique_ptr<Agent> make(const Space& space, std::uint64_t seed) const;
};

/// Counts every transition between discrete states, and takes natural gradient steps on all of
/// them whenever the counts have grown enough. Its critic is the tabular value of the counted
/// model, so it is model-based.
struct CountedModel {
  static constexpr std::string_view kName = "counted-model";
  static constexpr std::string_view kHelp =
      "model-based: natural gradient steps in a counted model of discrete states";
  double step_size = 0.2;
  /// The share by which the policy's parameters shrink before each step.
  double shrinkage = 0.05;
  double damping = 0.003;
  /// The share by which the data grows between updates, and the steps that each takes.
  double growth = 0.08;
  int rounds = 2;
  std::optional<double> discount{};

  Options options();
  [[nodiscard]] std::unique_ptr<Agent> make(const Space& space, std::uint64_t seed) const;
};

/// The same with a linear critic: LSTD(0) on the counts, weighted for the present policy.
struct CountedLstd : CountedModel {
  static constexpr std::string_view kName = "counted-lstd";
  static constexpr std::string_view kHelp =
      "natural gradient steps with LSTD(0) on all the transitions of discrete states";
  double ridge = 0.3;

  Options options();
  [[nodiscard]] std::unique_ptr<Agent> make(const Space& space, std::uint64_t seed) const;
};

}  // namespace erelong
