#pragma once

#include <array>
#include <string>
#include <vector>

#include "erelong/linear/feature_map.h"

namespace erelong {

/// Runs a feature map along a stream. It notices when a transition starts where the last one ended,
/// so that each observation is encoded, and enters a map's memory, only once.
class Encoder {
 public:
  struct Encoded {
    Observation x;
    Observation x_next;
    /// x is not the last transition's x_next.
    bool jumps;
  };

  explicit Encoder(FeatureMap map);

  [[nodiscard]] const FeatureMap& map() const { return map_; }
  /// Whether `observation` is the x_next of a transition that continued.
  [[nodiscard]] bool is_at(const Observation& observation) const;

  /// The results last until the next call, and no longer than the transition's own data.
  Encoded advance(const Transition& transition);
  /// Encodes one more observation, whatever came before.
  Observation observe(const Observation& observation);
  /// Encodes the first observation of a transition.
  Observation begin(const Observation& observation);

  void save(Checkpoint& checkpoint, const std::string& prefix) const;
  void restore(const Checkpoint& checkpoint, const std::string& prefix);

 private:
  FeatureMap map_;
  bool continues_ = false;
  bool last_is_sparse_ = false;
  FeatureBuffer last_;
  std::vector<double> memory_;
  /// The memory from before the last observation, with which it can be encoded again.
  std::vector<double> earlier_memory_;

  std::array<FeatureBuffer, 2> buffers_;
  int newest_ = 0;
  /// The features of the last observation. They point into a buffer, so a copy cannot use them.
  struct Cached {
    Cached() = default;
    Cached(const Cached& /*other*/) {}
    Cached& operator=(const Cached& other) {
      if (this != &other) valid = false;
      return *this;
    }
    ~Cached() = default;

    Observation features;
    bool valid = false;
  } cached_;
};

}  // namespace erelong
