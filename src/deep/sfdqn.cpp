#include "erelong/deep/sfdqn.h"

#include <algorithm>
#include <utility>

#include "agents/successor/rows.h"
#include "deep/replay_learner.h"
#include "erelong/base/error.h"

namespace erelong {
namespace deep {
namespace {

using successor::room_in;
using successor::row_of;

class SfdqnLearner final : public ReplayLearner {
 public:
  SfdqnLearner(const Sfdqn& settings, const Space& space, const successor::Curriculum& curriculum,
               std::uint64_t seed)
      : ReplayLearner(Sfdqn::kName, settings, space, curriculum,
                      settings.single != 0 ? 1 : curriculum.count(), curriculum.features(), seed),
        by_gpi_(settings.next_action == "gpi"),
        single_(settings.single != 0) {}

 private:
  void write_cumulants(const Transition& transition, std::span<float> cumulants) const override {
    std::ranges::copy(curriculum_.phi(transition), cumulants.begin());
  }

  void write_training_weights(int task, std::span<float> weights) const override {
    std::ranges::copy(curriculum_.weights().row(task), weights.begin());
  }

  [[nodiscard]] PolicyOptions weigh(const PolicyOptions& options) const override {
    return curriculum_.with_task(options);
  }

  void write_values_next(std::span<float> values) override {
    const std::size_t actions = space().actions;
    actions_next_.resize(static_cast<std::size_t>(networks_.shape().networks) * batch_.size());
    const std::span<float> ranks = room_in(ranks_, actions_next_.size() * actions);
    if (by_gpi_ || single_) {
      rank_by_gpi(ranks);
    } else {
      networks_.rank(batch_.x_next.data, curriculum_.weights().data, ranks);
    }
    for (std::size_t i = 0; i < actions_next_.size(); ++i) {
      actions_next_[i] = successor::best_action(row_of(ranks, i, actions), random_);
    }
    networks_.predict_delayed(batch_.x_next.data, actions_next_, values);
  }

  void rank_by_gpi(std::span<float> ranks) {
    const auto [networks, actions, width] = networks_.shape();
    const std::size_t rows = batch_.size();
    const std::size_t each = static_cast<std::size_t>(actions) * width;
    const std::span<float> sums = room_in(sums_, networks * rows * each);
    networks_.predict(batch_.x_next.data, sums);
    const std::span<float> psi = room_in(psi_, networks_begun() * each);
    for (std::size_t row = 0; row < rows; ++row) {
      for (int j = 0; j < networks_begun(); ++j) {
        std::ranges::copy(row_of(sums, j * rows + row, each), &psi[j * each]);
      }
      for (int j = 0; j < networks; ++j) {
        successor::gpi(psi, curriculum_.weights().row(single_ ? task_of_single() : j),
                       row_of(ranks, j * rows + row, actions));
      }
    }
  }

  /// The one network follows the task at hand. Where tasks change with each episode, that is any.
  int task_of_single() {
    return settings_.practice.task_steps > 0 ? curriculum_.active(0)
                                             : random_.below(curriculum_.count());
  }

  bool by_gpi_;
  bool single_;
  std::vector<int> actions_next_;
  std::vector<float> ranks_;
  std::vector<float> sums_;
  std::vector<float> psi_;
};

}  // namespace
}  // namespace deep

Sfdqn Sfdqn::as_published() {
  Sfdqn settings;
  parse_options(
      kName, settings.options(),
      "width=256, activation=tanh, shared_head=0, standardize=0, clip=0, step_size=0.001, "
      "weight_decay=0, target_interval=1000, task_steps=200000, next_action=gpi");
  return settings;
}

Options Sfdqn::options() {
  Options all = ReplaySettings::options();
  all.push_back({"next_action",
                 &next_action,
                 {},
                 "own: each network's best for its task; gpi: the best of all networks"});
  all.push_back(
      {"single", &single, kUnitInterval, "1 keeps one network for all tasks, and so has no GPI"});
  return all;
}

std::unique_ptr<ReplayAgent> Sfdqn::make(const Space& space, std::uint64_t seed) const {
  check_options(kName, Sfdqn(*this).options());
  if (next_action != "own" && next_action != "gpi") {
    throw InputError(
        fmt::format("{}.next_action is {:?}; it must be own or gpi", kName, next_action));
  }
  space.check();
  const deep::TorchScope scope;
  return std::make_unique<deep::SfdqnLearner>(*this, space, successor::Curriculum(space, practice),
                                              seed);
}

Dataset with_features(const Space& space, const Tape& tape, Matrix<double> training_tasks,
                      const std::function<void(const Transition&, std::span<float> phi)>& write) {
  if (training_tasks.data.empty()) throw InputError("new features need at least one training task");
  Space changed = space;
  changed.signals = {space.signals.front(),
                     {std::string(Space::kPhi), static_cast<int>(training_tasks.columns)}};
  changed.training_tasks = std::move(training_tasks);
  changed.test_tasks = {};
  changed.dynamics = nullptr;
  changed.check();
  deep::check_tape(space, tape);

  Dataset result{changed, Tape(changed)};
  std::vector<float> signals(changed.signal_count());
  for (std::size_t i = 0; i < tape.size(); ++i) {
    Transition transition = tape[i];
    signals[0] = transition.signals[0];
    write(transition, std::span(signals).subspan(1));
    transition.signals = signals;
    result.tape.push(transition);
  }
  return result;
}

}  // namespace erelong
