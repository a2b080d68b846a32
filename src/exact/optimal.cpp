#include "exact/optimal.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>
#include <utility>

#include "exact/dense.h"

namespace erelong::exact {
namespace {

/// An action must gain this much, relative to the largest value, to replace another. The margin
/// widens towards the second figure when rounding lets a loop that gains nothing look better.
constexpr double kLeastGain = 4e-15;
constexpr double kRealGain = 1e-10;
constexpr int kMaxSweeps = 256;

/// Policy iteration. It starts from a policy that ends, and changes an action only for a gain, so
/// it meets a policy that does not end only if that policy gains without limit.
class PolicyIteration {
 public:
  PolicyIteration(Problem& problem, int gvf)
      : problem_(problem), mdp_(problem.mdp), gvf_(gvf), model_(tabulate(problem, {&gvf, 1})) {}

  void run() {
    // The model starts with every action equally likely, so this order follows all the paths.
    const std::vector<int> order =
        make_chain(mdp_, model_.policy, model_.continuations).finishing_order();
    guess_policy();
    Chain chain = chain_of(actions_);
    auto method = LinearSystem::Method::dense;
    double margin = kLeastGain;
    double total = -HUGE_VAL;
    for (int sweeps = 4;; sweeps = std::min(4 * sweeps, kMaxSweeps)) {
      LinearSystem system(std::move(chain), false, method);
      evaluate(problem_, {&gvf_, 1}, model_, system);
      method = system.method();
      // A change that raised nothing came from rounding, and must not be repeated for ever.
      const std::vector<double>& v = problem_.answers[gvf_].v.data;
      const double before = std::exchange(total, std::accumulate(v.begin(), v.end(), 0.0));
      if (total <= before) margin *= 2;
      for (;; margin *= 30) {
        const std::vector<int> better = improve(order, margin, sweeps);
        if (better == actions_) return;
        chain = chain_of(better);
        const std::vector<int> closed = chain.closed_classes();
        if (closed.empty()) {
          actions_ = better;
          break;
        }
        if (margin > kRealGain) {
          problem_.refuse(gvf_, fmt::format("from state {} a policy gains for ever with "
                                            "continuation 1; lower the continuation there",
                                            closed[0]));
        }
      }
    }
  }

 private:
  [[nodiscard]] int pair_of(int state, int action) const { return state * mdp_.actions() + action; }

  /// Also makes these actions the model's policy.
  Chain chain_of(const std::vector<int>& actions) {
    std::ranges::fill(model_.policy.data, 0);
    for (int state = 0; state < mdp_.states(); ++state) {
      if (!mdp_.terminal(state)) model_.policy(state, actions[state]) = 1;
    }
    return make_chain(mdp_, model_.policy, model_.continuations);
  }

  /// Dijkstra's algorithm, with each unsettled successor taken to be worth as much as the state
  /// itself. Without it, news of a distant reward would travel a few states with each evaluation.
  /// Every action that it picks can stop or lead to a state settled before, so the policy ends.
  void guess_policy() {
    // For each state and action: the value so far, and the probability that it accounts for.
    std::vector<double> sums = model_.cumulants.data;
    std::vector<double> known(sums.size());
    std::vector<std::vector<Link>> sources(mdp_.states());
    for (std::size_t i = 0; i < mdp_.outcomes().size(); ++i) {
      const auto [state, action, state_next, probability] = mdp_.outcomes()[i];
      const double continuation = model_.continuations[i];
      known[pair_of(state, action)] += probability * (1 - continuation);
      if (continuation == 0) continue;
      sources[state_next].push_back({pair_of(state, action), probability * continuation});
    }

    // Among equal estimates the surest goes first, since a slow way round is ill-conditioned.
    using Rank = std::pair<double, double>;
    const auto rank_of = [&](int pair) {
      const double estimate = sums[pair] / known[pair];
      return Rank{estimate - 1e-12 * std::abs(estimate) / std::max(known[pair], 1e-6), known[pair]};
    };
    std::priority_queue<std::pair<Rank, int>> offers;
    const auto offer_best = [&](int state) {
      std::pair<Rank, int> best{{-HUGE_VAL, 0}, -1};
      for (int pair = pair_of(state, 0); pair < pair_of(state + 1, 0); ++pair) {
        if (known[pair] > 0 && rank_of(pair) > best.first) best = {rank_of(pair), pair};
      }
      if (best.second >= 0) offers.push(best);
    };

    actions_.assign(mdp_.states(), kNoAction);
    for (int state = 0; state < mdp_.states(); ++state) offer_best(state);
    while (!offers.empty()) {
      const auto [rank, pair] = offers.top();
      offers.pop();
      const int state = pair / mdp_.actions();
      if (actions_[state] != kNoAction || rank != rank_of(pair)) continue;
      actions_[state] = pair % mdp_.actions();
      for (const Link& source : sources[state]) {
        const int from = source.to / mdp_.actions();
        if (actions_[from] != kNoAction) continue;
        sums[source.to] += source.weight * sums[pair] / known[pair];
        known[source.to] += source.weight;
        offer_best(from);
      }
    }
    for (int state = 0; state < mdp_.states(); ++state) {
      if (actions_[state] != kNoAction || mdp_.terminal(state)) continue;
      problem_.refuse(gvf_, fmt::format("from state {} every policy goes on for ever with "
                                        "continuation 1; lower it there, or make a state terminal",
                                        state));
    }
  }

  /// Gauss-Seidel sweeps of value iteration from the policy's own values, while actions change.
  /// They go back and forth, since a gain travels far only in the direction of the sweep.
  [[nodiscard]] std::vector<int> improve(std::span<const int> order, double margin,
                                         int sweeps) const {
    std::vector<double> v = problem_.answers[gvf_].v.data;
    std::vector<int> actions = actions_;
    const double least = margin * largest_magnitude(v);
    const auto advantage = [&](int state, int action) {
      double sum = model_.cumulants.data[pair_of(state, action)];
      for (std::size_t i = mdp_.first(state, action); i < mdp_.first(state, action + 1); ++i) {
        const Outcome& outcome = mdp_.outcomes()[i];
        sum += outcome.probability * (model_.continuations[i] * v[outcome.state_next] - v[state]);
      }
      return sum;
    };
    for (int sweep = 0, changed = 0; sweep < sweeps && sweep <= changed + 2; ++sweep) {
      for (std::size_t i = 0; i < order.size(); ++i) {
        const int state = order[sweep % 2 == 0 ? i : order.size() - 1 - i];
        if (mdp_.terminal(state)) continue;
        const int held = actions[state];
        double best = advantage(state, held);
        for (int action = 0; action < mdp_.actions(); ++action) {
          if (action == held) continue;
          if (const double gain = advantage(state, action); gain > best + least) {
            best = gain;
            actions[state] = action;
            changed = sweep;
          }
        }
        v[state] += best;
      }
    }
    return actions;
  }

  Problem& problem_;
  const FiniteMdp& mdp_;
  int gvf_;
  Model model_;
  std::vector<int> actions_;
};

}  // namespace

void solve_optimal(Problem& problem, int gvf) { PolicyIteration(problem, gvf).run(); }

}  // namespace erelong::exact
