#pragma once

#include <optional>
#include <span>
#include <vector>

#include "erelong/agents/tape.h"
#include "erelong/base/matrix.h"
#include "erelong/base/random.h"

namespace erelong::deep {

/// Turns an observation into the row that a network reads. An entry with bounds is scaled to
/// [-1, 1], or in an image to [0, 1]; one without is left as it is. A discrete state becomes the
/// space's features, which are one-hot unless it has its own.
class InputMap {
 public:
  static constexpr int kMostFeatures = 1 << 16;

  /// Throws InputError for discrete states with more than `kMostFeatures` features.
  explicit InputMap(const Space& space);

  [[nodiscard]] int width() const { return width_; }
  /// {channels, height, width}; empty unless observations are images.
  [[nodiscard]] const std::vector<int>& image_shape() const { return image_shape_; }

  /// Threads may call it.
  void write(const Observation& x, std::span<float> row) const;

 private:
  int width_ = 0;
  std::vector<int> image_shape_;
  std::vector<float> centers_;
  std::vector<float> scales_;
  std::optional<FeatureMap> features_;
};

/// Throws InputError unless every transition fits the space, and all its numbers are finite.
void check_tape(const Space& space, const Tape& tape);

/// Transitions of a Tape, a row for each. It keeps its memory from one use to the next.
struct Batch {
  /// So many, uniformly and with replacement, from a tape that is not empty.
  void draw(const Tape& tape, const InputMap& inputs, int count, Random& random);
  /// Those that `indexes` names.
  void gather(const Tape& tape, const InputMap& inputs);

  [[nodiscard]] int size() const { return static_cast<int>(indexes.size()); }

  std::vector<std::size_t> indexes;
  Matrix<float> x;
  Matrix<float> x_next;
  Matrix<float> signals;
  std::vector<int> actions;
  std::vector<Ending> endings;
};

}  // namespace erelong::deep
