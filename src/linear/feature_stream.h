#pragma once

#include <string>
#include <vector>

#include "erelong/base/checkpoint.h"
#include "erelong/gvf/transition.h"
#include "linear/kernels/panel.h"

namespace erelong {

/// The recent features, in the form that the kernels read: a ring of slots, each with its products
/// with the slots before it and, where that is shorter, its difference from the last one.
class FeatureStream {
 public:
  struct Shape {
    int features = 0;
    /// Features of the other kind are converted.
    bool sparse = false;
    int block = 1;
    /// How many slots may be pushed before the panels must catch up.
    int batch = 1;
  };

  /// A stream at slot `now`, whose features so far are all zero.
  FeatureStream(Shape shape, std::int64_t now);
  FeatureStream(const FeatureStream&) = delete;
  FeatureStream& operator=(const FeatureStream&) = delete;
  ~FeatureStream() = default;

  [[nodiscard]] const kernels::Stream& view() const { return view_; }
  [[nodiscard]] std::int64_t now() const { return now_; }
  [[nodiscard]] const kernels::Slot& slot(std::int64_t number) const {
    return slots_[number & view_.mask];
  }
  [[nodiscard]] int batch() const { return batch_; }

  /// Moves on to the next slot. Returns the tick that leads there, for the caller to fill in.
  kernels::Tick& push(const Observation& features);
  /// Prepares one of `batch` candidates for the next slot, without moving on.
  const kernels::Slot& stage(const Observation& features, int candidate);
  /// Pushes a slot of another stream.
  void push(const kernels::Slot& other);

  /// Saves the slots that a block can reach back to.
  void save(Checkpoint& checkpoint, const std::string& prefix) const;
  /// Pushes the saved slots, which are `block` + 1.
  void restore(const Checkpoint& checkpoint, const std::string& prefix);

 private:
  struct Sparse {
    std::vector<kernels::Entry> entries;
    std::vector<kernels::Entry> changes;
    bool binary = true;
  };

  void stage_dense(const Observation& features, std::size_t position);
  void stage_sparse(const Observation& features, std::size_t position, bool follows);
  void reserve(std::size_t active);
  void find_changes(std::size_t position);
  [[nodiscard]] float* gram(std::size_t position) { return &grams_[position * (view_.block + 1)]; }

  int features_;
  int batch_;
  std::int64_t now_;
  kernels::Stream view_;
  std::vector<kernels::Slot> slots_;
  std::vector<kernels::Tick> ticks_;
  std::vector<float> grams_;
  std::vector<float> dense_;
  std::vector<Sparse> sparse_;
  /// Sparse features, spread out while a slot is staged, and otherwise all zero.
  std::vector<float> spread_;
  std::vector<kernels::Entry> scratch_;
  std::size_t most_active_ = 0;
};

}  // namespace erelong
