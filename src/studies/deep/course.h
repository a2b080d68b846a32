#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "erelong/studies/statistics.h"
#include "studies/deep/baselines.h"
#include "studies/deep/trials.h"

namespace erelong::trials {

/// An environment with its exam on the held-out tasks, and the agents' settings there.
struct Course {
  /// `starts` is the number of episodes of each task.
  static Course axes(const Laboratory& laboratory, int starts, std::string_view observation = "position");
  static Course walls(const Laboratory& laboratory, int starts);
  static Course reacher(const Laboratory& laboratory, int starts);

  /// The same starts, in episodes that end at the goal.
  [[nodiscard]] Exam stopping_exam() const;
  [[nodiscard]] Exam training_exam() const;

  std::string name;
  baselines::Domain domain;
  Space space;
  successor::ExamOptions rules;
  Exam exam;
  /// With the space's φ, with our learned features, and with the paper's.
  DynamicSf given;
  DynamicSf learned;
  DynamicSf paper;
  /// The updates that an amortised rival gets.
  int rival_updates;
};

/// What one agent came to in one exam.
struct Outcome {
  double score = 0;
  double success = 0;
  double training_seconds = 0;
  double decision_seconds = 0;
  double parameters = 0;
  double spread = 0;
  double rank = 0;
  /// Online: the share of a 10 × 10 grid over the first two inputs that it has visited.
  double coverage = 0;
};
using Measure = double Outcome::*;

/// A job that is repeated for each seed. It gives an outcome for each name.
struct Trial {
  std::vector<std::string> names;
  std::function<std::vector<Outcome>(std::uint64_t seed)> run;
};

/// One way to examine a trained agent.
struct Sitting {
  std::string name;
  /// Changes to its plans, such as "depth=1".
  std::string planning{};
  /// When null, the course's own.
  const Exam* exam = nullptr;
  Labels labels{};
  /// Whether it is told the labels and not w, though its features are given.
  bool fits = false;
  /// Whether SFDQN, trained on the agent's learned features and the same steps, sits in its place.
  bool rival = false;
};

/// All trials borrow the course and the exams. These three learn from so many random steps.
Trial model_trial(const Course& course, const DynamicSf& settings, int steps,
                  std::vector<Sitting> sittings);
Trial rival_trial(const Course& course, baselines::Method method, std::string settings, int steps,
                  std::vector<Sitting> sittings);
/// Plans with the true model.
Trial truth_trial(const Course& course, std::vector<Sitting> sittings);
/// Trains through the run loop, and is examined after each number of `steps`, under `at(name, n)`.
Trial online_trial(const Course& course, const AgentRecipe& recipe, const std::string& name,
                   const std::vector<int>& steps);

/// SFDQN's `settings` with the width that brings its parameters nearest to those of `ours`.
std::string matched_in_size(std::string_view settings, const DynamicSf& ours, const Space& space);

/// The name of a point on a curve.
std::string at(std::string_view name, double x);

/// The outcomes of trials, for each seed.
class Sheet {
 public:
  Sheet(const Laboratory& laboratory, const std::vector<Trial>& trials, int seeds);

  [[nodiscard]] std::vector<double> samples(const std::string& name,
                                            Measure measure = &Outcome::score) const;
  [[nodiscard]] Estimate mean(const std::string& name, Measure measure = &Outcome::score) const;
  /// The mean over seeds of one name's measure less another's.
  [[nodiscard]] Estimate gain(const std::string& name, const std::string& over,
                              Measure measure = &Outcome::score) const;

  /// A curve for each name, through its points `at` each x.
  [[nodiscard]] document::Plot plot(std::string title, std::string x_label,
                                    const std::vector<std::string>& names,
                                    const std::vector<int>& xs,
                                    Measure measure = &Outcome::score) const;
  [[nodiscard]] document::Bars bars(std::string title, const std::vector<std::string>& names) const;
  /// Score, success, size and times.
  [[nodiscard]] document::Table table(const std::vector<std::string>& names) const;

  /// Where a mean curve first reaches a score, between its points in the logarithm of x. It is the
  /// first x if the curve starts above, and infinite if it never gets there.
  [[nodiscard]] double crossing(const std::string& name, const std::vector<int>& xs,
                                double level) const;

 private:
  std::map<std::string, std::vector<Outcome>> outcomes_;
};

}  // namespace erelong::trials
