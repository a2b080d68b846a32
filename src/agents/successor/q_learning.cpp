#include <algorithm>
#include <cmath>

#include "agents/successor/rows.h"
#include "agents/successor/td_agent.h"
#include "erelong/base/error.h"

namespace erelong {
namespace successor {
namespace {

/// An agent whose learners are action values. A task, to its evaluator, picks out one of them.
class QAgent : public TdAgent {
 protected:
  QAgent(const Space& space, const TdSettings& settings, std::uint64_t seed)
      : TdAgent(space, settings, seed), values_next_(space.actions) {}

  [[nodiscard]] Evaluator evaluator() const final { return Evaluator(library(true)); }

  void update_one(std::size_t learner, const Sample& sample, float reward) {
    learners_[learner].predict(sample.x_next, values_next_);
    learn_greedily(learners_[learner], sample, {&reward, 1}, values_next_);
  }

 private:
  std::vector<float> values_next_;
};

class PlainQAgent final : public QAgent {
 public:
  PlainQAgent(const Space& space, const QLearning& settings, std::uint64_t seed)
      : QAgent(space, settings, seed), keep_values_(settings.keep_values != 0) {
    set_learners(1, 1, 1);
  }

 private:
  void write_task(int /*task*/, std::span<float> out) const override { out[0] = 1; }

  [[nodiscard]] PolicyOptions translate(PolicyOptions options) const override {
    refuse_task(options);
    options.task = {1};
    return options;
  }

  void update(const Sample& sample) override {
    const Transition& transition = sample.transition;
    const bool in_turn = settings_.practice.task_steps > 0;
    update_one(0, sample,
               in_turn ? curriculum_.reward(sample.task, transition) : transition.signals[0]);
  }

  void begin_task() override {
    if (!keep_values_) start_afresh();
  }

  bool keep_values_;
};

/// Its learners are for the training tasks, the held-out ones, and the environment's own reward.
class RelabelledAgent final : public QAgent {
 public:
  RelabelledAgent(const Space& space, const TdSettings& settings, std::uint64_t seed)
      : QAgent(space, settings, seed),
        held_out_(space.test_tasks.data.begin(), space.test_tasks.data.end()),
        known_(curriculum_.count() + static_cast<int>(space.test_tasks.rows)) {
    set_learners(known_ + 1, 1, known_ + 1);
  }

 private:
  [[nodiscard]] std::span<const float> weights_of(int task) const {
    if (task < curriculum_.count()) return curriculum_.weights().row(task);
    return row_of(std::span(held_out_), task - curriculum_.count(), curriculum_.features());
  }

  [[nodiscard]] int find(std::span<const double> weights) const {
    const auto near = [](double a, float b) { return std::abs(a - b) <= 1e-6 * (1 + std::abs(b)); };
    for (int task = 0; task < known_; ++task) {
      if (std::ranges::equal(weights, weights_of(task), near)) return task;
    }
    throw InputError(
        "relabelled-q knows only the environment's training and held-out tasks, and this is "
        "neither; "
        "to take any task, train sfql");
  }

  void write_task(int task, std::span<float> out) const override {
    std::ranges::fill(out, 0.0F);
    out[task] = 1;
  }

  [[nodiscard]] PolicyOptions translate(PolicyOptions options) const override {
    const std::vector<double> asked = std::move(options.task);
    const std::size_t features = curriculum_.features();
    const std::size_t count = asked.size() == features * options.copies ? options.copies : 1;
    options.task.assign(count * learners_.size(), 0);
    for (std::size_t i = 0; i < count; ++i) {
      const int task =
          asked.empty() ? known_ : find(row_of(std::span(asked), i, asked.size() / count));
      options.task[i * learners_.size() + task] = 1;
    }
    return options;
  }

  void update(const Sample& sample) override {
    const Transition& transition = sample.transition;
    for (int task = 0; task < known_; ++task) {
      update_one(task, sample,
                 task < curriculum_.count()
                     ? curriculum_.reward(task, transition)
                     : worth(curriculum_.phi(transition).data(), weights_of(task)));
    }
    update_one(known_, sample, transition.signals[0]);
  }

  std::vector<float> held_out_;
  int known_;
};

}  // namespace
}  // namespace successor

Options QLearning::options() {
  return successor::joined(TdSettings::options(),
                           {{"keep_values",
                             &keep_values,
                             {0, 1},
                             "1: with task_steps, a task starts from the last one's values"}});
}

std::unique_ptr<Agent> QLearning::make(const Space& space, std::uint64_t seed) const {
  check_options(kName, QLearning(*this).options());
  return std::make_unique<successor::PlainQAgent>(space, *this, seed);
}

std::unique_ptr<Agent> RelabelledQ::make(const Space& space, std::uint64_t seed) const {
  check_options(kName, RelabelledQ(*this).options());
  return std::make_unique<successor::RelabelledAgent>(space, *this, seed);
}

}  // namespace erelong
