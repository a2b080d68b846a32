#include "exact/problem.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "erelong/base/error.h"
#include "exact/dense.h"
#include "exact/distribution.h"

namespace erelong::exact {
namespace {

/// 4 GiB of doubles.
constexpr double kMaxNumbers = 0x1p29;

std::string describe(const Outcome& outcome) {
  return fmt::format("from state {} by action {} to state {}", outcome.state, outcome.action,
                     outcome.state_next);
}

void check_cumulants(const Problem& problem, std::span<const int> gvfs, const Model& model) {
  const int actions = problem.mdp.actions();
  for (std::size_t pair = 0; pair < model.cumulants.rows; ++pair) {
    const double* cumulant = &model.cumulants(pair, 0);
    for (const int gvf : gvfs) {
      const Plan::Question& question = problem.plan.questions()[gvf];
      // A state value is not spoilt by an action that it never takes, as with log π.
      const bool counts = question.action_values || model.policy.data[pair] > 0;
      for (int entry = 0; entry < question.width; ++entry, ++cumulant) {
        if (!counts || std::isfinite(*cumulant)) continue;
        problem.refuse(gvf, fmt::format("its cumulant is {} in state {} with action {}", *cumulant,
                                        pair / actions, pair % actions));
      }
    }
  }
}

}  // namespace

void check_size(double numbers, std::string_view what, std::string_view advice) {
  if (numbers <= kMaxNumbers) return;
  throw InputError(fmt::format("{} would take {:.3g} numbers, and the limit is {:.3g}; {}", what,
                               numbers, kMaxNumbers, advice));
}

Problem::Problem(const FiniteMdp& about, std::vector<Gvf> gvfs)
    : mdp(about), plan(std::move(gvfs), about.schema()) {
  if (plan.signals() > mdp.signals()) {
    throw InputError(fmt::format("a GVF reads signal({}), but the MDP has no signals; give it some",
                                 plan.signals() - 1));
  }
  const std::size_t states = mdp.states();
  const std::size_t actions = mdp.actions();
  double numbers = 0;
  for (const Plan::Question& question : plan.questions()) {
    numbers += static_cast<double>(states * (actions + 1)) * (question.width + 1);
  }
  check_size(numbers, "the answers", "ask fewer or narrower questions at a time");
  for (const Plan::Question& question : plan.questions()) {
    answers.push_back({Matrix<double>::zeros(states, question.width),
                       Matrix<double>::zeros(states * actions, question.width),
                       {}});
  }
}

std::vector<Batch> Problem::batches() const {
  const std::vector<Plan::Question>& questions = plan.questions();
  std::vector<int> depths(questions.size());
  // By depth and then by bank. A cycle stands alone, under a negative number.
  std::map<std::pair<int, int>, Batch> ordered;
  for (const std::vector<int>& stage : plan.stages()) {
    int depth = 0;
    for (const int gvf : stage) {
      for (const int read : questions[gvf].reads) depth = std::max(depth, depths[read]);
    }
    for (const int gvf : stage) depths[gvf] = depth + 1;
    const Plan::Question& first = questions[stage[0]];
    const bool cyclic = stage.size() > 1 || std::ranges::binary_search(first.reads, stage[0]);
    Batch& batch = ordered[{depth, cyclic ? -1 - stage[0] : first.bank}];
    batch.gvfs.insert(batch.gvfs.end(), stage.begin(), stage.end());
    batch.cyclic = cyclic;
  }
  std::vector<Batch> result;
  result.reserve(ordered.size());
  for (auto& [key, batch] : ordered) result.push_back(std::move(batch));
  return result;
}

std::vector<double>& Problem::heads(int gvf) {
  return plan.questions()[gvf].action_values ? answers[gvf].q.data : answers[gvf].v.data;
}

void Problem::refuse(int gvf, std::string_view reason) const {
  throw NoAnswerError(
      fmt::format("gvfs.{} has no finite answer: {}", plan.gvfs()[gvf].name, reason));
}

Evaluator::Evaluator(Problem& problem, std::span<const TermEntry> outputs)
    : problem_(problem),
      program_(problem.plan, outputs),
      signals_(problem.mdp.signals()),
      outputs_(outputs.size()) {}

void Evaluator::load(std::size_t outcome) {
  outcome_ = &problem_.mdp.outcomes()[outcome];
  problem_.mdp.read_signals(outcome, signals_);
  for (const auto& [gvf, next, values] : program_.reads()) {
    const std::size_t state = next ? outcome_->state_next : outcome_->state;
    std::copy_n(&problem_.heads(gvf)[state * values.size()], values.size(), values.begin());
  }
}

std::span<const double> Evaluator::run() {
  using Seen = BasicObservation<double>;
  const FiniteMdp& mdp = problem_.mdp;
  const auto observe = [](const int& state) { return Seen(std::span(&state, 1)); };
  const auto features = [&](const int& state) {
    return mdp.features().rows == 0 ? observe(state) : Seen(mdp.features().row(state));
  };
  const auto& [state, action, state_next, probability] = *outcome_;
  const Ending ending = mdp.terminal(state_next) ? Ending::terminates : Ending::continues;
  const BasicTransition<double> transition(observe(state), signals_, observe(state_next), ending,
                                           action, mdp.behaviour()(state, action));
  try {
    program_.run(transition, features(state), features(state_next), outputs_.data());
  } catch (const InputError& error) {
    throw InputError(fmt::format("{} ({})", error.what(), describe(*outcome_)));
  }
  return outputs_;
}

Model tabulate(Problem& problem, std::span<const int> gvfs) {
  const FiniteMdp& mdp = problem.mdp;
  const Plan::Question& shared = problem.plan.questions()[gvfs[0]];
  std::vector<TermEntry> outputs{{shared.continuation}, {shared.probability}};
  for (const int gvf : gvfs) {
    append_entries(problem.plan, problem.plan.questions()[gvf].cumulant, outputs);
  }
  Evaluator evaluator(problem, outputs);

  Model model{Matrix<double>::zeros(mdp.states(), mdp.actions()),
              std::vector<double>(mdp.outcomes().size()),
              Matrix<double>::zeros(mdp.behaviour().data.size(), outputs.size() - 2)};
  for (std::size_t i = 0; i < mdp.outcomes().size(); ++i) {
    const auto [state, action, state_next, probability] = mdp.outcomes()[i];
    evaluator.load(i);
    const std::span<const double> found = evaluator.run();
    const double continuation = mdp.terminal(state_next) ? 0 : found[0];
    const double chosen = shared.probability == kNoTerm ? mdp.behaviour()(state, action) : found[1];
    if (std::isnan(continuation + chosen)) {
      problem.refuse(gvfs[0], fmt::format("its {} is not a probability {}",
                                          std::isnan(chosen) ? "policy" : "continuation",
                                          describe(mdp.outcomes()[i])));
    }
    model.continuations[i] = continuation;
    model.policy(state, action) += probability * chosen;
    const auto mean = model.cumulants.row(static_cast<std::size_t>(state) * mdp.actions() + action);
    for (std::size_t j = 0; j < mean.size(); ++j) mean[j] += probability * found[j + 2];
  }
  for (int state = 0; state < mdp.states(); ++state) {
    if (mdp.terminal(state)) continue;
    normalise(model.policy.row(state), [&] {
      return fmt::format("gvfs.{}.policy in state {}", problem.plan.gvfs()[gvfs[0]].name, state);
    });
  }
  check_cumulants(problem, gvfs, model);
  return model;
}

Chain make_chain(const FiniteMdp& mdp, const Matrix<double>& policy,
                 std::span<const double> continuations, std::span<const double> stops) {
  Chain chain;
  std::vector<Link> links;
  for (int state = 0; state < mdp.states(); ++state) {
    double leak = stops.empty() ? 0 : stops[state];
    for (std::size_t i = mdp.first(state, 0); i < mdp.first(state + 1, 0); ++i) {
      const Outcome& outcome = mdp.outcomes()[i];
      const double weight = policy(state, outcome.action) * outcome.probability;
      if (weight == 0) continue;
      links.push_back({outcome.state_next, weight * continuations[i]});
      leak += weight * (1 - continuations[i]);
    }
    chain.add_row(links, mdp.terminal(state) ? 1 : leak);
  }
  return chain;
}

Chain ending_chain(const Problem& problem, int gvf, const Model& model) {
  Chain chain = make_chain(problem.mdp, model.policy, model.continuations);
  if (const std::vector<int> closed = chain.closed_classes(); !closed.empty()) {
    problem.refuse(gvf, fmt::format("from state {} it goes on for ever with continuation 1; lower "
                                    "the continuation there, or make a state terminal",
                                    closed[0]));
  }
  return chain;
}

Matrix<double> solve_for(const Problem& problem, int gvf, LinearSystem& system,
                         const Matrix<double>& sides) {
  std::optional<Matrix<double>> solutions = system.solve(sides);
  if (solutions) return *std::move(solutions);
  const Chain& chain = system.chain();
  int slowest = 0;
  for (int state = 0; state < chain.size(); ++state) {
    if (chain.leak(state) < chain.leak(slowest)) slowest = state;
  }
  problem.refuse(gvf, fmt::format("it is too large, or goes on too long (as in state {}), to be "
                                  "found in double precision; lower the continuation",
                                  slowest));
}

Matrix<double> average(const Matrix<double>& policy, const Matrix<double>& q) {
  auto v = Matrix<double>::zeros(policy.rows, q.columns);
  for (std::size_t pair = 0; pair < q.rows; ++pair) {
    const double weight = policy.data[pair];
    if (weight == 0) continue;
    for (std::size_t j = 0; j < q.columns; ++j) v(pair / policy.columns, j) += weight * q(pair, j);
  }
  return v;
}

Matrix<double> backup(const FiniteMdp& mdp, const Model& model, Matrix<double> base,
                      const Matrix<double>& v, double scale) {
  for (std::size_t i = 0; i < mdp.outcomes().size(); ++i) {
    const auto [state, action, state_next, probability] = mdp.outcomes()[i];
    const double weight = scale * probability * model.continuations[i];
    const auto q = base.row(static_cast<std::size_t>(state) * mdp.actions() + action);
    for (std::size_t j = 0; j < q.size(); ++j) q[j] += weight * v(state_next, j);
  }
  return base;
}

void record(Problem& problem, std::span<const int> gvfs, const Matrix<double>& policy,
            const Matrix<double>& v, const Matrix<double>& q) {
  std::size_t first = 0;
  for (const int gvf : gvfs) {
    const std::size_t width = problem.plan.questions()[gvf].width;
    problem.answers[gvf] = {take_columns(v, first, width), take_columns(q, first, width), policy};
    first += width;
  }
}

void evaluate(Problem& problem, std::span<const int> gvfs, const Model& model,
              LinearSystem& system) {
  const Matrix<double> v =
      solve_for(problem, gvfs[0], system, average(model.policy, model.cumulants));
  record(problem, gvfs, model.policy, v, backup(problem.mdp, model, model.cumulants, v));
}

}  // namespace erelong::exact
