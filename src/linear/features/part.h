#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "erelong/base/checkpoint.h"
#include "erelong/linear/feature_map.h"

namespace erelong::maps {

/// One built-in map. A FeatureMap is a list of these, side by side.
class Part {
 public:
  struct Shape {
    FeatureMap::Input input = FeatureMap::Input::values;
    int inputs = 0;
    int size = 0;
    /// The number of indexes or values that it writes.
    int active = 0;
    /// A binary part writes only indexes, and any other only values.
    bool binary = false;
    int memory_size = 0;
    int scratch_size = 0;
  };

  /// A part's share of the caller's storage. Its indexes count from 0.
  struct Room {
    float* values;
    std::int32_t* indexes;
    double* memory;
    float* scratch;
  };

  Part() = default;
  Part(const Part&) = delete;
  Part& operator=(const Part&) = delete;
  virtual ~Part() = default;

  [[nodiscard]] const Shape& shape() const { return shape_; }
  /// The name of its struct in features.h, which also marks it in a checkpoint.
  [[nodiscard]] virtual std::string_view name() const = 0;
  /// Its main settings, for people to read.
  [[nodiscard]] virtual std::string settings() const = 0;
  virtual void encode(const Observation& observation, const Room& room) const = 0;
  virtual void save(Checkpoint& checkpoint, const std::string& prefix) const = 0;

 protected:
  void set_shape(const Shape& shape) { shape_ = shape; }

 private:
  Shape shape_;
};

FeatureMap to_map(std::shared_ptr<const Part> part);

/// Throws InputError, naming `owner.name`, unless `value` lies in [low, high].
void check_setting(std::string_view owner, std::string_view name, double value, double low,
                   double high);

/// A count that may be absurd, as an int. Throws InputError, ending in `advice`, past `most`.
int checked_count(std::string_view owner, double count, std::string_view of_what, int most,
                  std::string_view advice);

/// A saved int. The part's constructor checks its range.
int load_int(const Checkpoint& checkpoint, const std::string& name);

template <TensorElement T>
std::vector<T> load_list(const Checkpoint& checkpoint, const std::string& name) {
  const std::span<const T> list = checkpoint.tensor<T>(name);
  return {list.begin(), list.end()};
}

FeatureMap load_one_hot(const Checkpoint& checkpoint, const std::string& prefix);
FeatureMap load_feature_table(const Checkpoint& checkpoint, const std::string& prefix);
FeatureMap load_index_table(const Checkpoint& checkpoint, const std::string& prefix);
FeatureMap load_tile_coding(const Checkpoint& checkpoint, const std::string& prefix);
FeatureMap load_fourier(const Checkpoint& checkpoint, const std::string& prefix);
FeatureMap load_radial_basis(const Checkpoint& checkpoint, const std::string& prefix);
FeatureMap load_memory_traces(const Checkpoint& checkpoint, const std::string& prefix);

}  // namespace erelong::maps
