#include "linear/encoder.h"

#include <algorithm>
#include <cstring>

namespace erelong {
namespace {

template <class T>
bool same_bits(std::span<const T> a, const std::vector<T>& b) {
  return a.size() == b.size() &&
         (a.empty() || std::memcmp(a.data(), b.data(), a.size_bytes()) == 0);
}

}  // namespace

Encoder::Encoder(FeatureMap map)
    : map_(std::move(map)),
      memory_(map_.memory_size()),
      earlier_memory_(memory_),
      buffers_{map_.buffer(), map_.buffer()} {}

bool Encoder::is_at(const Observation& observation) const {
  return continues_ && observation.sparse == last_is_sparse_ &&
         same_bits(observation.values, last_.values) &&
         same_bits(observation.indexes, last_.indexes);
}

Observation Encoder::observe(const Observation& observation) {
  if (map_.input() == FeatureMap::Input::features) return observation;
  earlier_memory_ = memory_;
  newest_ = 1 - newest_;
  return map_.encode(observation, memory_, buffers_[newest_]);
}

Observation Encoder::begin(const Observation& observation) {
  if (!continues_) {
    std::ranges::fill(memory_, 0);
  } else if (!memory_.empty() && is_at(observation)) {
    memory_ = earlier_memory_;
  }
  return observe(observation);
}

Encoder::Encoded Encoder::advance(const Transition& transition) {
  const bool jumps = !is_at(transition.x);
  const Observation x = !jumps && cached_.valid ? cached_.features : begin(transition.x);
  cached_.features = observe(transition.x_next);
  // A map may hand back the caller's own data, which will be gone by the next call.
  const FeatureBuffer& buffer = buffers_[newest_];
  cached_.valid = cached_.features.sparse ? cached_.features.indexes.data() == buffer.indexes.data()
                                          : cached_.features.values.data() == buffer.values.data();
  continues_ = transition.ending == Ending::continues;
  last_is_sparse_ = transition.x_next.sparse;
  last_.values.assign(transition.x_next.values.begin(), transition.x_next.values.end());
  last_.indexes.assign(transition.x_next.indexes.begin(), transition.x_next.indexes.end());
  return {x, cached_.features, jumps};
}

void Encoder::save(Checkpoint& checkpoint, const std::string& prefix) const {
  checkpoint.put_integer(prefix + "continues", continues_ ? 1 : 0);
  checkpoint.put_integer(prefix + "sparse", last_is_sparse_ ? 1 : 0);
  checkpoint.put_tensor<float>(prefix + "values", last_.values);
  checkpoint.put_tensor<std::int32_t>(prefix + "indexes", last_.indexes);
  checkpoint.put_tensor<double>(prefix + "memory", memory_);
  checkpoint.put_tensor<double>(prefix + "earlier_memory", earlier_memory_);
}

void Encoder::restore(const Checkpoint& checkpoint, const std::string& prefix) {
  const auto assign = [](auto& to, auto from) { to.assign(from.begin(), from.end()); };
  continues_ = checkpoint.integer(prefix + "continues", 0, 1) == 1;
  last_is_sparse_ = checkpoint.integer(prefix + "sparse", 0, 1) == 1;
  assign(last_.values, checkpoint.tensor<float>(prefix + "values"));
  assign(last_.indexes, checkpoint.tensor<std::int32_t>(prefix + "indexes"));
  assign(memory_, checkpoint.tensor<double>(prefix + "memory", memory_.size()));
  assign(earlier_memory_, checkpoint.tensor<double>(prefix + "earlier_memory", memory_.size()));
}

}  // namespace erelong
