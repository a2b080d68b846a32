#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "erelong/exact/finite_mdp.h"
#include "erelong/linear/horde.h"
#include "erelong/studies/statistics.h"
#include "erelong/studies/study.h"

/// Tunes the Horde's off-policy rules on questions whose answers are known, and scores them.
namespace erelong::prediction {

struct Task {
  FiniteMdp mdp;
  /// Each asks for one state value.
  std::vector<Gvf> gvfs;
  /// States × GVFs: the exact values, and each state's share in a GVF's squared error.
  Matrix<double> truth;
  Matrix<double> shares;
  /// The weights that every GVF starts from; zeros when empty.
  Matrix<float> weights{};

  /// The mean over the GVFs of the root-mean-square error of `values`, which is states × GVFs.
  [[nodiscard]] double error(const Matrix<double>& values) const;
  /// The least error that any weights have. `questions` are the GVFs with whole policies.
  [[nodiscard]] double least_error(const std::vector<Gvf>& questions) const;
};

/// The task of `gvfs`, with each state counting as often as the behaviour is there.
Task task_of(FiniteMdp mdp, std::vector<Gvf> gvfs);

/// States × GVFs: what `rule` has learned after so many steps.
Matrix<double> learned_values(const Task& task, const Rule& rule, int steps, std::uint64_t seed);

struct Protocol {
  std::string name;
  std::function<Task(std::uint64_t seed)> task;
  int steps = 0;
  /// In reported runs the error is measured this often.
  int every = 1;
  int runs = 0;
  int tuning_runs = 0;
  std::vector<double> trace_decays{};
  std::vector<double> step_sizes{};
  /// What LSTD has in place of a step size.
  std::vector<double> ridges{};

  /// Short, and on a coarse grid, for a quick laboratory.
  void shorten();
  /// How the rules were tuned and scored, in words.
  [[nodiscard]] std::string method() const;
};

/// One rule, with its settings chosen on tuning seeds and its scores taken on others.
struct Contender {
  Rule rule;
  double tuning_error = 0;
  /// Averaged over the run, and at its end.
  Estimate error{};
  Estimate final_error{};
  document::Curve curve{};
  /// The error at each λ, with the other settings tuned for it.
  document::Curve by_trace_decay{};
};

struct Comparison {
  std::vector<Contender> contenders;

  [[nodiscard]] const Contender& operator[](std::string_view rule) const;
  /// The one that did best in tuning.
  [[nodiscard]] const Contender& best() const;
  [[nodiscard]] document::Table table() const;
  [[nodiscard]] document::Plot learning_curves(std::string title) const;
  [[nodiscard]] document::Plot trace_decay_curves(std::string title) const;
};

Comparison compare(const Laboratory& laboratory, const Protocol& protocol);

/// Entry `at` of each run.
std::vector<double> across(const std::vector<Laboratory::Result>& runs, std::size_t at);

/// 2^low, 2^(low + 1), ..., 2^high.
std::vector<double> powers_of_two(int low, int high);

/// `steps`, `runs` and `tuning_runs`, as options.
Options effort_options(int& steps, int& runs, int& tuning_runs);

inline std::string verdict_of(bool holds) { return holds ? "holds" : "does not hold"; }

}  // namespace erelong::prediction
