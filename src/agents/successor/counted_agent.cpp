#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>

#include "agents/successor/model_values.h"
#include "agents/successor/rows.h"
#include "erelong/agents/transfer_agents.h"
#include "erelong/base/error.h"

namespace erelong {
namespace successor {
namespace {

/// A task like the rows of `known`. Where they all agree it does too; its other weights are uniform
/// within the largest that they have. A lone weight is the reward itself, and stays.
std::vector<float> imagine_task(const Matrix<float>& known, Random& random) {
  float largest = 0;
  for (const float weight : known.data) largest = std::max(largest, std::abs(weight));
  std::vector<float> task(known.row(0).begin(), known.row(0).end());
  for (std::size_t k = 0; k < task.size(); ++k) {
    if (task.size() > 1 && !all_agree(known, k))
      task[k] = static_cast<float>(random.uniform(-largest, largest));
  }
  return task;
}

class CountedAgent final : public Agent {
 public:
  CountedAgent(const Space& space, const CountedSf& settings, std::uint64_t seed)
      : Agent(space),
        settings_(settings),
        discount_(settings.discount.value_or(space.discount)),
        curriculum_(space, {.epsilon = settings.epsilon}),
        counts_(space, settings.cells),
        explorer_(counts_, discount_, settings.optimism, kRoughly),
        random_(seed),
        values_(space.actions) {
    begin_turn();
  }

  void act(std::span<const Observation> xs, std::span<Choice> choices) override {
    for (std::size_t copy = 0; copy < xs.size(); ++copy) {
      explorer_.action_values(counts_.find(xs[copy]), values_);
      choices[copy] = curriculum_.choose(values_, random_);
    }
  }

  void learn(std::span<const Step> steps) override {
    library_.reset();
    for (const Step& step : steps) {
      const std::int32_t outcome = counts_.add(step.transition, curriculum_.phi(step.transition));
      if (outcome != Counts::kNone) explorer_.update(outcome);
      curriculum_.advance(step);
      if (--steps_left_ == 0) begin_turn();
    }
  }

  [[nodiscard]] std::unique_ptr<Actor> policy(const PolicyOptions& asked) const override {
    const PolicyOptions options = curriculum_.with_task(asked);
    const std::string& method = settings_.method;
    Search search = settings_.search;
    std::shared_ptr<const SolvedPolicies> tail;
    if (method == "iterate" || (method == "auto" && counts_.stochastic())) {
      search.depth = 0;
      tail = solve_asked(options.task);
    } else if (method != "search") {
      tail = library();
    }
    return greedy_actor({counts_.model(), search, discount_,
                         tail ? counted_library(counts_, discount_, tail) : nullptr},
                        options);
  }

  [[nodiscard]] std::vector<double> fit_task(const Tape& samples,
                                             std::span<const double> rewards) const override {
    return curriculum_.fit(samples, rewards);
  }

  [[nodiscard]] std::vector<Metric> metrics() const override {
    return {{"states_seen", static_cast<double>(counts_.states() - 1)},
            {"outcomes_seen", static_cast<double>(counts_.outcomes().size())}};
  }

 private:
  /// Tolerances, for the values that guide exploring and for those that a policy acts on.
  static constexpr double kRoughly = 0.01;
  static constexpr double kClosely = 1e-5;

  /// Picks the task to explore for next. Turns are short while the model is small, so that the
  /// scale of the rewards is soon known, and lengthen with it, to pay for solving it.
  void begin_turn() {
    const Matrix<float>& known = curriculum_.weights();
    if (random_.uniform() < settings_.imagined_share) {
      explorer_.solve(imagine_task(known, random_));
    } else {
      explorer_.solve(known.row(random_.below(curriculum_.count())));
    }
    const int states = counts_.states();
    steps_left_ = std::clamp(settings_.task_steps, states / 32, 16 * states);
  }

  [[nodiscard]] std::vector<float> solve(std::span<const float> task) const {
    ModelValues values(counts_, discount_, 0, kClosely);
    values.solve(task);
    return values.successor_features();
  }

  /// The optimal policy of each distinct task. The actor refuses those of a wrong length.
  [[nodiscard]] std::shared_ptr<const SolvedPolicies> solve_asked(
      const std::vector<double>& asked) const {
    const std::vector<float> tasks(asked.begin(), asked.end());
    const std::size_t width = curriculum_.features();
    auto policies = std::make_shared<SolvedPolicies>();
    for (std::size_t i = 0; i < tasks.size() / width; ++i) {
      const std::span<const float> task = row_of(std::span(tasks), i, width);
      if (i > 0 && std::ranges::equal(task, row_of(std::span(tasks), i - 1, width))) continue;
      policies->push_back(solve(task));
    }
    return policies;
  }

  /// Solved in the model when first needed, and kept until the model changes.
  [[nodiscard]] std::shared_ptr<const SolvedPolicies> library() const {
    const std::scoped_lock lock(library_mutex_);
    if (library_) return library_;
    const Matrix<float>& known = curriculum_.weights();
    auto policies = std::make_shared<SolvedPolicies>();
    for (std::size_t j = 0; j < known.rows; ++j) policies->push_back(solve(known.row(j)));
    Random random = random_;
    for (int j = 0; j < settings_.imagined_policies && known.columns > 1; ++j) {
      policies->push_back(solve(imagine_task(known, random)));
    }
    return library_ = policies;
  }

  void carry_state(const Fields& fields) override {
    if (fields.is_reading()) library_.reset();
    fields("random", random_);
    fields.bounded("steps_left", steps_left_, 1, INT32_MAX);
    curriculum_.carry(fields.under("tasks"));
    counts_.carry(fields.under("model"));
    explorer_.carry(fields.under("explorer"));
  }

  CountedSf settings_;
  double discount_;
  Curriculum curriculum_;
  Counts counts_;
  ModelValues explorer_;
  Random random_;
  int steps_left_ = 0;
  std::vector<float> values_;
  mutable std::mutex library_mutex_;
  mutable std::shared_ptr<const SolvedPolicies> library_;
};

}  // namespace
}  // namespace successor

Options CountedSf::options() {
  const Options own = {
      {"method",
       &method,
       {},
       "search, hybrid (search with a GPI tail), iterate (value iteration), or auto: hybrid unless "
       "the model is stochastic, and then iterate"},
      {"discount", &discount, kUnitInterval, "auto is the environment's"},
      {"epsilon", &epsilon, kUnitInterval, "the chance of a random action in training"},
      {"optimism", &optimism, kNotNegative,
       "what an untried action is worth in training, in units of the largest reward seen, or of "
       "its return where rewards recur"},
      {"task_steps",
       &task_steps,
       {1},
       "steps of exploring for one task; fewer in a small model, and more in a huge one"},
      {"imagined_share", &imagined_share, kUnitInterval,
       "the share of turns that explore for a random task, not a training task"},
      {"imagined_policies",
       &imagined_policies,
       {0, 1000},
       "policies for random tasks that the tail holds, beside those for the training tasks"},
      {"cells", &cells, {1, 1'000'000}, "cells across the range of an input that has fractions"},
  };
  return successor::joined(own, search.options());
}

std::unique_ptr<Agent> CountedSf::make(const Space& space, std::uint64_t seed) const {
  check_options(kName, CountedSf(*this).options());
  const std::array<std::string, 4> methods = {"auto", "search", "hybrid", "iterate"};
  if (std::ranges::find(methods, method) == methods.end()) {
    throw InputError(
        fmt::format("{}.method is \"{}\"; {}", kName, method, suggest(method, methods)));
  }
  if (method == "search" && search.depth == 0) throw InputError("depth 0 needs method=hybrid");
  return std::make_unique<successor::CountedAgent>(space, *this, seed);
}

}  // namespace erelong
