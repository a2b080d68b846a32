#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "erelong/agents/agent.h"
#include "erelong/agents/planner.h"

namespace erelong::successor {

struct ExamOptions {
  /// Episodes of each task, and the most steps in one.
  int starts = 4;
  int steps = 40;
  /// It fixes the starts.
  std::uint64_t seed = 0;
  /// An episode succeeds when one step pays more than this. When it is empty, by terminating.
  std::optional<double> success_reward{};
  /// Whether success ends the episode. The agent is not told so.
  bool stop_at_success = false;
  /// The width of the search, with the true model and over the whole episode, that finds the best
  /// return. Only 0, exact search, proves it the best; with noise it is an overestimate.
  int beam = 1000;
  /// The best return of each task, where it is known. Nothing is searched then.
  std::vector<double> best{};
};

struct Grade {
  /// (G − G_random) / (G_best − G_random), where each G is a mean discounted return over all tasks
  /// and starts.
  double score = 0;
  /// The share of episodes that succeeded.
  double success = 0;
};

/// Scores transfer to some tasks, from the same starts every time. Making one is slow, since it
/// finds the best returns; threads may then share it.
class Exam {
 public:
  /// The space needs φ and dynamics. Each row of `tasks` is a w, such as `space.test_tasks`.
  Exam(Space space, Matrix<double> tasks, ExamOptions options = {});

  /// Grades `agent.policy` for each task in turn. `told` is as in `policy_options`.
  [[nodiscard]] Grade grade(const Agent& agent, const Matrix<double>& told = {}) const;
  /// Grades an actor that plays every episode at once, as `greedy_actor` with `policy_options`
  /// does.
  [[nodiscard]] Grade grade(Actor& actor) const;
  /// A copy for each episode, task by task, and a w for each copy. Those are the exam's own, or the
  /// rows of `told`, such as weights fitted to learned features.
  [[nodiscard]] PolicyOptions policy_options(const Matrix<double>& told = {}) const;

  [[nodiscard]] const Matrix<double>& tasks() const { return tasks_; }
  [[nodiscard]] double random_return() const { return random_return_; }
  [[nodiscard]] double best_return() const { return best_return_; }

 private:
  /// Means over all the exam's episodes.
  struct Totals {
    double reward = 0;
    double success = 0;
  };

  /// Plays `count` tasks from `first`, and adds to `totals`.
  void play(Actor& actor, int first, int count, Totals& totals) const;
  [[nodiscard]] double search_best() const;
  [[nodiscard]] const Matrix<double>& told_or_own(const Matrix<double>& told) const;
  [[nodiscard]] Grade grade_of(const Totals& totals) const;

  Space space_;
  Matrix<double> tasks_;
  ExamOptions options_;
  double random_return_ = 0;
  double best_return_ = 0;
};

}  // namespace erelong::successor
