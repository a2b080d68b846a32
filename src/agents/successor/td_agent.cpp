#include "agents/successor/td_agent.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "agents/successor/rows.h"
#include "erelong/base/error.h"

namespace erelong {

Options TdSettings::options() {
  const Options own = {
      {"step_size",
       &step_size,
       {0, 1, true},
       "the share of an error that an update removes; auto falls from 0.5 with visits"},
      {"discount", &discount, kUnitInterval, "auto is the environment's"},
      {"novelty", &novelty, kNotNegative,
       "a bonus in training for an action, divided by the root of 1 + its visits"},
      {"replay", &replay, {0, 10'000}, "past steps learned again after each new one"},
      {"replay_size", &replay_size, {1}, "the most steps kept for replay, within 256 MB"},
      {"store", &store, {}, "table, features, or auto: a table if observations are whole numbers"},
  };
  return successor::joined(own, practice.options());
}

namespace successor {
namespace {

std::size_t replay_capacity(const Space& space, int wanted) {
  constexpr std::size_t kMostNumbers = 1 << 26;
  const std::size_t row = std::size_t{2} * space.inputs() + space.signal_count() + 5;
  return std::clamp<std::size_t>(kMostNumbers / row, 1, wanted);
}

void set_rows(LinearFunction<float>& function, std::size_t rows) {
  Matrix<float>& weights = function.weights();
  weights.rows = rows;
  weights.data.resize(rows * weights.columns);
}

/// Shares the probability among the largest values.
void share_greedily(std::span<const float> values, std::span<double> policy) {
  const float best = *std::max_element(values.begin(), values.end());
  const auto ties = static_cast<double>(std::ranges::count(values, best));
  for (std::size_t a = 0; a < values.size(); ++a) {
    policy[a] = ties == 0 ? 1 / static_cast<double>(values.size()) : (values[a] == best) / ties;
  }
}

}  // namespace

class TdAgent::Library final : public SuccessorLibrary {
 public:
  Library(const TdAgent& agent, Sizes sizes, bool side_by_side)
      : SuccessorLibrary(sizes), agent_(&agent), side_by_side_(side_by_side) {}

  [[nodiscard]] int policies() const override {
    return side_by_side_ ? 1 : static_cast<int>(agent_->learners_.size());
  }

  std::span<const float> psi(std::span<const float> states) override {
    const std::size_t count = states.size() / sizes().state;
    const std::size_t block = static_cast<std::size_t>(sizes().actions) * sizes().features;
    const std::span<float> all = room_in(psi_, count * policies() * block);
    for (std::size_t i = 0; i < count; ++i) {
      const Observation x = features_in(row_of(states, i, sizes().state));
      const std::span<float> out = row_of(all, i, policies() * block);
      for (std::size_t j = 0; j < agent_->learners_.size(); ++j) {
        const TdLearner<float>& learner = agent_->learners_[j];
        if (!side_by_side_) learner.predict(x, row_of(out, j, block));
        for (int action = 0; side_by_side_ && action < sizes().actions; ++action) {
          out[j + static_cast<std::size_t>(action) * sizes().features] = learner.value(x, action);
        }
      }
    }
    return all;
  }

 private:
  Observation features_in(std::span<const float> state) {
    if (agent_->space().states == 0) return agent_->features_.find(state, room_);
    const auto index = static_cast<std::int32_t>(state[0]);
    return agent_->features_.find(std::span(&index, 1), room_);
  }

  const TdAgent* agent_;
  bool side_by_side_;
  VisitedFeatures::Room room_;
  std::vector<float> psi_;
};

TdAgent::TdAgent(const Space& space, const TdSettings& settings, std::uint64_t seed)
    : Agent(space),
      settings_(settings),
      discount_(settings.discount.value_or(space.discount)),
      curriculum_(space, settings.practice),
      features_(this->space(), settings.store),
      counts_(0, space.actions),
      tape_(space, replay_capacity(space, settings.replay_size)),
      random_(seed),
      values_(space.actions),
      policy_next_(space.actions) {}

void TdAgent::set_learners(int count, int width, int most_learners) {
  constexpr double kMostInRow = 1 << 20;
  const double row = static_cast<double>(most_learners) * space().actions * width;
  if (row > kMostInRow) {
    throw InputError(fmt::format(
        "{} tasks, {} actions and {} entries of phi need {} weights for each feature, and the most "
        "is {}; use fewer tasks",
        most_learners, space().actions, width, row, kMostInRow));
  }
  most_learners_ = most_learners;
  learners_.assign(count, TdLearner<float>(0, space().actions, width));
}

std::unique_ptr<SuccessorLibrary> TdAgent::library(bool side_by_side) const {
  Sizes sizes = sizes_of(space());
  if (side_by_side) sizes.features = static_cast<int>(learners_.size());
  return std::make_unique<Library>(*this, sizes, side_by_side);
}

double TdAgent::visits(const Observation& x, int action) const {
  const double length = squared_length(x);
  return length > 0 ? std::max(0.0, counts_.value(x, action) / length) : 0;
}

void TdAgent::act(std::span<const Observation> xs, std::span<Choice> choices) {
  if (!acting_) acting_.emplace(practising_evaluator());
  const std::size_t width = acting_->sizes().features;
  const std::span<float> tasks = room_in(tasks_, xs.size() * width);
  for (int copy = 0; copy < std::ssize(xs); ++copy) {
    write_task(curriculum_.active(copy), row_of(tasks, copy, width));
  }
  const std::span<const float> values = acting_->values(xs, tasks, random_);
  for (std::size_t copy = 0; copy < xs.size(); ++copy) {
    std::ranges::copy(row_of(values, copy, values_.size()), values_.begin());
    if (settings_.novelty > 0) {
      const Observation x = features_.find(xs[copy], room_);
      for (int action = 0; action < space().actions; ++action) {
        values_[action] += static_cast<float>(settings_.novelty / std::sqrt(1 + visits(x, action)));
      }
    }
    choices[copy] = curriculum_.choose(values_, random_);
  }
}

void TdAgent::learn(std::span<const Step> steps) {
  for (const Step& step : steps) {
    if (diverged_) return;
    const Transition& transition = step.transition;
    if (features_.outgrown_by(transition.x) || features_.outgrown_by(transition.x_next)) fit_rows();
    const int task = curriculum_.active(step.copy);
    observe(step);
    learn_from(transition, task, true);
    if (settings_.replay > 0) tape_.push(transition);
    for (int i = 0; i < settings_.replay; ++i) {
      learn_from(tape_[random_.below(static_cast<int>(tape_.size()))], task, false);
    }
    curriculum_.advance(step);
    if (settings_.practice.task_steps > 0 && curriculum_.active(step.copy) != task) begin_task();
  }
}

void TdAgent::fit_rows() {
  set_rows(counts_, features_.size());
  for (TdLearner<float>& learner : learners_) set_rows(learner, features_.size());
}

void TdAgent::learn_from(const Transition& transition, int task, bool real) {
  const Observation x = features_.add(transition.x, room_);
  if (features_.size() != counts_.weights().rows) fit_rows();
  const double length = squared_length(x);
  if (length == 0) return;
  // Large at first to learn fast, and small later to average over chance.
  const auto falling = [&] {
    return std::max(0.02, 0.5 / std::sqrt(1 + visits(x, transition.action) / 20));
  };
  const double share = settings_.step_size ? *settings_.step_size : falling();
  update({transition, x, features_.find(transition.x_next, room_next_), share / length, task});
  if (real) counts_.add(x, 1, transition.action);
}

void TdAgent::learn_greedily(TdLearner<float>& learner, const Sample& sample,
                             std::span<const float> cumulant, std::span<const float> values_next) {
  share_greedily(values_next, policy_next_);
  const TdStep step{.x = sample.x,
                    .x_next = sample.x_next,
                    .ending = sample.transition.ending,
                    .continuation = discount_,
                    .step_size = sample.step_size,
                    .head = sample.transition.action,
                    .policy_next = policy_next_};
  float size = 0;
  for (const float error : learner.learn(step, cumulant)) size += std::abs(error);
  if (!std::isfinite(size)) {
    diverged_ = true;
    return;
  }
  // The floor keeps a long run of zeros from reaching the subnormal numbers, which are slow.
  mean_error_ += 1e-3 * (size + 1e-30 - mean_error_);
}

void TdAgent::start_afresh() {
  std::ranges::fill(counts_.weights().data, 0.0F);
  for (TdLearner<float>& learner : learners_) std::ranges::fill(learner.weights().data, 0.0F);
  tape_.clear();
}

std::unique_ptr<Actor> TdAgent::policy(const PolicyOptions& options) const {
  return greedy_actor(evaluator(), translate(options));
}

std::vector<float> TdAgent::own_values(const Observation& x) const {
  const std::vector<double> own = translate({}).task;
  const std::vector<float> task(own.begin(), own.end());
  Evaluator values_of = evaluator();
  Random random(0);
  const std::span<const float> values = values_of.values({&x, 1}, task, random);
  return {values.begin(), values.end()};
}

bool TdAgent::probabilities(const Observation& x, std::span<double> out) const {
  share_greedily(own_values(x), out);
  return true;
}

std::vector<Metric> TdAgent::beliefs(const Observation& x) const {
  return {{"value", std::ranges::max(own_values(x))}};
}

std::vector<Metric> TdAgent::metrics() const {
  return {{"td_error", mean_error_}, {"features_seen", static_cast<double>(features_.size())}};
}

void TdAgent::carry_state(const Fields& fields) {
  fields("random", random_);
  fields("mean_error", mean_error_);
  curriculum_.carry(fields.under("tasks"));
  features_.carry(fields.under("features"));
  tape_.carry(fields.under("replay"));
  std::size_t count = learners_.size();
  fields.bounded("learners", count, static_cast<std::int64_t>(fields.is_reading() ? count : 0),
                 most_learners_);
  learners_.resize(count, learners_.front());
  const auto carry_rows = [&](const std::string& name, LinearFunction<float>& function) {
    Matrix<float>& weights = function.weights();
    fields.resizable(name, weights.data);
    weights.rows = features_.size();
    fields.expect(weights.data.size() == weights.rows * weights.columns, name);
  };
  carry_rows("counts", counts_);
  for (std::size_t j = 0; j < count; ++j) carry_rows(fmt::format("weights{}", j), learners_[j]);
}

}  // namespace successor
}  // namespace erelong
