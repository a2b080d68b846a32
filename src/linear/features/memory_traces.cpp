// The inputs and their moving averages. The memory is the number of observations seen, and then the
// averages, in double precision so that a long time scale still moves.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "erelong/linear/features.h"
#include "linear/features/part.h"

namespace erelong {
namespace maps {
namespace {

constexpr std::string_view kMemoryName = "MemoryTraces";
/// Smaller averages become 0. An input that stays at 0 would else fade into slow subnormal numbers.
constexpr double kFadedAverage = 1e-30;

class TracesPart final : public Part {
 public:
  explicit TracesPart(const MemoryTraces& traces)
      : time_scales_(traces.time_scales), bias_(traces.bias ? 1 : 0) {
    check_setting(kMemoryName, "inputs", traces.inputs, 1, FeatureMap::kMostActive);
    for (const double scale : time_scales_)
      check_setting(kMemoryName, "time_scales", scale, 1, 1e12);
    const double count = traces.inputs * static_cast<double>(1 + time_scales_.size()) + bias_;
    const int size = checked_count(kMemoryName, count, "features", FeatureMap::kMostActive,
                                   "use fewer inputs or time scales");
    set_shape({.inputs = traces.inputs,
               .size = size,
               .active = size,
               .memory_size = 1 + traces.inputs * static_cast<int>(time_scales_.size())});
  }

  [[nodiscard]] std::string_view name() const override { return kMemoryName; }
  [[nodiscard]] std::string settings() const override {
    return fmt::format("{} inputs, time scales [{}]{}", shape().inputs,
                       fmt::join(time_scales_, ", "), bias_ > 0 ? ", bias" : "");
  }

  void encode(const Observation& observation, const Room& room) const override {
    const std::span<const float> inputs = observation.values;
    const double seen = ++room.memory[0];
    double* averages = room.memory + 1;
    float* next = std::ranges::copy(inputs, room.values).out;
    for (const double scale : time_scales_) {
      const double rate = 1 / std::min(seen, scale);
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        const double moved = averages[i] + rate * (inputs[i] - averages[i]);
        averages[i] = std::abs(moved) < kFadedAverage ? 0 : moved;
      }
      next = std::copy_n(averages, inputs.size(), next);
      averages += inputs.size();
    }
    if (bias_ > 0) *next = 1;
  }

  void save(Checkpoint& checkpoint, const std::string& prefix) const override {
    checkpoint.put_integer(prefix + "inputs", shape().inputs);
    checkpoint.put_tensor<double>(prefix + "time_scales", time_scales_);
    checkpoint.put_integer(prefix + "bias", bias_);
  }

 private:
  std::vector<double> time_scales_;
  /// The number of bias features: 0 or 1.
  int bias_;
};

}  // namespace

FeatureMap load_memory_traces(const Checkpoint& checkpoint, const std::string& prefix) {
  return MemoryTraces{.inputs = load_int(checkpoint, prefix + "inputs"),
                      .time_scales = load_list<double>(checkpoint, prefix + "time_scales"),
                      .bias = checkpoint.integer(prefix + "bias", 0, 1) == 1};
}

}  // namespace maps

MemoryTraces::operator FeatureMap() const {
  return maps::to_map(std::make_shared<maps::TracesPart>(*this));
}

}  // namespace erelong
