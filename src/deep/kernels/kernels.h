#pragma once

#include <cstdint>

// The CPU's arithmetic for dense networks. Like the Horde's kernels it is compiled once for each
// instruction set, and so takes plain data only.

namespace erelong::deep {

enum class Activation : std::uint8_t { relu, tanh };

inline constexpr int kMostLayers = 8;
/// Rows of weights are padded with zeros to a multiple of this.
inline constexpr int kRowMultiple = 8;

/// A row of `stride` weights for each input, and then one of biases.
struct DenseLayer {
  int inputs;
  int outputs;
  int stride;
  std::int64_t offset;
  std::int64_t size;
};

/// The weights of one group. The heads follow one another, and the shared one comes last.
struct MlpLayout {
  int depth;
  DenseLayer hidden[kMostLayers];
  DenseLayer head;
  int heads;
  bool shared_head;
  Activation activation;
  std::int64_t size;
  /// The sum of the hidden layers' strides.
  int hidden_floats;
  /// The greatest padded width, the input's included.
  int widest;
};

/// One group's network on some rows.
struct MlpCall {
  const MlpLayout* layout;
  const float* weights;
  int rows;
  const float* x;
  /// A head for each row, or null for all heads.
  const int* picks;
  /// `rows × hidden_floats` activations, which `forward` writes and `backward` reads.
  float* hidden;
  /// Room for `scratch_floats`, and for `rows + heads + 1` integers.
  float* scratch;
  int* order;
};

struct AdamCall {
  float* values;
  float* gradients;
  float* means;
  float* squares;
  /// A multiple of `kRowMultiple`.
  std::int64_t size;
  float gradient_scale;
  float mean_decay;
  float square_decay;
  /// value ← shrink × value − step × mean / (√square + epsilon)
  float shrink;
  float step;
  float epsilon;
};

struct Kernels {
  std::int64_t (*scratch_floats)(const MlpLayout& layout, int rows);
  void (*forward)(const MlpCall& call, float* y);
  /// Each head's dot product with `weights`.
  void (*dots)(const MlpCall& call, const float* weights, float* y);
  /// Adds to `weight_gradients` and to `x_gradients`, either of which may be null.
  void (*backward)(const MlpCall& call, const float* y_gradients, float* weight_gradients,
                   float* x_gradients);
  float (*squared_norm)(const float* values, std::int64_t size);
  void (*adam)(const AdamCall& call);
};

/// Those for `instruction_set()`.
const Kernels& dense_kernels();

}  // namespace erelong::deep
