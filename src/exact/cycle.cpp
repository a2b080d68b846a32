#include "exact/cycle.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "exact/dense.h"
#include "exact/optimal.h"

namespace erelong::exact {
namespace {

/// Steps relative to the largest answer: one that ends the search, and one that does so when
/// rounding keeps the next from being smaller.
constexpr double kSettled = 1e-13;
constexpr double kRounding = 1e-10;

/// Relative steps for finite differences. The wide one loses least to rounding, and narrower ones
/// tell apart the sides of a maximum that are nearly tied.
constexpr double kWideStep = 0x1p-14;
constexpr double kNarrowStep = 0x1p-42;
/// A cycle that amplifies more than this cannot be told, by differences, from one that never ends.
constexpr double kMaxGain = 5e10;

/// The answers of a cycle as one vector, GVF after GVF.
class Unknowns {
 public:
  Unknowns(Problem& problem, std::span<const int> gvfs) : problem_(problem), gvfs_(gvfs) {
    for (const int gvf : gvfs) starts_.push_back(starts_.back() + problem.heads(gvf).size());
  }

  [[nodiscard]] std::size_t size() const { return starts_.back(); }

  /// Where a GVF's answers start; nothing for one outside the cycle.
  [[nodiscard]] std::optional<std::size_t> start(int gvf) const {
    const auto found = std::ranges::lower_bound(gvfs_, gvf);
    if (found == gvfs_.end() || *found != gvf) return {};
    return starts_[found - gvfs_.begin()];
  }

  [[nodiscard]] std::vector<double> get() const {
    std::vector<double> x;
    for (const int gvf : gvfs_) {
      x.insert(x.end(), problem_.heads(gvf).begin(), problem_.heads(gvf).end());
    }
    return x;
  }

  void add(std::span<const double> step, double length) const {
    auto next = step.begin();
    for (const int gvf : gvfs_) {
      for (double& answer : problem_.heads(gvf)) answer += length * *next++;
    }
  }

  /// Refuses the GVF that has the largest entry of `blame`, naming the entry's state.
  [[noreturn]] void refuse(std::span<const double> blame, std::string_view reason) const {
    const auto worst = std::ranges::max_element(blame, {}, [](double x) { return std::abs(x); });
    const auto index = static_cast<std::size_t>(worst - blame.begin());
    const auto member = std::ranges::upper_bound(starts_, index) - starts_.begin() - 1;
    const std::size_t per_state = (starts_[member + 1] - starts_[member]) / problem_.mdp.states();
    problem_.refuse(gvfs_[member], fmt::format("it depends on itself, and in state {} {}",
                                               (index - starts_[member]) / per_state, reason));
  }

 private:
  Problem& problem_;
  std::span<const int> gvfs_;
  std::vector<std::size_t> starts_{0};
};

bool reads_cycle(const Problem& problem, const Unknowns& unknowns, TermId term) {
  std::vector<TermEntry> outputs;
  append_entries(problem.plan, term, outputs);
  const Program<double> program(problem.plan, outputs);
  return std::ranges::any_of(
      program.reads(), [&](const auto& read) { return unknowns.start(read.gvf).has_value(); });
}

Matrix<double> column_of(std::size_t size, double number) {
  return {size, 1, std::vector<double>(size, number)};
}

/// Newton's method on the Bellman equations of a whole cycle, whose cumulants read its answers.
/// Policies and continuations are held still within a step, as in policy iteration, since they may
/// jump. A linear cycle takes one step however near 1 its discount is, and more only to polish.
class Newton {
 public:
  Newton(Problem& problem, std::span<const int> gvfs)
      : problem_(problem), mdp_(problem.mdp), gvfs_(gvfs), unknowns_(problem, gvfs) {}

  void step() {
    const Matrix<double> errors = bellman_errors();
    const double error = largest_magnitude(errors.data);
    const double reach = 16 * difference_ * largest_magnitude(unknowns_.get());
    if (error < reach && error > last_error_ / 4) {
      difference_ = std::max(difference_ / 16, kNarrowStep);
    }
    // Equations that all but removed the error will also remove what is left.
    if (!system_ || error > 1e-6 * last_error_) {
      system_.emplace(linearise(difference_), false, method_);
    }
    last_error_ = error;

    LinearSystem& system = *system_;
    std::optional<Matrix<double>> move = system.solve(errors);
    if (move && largest_magnitude(move->data) <= kMaxGain * error) {
      method_ = system.method();
      unknowns_.add(move->data, 1);
      endless_ = 0;
      return;
    }
    // On the way to its answer a maximum may choose a loop that never ends. Discount it for a step.
    const double discount = 0.5 / static_cast<double>(unknowns_.size());
    move = LinearSystem(system.chain().shifted(discount)).solve(errors);
    system_.reset();
    if (!move || ++endless_ > 100) unknowns_.refuse(errors.data, kDiverges);
    unknowns_.add(move->data, 1);
  }

  /// Equations can have a solution that no sum converges to, as v = 1 + 2 v does.
  void finish() {
    bellman_errors();
    for (std::size_t i = 0; i < gvfs_.size(); ++i) ending_chain(problem_, gvfs_[i], models_[i]);
    check_attracts(linearise(kWideStep));
    for (std::size_t i = 0; i < gvfs_.size(); ++i) {
      Answer& answer = problem_.answers[gvfs_[i]];
      answer.q = backup(mdp_, models_[i], models_[i].cumulants, answer.v);
      answer.policy = models_[i].policy;
    }
  }

 private:
  static constexpr std::string_view kDiverges =
      "that feedback does not die out; weigh what it reads by less";

  Matrix<double> bellman_errors() {
    Matrix<double> errors{unknowns_.size(), 1, {}};
    models_.clear();
    for (const int gvf : gvfs_) {
      const Model& model = models_.emplace_back(tabulate(problem_, {&gvf, 1}));
      Answer& answer = problem_.answers[gvf];
      const bool action_values = problem_.plan.questions()[gvf].action_values;
      if (action_values) answer.v = average(model.policy, answer.q);
      Matrix<double> target = backup(mdp_, model, model.cumulants, answer.v);
      if (!action_values) target = average(model.policy, target);
      for (std::size_t i = 0; i < target.data.size(); ++i) {
        errors.data.push_back(target.data[i] - problem_.heads(gvf)[i]);
      }
    }
    return errors;
  }

  /// I − J, where J is the derivative of the Bellman targets.
  Chain linearise(double difference) {
    Chain chain;
    for (std::size_t i = 0; i < gvfs_.size(); ++i) {
      add_rows(gvfs_[i], models_[i], difference, chain);
    }
    return chain;
  }

  void add_rows(int gvf, const Model& model, double difference, Chain& chain) {
    const Plan::Question& question = problem_.plan.questions()[gvf];
    std::vector<TermEntry> outputs;
    append_entries(problem_.plan, question.cumulant, outputs);
    Evaluator evaluator(problem_, outputs);
    const int start = chain.size();
    const int width = question.width;
    std::vector<std::vector<Link>> rows(static_cast<std::size_t>(question.heads) * width);
    for (int state = 0; state < mdp_.states(); ++state) {
      for (std::size_t i = mdp_.first(state, 0); i < mdp_.first(state + 1, 0); ++i) {
        const Outcome& outcome = mdp_.outcomes()[i];
        const bool own_head = question.action_values;
        const double weight =
            outcome.probability * (own_head ? 1 : model.policy(state, outcome.action));
        if (weight == 0) continue;
        const auto head = std::span(rows).subspan(own_head ? outcome.action * width : 0, width);
        for (int next = 0; next < question.heads; ++next) {
          const double share = own_head ? model.policy(outcome.state_next, next) : 1;
          const int to = start + (outcome.state_next * question.heads + next) * width;
          for (int entry = 0; entry < width; ++entry) {
            head[entry].push_back({to + entry, weight * model.continuations[i] * share});
          }
        }
        evaluator.load(i);
        differentiate(evaluator, outcome, weight, difference, head);
      }
      for (std::vector<Link>& row : rows) {
        double leak = 1;
        for (const Link& link : row) leak -= link.weight;
        chain.add_row(row, leak);
      }
      check_size(2 * static_cast<double>(chain.entries()), "the equations of a cycle of GVFs",
                 "make its cumulants narrower");
    }
  }

  /// Each answer stays moved while the next is tried. The slopes of a maximum then sum to 1 even
  /// at a tie, where moving one at a time would count every tied answer in full.
  void differentiate(Evaluator& evaluator, const Outcome& outcome, double weight, double difference,
                     std::span<std::vector<Link>> rows) {
    const std::span<const double> first = evaluator.run();
    before_.assign(first.begin(), first.end());
    double scale = largest_magnitude(first);
    for (const auto& read : evaluator.reads()) {
      if (unknowns_.start(read.gvf)) scale = std::max(scale, largest_magnitude(read.values));
    }
    const double step = difference * (scale > 1e-200 ? std::scalbn(1.0, std::ilogb(scale)) : 1);
    for (const auto& [gvf, next, values] : evaluator.reads()) {
      const std::optional<std::size_t> start = unknowns_.start(gvf);
      if (!start) continue;
      const std::size_t at = *start + (next ? outcome.state_next : outcome.state) * values.size();
      for (std::size_t k = 0; k < values.size(); ++k) {
        values[k] += step;
        const std::span<const double> after = evaluator.run();
        for (std::size_t entry = 0; entry < after.size(); ++entry) {
          const double slope = (after[entry] - std::exchange(before_[entry], after[entry])) / step;
          if (slope != 0) rows[entry].push_back({static_cast<int>(at + k), weight * slope});
        }
      }
    }
  }

  /// Refuses unless the expected TD updates, dx/dt = −A x, die out.
  void check_attracts(const Chain& chain) const {
    // They do if A, with every link taken at its worst, has a positive solution for positive
    // cumulants. When no link is negative that is necessary too.
    Chain worst;
    bool mixed = false;
    std::vector<Link> links;
    for (int row = 0; row < chain.size(); ++row) {
      double leak = chain.leak(row);
      for (const Link& link : chain.links(row)) {
        links.push_back({link.to, std::abs(link.weight)});
        leak += link.weight - std::abs(link.weight);
        mixed |= link.weight < 0;
      }
      worst.add_row(links, leak);
    }
    const Matrix<double> ones = column_of(unknowns_.size(), 1);
    std::optional<Matrix<double>> gains = LinearSystem(worst, false, method_).solve(ones);
    const auto bounded = [](double gain) { return gain > 0 && gain < kMaxGain; };
    if (gains && std::ranges::all_of(gains->data, bounded)) return;
    if (mixed) {
      check_disturbance_fades(chain);
      return;
    }
    if (gains) {
      std::ranges::replace_if(gains->data, bounded, 0);
    } else {
      gains = LinearSystem(worst.shifted(1e-6)).solve(ones);
    }
    unknowns_.refuse(gains.value_or(ones).data, kDiverges);
  }

  /// The power method on (I + A)⁻¹ (I − A), which grows just where the updates do.
  void check_disturbance_fades(const Chain& chain) const {
    LinearSystem system(chain.shifted(1));
    Matrix<double> x = column_of(unknowns_.size(), 0);
    for (std::size_t i = 0; i < x.rows; ++i) x.data[i] = 1 + std::sin(static_cast<double>(i)) / 2;
    const double start = largest_magnitude(x.data);
    // A disturbance may grow for a while before it fades, so the verdict rests on the second half.
    constexpr int kRounds = 2'000;
    std::array<double, 2> peaks{};
    for (int round = 0; round < kRounds; ++round) {
      const std::optional<Matrix<double>> half = system.solve(x);
      if (!half) unknowns_.refuse(x.data, kDiverges);
      for (std::size_t i = 0; i < x.rows; ++i) x.data[i] = 2 * half->data[i] - x.data[i];
      const double size = largest_magnitude(x.data);
      if (size < 1e-9 * start) return;
      if (size > kMaxGain * start) unknowns_.refuse(x.data, kDiverges);
      peaks[2 * round / kRounds] = std::max(peaks[2 * round / kRounds], size);
    }
    if (peaks[1] >= peaks[0] * (1 - 1e-6)) unknowns_.refuse(x.data, kDiverges);
  }

  Problem& problem_;
  const FiniteMdp& mdp_;
  std::span<const int> gvfs_;
  Unknowns unknowns_;
  std::vector<Model> models_;
  std::vector<double> before_;
  std::optional<LinearSystem> system_;
  LinearSystem::Method method_ = LinearSystem::Method::dense;
  double difference_ = kWideStep;
  double last_error_ = HUGE_VAL;
  /// Steps in a row whose equations were singular.
  int endless_ = 0;
};

}  // namespace

void settle(Problem& problem, std::span<const int> gvfs, int rounds,
            const std::function<void()>& step) {
  const Unknowns unknowns(problem, gvfs);
  std::vector<double> last(unknowns.size());
  double length = 1;
  for (int round = 0; round < rounds; ++round) {
    std::vector<double> move = unknowns.get();
    step();
    const std::vector<double> reached = unknowns.get();
    std::ranges::transform(reached, move, move.begin(), std::minus());
    const double size = largest_magnitude(move);
    const double scale = largest_magnitude(reached);
    if (!(scale < 1e150)) unknowns.refuse(reached, "it grows without limit");
    if (size <= kSettled * scale) return;
    if (size <= kRounding * scale && size >= largest_magnitude(last)) return;

    const double back = -std::inner_product(move.begin(), move.end(), last.begin(), 0.0);
    const double square = std::inner_product(last.begin(), last.end(), last.begin(), 0.0);
    length = round > 1 && back > square / 2 ? length / 2 : std::min(1.0, 1.5 * length);
    unknowns.add(move, length - 1);
    last = std::move(move);
  }
  unknowns.refuse(last, fmt::format("it has not settled after {} rounds", rounds));
}

void solve_cycle(Problem& problem, std::span<const int> gvfs) {
  const Unknowns unknowns(problem, gvfs);
  const std::vector<Plan::Question>& questions = problem.plan.questions();
  // A choice may improve in only one more state with each round.
  const int rounds = 300 + std::min(problem.mdp.states(), 3'000);
  if (std::ranges::any_of(
          gvfs, [&](int gvf) { return reads_cycle(problem, unknowns, questions[gvf].cumulant); })) {
    Newton newton(problem, gvfs);
    settle(problem, gvfs, rounds, [&] { newton.step(); });
    newton.finish();
    return;
  }
  const Plan::Question& first = questions[gvfs[0]];
  if (gvfs.size() == 1 && first.greedy && !reads_cycle(problem, unknowns, first.continuation)) {
    solve_optimal(problem, gvfs[0]);
    return;
  }
  // Only policies and continuations read the answers, so this is policy iteration.
  std::vector methods(gvfs.size(), LinearSystem::Method::dense);
  settle(problem, gvfs, rounds, [&] {
    for (std::size_t i = 0; i < gvfs.size(); ++i) {
      const Model model = tabulate(problem, gvfs.subspan(i, 1));
      LinearSystem system(ending_chain(problem, gvfs[i], model), false, methods[i]);
      evaluate(problem, gvfs.subspan(i, 1), model, system);
      methods[i] = system.method();
    }
  });
}

}  // namespace erelong::exact
