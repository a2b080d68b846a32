#include "erelong/exact/gradient.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "erelong/base/error.h"
#include "exact/distribution.h"
#include "exact/planned_lu.h"
#include "exact/problem.h"

namespace erelong {
namespace {

/// Past so many multiplications an iteration may be faster, and LinearSystem chooses.
constexpr double kMostPlannedWork = 2e7;
/// Without refinement, about as many digits are lost as 1 / (1 − γ) has.
constexpr double kMostPlannedContinuation = 0.9999;

void check_table(std::string_view name, const Matrix<double>& table, std::string_view row_name,
                 std::size_t rows, std::size_t actions) {
  if (table.rows != rows || table.columns != actions || table.data.size() != rows * actions) {
    throw InputError(fmt::format("{} is {} x {}; it must be {} {} x {} actions", name, table.rows,
                                 table.columns, rows, row_name, actions));
  }
  if (!std::ranges::all_of(table.data, [](double x) { return std::isfinite(x); })) {
    throw InputError(fmt::format("{} must be finite", name));
  }
}

}  // namespace

class PolicyEvaluator::Tables {
 public:
  struct Solution {
    std::vector<double> values;
    std::vector<double> visits{};
  };

  Tables(const FiniteMdp& mdp, const Signal& reward, const Signal& continuation)
      : problem_(mdp, {{"value", reward, continuation}}) {
    if (problem_.plan.questions()[kOnly].width != 1 || problem_.batches()[0].cyclic) {
      throw InputError("the reward must be one number, which reads no value");
    }
    model_ = exact::tabulate(problem_, {&kOnly, 1});
    plan_factors();
    for (int state = 0; state < mdp.states(); ++state) {
      std::vector<exact::Link>& active = features_.emplace_back();
      if (mdp.features().rows == 0) active.push_back({state, 1});
      for (std::size_t k = 0; k < mdp.features().columns; ++k) {
        const double value = mdp.features()(state, k);
        if (value != 0) active.push_back({static_cast<int>(k), value});
      }
    }
  }

  [[nodiscard]] const FiniteMdp& mdp() const { return problem_.mdp; }
  /// Those that are not zero.
  [[nodiscard]] std::span<const exact::Link> features(int state) const { return features_[state]; }

  /// The values and, where `starts` are given, the discounted visits from them.
  [[nodiscard]] Solution solve(const Matrix<double>& policy, std::span<const double> starts) const {
    Solution found{exact::average(policy, model_.cumulants).data, {starts.begin(), starts.end()}};
    if (!lu_) {
      const exact::Chain chain =
          exact::ending_chain(problem_, kOnly, {policy, model_.continuations, {}});
      for (std::vector<double>* side : {&found.values, &found.visits}) {
        if (side->empty()) continue;
        exact::LinearSystem system(chain, side == &found.visits);
        *side = exact::solve_for(problem_, kOnly, system, {side->size(), 1, *side}).data;
      }
      return found;
    }
    exact::PlannedLu::Entries entries = lu_->identity();
    for (const Move& move : moves_) entries[move.entry] -= policy.data[move.pair] * move.weight;
    lu_->factorise(entries);
    lu_->solve(entries, found.values, false);
    if (!starts.empty()) lu_->solve(entries, found.visits, true);
    return found;
  }

  [[nodiscard]] Matrix<double> action_values(const std::vector<double>& values) const {
    return exact::backup(mdp(), model_, model_.cumulants, {values.size(), 1, values});
  }

 private:
  static constexpr int kOnly = 0;

  struct Move {
    std::size_t entry;
    std::size_t pair;
    double weight;
  };

  void plan_factors() {
    const auto is_long = [](double gamma) { return gamma > kMostPlannedContinuation; };
    if (std::ranges::any_of(model_.continuations, is_long)) return;
    Matrix<double> every_action = model_.policy;
    std::ranges::fill(every_action.data, 1.0 / mdp().actions());
    const exact::Chain pattern = exact::make_chain(mdp(), every_action, model_.continuations);
    exact::Elimination elimination = exact::plan_elimination(pattern);
    if (elimination.work > kMostPlannedWork) return;
    const exact::PlannedLu& lu = lu_.emplace(pattern, std::move(elimination.places));
    for (std::size_t i = 0; i < mdp().outcomes().size(); ++i) {
      const auto [state, action, state_next, probability] = mdp().outcomes()[i];
      const double weight = probability * model_.continuations[i];
      if (weight / mdp().actions() < 1e-300) continue;
      moves_.push_back({lu.entry(state, state_next),
                        static_cast<std::size_t>(state) * mdp().actions() + action, weight});
    }
  }

  exact::Problem problem_;
  exact::Model model_;
  std::optional<exact::PlannedLu> lu_;
  std::vector<Move> moves_;
  std::vector<std::vector<exact::Link>> features_;
};

PolicyEvaluator::PolicyEvaluator(const FiniteMdp& mdp, const Signal& reward,
                                 const Signal& continuation)
    : tables_(std::make_shared<Tables>(mdp, reward, continuation)) {}

std::vector<double> PolicyEvaluator::values(const Matrix<double>& policy) const {
  const FiniteMdp& mdp = tables_->mdp();
  check_table("policy", policy, "states", mdp.states(), mdp.actions());
  Matrix<double> scaled = policy;
  for (int state = 0; state < mdp.states(); ++state) {
    if (mdp.terminal(state)) continue;
    exact::normalise(scaled.row(state), [&] { return fmt::format("policy in state {}", state); });
  }
  return tables_->solve(scaled, {}).values;
}

Matrix<double> PolicyEvaluator::softmax_policy(const Matrix<double>& parameters) const {
  const FiniteMdp& mdp = tables_->mdp();
  check_table("parameters", parameters, "features", mdp.schema().features, mdp.actions());
  auto policy = Matrix<double>::zeros(mdp.states(), mdp.actions());
  for (int state = 0; state < mdp.states(); ++state) {
    const std::span<double> row = policy.row(state);
    for (const auto [k, value] : tables_->features(state)) {
      for (std::size_t a = 0; a < row.size(); ++a) row[a] += value * parameters(k, a);
    }
    const double largest = std::ranges::max(row);
    for (double& each : row) each = std::exp(each - largest);
    const double sum = std::accumulate(row.begin(), row.end(), 0.0);
    for (double& each : row) each /= sum;
  }
  return policy;
}

ExactGradient PolicyEvaluator::gradient(const Matrix<double>& parameters,
                                        std::span<const double> weights) const {
  const FiniteMdp& mdp = tables_->mdp();
  if (weights.empty()) weights = mdp.start();
  if (weights.size() != mdp.start().size() ||
      !std::ranges::all_of(weights, [](double x) { return std::isfinite(x); })) {
    throw InputError(
        fmt::format("weights must be {} finite numbers, one for each state", mdp.states()));
  }
  const Matrix<double> policy = softmax_policy(parameters);
  const auto [values, visits] = tables_->solve(policy, weights);
  const Matrix<double> q = tables_->action_values(values);
  ExactGradient found{std::inner_product(values.begin(), values.end(), weights.begin(), 0.0),
                      Matrix<double>::zeros(parameters.rows, parameters.columns)};
  for (int state = 0; state < mdp.states(); ++state) {
    for (std::size_t a = 0; a < policy.columns; ++a) {
      const double advantage = q.data[state * policy.columns + a] - values[state];
      const double push = visits[state] * policy(state, a) * advantage;
      for (const auto [k, value] : tables_->features(state)) found.gradient(k, a) += push * value;
    }
  }
  return found;
}

FiniteMdp with_latents(const FiniteMdp& mdp, int latents) {
  if (latents < 1) throw InputError(fmt::format("latents is {}; it must be at least 1", latents));
  const double rows = static_cast<double>(mdp.outcomes().size() + mdp.behaviour().data.size());
  exact::check_size(rows * latents * (mdp.signals() + 3), "the MDP with latents", "use fewer");
  MdpOptions options{.features = mdp.features(), .start = mdp.start()};
  options.behaviour = {mdp.behaviour().rows, mdp.behaviour().columns * latents, {}};
  for (int state = 0; state < mdp.states(); ++state) {
    if (mdp.terminal(state)) options.terminal.push_back(state);
    for (std::size_t pair = 0; pair < options.behaviour.columns; ++pair) {
      options.behaviour.data.push_back(mdp.behaviour()(state, pair % mdp.actions()) / latents);
    }
  }
  for (const Channel& channel : mdp.schema().signals) {
    options.signals.push_back(
        {channel.name, Per::transition,
         Matrix<double>::zeros(mdp.outcomes().size() * latents, channel.width)});
  }
  std::vector<Outcome> outcomes;
  std::vector<double> signals(mdp.signals());
  for (std::size_t i = 0; i < mdp.outcomes().size(); ++i) {
    mdp.read_signals(i, signals);
    for (int z = 0; z < latents; ++z) {
      const double* from = signals.data();
      for (SignalTable& table : options.signals) {
        std::copy_n(from, table.values.columns, table.values.row(outcomes.size()).begin());
        from += table.values.columns;
      }
      outcomes.push_back(mdp.outcomes()[i]);
      outcomes.back().action += z * mdp.actions();
    }
  }
  return {mdp.states(), mdp.actions() * latents, outcomes, std::move(options)};
}

}  // namespace erelong
