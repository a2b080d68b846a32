#include "erelong/agents/feature_reader.h"

#include <algorithm>
#include <utility>

namespace erelong {
namespace {

constexpr std::size_t kMostListedFeatures = 1 << 22;

/// Features that pass through a map borrow from the environment, whose next step overwrites them.
Observation kept_in(FeatureBuffer& buffer, const Observation& x, Observation features) {
  if (!features.values.empty() && features.values.data() == x.values.data()) {
    buffer.values.assign(features.values.begin(), features.values.end());
    features.values = buffer.values;
  }
  if (!features.indexes.empty() && features.indexes.data() == x.indexes.data()) {
    buffer.indexes.assign(features.indexes.begin(), features.indexes.end());
    features.indexes = buffer.indexes;
  }
  return features;
}

}  // namespace

FeatureReader::FeatureReader(const Space& space, int copies)
    : map_(features_of(space)),
      size_(map_.size()),
      active_(map_.active()),
      copies_(copies, {.buffers = {map_.buffer(), map_.buffer()}}),
      memories_(Matrix<double>::zeros(copies, map_.memory_size())),
      scratch_(map_.memory_size()) {
  if (!map_.binary() || !scratch_.empty() || space.states * active_ > kMostListedFeatures) return;
  FeatureBuffer buffer = map_.buffer();
  for (std::int32_t state = 0; state < space.states; ++state) {
    const Observation features = map_.encode(std::span(&state, 1), {}, buffer);
    if (features.indexes.size() != active_) {
      table_.clear();
      return;
    }
    table_.insert(table_.end(), features.indexes.begin(), features.indexes.end());
  }
}

Observation FeatureReader::of(const Observation& x, FeatureBuffer& buffer) const {
  if (!table_.empty()) return listed(x);
  if (buffer.values.empty() && buffer.indexes.empty()) buffer = map_.buffer();
  std::vector<double> memory(scratch_.size());
  return kept_in(buffer, x, map_.encode(x, memory, buffer));
}

Observation FeatureReader::encode_now(int copy, const Observation& x) {
  Copy& state = copies_[copy];
  if (std::exchange(state.next_is_known, false)) {
    std::swap(state.buffers[0], state.buffers[1]);
    return state.next;
  }
  std::ranges::copy(memories_.row(copy), scratch_.begin());
  return kept_in(state.buffers[0], x, map_.encode(x, scratch_, state.buffers[0]));
}

Observation FeatureReader::encode_next(const Step& step) {
  Copy& state = copies_[step.copy];
  const Transition& transition = step.transition;
  state.next_is_known = transition.ending == Ending::continues;
  if (!scratch_.empty()) {
    const std::span<double> memory = memories_.row(step.copy);
    map_.encode(transition.x, memory, state.buffers[1]);
    std::ranges::copy(memory, scratch_.begin());
    if (!state.next_is_known) std::ranges::fill(memory, 0.0);
  }
  return kept_in(state.buffers[1], transition.x_next,
                 map_.encode(transition.x_next, scratch_, state.buffers[1]));
}

void FeatureReader::interrupt() {
  for (Copy& state : copies_) state.next_is_known = false;
  std::ranges::fill(memories_.data, 0.0);
}

void FeatureReader::carry(const Fields& fields) {
  if (fields.is_reading()) interrupt();
  if (!scratch_.empty()) fields("memories", memories_);
}

}  // namespace erelong
