#include "linear/feature_stream.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <utility>

#include "erelong/base/error.h"
#include "erelong/linear/feature_map.h"
#include "erelong/linear/recording.h"
#include "linear/dispatch.h"

namespace erelong {
namespace {

using kernels::Entries;
using kernels::Entry;
using kernels::Slot;

Entries view_of(const std::vector<Entry>& entries) {
  return {entries.data(), static_cast<int>(entries.size())};
}

std::span<const Entry> span_of(Entries entries) {
  return {entries.first, entries.first + entries.count};
}

float product(const std::vector<float>& spread, Entries x) {
  std::array<float, 4> sums{};
  int i = 0;
  for (; i + 4 <= x.count; i += 4) {
    for (int j = 0; j < 4; ++j) sums[j] += spread[x.first[i + j].index] * x.first[i + j].value;
  }
  for (; i < x.count; ++i) sums[0] += spread[x.first[i].index] * x.first[i].value;
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/// Moves the spread value at `index` to `*end`, and keeps it there unless it is zero.
void collect(std::vector<float>& spread, std::int32_t index, Entry*& end) {
  const float value = std::exchange(spread[index], 0.0F);
  *end = {index, value};
  end += value != 0 ? 1 : 0;
}

void append(const Slot& slot, int features, FeatureBuffer& to) {
  if (slot.dense != nullptr) to.values.insert(to.values.end(), slot.dense, slot.dense + features);
  for (const Entry& entry : span_of(slot.entries)) {
    to.indexes.push_back(entry.index);
    to.values.push_back(entry.value);
  }
}

Observation observation_of(const FeatureBuffer& buffer, bool sparse) {
  return sparse ? Observation(buffer.indexes, buffer.values) : Observation(buffer.values);
}

}  // namespace

FeatureStream::FeatureStream(Shape shape, std::int64_t now) : features_(shape.features), now_(now) {
  // A full batch may end with a jump and a step, and the oldest block must still be there.
  const int spare = shape.block + 3;
  const std::size_t size = std::bit_ceil<std::size_t>(shape.batch + spare);
  batch_ = static_cast<int>(size) - spare;
  slots_.resize(size);
  ticks_.resize(size);
  view_ = {slots_.data(), ticks_.data(), static_cast<std::int64_t>(size) - 1, shape.block,
           shape.sparse};
  grams_.resize(size * (shape.block + 1));
  if (shape.sparse) {
    sparse_.resize(size);
    spread_.resize(features_);
  } else {
    dense_.resize(size * features_);
  }
  for (std::size_t i = 0; i < size; ++i) {
    slots_[i].gram = gram(i);
    if (!shape.sparse) slots_[i].dense = &dense_[i * features_];
  }
}

kernels::Tick& FeatureStream::push(const Observation& features) {
  stage(features, 0);
  return ticks_[now_++ & view_.mask];
}

void FeatureStream::push(const Slot& other) {
  FeatureBuffer copy;
  append(other, features_, copy);
  push(observation_of(copy, other.dense == nullptr));
}

const Slot& FeatureStream::stage(const Observation& features, int candidate) {
  const std::size_t position = (now_ + 1 + candidate) & view_.mask;
  if (view_.sparse) {
    stage_sparse(features, position, candidate == 0);
  } else {
    stage_dense(features, position);
  }
  return slots_[position];
}

void FeatureStream::stage_dense(const Observation& features, std::size_t position) {
  float* const x = &dense_[position * features_];
  if (features.sparse) std::fill_n(x, features_, 0.0F);
  spread(features, x);
  const auto dense_gram = kernel_set().dense_gram;
  dense_gram(view_, static_cast<std::int64_t>(position), 1, x, features_, gram(position));
  dense_gram(view_, now_, view_.block, x, features_, gram(position) + 1);
}

void FeatureStream::reserve(std::size_t active) {
  if (active <= most_active_) return;
  most_active_ = std::max(active, most_active_ + most_active_ / 2);
  scratch_.resize(2 * most_active_ + 1);
  for (std::size_t i = 0; i < sparse_.size(); ++i) {
    sparse_[i].entries.reserve(most_active_);
    sparse_[i].changes.reserve(most_active_);
    slots_[i].entries = view_of(sparse_[i].entries);
    slots_[i].changes = view_of(sparse_[i].changes);
  }
}

void FeatureStream::stage_sparse(const Observation& features, std::size_t position, bool follows) {
  const auto nonzero = [](float value) { return value != 0; };
  reserve(std::max<std::size_t>(1, features.sparse
                                       ? features.indexes.size()
                                       : std::ranges::count_if(features.values, nonzero)));
  Sparse& own = sparse_[position];
  Slot& slot = slots_[position];

  // Spreading and collecting merges repeated indexes and drops zeros.
  spread(features, spread_.data());
  Entry* end = scratch_.data();
  for (const std::int32_t index : features.indexes) collect(spread_, index, end);
  if (!features.sparse) {
    for (std::int32_t index = 0; index < features_; ++index) collect(spread_, index, end);
  }
  own.entries.assign(scratch_.data(), end);
  slot.entries = view_of(own.entries);
  own.binary = true;
  for (const Entry& entry : own.entries) {
    spread_[entry.index] = entry.value;
    own.binary &= entry.value == 1;
  }

  float* const products = gram(position);
  products[0] = product(spread_, slot.entries);
  for (int j = 0; j < view_.block; ++j) {
    const Slot& later = this->slot(now_ - j + 1);
    products[j + 1] = j > 0 && later.relative && own.binary
                          ? products[j] - product(spread_, later.changes)
                          : product(spread_, this->slot(now_ - j).entries);
  }

  // With x and the last slot binary, they differ in |x| + |last| − 2 x·last features.
  const Sparse& last = sparse_[now_ & view_.mask];
  slot.relative = follows && own.binary && last.binary &&
                  static_cast<float>(last.entries.size()) < 2 * products[1];
  if (slot.relative) {
    find_changes(position);
  } else {
    for (const Entry& entry : own.entries) spread_[entry.index] = 0;
  }
}

void FeatureStream::find_changes(std::size_t position) {
  Sparse& own = sparse_[position];
  Entry* end = scratch_.data();
  for (const Entry& entry : sparse_[now_ & view_.mask].entries) {
    spread_[entry.index] -= 1;
    collect(spread_, entry.index, end);
  }
  for (const Entry& entry : own.entries) collect(spread_, entry.index, end);
  own.changes.assign(scratch_.data(), end);
  slots_[position].changes = view_of(own.changes);
}

void FeatureStream::save(Checkpoint& checkpoint, const std::string& prefix) const {
  FeatureBuffer all;
  std::vector<std::int64_t> offsets{0};
  for (std::int64_t number = now_ - view_.block; number <= now_; ++number) {
    append(slot(number), features_, all);
    offsets.push_back(std::ssize(all.values));
  }
  checkpoint.put_tensor<float>(prefix + "values", all.values);
  checkpoint.put_tensor<std::int32_t>(prefix + "indexes", all.indexes);
  checkpoint.put_tensor<std::int64_t>(prefix + "offsets", offsets);
}

void FeatureStream::restore(const Checkpoint& checkpoint, const std::string& prefix) {
  Observations saved{checkpoint.tensor<float>(prefix + "values"),
                     static_cast<std::size_t>(view_.block) + 1,
                     checkpoint.tensor<std::int64_t>(prefix + "offsets")};
  if (view_.sparse) {
    saved.data = {checkpoint.tensor<std::int32_t>(prefix + "indexes"), saved.data.values};
  }
  saved.check("the saved stream");
  const FeatureMap any_features(features_);
  for (std::size_t row = 0; row < saved.rows; ++row) {
    any_features.check(saved[row], "a saved feature vector");
    push(saved[row]);
  }
}

}  // namespace erelong
