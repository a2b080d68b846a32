#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "agents/successor/visited_features.h"
#include "erelong/agents/tape.h"
#include "erelong/agents/transfer_agents.h"
#include "erelong/linear/td_learner.h"

namespace erelong::successor {

/// An agent whose knowledge is a few learners of action values, each `width` numbers wide, over the
/// same visited features. It acts, replays and saves; a subclass says what each learner predicts.
class TdAgent : public Agent {
 public:
  void act(std::span<const Observation> xs, std::span<Choice> choices) final;
  void learn(std::span<const Step> steps) final;

  [[nodiscard]] std::unique_ptr<Actor> policy(const PolicyOptions& options) const final;
  bool probabilities(const Observation& x, std::span<double> out) const override;
  [[nodiscard]] std::vector<Metric> metrics() const final;
  [[nodiscard]] std::vector<Metric> beliefs(const Observation& x) const final;

 protected:
  /// One transition, in visited features.
  struct Sample {
    const Transition& transition;
    Observation x;
    Observation x_next;
    double step_size;
    /// The training task of the copy that is learning.
    int task;
  };

  /// It starts with no learners. `most_learners` is for refusing what would not fit in memory.
  TdAgent(const Space& space, const TdSettings& settings, std::uint64_t seed);
  void set_learners(int count, int width, int most_learners);

  /// The action values of a task, which is a vector as wide as the evaluator's features.
  [[nodiscard]] virtual Evaluator evaluator() const = 0;
  /// The values that it acts on while it learns.
  [[nodiscard]] virtual Evaluator practising_evaluator() const { return evaluator(); }
  /// Writes the vector that stands for a training task.
  virtual void write_task(int task, std::span<float> out) const = 0;
  /// The same options, with the task as the evaluator takes it.
  [[nodiscard]] virtual PolicyOptions translate(PolicyOptions options) const = 0;
  virtual void update(const Sample& sample) = 0;
  /// Called once for each real step, before `update`.
  virtual void observe(const Step& /*step*/) {}
  /// Called when a sequence of tasks moves on.
  virtual void begin_task() {}

  /// The learners as a library: side by side as the features of one policy, or else a policy each.
  [[nodiscard]] std::unique_ptr<SuccessorLibrary> library(bool side_by_side) const;
  /// One TD update, towards the policy that is greedy in `values_next`.
  void learn_greedily(TdLearner<float>& learner, const Sample& sample,
                      std::span<const float> cumulant, std::span<const float> values_next);
  /// Forgets all that was learned and seen.
  void start_afresh();
  void carry_state(const Fields& fields) override;

  TdSettings settings_;
  double discount_;
  Curriculum curriculum_;
  std::vector<TdLearner<float>> learners_;

 private:
  class Library;

  void learn_from(const Transition& transition, int task, bool real);
  void fit_rows();
  [[nodiscard]] double visits(const Observation& x, int action) const;
  [[nodiscard]] std::vector<float> own_values(const Observation& x) const;

  VisitedFeatures features_;
  /// Σ φ over the real steps of each action.
  LinearFunction<float> counts_;
  Tape tape_;
  Random random_;
  int most_learners_ = 1;
  double mean_error_ = 0;

  std::optional<Evaluator> acting_;
  VisitedFeatures::Room room_;
  VisitedFeatures::Room room_next_;
  std::vector<float> tasks_;
  std::vector<float> values_;
  std::vector<double> policy_next_;
};

}  // namespace erelong::successor
