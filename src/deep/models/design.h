#pragma once

#include <cstdint>
#include <vector>

#include "erelong/deep/dynamic_sf.h"

namespace erelong::deep::models {

enum class EncoderKind : std::uint8_t { none, dense, convolutional };
enum class ModelKind : std::uint8_t { feed_forward, residual, recurrent, generative };

/// What the settings come to in one space.
struct Design {
  /// Up to this many discrete states are read one-hot, and modelled as a choice among them.
  static constexpr int kMostOneHotStates = 1024;
  /// The products in a sketch grow with the square of its inputs.
  static constexpr int kMostSketchedInputs = 16;
  static constexpr int kMostSketchedActions = 64;

  /// Throws InputError for settings that do not suit each other or the space.
  Design(DynamicSf given, const Space& space);

  [[nodiscard]] bool has_latent() const { return encoder != EncoderKind::none; }

  DynamicSf settings;
  bool learns_features = false;
  EncoderKind encoder = EncoderKind::none;
  ModelKind model = ModelKind::residual;
  /// The space as an InputMap should read it.
  Space reading;
  /// Whether observations are plain vectors, which are standardised.
  bool vectors = false;
  /// Whether the model's state is a discrete state, one-hot.
  bool categorical = false;
  /// Whether the model and the head start from a Sketch.
  bool sketched = false;
  int actions = 0;
  int inputs = 0;
  /// The numbers in an encoded observation, and in what a recurrent model keeps beside it.
  int state = 0;
  int hidden = 0;
  /// What the head predicts: the entries of φ, or the training tasks' rewards.
  int targets = 0;
  /// The length of a window of training.
  int unroll = 1;
};

}  // namespace erelong::deep::models
