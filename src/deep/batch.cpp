#include "deep/batch.h"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <cmath>

#include "erelong/base/error.h"

namespace erelong::deep {

InputMap::InputMap(const Space& space) {
  if (space.states > 0) {
    features_ = features_of(space);
    width_ = features_->size();
    if (features_->memory_size() > 0) {
      throw InputError("a network cannot read features that remember the past");
    }
    if (width_ > kMostFeatures) {
      throw InputError(fmt::format(
          "a network can read at most {} features of a discrete state, and these have {}; use a "
          "tabular agent, or observe a vector",
          kMostFeatures, width_));
    }
    return;
  }
  width_ = space.inputs();
  if (space.shape.size() == 3) image_shape_ = space.shape;
  // Environments write huge numbers, such as the largest float, to mean that there is no bound.
  constexpr double kWidestRange = 1e6;
  for (int i = 0; i < width_; ++i) {
    const double range = space.high[i] - space.low[i];
    const bool bounded = range > 0 && range <= kWidestRange;
    const double unit = image_shape_.empty() ? range / 2 : range;
    centers_.push_back(bounded ? static_cast<float>(space.high[i] - unit) : 0);
    scales_.push_back(bounded ? static_cast<float>(1 / unit) : 1);
  }
}

void InputMap::write(const Observation& x, std::span<float> row) const {
  if (!features_) {
    for (int i = 0; i < width_; ++i) row[i] = (x.values[i] - centers_[i]) * scales_[i];
    return;
  }
  FeatureBuffer buffer = features_->buffer();
  std::ranges::fill(row, 0);
  spread(features_->encode(x, {}, buffer), row.data());
}

void check_tape(const Space& space, const Tape& tape) {
  const auto sound = [](std::span<const float> numbers, int count) {
    return std::ssize(numbers) == count &&
           std::ranges::all_of(numbers, [](float x) { return std::isfinite(x); });
  };
  const auto fits = [&](const Observation& x) {
    if (space.states == 0) return sound(x.values, space.inputs());
    return x.indexes.size() == 1 && x.indexes[0] >= 0 && x.indexes[0] < space.states;
  };
  for (std::size_t i = 0; i < tape.size(); ++i) {
    const Transition transition = tape[i];
    if (!fits(transition.x) || !fits(transition.x_next) || transition.action < 0 ||
        transition.action >= space.actions || !sound(transition.signals, space.signal_count())) {
      throw InputError(fmt::format(
          "transition {} is not of the space that the agent was made for, or has a number that is "
          "not finite",
          i));
    }
  }
}

void Batch::draw(const Tape& tape, const InputMap& inputs, int count, Random& random) {
  const int size = static_cast<int>(std::min<std::size_t>(tape.size(), INT_MAX));
  indexes.resize(count);
  for (std::size_t& index : indexes) index = random.below(size);
  gather(tape, inputs);
}

void Batch::gather(const Tape& tape, const InputMap& inputs) {
  const std::size_t rows = indexes.size();
  const auto shape = [rows](Matrix<float>& matrix, std::size_t columns) {
    matrix.rows = rows;
    matrix.columns = columns;
    matrix.data.resize(rows * columns);
  };
  shape(x, inputs.width());
  shape(x_next, inputs.width());
  shape(signals, rows > 0 ? tape[indexes[0]].signals.size() : 0);
  actions.resize(rows);
  endings.resize(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    const Transition transition = tape[indexes[row]];
    inputs.write(transition.x, x.row(row));
    inputs.write(transition.x_next, x_next.row(row));
    std::ranges::copy(transition.signals, signals.row(row).begin());
    actions[row] = transition.action;
    endings[row] = transition.ending;
  }
}

}  // namespace erelong::deep
