#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "erelong/base/checkpoint.h"
#include "erelong/gvf/transition.h"

namespace erelong {

/// Room for one feature vector, from `FeatureMap::buffer`.
struct FeatureBuffer {
  std::vector<float> values;
  std::vector<std::int32_t> indexes;
  std::vector<float> scratch;
};

/// Turns an observation into features. It is immutable, and cheap to copy: a map that remembers
/// the past keeps its memory with the caller. The built-in maps are in features.h.
class FeatureMap {
 public:
  /// What an observation must be.
  enum class Input : std::uint8_t {
    features,  ///< the caller's own features, dense or sparse
    state,     ///< one index
    values,    ///< a dense vector
  };

  class Definition;

  /// Larger maps are refused.
  static constexpr int kMostFeatures = 1 << 28;
  /// The most values or indexes that a built-in map may give for one observation.
  static constexpr int kMostActive = 1 << 22;

  /// The caller's own `size` features, which pass through unchanged.
  FeatureMap(int size);
  explicit FeatureMap(std::shared_ptr<const Definition> definition);

  [[nodiscard]] Input input() const;
  /// The length of an observation; for discrete states, their number.
  [[nodiscard]] int inputs() const;
  /// The number of features.
  [[nodiscard]] int size() const;
  /// The number of values or indexes that `encode` gives; for the caller's own features, `size`.
  [[nodiscard]] int active() const;
  /// Whether `encode` always gives indexes alone.
  [[nodiscard]] bool binary() const;
  /// The length of the memory. All zeros means that nothing has been seen.
  [[nodiscard]] int memory_size() const;

  /// Throws InputError, starting with `name`, for a wrong kind or length, an index out of range or
  /// a number that is not finite.
  void check(const Observation& observation, std::string_view name) const;

  [[nodiscard]] FeatureBuffer buffer() const;
  /// The features of a checked observation, after moving `memory` on by it. The result borrows
  /// from `buffer` or from `observation`. Allocates nothing.
  Observation encode(const Observation& observation, std::span<double> memory,
                     FeatureBuffer& buffer) const;

  void save(Checkpoint& checkpoint, const std::string& prefix) const;
  static FeatureMap load(const Checkpoint& checkpoint, const std::string& prefix);

  [[nodiscard]] const Definition& definition() const { return *definition_; }

 private:
  std::shared_ptr<const Definition> definition_;
};

/// One line for people to read.
std::string to_string(const FeatureMap& map);

}  // namespace erelong
