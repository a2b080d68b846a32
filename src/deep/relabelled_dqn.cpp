#include <algorithm>
#include <cmath>
#include <numeric>

#include "agents/successor/rows.h"
#include "deep/replay_learner.h"
#include "erelong/base/error.h"
#include "erelong/deep/sfdqn.h"

namespace erelong {
namespace deep {
namespace {

using successor::room_in;
using successor::row_of;

/// One network, with an output for each training task, each test task and the environment's reward.
class RelabelledLearner final : public ReplayLearner {
 public:
  RelabelledLearner(const RelabelledDqn& settings, const Space& space,
                    const successor::Curriculum& curriculum, std::uint64_t seed)
      : ReplayLearner(RelabelledDqn::kName, settings, space, curriculum, 1,
                      curriculum.count() + static_cast<int>(space.test_tasks.rows) + 1, seed) {}

 private:
  void write_cumulants(const Transition& transition, std::span<float> cumulants) const override {
    for (int task = 0; task < curriculum_.count(); ++task)
      cumulants[task] = curriculum_.reward(task, transition);
    const std::span<const float> phi = curriculum_.phi(transition);
    for (std::size_t test = 0; test < space().test_tasks.rows; ++test) {
      cumulants[curriculum_.count() + test] = static_cast<float>(
          std::inner_product(phi.begin(), phi.end(), space().test_tasks.row(test).begin(), 0.0));
    }
    cumulants.back() = transition.signals[0];
  }

  void write_training_weights(int task, std::span<float> weights) const override {
    std::ranges::fill(weights, 0);
    weights[task] = 1;
  }

  [[nodiscard]] PolicyOptions weigh(const PolicyOptions& options) const override {
    const std::size_t features = curriculum_.features();
    const std::size_t outputs = networks_.shape().width;
    const std::size_t count = options.task.size() == features * options.copies ? options.copies : 1;
    PolicyOptions weighed = options;
    weighed.task.assign(count * outputs, 0);
    for (std::size_t i = 0; i < count; ++i) {
      const auto task = row_of(std::span(options.task), i, options.task.size() / count);
      weighed.task[i * outputs + (task.empty() ? outputs - 1 : output_of(task))] = 1;
    }
    return weighed;
  }

  /// A fitted task is never exact, so a near one will do.
  [[nodiscard]] std::size_t output_of(std::span<const double> task) const {
    constexpr double kNear = 1e-3;
    const auto matches = [&](const auto& known) {
      return std::ranges::equal(task, known, [](double a, double b) {
        return std::abs(a - b) <= kNear * (1 + std::abs(b));
      });
    };
    for (int row = 0; row < curriculum_.count(); ++row) {
      if (matches(curriculum_.weights().row(row))) return row;
    }
    for (std::size_t row = 0; row < space().test_tasks.rows; ++row) {
      if (matches(space().test_tasks.row(row))) return curriculum_.count() + row;
    }
    throw InputError(fmt::format(
        "{} knows only the environment's training and test tasks, and this is none of them; sfdqn "
        "takes any task",
        RelabelledDqn::kName));
  }

  /// Double Q-learning (van Hasselt et al. 2016): the live network chooses, the delayed one judges.
  void write_values_next(std::span<float> values) override {
    const std::size_t actions = space().actions;
    const std::size_t width = networks_.shape().width;
    const std::span<float> live = room_in(live_, values.size() * actions);
    const std::span<float> delayed = room_in(delayed_, live.size());
    networks_.predict(batch_.x_next.data, live);
    networks_.predict_delayed(batch_.x_next.data, {}, delayed);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::size_t first = i / width * width * actions + i % width;
      std::size_t best = first;
      for (std::size_t at = first + width; at < first + actions * width; at += width) {
        best = live[at] > live[best] ? at : best;
      }
      values[i] = delayed[best];
    }
  }

  std::vector<float> live_;
  std::vector<float> delayed_;
};

}  // namespace
}  // namespace deep

std::unique_ptr<ReplayAgent> RelabelledDqn::make(const Space& space, std::uint64_t seed) const {
  check_options(kName, RelabelledDqn(*this).options());
  space.check();
  const deep::TorchScope scope;
  return std::make_unique<deep::RelabelledLearner>(*this, space,
                                                   successor::Curriculum(space, practice), seed);
}

}  // namespace erelong
