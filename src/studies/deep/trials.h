#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "erelong/deep/dynamic_sf.h"
#include "erelong/deep/sfdqn.h"
#include "studies/deep/course.h"

namespace erelong::trials {

/// What one agent came to in one exam.
struct Outcome {
  double score = 0;
  double success = 0;
  double training_seconds = 0;
  double decision_seconds = 0;
  double parameters = 0;
  /// Of the model's states: their standard deviation, and the directions that they fill.
  double spread = 0;
  double rank = 0;
  /// Online: the share of a 10 × 10 grid over the first two inputs that it has visited.
  double coverage = 0;
  /// The root-mean-square error of a fitted w, or that of a ψ over the truth's standard deviation.
  double error = 0;
  double percent_error = 0;
};

/// A job that is repeated for each seed. It gives an outcome for each name.
struct Trial {
  std::vector<std::string> names;
  std::function<std::vector<Outcome>(std::uint64_t seed)> run;
  /// When false, one run stands for all seeds.
  bool varies = true;
};

/// One way to examine a trained agent.
struct Sitting {
  std::string name;
  /// Changes to its plans, such as "depth=1".
  std::string planning{};
  /// When null, the course's own.
  const Exam* exam = nullptr;
  /// The rewards from which each task is fitted. With 0 it is told w, unless it learned its
  /// features: it then gets as many as `erelong eval` gives.
  int labels = 0;
  /// Whether SFDQN, trained on the agent's learned features and the same steps, sits in its place.
  /// It also gets 400 labels of each training task, and trains after the held-out ones are fitted.
  bool rival = false;
  /// Online: the steps after which it is examined, in rising order. 0 is all of them.
  int after = 0;
};

/// Trials borrow the course and the exams. Method::products can sit only the course's own.
Trial trial_of(const Course& course, const Learner& learner, std::vector<Sitting> sittings);
/// Plans with the true model. Only the labels, if there are any, vary with the seed.
Trial true_trial(const Course& course, std::vector<Sitting> sittings);

/// The agents of such trials, for the methods that learn from a tape.
std::unique_ptr<DynamicSfAgent> trained_model(const Course& course, const Learner& learner,
                                              std::uint64_t seed);
std::unique_ptr<ReplayAgent> trained_rival(const Course& course, const Learner& learner,
                                           std::uint64_t seed);

/// What an agent makes of each task from so many rewards, a row for each.
Matrix<double> fitted_tasks(const Agent& agent, const Matrix<double>& tasks, int labels,
                            std::uint64_t seed);

/// Searches for each of `course.tuned` again, with the same effort, on the validation tasks.
void tune_again(const Laboratory& laboratory, Course& course);

}  // namespace erelong::trials
