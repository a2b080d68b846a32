#include "deep/kernels/kernels.h"
#include "deep/kernels/products.h"

namespace erelong::kernels::ERELONG_ISA {
namespace {

using deep::Activation;
using deep::AdamCall;
using deep::DenseLayer;
using deep::MlpCall;
using deep::MlpLayout;
using Eight = Pack<8>;
using Size = std::int64_t;

int padded(int count) { return (count + 7) / 8 * 8; }

/// Rows of numbers, `stride` apart.
struct Rows {
  const float* data;
  Size stride;

  const float* operator[](Size row) const { return data + row * stride; }
};

/// A call's scratch memory.
struct Room {
  explicit Room(const MlpCall& call) {
    const Size table = Size{call.rows} * call.layout->widest;
    for (int i = 0; i < kTables; ++i) tables[i] = call.scratch + i * table;
    matrix = call.scratch + kTables * table;
  }

  static constexpr int kTables = 4;
  float* tables[kTables];
  /// For a layer's transposed or folded weights.
  float* matrix;
};

Size scratch_floats(const MlpLayout& layout, int rows) {
  Size matrix = Size{layout.head.inputs + 1} * padded(layout.heads) + layout.head.stride;
  for (int i = 0; i <= layout.depth; ++i) {
    const DenseLayer& layer = i < layout.depth ? layout.hidden[i] : layout.head;
    const Size size = Size{padded(layer.inputs)} * layer.stride;
    matrix = size > matrix ? size : matrix;
  }
  return Room::kTables * Size{rows} * layout.widest + matrix;
}

ERELONG_INLINE void copy_row(const float* from, int count, float* to) {
  int i = 0;
  for (; i + 8 <= count; i += 8) store<8>(to + i, load<8>(from + i));
  ERELONG_UNROLL for (int j = 0; j < 7; ++j) {
    if (i + j < count) to[i + j] = from[i + j];
  }
}

ERELONG_INLINE void add_row(const float* from, Size count, float* to) {
  Size i = 0;
  for (; i + 8 <= count; i += 8) store<8>(to + i, load<8>(to + i) + load<8>(from + i));
  for (; i < count; ++i) to[i] += from[i];
}

/// Copies a row, and fills it up with zeros to a multiple of 8.
ERELONG_INLINE void pad_row(const float* from, int count, float* to) {
  store<8>(to + padded(count) - 8, Eight(0.0F));
  copy_row(from, count, to);
}

void activate(Activation activation, float* values, Size count) {
  for (Size i = 0; i < count; i += 8) {
    const Eight x = load<8>(values + i);
    if (activation == Activation::relu) {
      store<8>(values + i, larger(Eight(0.0F), x));
    } else {
      // The last term keeps a NaN, which `exponential` would clamp away.
      store<8>(values + i, 1.0F - 2.0F / (exponential(x + x) + 1.0F) + x * 0.0F);
    }
  }
}

/// Turns gradients with respect to `outputs` into those before the activation.
void unactivate(Activation activation, const float* outputs, float* gradients, Size count) {
  for (Size i = 0; i < count; i += 8) {
    const Eight y = load<8>(outputs + i);
    const Eight gradient = load<8>(gradients + i);
    store<8>(gradients + i, activation == Activation::relu ? if_at_most(y, 0.0F, 0.0F, gradient)
                                                           : gradient * (1.0F - y * y));
  }
}

void apply_layer(const DenseLayer& layer, const float* weights, Rows in, int rows, float* out) {
  const float* biases = weights + Size{layer.inputs} * layer.stride;
  multiply({in.data, in.stride, 1, weights, out, rows, layer.inputs, layer.stride, biases, 0});
}

Size head_offset(const MlpLayout& layout, int head) {
  return layout.head.offset + head * layout.head.size;
}

/// What a layer reads. Layer `depth` is the heads.
Rows input_of(const MlpCall& call, int layer) {
  const MlpLayout& layout = *call.layout;
  if (layer == 0) return {call.x, layout.depth > 0 ? layout.hidden[0].inputs : layout.head.inputs};
  const float* start = call.hidden;
  for (int i = 0; i + 1 < layer; ++i) start += Size{call.rows} * layout.hidden[i].stride;
  return {start, layout.hidden[layer - 1].stride};
}

void apply_hidden(const MlpCall& call) {
  const MlpLayout& layout = *call.layout;
  float* out = call.hidden;
  for (int i = 0; i < layout.depth; ++i) {
    const DenseLayer& layer = layout.hidden[i];
    apply_layer(layer, call.weights + layer.offset, input_of(call, i), call.rows, out);
    activate(layout.activation, out, Size{call.rows} * layer.stride);
    out += Size{call.rows} * layer.stride;
  }
}

/// The heads' inputs, sorted by the head that each row picks. `order` lists the rows in that order,
/// and those of head h lie from `starts[h]` to `starts[h + 1]`.
struct Sorted {
  Sorted(const MlpCall& call, float* table)
      : order(call.order), starts(call.order + call.rows), in{table, call.layout->widest} {
    const MlpLayout& layout = *call.layout;
    for (int head = 0; head <= layout.heads; ++head) starts[head] = 0;
    for (int row = 0; row < call.rows; ++row) ++starts[call.picks[row]];
    for (int head = 0; head < layout.heads; ++head) starts[head + 1] += starts[head];
    const Rows unsorted = input_of(call, layout.depth);
    for (int row = call.rows - 1; row >= 0; --row) {
      const int place = --starts[call.picks[row]];
      order[place] = row;
      copy_row(unsorted[row], layout.head.inputs, table + place * in.stride);
    }
  }

  int* order;
  int* starts;
  Rows in;
};

void apply_picked_heads(const MlpCall& call, float* y) {
  const MlpLayout& layout = *call.layout;
  const DenseLayer& layer = layout.head;
  const Room room(call);
  const Sorted sorted(call, room.tables[0]);
  float* own = room.tables[1];
  for (int head = 0; head < layout.heads; ++head) {
    const Size first = sorted.starts[head];
    apply_layer(layer, call.weights + head_offset(layout, head),
                {sorted.in[first], sorted.in.stride}, sorted.starts[head + 1] - sorted.starts[head],
                own + first * layer.stride);
  }
  if (layout.shared_head) {
    float* shared = room.tables[2];
    apply_layer(layer, call.weights + head_offset(layout, layout.heads), sorted.in, call.rows,
                shared);
    add_row(shared, Size{call.rows} * layer.stride, own);
  }
  for (Size i = 0; i < call.rows; ++i) {
    copy_row(own + i * layer.stride, layer.outputs, y + Size{sorted.order[i]} * layer.outputs);
  }
}

void apply_all_heads(const MlpCall& call, float* y) {
  const MlpLayout& layout = *call.layout;
  const DenseLayer& layer = layout.head;
  const Room room(call);
  const Rows in = input_of(call, layout.depth);
  float* own = room.tables[0];
  float* shared = room.tables[1];
  if (layout.shared_head) {
    apply_layer(layer, call.weights + head_offset(layout, layout.heads), in, call.rows, shared);
  }
  for (int head = 0; head < layout.heads; ++head) {
    apply_layer(layer, call.weights + head_offset(layout, head), in, call.rows, own);
    if (layout.shared_head) add_row(shared, Size{call.rows} * layer.stride, own);
    for (Size row = 0; row < call.rows; ++row) {
      copy_row(own + row * layer.stride, layer.outputs,
               y + (row * layout.heads + head) * layer.outputs);
    }
  }
}

void forward(const MlpCall& call, float* y) {
  apply_hidden(call);
  if (call.picks != nullptr) return apply_picked_heads(call, y);
  apply_all_heads(call, y);
}

/// The dot product is linear, so it is taken of the heads' weights and not of their outputs.
void dots(const MlpCall& call, const float* weights, float* y) {
  const MlpLayout& layout = *call.layout;
  const DenseLayer& layer = layout.head;
  const Room room(call);
  const DenseLayer folded{layer.inputs, layout.heads, padded(layout.heads), 0, 0};
  float* vector = room.matrix + Size{layer.inputs + 1} * folded.stride;
  pad_row(weights, layer.outputs, vector);
  const auto dot = [&](int head, Size input) ERELONG_LAMBDA {
    const float* row = call.weights + head_offset(layout, head) + input * layer.stride;
    Eight sum = load<8>(row) * load<8>(vector);
    for (int i = 8; i < layer.stride; i += 8)
      sum = mul_add(load<8>(row + i), load<8>(vector + i), sum);
    return total(sum);
  };
  for (Size input = 0; input <= layer.inputs; ++input) {
    float* row = room.matrix + input * folded.stride;
    store<8>(row + folded.stride - 8, Eight(0.0F));
    const float shared = layout.shared_head ? dot(layout.heads, input) : 0;
    for (int head = 0; head < layout.heads; ++head) row[head] = dot(head, input) + shared;
  }
  apply_hidden(call);
  apply_layer(folded, room.matrix, input_of(call, layout.depth), call.rows, room.tables[0]);
  for (Size row = 0; row < call.rows; ++row) {
    copy_row(room.tables[0] + row * folded.stride, layout.heads, y + row * layout.heads);
  }
}

/// The way back through the layers of one call.
struct Retreat {
  const MlpCall& call;
  Room room;
  float* weight_gradients;

  /// Adds to the gradients of the weights at `offset`, and to those of the input, in padded rows.
  void layer(const DenseLayer& layer, Size offset, Rows in, int rows, const float* deltas,
             float* in_gradients) const {
    if (rows == 0) return;
    if (weight_gradients != nullptr) {
      float* sums = weight_gradients + offset;
      multiply({in.data, 1, in.stride, deltas, sums, layer.inputs, rows, layer.stride, sums,
                layer.stride});
      const float one = 1;
      sums += Size{layer.inputs} * layer.stride;
      multiply({&one, 0, 0, deltas, sums, 1, rows, layer.stride, sums, 0});
    }
    if (in_gradients == nullptr) return;
    const int width = padded(layer.inputs);
    transpose(call.weights + offset, layer.inputs, layer.stride, room.matrix, width);
    multiply({deltas, layer.stride, 1, room.matrix, in_gradients, rows, layer.outputs, width,
              in_gradients, width});
  }

  [[nodiscard]] float* zeroed(int table, int width) const {
    std::memset(room.tables[table], 0, sizeof(float) * call.rows * width);
    return room.tables[table];
  }

  /// Returns the gradients of the heads' input, in table 0; or null, unless `wanted`.
  [[nodiscard]] float* all_heads(const float* y_gradients, bool wanted) const {
    const MlpLayout& layout = *call.layout;
    const DenseLayer& last = layout.head;
    const Rows in = input_of(call, layout.depth);
    float* result = wanted ? zeroed(0, padded(last.inputs)) : nullptr;
    float* deltas = room.tables[1];
    float* shared = layout.shared_head ? zeroed(2, last.stride) : nullptr;
    for (int head = 0; head < layout.heads; ++head) {
      for (Size row = 0; row < call.rows; ++row) {
        pad_row(y_gradients + (row * layout.heads + head) * last.outputs, last.outputs,
                deltas + row * last.stride);
      }
      layer(last, head_offset(layout, head), in, call.rows, deltas, result);
      if (shared != nullptr) add_row(deltas, Size{call.rows} * last.stride, shared);
    }
    if (shared != nullptr)
      layer(last, head_offset(layout, layout.heads), in, call.rows, shared, result);
    return result;
  }

  [[nodiscard]] float* picked_heads(const float* y_gradients, bool wanted) const {
    const MlpLayout& layout = *call.layout;
    const DenseLayer& last = layout.head;
    const int width = padded(last.inputs);
    const Sorted sorted(call, room.tables[1]);
    float* deltas = room.tables[2];
    float* sums = wanted ? zeroed(3, width) : nullptr;
    for (Size i = 0; i < call.rows; ++i) {
      pad_row(y_gradients + Size{sorted.order[i]} * last.outputs, last.outputs,
              deltas + i * last.stride);
    }
    for (int head = 0; head < layout.heads; ++head) {
      const Size first = sorted.starts[head];
      layer(last, head_offset(layout, head), {sorted.in[first], sorted.in.stride},
            sorted.starts[head + 1] - sorted.starts[head], deltas + first * last.stride,
            wanted ? sums + first * width : nullptr);
    }
    if (layout.shared_head)
      layer(last, head_offset(layout, layout.heads), sorted.in, call.rows, deltas, sums);
    if (!wanted) return nullptr;
    for (Size i = 0; i < call.rows; ++i) {
      copy_row(sums + i * width, width, room.tables[0] + Size{sorted.order[i]} * width);
    }
    return room.tables[0];
  }
};

void backward(const MlpCall& call, const float* y_gradients, float* weight_gradients,
              float* x_gradients) {
  const MlpLayout& layout = *call.layout;
  const Retreat retreat{call, Room(call), weight_gradients};
  const auto wanted = [&](int layer) { return layer > 0 || x_gradients != nullptr; };
  float* deltas = call.picks != nullptr ? retreat.picked_heads(y_gradients, wanted(layout.depth))
                                        : retreat.all_heads(y_gradients, wanted(layout.depth));
  for (int i = layout.depth - 1; i >= 0; --i) {
    const DenseLayer& layer = layout.hidden[i];
    unactivate(layout.activation, input_of(call, i + 1).data, deltas,
               Size{call.rows} * layer.stride);
    float* below =
        wanted(i) ? retreat.zeroed((layout.depth - i) % 2, padded(layer.inputs)) : nullptr;
    retreat.layer(layer, layer.offset, input_of(call, i), call.rows, deltas, below);
    deltas = below;
  }
  if (x_gradients == nullptr) return;
  const Size inputs = input_of(call, 0).stride;
  for (Size row = 0; row < call.rows; ++row) {
    add_row(deltas + row * padded(static_cast<int>(inputs)), inputs, x_gradients + row * inputs);
  }
}

float squared_norm(const float* values, Size size) {
  Eight sums[4] = {0.0F, 0.0F, 0.0F, 0.0F};
  for (Size i = 0; i < size; i += 32) {
    ERELONG_UNROLL for (int j = 0; j < 4; ++j) {
      if (i + Size{8} * j >= size) break;
      const Eight x = load<8>(values + i + Size{8} * j);
      sums[j] = mul_add(x, x, sums[j]);
    }
  }
  return total((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

void adam(const AdamCall& call) {
  const AdamCall c = call;
#pragma omp simd
  for (Size i = 0; i < c.size; ++i) {
    const float gradient = c.gradient_scale * c.gradients[i];
    const float mean = c.mean_decay * c.means[i] + (1 - c.mean_decay) * gradient;
    const float square = c.square_decay * c.squares[i] + (1 - c.square_decay) * gradient * gradient;
    c.values[i] = c.shrink * c.values[i] - c.step * mean / (__builtin_sqrtf(square) + c.epsilon);
    c.means[i] = mean;
    c.squares[i] = square;
    c.gradients[i] = 0;
  }
}

}  // namespace

deep::Kernels dense_kernels() {
  return {scratch_floats, forward, dots, backward, squared_norm, adam};
}

}  // namespace erelong::kernels::ERELONG_ISA
