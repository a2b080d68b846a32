#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "agents/successor/rows.h"
#include "erelong/agents/successor.h"
#include "erelong/base/error.h"

namespace erelong::successor {
namespace {

class GreedyActor final : public Actor {
 public:
  GreedyActor(Evaluator evaluator, const PolicyOptions& options)
      : evaluator_(std::move(evaluator)),
        tasks_(options.task.begin(), options.task.end()),
        random_(options.seed) {
    const std::size_t features = evaluator_.sizes().features;
    if (tasks_.size() != features && tasks_.size() != features * options.copies) {
      throw InputError(
          fmt::format("the task has {} weights, but phi has {} entries", tasks_.size(), features));
    }
    if (!std::ranges::all_of(tasks_, [](float weight) { return std::isfinite(weight); })) {
      throw InputError("the task's weights must be finite");
    }
  }

  void act(std::span<const Observation> xs, std::span<Choice> choices) override {
    const std::span<const float> values = evaluator_.values(xs, tasks_, random_);
    for (std::size_t i = 0; i < xs.size(); ++i) {
      const std::span<const float> row = row_of(values, i, evaluator_.sizes().actions);
      const int action = best_action(row, random_);
      const auto ties = std::ranges::count(row, row[action]);
      choices[i] = {action, 1 / static_cast<float>(ties > 0 ? ties : std::ssize(row))};
    }
  }
  void learn(std::span<const Step> /*steps*/) override {}

 private:
  Evaluator evaluator_;
  std::vector<float> tasks_;
  Random random_;
};

}  // namespace

Evaluator::Evaluator(std::unique_ptr<SuccessorLibrary> library) : library_(std::move(library)) {}

Evaluator::Evaluator(std::unique_ptr<Model> model, const Search& search, double discount,
                     std::unique_ptr<SuccessorLibrary> tail)
    : query{.search = search, .discount = discount, .tail = tail.get()},
      model_(std::move(model)),
      library_(std::move(tail)) {}

const Sizes& Evaluator::sizes() const { return model_ ? model_->sizes() : library_->sizes(); }

std::span<const float> Evaluator::values(std::span<const Observation> xs,
                                         std::span<const float> tasks, Random& random) {
  const std::span<float> states = room_in(states_, xs.size() * sizes().state);
  if (model_) {
    model_->encode(xs, states);
    query.tasks = tasks;
    return planner_.plan(*model_, states, query, random).values;
  }
  library_->encode(xs, states);
  const std::span<const float> psi = library_->psi(states);
  const std::span<float> values = room_in(values_, xs.size() * sizes().actions);
  for (std::size_t i = 0; i < xs.size(); ++i) {
    gpi(row_of(psi, i, psi.size() / xs.size()), task_at(tasks, i, sizes().features),
        row_of(values, i, sizes().actions));
  }
  return values;
}

std::unique_ptr<Actor> greedy_actor(Evaluator evaluator, const PolicyOptions& options) {
  return std::make_unique<GreedyActor>(std::move(evaluator), options);
}

}  // namespace erelong::successor
