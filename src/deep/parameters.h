#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "deep/tensors.h"
#include "erelong/base/fields.h"

namespace erelong::deep {

/// Where a network's weights lie among the Parameters, and in every copy of them.
struct Block {
  int index = 0;
  std::int64_t offset = 0;
  std::int64_t size = 0;
};

/// The weights of any number of networks in one buffer, and their gradients in another, so that an
/// optimiser's step or a target's refresh is one pass. A network is only a layout: it is told which
/// Parameters to use in each call.
class Parameters {
 public:
  /// Past this many numbers, `check_room` refuses.
  static constexpr std::int64_t kMost = std::int64_t{1} << 28;

  explicit Parameters(Device device = at::kCPU);
  Parameters(Parameters&&) = default;
  Parameters& operator=(Parameters&&) = default;

  /// Throws InputError unless so many more numbers fit.
  void check_room(double count) const;
  /// Appends a tensor, of which `padding` numbers are zeros that never count. Add all of them
  /// before making an optimiser or a frozen copy.
  Block add(std::span<const float> values, at::IntArrayRef shape, std::int64_t padding = 0);

  /// The tensor of a block, for use in any of libtorch's operators.
  const Tensor& operator[](const Block& block) const { return blocks_[block.index]; }
  [[nodiscard]] const Tensor& values() const { return values_; }
  /// Undefined in a frozen copy.
  [[nodiscard]] const Tensor& gradients() const { return gradients_; }
  [[nodiscard]] Device device() const { return values_.device(); }
  /// How many numbers are learned.
  [[nodiscard]] std::int64_t count() const { return count_; }

  /// A copy that gets no gradients, such as a target network. They still flow through it.
  [[nodiscard]] Parameters frozen() const;
  /// Moves `share` of the way to `source`, which has the same layout.
  void follow(const Parameters& source, double share = 1);

  /// Between steps the gradients are zero, so only the values are carried.
  void carry(const Fields& fields);

 private:
  void make_views();

  Tensor values_;
  Tensor gradients_;
  std::int64_t count_ = 0;
  std::vector<std::pair<Block, std::vector<std::int64_t>>> layout_;
  std::vector<Tensor> blocks_;
};

/// Carries a contiguous float tensor on any device.
void carry_tensor(const Fields& fields, const std::string& name, const Tensor& tensor);

struct AdamSettings {
  double step_size = 1e-3;
  /// Decoupled, as in AdamW.
  double weight_decay = 0;
  /// The step size falls in a line over so many steps, to `final_share` of itself. 0 keeps it.
  std::int64_t decay_steps = 0;
  double final_share = 0;
  /// A longer gradient is shortened to this. 0 sets no limit.
  double max_norm = 0;
  double mean_decay = 0.9;
  double square_decay = 0.999;
  double epsilon = 1e-8;
};

/// Adam (Kingma and Ba 2015) and AdamW (Loshchilov and Hutter 2019), in one pass over the buffers.
class Adam {
 public:
  Adam(const Parameters& parameters, const AdamSettings& settings);

  /// Takes a step and clears the gradients. When they are not finite it only clears them, and
  /// returns false.
  bool step(Parameters& parameters);
  /// The same step by libtorch's operators, which is how it runs on CUDA.
  bool plain_step(Parameters& parameters);

  [[nodiscard]] std::int64_t steps() const { return steps_; }
  /// That of the next step.
  [[nodiscard]] double step_size() const;

  void carry(const Fields& fields);

 private:
  bool advance(Parameters& parameters, bool fused);

  AdamSettings settings_;
  std::int64_t steps_ = 0;
  Tensor means_;
  Tensor squares_;
};

}  // namespace erelong::deep
