#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "erelong/agents/agent.h"
#include "erelong/agents/planner.h"
#include "erelong/gvf/gvf.h"

/// What agents that transfer have in common. Those that need no network are in transfer_agents.h.
namespace erelong::successor {

/// Stored successor features as GVFs. For row j of `tasks`, "q{j}" is the optimal value of the
/// reward φ·w_j, and "psi{j}" the action values of the vector `phi` under that policy. They come
/// in the order q0, psi0, q1, psi1, ...
std::vector<Gvf> library_gvfs(const Matrix<double>& tasks, const Signal& phi, double discount);

/// Ridge regression of rewards on φ, a sample at a time, in memory that does not grow.
class RewardFit {
 public:
  static constexpr int kMostFeatures = 2048;

  /// Throws InputError past `kMostFeatures`.
  explicit RewardFit(int features, bool intercept = false);

  void add(std::span<const float> phi, double reward);
  [[nodiscard]] std::int64_t samples() const { return samples_; }
  /// The w that minimises Σ (φ·w + b − r)² + ridge |w|², followed by b if there is an intercept.
  /// A feature whose squares sum to s < 1 gets only s times the ridge.
  [[nodiscard]] std::vector<double> weights(double ridge = 1e-6) const;
  void carry(const Fields& fields);

 private:
  int features_;
  std::int64_t samples_ = 0;
  /// The lower triangle of Σ φ φᵀ, and Σ φ r.
  Matrix<double> products_;
  std::vector<double> targets_;
};

/// The same fit to rows of `phi`, one for each reward. Throws InputError for no samples, sizes that
/// disagree, or numbers that are not finite.
std::vector<double> fit_reward(std::span<const float> phi, std::span<const double> rewards,
                               double ridge = 1e-6, bool intercept = false);

/// How an agent shares its steps among tasks.
struct Practice {
  double epsilon = 0.15;
  int task_steps = 0;

  Options options();
};

/// The tasks that an agent trains on, and which of them each copy of the environment is at.
///
/// They are the space's training tasks. If it has none, they are each entry of φ alone (for up to
/// `kMostUnitTasks` entries) and then the environment's own reward. Without φ, the reward is the
/// one feature and the one task.
class Curriculum {
 public:
  static constexpr int kMostUnitTasks = 16;
  /// A task's turn ends after so many steps, though its episode goes on.
  static constexpr int kLongestTurn = 1000;

  Curriculum(const Space& space, const Practice& practice);

  [[nodiscard]] int count() const { return static_cast<int>(weights_.rows); }
  [[nodiscard]] int features() const { return phi_.width; }
  /// A row for each task. That of the environment's own reward is fitted as steps come.
  [[nodiscard]] const Matrix<float>& weights() const { return weights_; }
  [[nodiscard]] int active(int copy) const { return active_[copy]; }
  /// How many tasks, from the first, have had a turn. All have unless `task_steps` is set.
  [[nodiscard]] int begun() const;

  [[nodiscard]] std::span<const float> phi(const Transition& transition) const {
    return transition.signals.subspan(phi_.start, phi_.width);
  }
  [[nodiscard]] float reward(int task, const Transition& transition) const;

  /// Call it once for each step, after learning from it. It may move that copy to its next task.
  void advance(const Step& step);
  /// ε-greedy, with ties shared evenly.
  Choice choose(std::span<const float> values, Random& random) const;

  /// For `Agent::policy`: the task asked for, or else the environment's own reward as fitted.
  [[nodiscard]] PolicyOptions with_task(PolicyOptions options) const;
  /// For `Agent::fit_task`.
  [[nodiscard]] std::vector<double> fit(const Tape& samples, std::span<const double> rewards) const;

  void carry(const Fields& fields);

 private:
  Practice practice_;
  Space::Slice phi_;
  Matrix<float> weights_;
  /// The task that stands for the environment's own reward, or -1.
  int own_ = -1;
  RewardFit own_fit_;
  std::vector<std::int32_t> active_;
  std::vector<std::int32_t> turn_steps_;
};

/// The action values of observations, by planning with a model, by GPI over a library, or by both.
class Evaluator {
 public:
  explicit Evaluator(std::unique_ptr<SuccessorLibrary> library);
  Evaluator(std::unique_ptr<Model> model, const Search& search, double discount,
            std::unique_ptr<SuccessorLibrary> tail = nullptr);

  [[nodiscard]] const Sizes& sizes() const;
  /// Observations × actions, for one w or one for each observation. They last until the next call.
  std::span<const float> values(std::span<const Observation> xs, std::span<const float> tasks,
                                Random& random);

  /// What it asks of the planner. `values` sets the tasks.
  Query query;

 private:
  std::unique_ptr<Model> model_;
  std::unique_ptr<SuccessorLibrary> library_;
  Planner planner_;
  std::vector<float> states_;
  std::vector<float> values_;
};

/// The actor for `Agent::policy`: it takes a best action. `options.task` holds one w, or one for
/// each copy; else it throws InputError.
std::unique_ptr<Actor> greedy_actor(Evaluator evaluator, const PolicyOptions& options);

}  // namespace erelong::successor
