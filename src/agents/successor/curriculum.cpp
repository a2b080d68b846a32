#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "agents/successor/rows.h"
#include "erelong/agents/successor.h"
#include "erelong/agents/tape.h"
#include "erelong/base/error.h"

namespace erelong::successor {

Options Practice::options() {
  return {
      {"epsilon", &epsilon, kUnitInterval, "the chance of a random action in training"},
      {"task_steps", &task_steps, kNotNegative,
       "steps on each training task in turn; 0 moves on with each episode"},
  };
}

Curriculum::Curriculum(const Space& space, const Practice& practice)
    : practice_(practice),
      phi_{space.channel(Space::kPhi).start, sizes_of(space).features},
      own_fit_(phi_.width),
      active_(space.copies),
      turn_steps_(space.copies) {
  const Matrix<double>& given = space.training_tasks;
  if (space.channel(Space::kPhi).width == 0) {
    weights_ = {1, 1, {1}};
  } else if (given.rows > 0) {
    weights_ = {given.rows, given.columns, {given.data.begin(), given.data.end()}};
  } else {
    own_ = phi_.width <= kMostUnitTasks ? phi_.width : 0;
    weights_ = Matrix<float>::zeros(own_ + 1, phi_.width);
    for (int task = 0; task < own_; ++task) weights_(task, task) = 1;
  }
  for (int copy = 0; copy < space.copies && practice.task_steps == 0; ++copy) {
    active_[copy] = copy % count();
  }
}

int Curriculum::begun() const {
  if (practice_.task_steps == 0) return count();
  return static_cast<int>(
      std::min<std::int64_t>(count(), own_fit_.samples() / practice_.task_steps + 1));
}

float Curriculum::reward(int task, const Transition& transition) const {
  return task == own_ ? transition.signals[0] : worth(phi(transition).data(), weights_.row(task));
}

void Curriculum::advance(const Step& step) {
  own_fit_.add(phi(step.transition), step.transition.signals[0]);
  const auto steps = static_cast<std::uint64_t>(own_fit_.samples());
  // A solve costs features³, so this often it adds no more than the sums do.
  const std::uint64_t interval = std::max(256, 4 * features());
  if (own_ >= 0 && (std::has_single_bit(steps) || steps % interval == 0)) {
    std::ranges::copy(own_fit_.weights(), weights_.row(own_).begin());
  }
  if (practice_.task_steps > 0) {
    if (steps % practice_.task_steps != 0) return;
    std::ranges::fill(active_, static_cast<std::int32_t>(steps / practice_.task_steps % count()));
  } else if (step.transition.ending != Ending::continues ||
             ++turn_steps_[step.copy] == kLongestTurn) {
    turn_steps_[step.copy] = 0;
    active_[step.copy] = (active_[step.copy] + 1) % count();
  }
}

Choice Curriculum::choose(std::span<const float> values, Random& random) const {
  const auto actions = static_cast<int>(values.size());
  const int best = best_action(values, random);
  const int action = random.uniform() < practice_.epsilon ? random.below(actions) : best;
  const auto ties = static_cast<double>(std::ranges::count(values, values[best]));
  if (ties == 0) return {action, 1.0F / static_cast<float>(actions)};
  const double greedy = values[action] == values[best] ? (1 - practice_.epsilon) / ties : 0;
  return {action, static_cast<float>(greedy + practice_.epsilon / actions)};
}

PolicyOptions Curriculum::with_task(PolicyOptions options) const {
  if (!options.task.empty()) return options;
  const bool reward_is_phi = phi_.start == 0;
  options.task = reward_is_phi ? std::vector<double>{1} : own_fit_.weights();
  return options;
}

std::vector<double> Curriculum::fit(const Tape& samples, std::span<const double> rewards) const {
  if (samples.size() != rewards.size()) {
    throw InputError(
        fmt::format("there are {} rewards for {} transitions", rewards.size(), samples.size()));
  }
  std::vector<float> rows;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const std::span<const float> row = phi(samples[i]);
    rows.insert(rows.end(), row.begin(), row.end());
  }
  std::vector<double> task = fit_reward(rows, rewards);
  // The rewards say nothing of a feature that never showed.
  for (std::size_t k = 0; k < task.size(); ++k) {
    bool showed = false;
    for (std::size_t at = k; at < rows.size(); at += task.size()) showed |= rows[at] != 0;
    if (!showed && all_agree(weights_, k)) task[k] = weights_(0, k);
  }
  return task;
}

void Curriculum::carry(const Fields& fields) {
  fields("weights", weights_);
  own_fit_.carry(fields.under("own_fit"));
  fields("active", active_);
  fields("turn_steps", turn_steps_);
  const auto below = [](int end) { return [end](std::int32_t n) { return n >= 0 && n < end; }; };
  fields.expect(std::ranges::all_of(active_, below(begun())), "active");
  fields.expect(std::ranges::all_of(turn_steps_, below(kLongestTurn)), "turn_steps");
}

}  // namespace erelong::successor
