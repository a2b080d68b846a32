#include "erelong/envs/simulation.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "erelong/base/error.h"

namespace erelong {

Simulation::Simulation(Space space, int time_limit)
    : Environment(std::move(space)),
      dynamics_(this->space().dynamics.get()),
      time_limit_(time_limit),
      discrete_(this->space().states > 0) {
  if (dynamics_ == nullptr) throw InputError("a simulation needs a space with dynamics");
  if (time_limit < 0) throw InputError("time_limit must not be negative");
  const std::size_t copies = this->space().copies;
  states_ = Matrix<double>::zeros(copies, dynamics_->state_size());
  ages_.resize(copies);
  indexes_.resize(copies * slots);
  values_ = Matrix<float>::zeros(copies * slots, this->space().inputs());
  signals_ = Matrix<float>::zeros(copies, this->space().signal_count());
  for (int copy = 0; copy < this->space().copies; ++copy) {
    observations_.push_back(view(copy, current));
    steps_.push_back(
        {copy, {view(copy, left), signals_.row(copy), view(copy, reached), Ending::continues}});
  }
  reset(0);
}

Observation Simulation::view(int copy, Slot slot) const {
  const std::size_t row = std::size_t{slots} * copy + slot;
  if (discrete_) return std::span(&indexes_[row], 1);
  return values_.row(row);
}

inline void Simulation::observe(int copy, Slot slot) {
  const std::size_t row = std::size_t{slots} * copy + slot;
  if (discrete_) {
    indexes_[row] = static_cast<std::int32_t>(states_(copy, 0));
  } else {
    dynamics_->observe(states_.row(copy), values_.row(row));
  }
}

inline void Simulation::duplicate(int copy, Slot from, Slot to) {
  const std::size_t first = std::size_t{slots} * copy;
  if (discrete_) {
    indexes_[first + to] = indexes_[first + from];
  } else {
    std::ranges::copy(values_.row(first + from), values_.row(first + to).begin());
  }
}

[[gnu::noinline]] void Simulation::restart(int copy) {
  dynamics_->start(states_.row(copy), random_);
  ages_[copy] = 0;
  observe(copy, current);
}

void Simulation::reset(std::uint64_t seed) {
  random_ = Random(seed);
  for (int copy = 0; copy < space().copies; ++copy) restart(copy);
}

[[gnu::flatten]] std::span<const Step> Simulation::step(std::span<const Choice> choices) {
  check_choices(space(), choices);
  const auto advance = [&](int copy) {
    Transition& transition = steps_[copy].transition;
    transition.action = choices[copy].action;
    transition.behaviour = choices[copy].probability;
    duplicate(copy, current, left);
    const bool terminates =
        dynamics_->step(states_.row(copy), transition.action, signals_.row(copy), random_);
    observe(copy, reached);
    if (terminates || ++ages_[copy] == time_limit_) {
      transition.ending = terminates ? Ending::terminates : Ending::truncated;
      restart(copy);
    } else {
      transition.ending = Ending::continues;
      duplicate(copy, reached, current);
    }
  };
  // With one copy, every row's place is a constant.
  if (choices.size() == 1) {
    advance(0);
  } else {
    for (int copy = 0; copy < space().copies; ++copy) advance(copy);
  }
  return steps_;
}

bool Simulation::carry(const Fields& fields) {
  fields("random", random_);
  fields("states", states_);
  fields("ages", ages_);
  if (!fields.is_reading()) return true;
  fields.expect(std::ranges::all_of(states_.data, [](double x) { return std::isfinite(x); }),
                "states");
  for (int copy = 0; copy < space().copies; ++copy) {
    const double index = discrete_ ? states_(copy, 0) : 0;
    fields.expect(!discrete_ || (index >= 0 && index < space().states), "states");
    fields.expect(ages_[copy] >= 0 && (time_limit_ == 0 || ages_[copy] < time_limit_), "ages");
    observe(copy, current);
  }
  return true;
}

}  // namespace erelong
