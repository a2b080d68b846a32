#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "erelong/exact/solve.h"
#include "erelong/gvf/plan.h"
#include "erelong/gvf/program.h"
#include "exact/chain.h"
#include "exact/linear_system.h"

namespace erelong::exact {

/// GVFs that are answered together: a whole cycle, or else some of one bank.
struct Batch {
  std::vector<int> gvfs;
  bool cyclic = false;
};

/// Questions about an MDP, and their answers so far, which start at zero.
struct Problem {
  Problem(const FiniteMdp& about, std::vector<Gvf> gvfs);

  /// Each batch comes after those that it reads.
  [[nodiscard]] std::vector<Batch> batches() const;
  /// What other GVFs read: q for action values, else v. Each state has heads × width numbers.
  std::vector<double>& heads(int gvf);
  /// Throws NoAnswerError: "gvfs.NAME has no finite answer: REASON".
  [[noreturn]] void refuse(int gvf, std::string_view reason) const;

  const FiniteMdp& mdp;
  Plan plan;
  std::vector<Answer> answers;
};

/// Throws InputError when `what` would take more numbers than memory can be expected to hold.
void check_size(double numbers, std::string_view what, std::string_view advice);

/// Runs a Program on the outcomes of an MDP.
class Evaluator {
 public:
  Evaluator(Problem& problem, std::span<const TermEntry> outputs);

  /// Puts in the outcome's signals and the answers so far.
  void load(std::size_t outcome);
  /// The answers that `load` put in, which may be altered before a run.
  [[nodiscard]] std::span<const Program<double>::Read> reads() const { return program_.reads(); }
  std::span<const double> run();

 private:
  Problem& problem_;
  Program<double> program_;
  const Outcome* outcome_ = nullptr;
  std::vector<double> signals_;
  std::vector<double> outputs_;
};

/// GVFs of one bank as tables, with the answers that they read held fixed.
struct Model {
  /// States × actions.
  Matrix<double> policy;
  /// γ for each outcome; zero where it is terminal.
  std::vector<double> continuations;
  /// E[C | s, a] in row `s * actions + a`, with the GVFs side by side.
  Matrix<double> cumulants;
};

Model tabulate(Problem& problem, std::span<const int> gvfs);

/// I − P diag(γ), when actions are taken by the weights `policy`. What a row of them lacks of
/// summing to 1 is in `stops`, if any does.
Chain make_chain(const FiniteMdp& mdp, const Matrix<double>& policy,
                 std::span<const double> continuations, std::span<const double> stops = {});
/// The same for a GVF, which is refused if it can go on for ever.
Chain ending_chain(const Problem& problem, int gvf, const Model& model);
/// Solves a system made for a GVF, or refuses the GVF.
Matrix<double> solve_for(const Problem& problem, int gvf, LinearSystem& system,
                         const Matrix<double>& sides);

/// Σ_a policy(s, a) q(s, a).
Matrix<double> average(const Matrix<double>& policy, const Matrix<double>& q);
/// base(s, a) + scale E[γ(S') v(S') | s, a].
Matrix<double> backup(const FiniteMdp& mdp, const Model& model, Matrix<double> base,
                      const Matrix<double>& v, double scale = 1);

/// Gives each of `gvfs` its own columns of v and q.
void record(Problem& problem, std::span<const int> gvfs, const Matrix<double>& policy,
            const Matrix<double>& v, const Matrix<double>& q);
/// Answers `gvfs` from their model and its system.
void evaluate(Problem& problem, std::span<const int> gvfs, const Model& model,
              LinearSystem& system);

}  // namespace erelong::exact
