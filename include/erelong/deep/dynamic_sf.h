#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "erelong/agents/agent.h"
#include "erelong/agents/successor.h"

namespace erelong {

class DynamicSfAgent;

/// Dynamic successor features (Tasfi, Santana and Capretz) with a learned neural model. An encoder
/// turns an observation into a state, a model moves that state, and a head reads φ from it, or the
/// training tasks' rewards when the features are learned. Every decision is planned. See
/// docs/learned-models.md.
struct DynamicSf {
  static constexpr std::string_view kName = "dynamic-sf";
  static constexpr std::string_view kHelp =
      "learns a neural model, and its own features if asked, and plans for any task";

  /// What may change after training.
  struct Planning {
    successor::Search search{};
    std::optional<double> discount{};
    double doubt = 0;
    double tolerance = 0.02;
    int stops = 1;
    int tail = 0;
  };

  std::string features = "given";
  std::string encoder = "auto";
  std::string model = "residual";
  std::string activation = "relu";
  int width = 64;
  int layers = 2;
  int encoder_width = 64;
  int latent = 16;
  int linear_head = 0;
  int sketch = 1;
  double sparsity = 0.1;
  int components = 3;
  int basis = 128;
  int all_rewards = 0;

  double reward_weight = 1;
  double model_weight = 1;
  double reconstruction_weight = 1;
  double contrastive_weight = 0;
  double foresight_weight = 0;
  int stop_gradient = 1;
  int target_interval = 0;
  int alternate = 0;
  int unroll = 0;

  double step_size = 3e-3;
  int decay_updates = 0;
  double weight_decay = 0.01;
  double averaging = 0.01;
  int batch = 64;
  int replay = 200'000;
  int warmup = 32;
  int update_interval = 1;

  Planning planning{};
  successor::Practice practice{};
  double curiosity = 0;
  double first_discount = 0;
  int anneal_steps = 0;
  std::string device = "cpu";

  Options options();
  /// Throws InputError for settings that do not suit each other or the space.
  [[nodiscard]] std::unique_ptr<DynamicSfAgent> make(const Space& space, std::uint64_t seed) const;
};

class DynamicSfAgent : public Agent {
 public:
  /// Stores transitions that one copy of an environment gave, in order, and then makes `updates`
  /// updates on all that it has stored. Throws InputError for a tape from another space.
  virtual void learn_from(const Tape& tape, int updates) = 0;

  using Agent::policy;
  /// Its policy under other plans. Throws InputError for a tail that was not trained.
  [[nodiscard]] virtual std::unique_ptr<Actor> policy(
      const PolicyOptions& options, const DynamicSf::Planning& planning) const = 0;

  /// Its model for a Planner, which borrows from the agent. Given features are predicted as they
  /// are, and `tasks` must then be empty. With learned ones, entry j of φ is the reward of row j of
  /// `tasks`, each from `fit_task`.
  [[nodiscard]] virtual std::unique_ptr<successor::Model> model(
      const Matrix<double>& tasks) const = 0;
  /// The features that it sees in each observation, a row for each. A task weighs these.
  [[nodiscard]] virtual Matrix<float> features(std::span<const Observation> xs) const = 0;
  /// How many numbers its encoder, model, head and decoder learn.
  [[nodiscard]] virtual std::int64_t parameters() const = 0;

 protected:
  using Agent::Agent;
};

}  // namespace erelong
