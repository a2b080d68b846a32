#include "erelong/exact/fixed_point.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "erelong/base/error.h"
#include "exact/cycle.h"
#include "exact/dense.h"
#include "exact/problem.h"

namespace erelong {
namespace exact {
namespace {

/// Features whose independent part is weaker than this count as dependent. It lies above the
/// rounding of the single precision that a Horde sees them in.
constexpr double kDependent = 1e-6;
constexpr int kMaxRounds = 100'000;

/// The behaviour's chain with one more row, the last, through which each ending leads to a start.
Chain restarting_chain(const FiniteMdp& mdp) {
  const std::vector<double> always(mdp.outcomes().size(), 1);
  const Chain episodes = make_chain(mdp, mdp.behaviour(), always);
  Chain chain;
  std::vector<Link> links;
  for (int state = 0; state < mdp.states(); ++state) {
    links.assign(episodes.links(state).begin(), episodes.links(state).end());
    if (mdp.terminal(state)) links.push_back({mdp.states(), 1});
    chain.add_row(links, 0);
  }
  for (int state = 0; state < mdp.states(); ++state) links.push_back({state, mdp.start()[state]});
  chain.add_row(links, 0);
  return chain;
}

void check(const FiniteMdp& mdp, const FixedPointOptions& options) {
  if (!(options.trace_decay >= 0 && options.trace_decay <= 1)) {
    throw InputError(fmt::format("trace_decay is {}; it must lie in [0, 1]", options.trace_decay));
  }
  const std::vector<double>& weights = options.state_weights;
  if (!weights.empty() && std::ssize(weights) != mdp.states()) {
    throw InputError(fmt::format("state_weights has {} numbers; it needs {}, one for each state",
                                 weights.size(), mdp.states()));
  }
  for (std::size_t state = 0; state < weights.size(); ++state) {
    if (weights[state] >= 0 && std::isfinite(weights[state])) continue;
    throw InputError(fmt::format("state_weights[{}] is {}; it must be finite and at least 0", state,
                                 weights[state]));
  }
}

/// Linear features for predictions with one head, or with a head for each action.
struct Approximation {
  Approximation(const FiniteMdp& mdp, std::span<const double> state_weights, int heads) {
    const std::size_t count = mdp.schema().features;
    const std::size_t rows = static_cast<std::size_t>(mdp.states()) * heads;
    check_size(8.0 * static_cast<double>(std::max(rows, count * heads) * count * heads),
               "the TD fixed point", "give fewer features; for one-hot features, use `solve`");
    auto all = Matrix<double>::zeros(rows, count * heads);
    auto seen = all;
    emphasis.resize(rows);
    for (std::size_t row = 0; row < rows; ++row) {
      const auto state = static_cast<int>(row / heads);
      const std::size_t head = row % heads;
      if (mdp.terminal(state)) continue;
      emphasis[row] = state_weights[state] * (heads == 1 ? 1 : mdp.behaviour()(state, head));
      for (std::size_t k = 0; k < count; ++k) {
        const double one_hot = std::cmp_equal(k, state) ? 1 : 0;
        all(row, k * heads + head) = mdp.features().rows == 0 ? one_hot : mdp.features()(state, k);
      }
      if (emphasis[row] > 0) std::ranges::copy(all.row(row), seen.row(row).begin());
    }
    basis = span_of(seen);
    features = multiply(all, basis);
  }

  /// TD from zero weights never leaves the span of the features that it sees. Scaling each feature
  /// to the same size keeps one in small units from being taken for dependent.
  static Matrix<double> span_of(Matrix<double> seen) {
    const Matrix<double> by_feature = transpose(seen);
    std::vector<double> sizes(seen.columns);
    for (std::size_t k = 0; k < sizes.size(); ++k) sizes[k] = largest_magnitude(by_feature.row(k));
    for (std::size_t i = 0; i < seen.data.size(); ++i) {
      if (seen.data[i] != 0) seen.data[i] /= sizes[i % seen.columns];
    }
    Matrix<double> even = row_space(seen, kDependent);
    Matrix<double> spanned = even;
    const bool independent = even.columns == even.rows;
    for (std::size_t k = 0; k < even.rows; ++k) {
      for (std::size_t j = 0; j < even.columns; ++j) {
        // Mixing independent features would only blur those of rare states.
        if (independent) even(k, j) = k == j ? 1 : 0;
        even(k, j) = sizes[k] == 0 ? 0 : even(k, j) / sizes[k];
        spanned(k, j) *= sizes[k];
      }
    }
    if (independent || even.columns == 0) return even;
    const Matrix<double> span = row_space(transpose(spanned), 0);
    return multiply(span, multiply(transpose(span), even));
  }

  /// D, for each state and head.
  std::vector<double> emphasis;
  /// Independent features, and the weights that each stands for.
  Matrix<double> features;
  Matrix<double> basis;
};

/// Solves small dense equations; nothing when they are singular.
std::optional<Matrix<double>> solve_dense(const Matrix<double>& matrix, Matrix<double> sides) {
  if (matrix.rows == 0) return sides;
  const Inverse inverse = dense_lu(matrix);
  Matrix<double> x = sides;
  inverse(x);
  const Matrix<double> reached = multiply(matrix, x);
  std::ranges::transform(sides.data, reached.data, sides.data.begin(), std::minus());
  inverse(sides);
  const double limit = 1e-3 * largest_magnitude(x.data);
  for (std::size_t i = 0; i < x.data.size(); ++i) {
    if (!(std::abs(sides.data[i]) <= limit) || std::isinf(limit)) return {};
    x.data[i] += sides.data[i];
  }
  return x;
}

class FixedPoints {
 public:
  FixedPoints(const FiniteMdp& mdp, std::vector<Gvf> gvfs, const FixedPointOptions& options)
      : mdp_(mdp),
        problem_(mdp, std::move(gvfs)),
        options_(options),
        state_weights_(options.state_weights.empty() ? state_distribution(mdp)
                                                     : options.state_weights),
        weights_(problem_.answers.size()) {}

  std::vector<FixedPoint> run() {
    for (const Batch& batch : problem_.batches()) {
      if (!batch.cyclic) {
        fit(batch.gvfs);
        continue;
      }
      settle(problem_, batch.gvfs, kMaxRounds, [&] {
        for (const int gvf : batch.gvfs) fit({&gvf, 1});
      });
    }
    std::vector<FixedPoint> points;
    points.reserve(weights_.size());
    for (std::size_t i = 0; i < weights_.size(); ++i) {
      points.push_back({std::move(problem_.answers[i]), std::move(weights_[i])});
    }
    return points;
  }

 private:
  void fit(std::span<const int> gvfs) {
    const int first = gvfs[0];
    const bool action_values = problem_.plan.questions()[first].action_values;
    std::optional<Approximation>& kept = action_values ? of_actions_ : of_states_;
    if (!kept) kept.emplace(mdp_, state_weights_, action_values ? mdp_.actions() : 1);
    const Approximation& approximation = *kept;
    const Matrix<double>& features = approximation.features;
    const Model model = tabulate(problem_, gvfs);
    ending_chain(problem_, first, model);
    check_covered(first, model);

    // The expected TD error is cumulants − slopes × weights.
    Matrix<double> slopes;
    Matrix<double> cumulants;
    if (action_values) {
      slopes = backup(mdp_, model, features, average(model.policy, features), -1);
      cumulants = model.cumulants;
    } else {
      const auto none = Matrix<double>::zeros(model.cumulants.rows, features.columns);
      slopes = average(model.policy, backup(mdp_, model, none, features, -1));
      std::ranges::transform(slopes.data, features.data, slopes.data.begin(), std::plus());
      cumulants = average(model.policy, model.cumulants);
    }
    const Matrix<double> traces = expected_traces(first, model, approximation, action_values);
    const std::optional<Matrix<double>> solution =
        solve_dense(multiply(traces, slopes), multiply(traces, cumulants));
    if (!solution) {
      problem_.refuse(first, "its TD equations are singular with these features and state weights");
    }

    const Matrix<double> predicted = multiply(features, *solution);
    record(problem_, gvfs, model.policy,
           action_values ? average(model.policy, predicted) : predicted,
           action_values ? predicted : backup(mdp_, model, model.cumulants, predicted));
    const Matrix<double> weights = multiply(approximation.basis, *solution);
    std::size_t column = 0;
    for (const int gvf : gvfs) {
      const Plan::Question& question = problem_.plan.questions()[gvf];
      weights_[gvf] = {static_cast<std::size_t>(mdp_.schema().features),
                       static_cast<std::size_t>(question.heads) * question.width,
                       take_columns(weights, column, question.width).data};
      column += question.width;
    }
  }

  /// Φᵀ D (I − λ P Γ)⁻¹, with a row for each feature.
  Matrix<double> expected_traces(int gvf, const Model& model, const Approximation& approximation,
                                 bool action_values) {
    Matrix<double> traces = approximation.features;
    for (std::size_t row = 0; row < traces.rows; ++row) {
      for (double& entry : traces.row(row)) entry *= approximation.emphasis[row];
    }
    if (options_.trace_decay == 0) return transpose(traces);

    // How much of a trace each action passes on, and what is lost in each state.
    Matrix<double> passed = model.policy;
    std::vector<double> lost(mdp_.states());
    for (std::size_t pair = 0; pair < passed.data.size(); ++pair) {
      const double full = passed.data[pair];
      const double most = options_.retrace && action_values ? mdp_.behaviour().data[pair] : 1;
      passed.data[pair] = options_.trace_decay * std::min(full, most);
      lost[pair / mdp_.actions()] += full - passed.data[pair];
    }
    LinearSystem system(make_chain(mdp_, passed, model.continuations, lost), true);
    if (!action_values) return transpose(solve_for(problem_, gvf, system, traces));

    auto arriving = Matrix<double>::zeros(mdp_.states(), traces.columns);
    for (std::size_t i = 0; i < mdp_.outcomes().size(); ++i) {
      const auto [state, action, state_next, probability] = mdp_.outcomes()[i];
      const auto leaving = traces.row(static_cast<std::size_t>(state) * mdp_.actions() + action);
      for (std::size_t k = 0; k < traces.columns; ++k) {
        arriving(state_next, k) += probability * model.continuations[i] * leaving[k];
      }
    }
    arriving = solve_for(problem_, gvf, system, arriving);
    for (std::size_t pair = 0; pair < traces.rows; ++pair) {
      for (std::size_t k = 0; k < traces.columns; ++k) {
        traces(pair, k) += passed.data[pair] * arriving(pair / mdp_.actions(), k);
      }
    }
    return transpose(traces);
  }

  /// No ratio can stand in for an action that is never seen. One-step and cut traces of action
  /// values need none.
  void check_covered(int gvf, const Model& model) const {
    const bool action_values = problem_.plan.questions()[gvf].action_values;
    if (action_values && (options_.retrace || options_.trace_decay == 0)) return;
    for (std::size_t pair = 0; pair < model.policy.data.size(); ++pair) {
      const std::size_t state = pair / mdp_.actions();
      if (model.policy.data[pair] == 0 || state_weights_[state] == 0) continue;
      if (mdp_.behaviour().data[pair] > 0) continue;
      problem_.refuse(gvf, fmt::format("in state {} it takes action {}, which the behaviour never "
                                       "does, so TD cannot learn it",
                                       state, pair % mdp_.actions()));
    }
  }

  const FiniteMdp& mdp_;
  Problem problem_;
  const FixedPointOptions& options_;
  std::vector<double> state_weights_;
  std::optional<Approximation> of_states_;
  std::optional<Approximation> of_actions_;
  std::vector<Matrix<double>> weights_;
};

}  // namespace
}  // namespace exact

// Each round moves the distribution on by a random number of steps, 1e10 on average. That finds the
// long-run average of periodic chains, and of those with several closed classes, as of any other.
std::vector<double> state_distribution(const FiniteMdp& mdp) {
  constexpr double kStop = 1e-10;
  const exact::Chain chain = exact::restarting_chain(mdp);
  std::vector<bool> recurrent(chain.size());
  for (const int state : chain.closed_classes()) chain.mark_reached(state, recurrent);

  exact::LinearSystem system(chain.shifted(kStop), true);
  auto shares = Matrix<double>::zeros(chain.size(), 1);
  shares.data.back() = 1;
  for (int round = 0; round < 1'000; ++round) {
    const std::optional<Matrix<double>> visits = system.solve(shares);
    if (!visits) break;
    double moved = 0;
    for (std::size_t i = 0; i < shares.rows; ++i) {
      const double share = std::max(0.0, kStop * visits->data[i]);
      moved += std::abs(share - std::exchange(shares.data[i], share));
    }
    if (moved > 1e-12) continue;

    std::vector<double> result(mdp.states());
    for (int state = 0; state < mdp.states(); ++state) {
      if (recurrent[state] && !mdp.terminal(state)) result[state] = shares.data[state];
    }
    const double total = std::accumulate(result.begin(), result.end(), 0.0);
    if (total == 0) break;
    for (double& share : result) share /= total;
    return result;
  }
  throw NoAnswerError(
      "the behaviour mixes too slowly for its long-run distribution to be found; give "
      "state_weights");
}

std::vector<FixedPoint> td_fixed_point(const FiniteMdp& mdp, std::vector<Gvf> gvfs,
                                       const FixedPointOptions& options) {
  exact::check(mdp, options);
  return exact::FixedPoints(mdp, std::move(gvfs), options).run();
}

}  // namespace erelong
