#pragma once

#include <limits>
#include <span>
#include <vector>

#include "deep/value_network.h"

namespace erelong::deep {

/// Off-policy learning of vector GVFs from replay. A subclass says what the cumulants are, which
/// policy each prediction follows, and how a task weighs the predictions.
class ReplayLearner : public ReplayAgent {
 public:
  void act(std::span<const Observation> xs, std::span<Choice> choices) final;
  void learn(std::span<const Step> steps) final;
  void learn_from(const Tape& tape, int updates) final;

  [[nodiscard]] std::unique_ptr<Actor> policy(const PolicyOptions& options) const final;
  bool probabilities(const Observation& x, std::span<double> out) const final;
  [[nodiscard]] std::vector<double> fit_task(const Tape& samples,
                                             std::span<const double> rewards) const final;
  [[nodiscard]] std::unique_ptr<successor::SuccessorLibrary> library() const final;
  [[nodiscard]] std::int64_t parameters() const final { return networks_.parameters(); }
  [[nodiscard]] std::vector<Metric> metrics() const final;
  [[nodiscard]] std::vector<Metric> beliefs(const Observation& x) const final;

 protected:
  /// `networks` of `width` predictions each.
  ReplayLearner(std::string_view name, const ReplaySettings& settings, const Space& space,
                successor::Curriculum curriculum, int networks, int width, std::uint64_t seed);

  virtual void write_cumulants(const Transition& transition, std::span<float> cumulants) const = 0;
  /// Networks × rows × width: what the delayed copy expects after each transition of `batch_`.
  virtual void write_values_next(std::span<float> values) = 0;
  /// The weights over the predictions that give a training task's action values.
  virtual void write_training_weights(int task, std::span<float> weights) const = 0;
  /// The same for the task of `Agent::policy`.
  [[nodiscard]] virtual PolicyOptions weigh(const PolicyOptions& options) const = 0;

  /// How many networks, from the first, belong to tasks that have had a turn.
  [[nodiscard]] int networks_begun() const;

  ReplaySettings settings_;
  successor::Curriculum curriculum_;
  Random random_;
  InputMap inputs_;
  double discount_;
  ValueNetworks networks_;
  Batch batch_;

 private:
  class Library;

  void carry_state(const Fields& fields) final;
  void remember(const Step& step);
  void update();
  [[nodiscard]] std::vector<float> own_action_values(const Observation& x) const;

  Tape replay_;
  successor::Evaluator evaluator_;
  double loss_ = std::numeric_limits<double>::quiet_NaN();
  std::vector<float> tasks_;
  std::vector<float> cumulants_;
  std::vector<float> values_next_;
  std::vector<Ending> endings_;
};

}  // namespace erelong::deep
