#include "deep/mlp.h"

#include <ATen/ops/baddbmm.h>
#include <torch/csrc/autograd/custom_function.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "erelong/base/error.h"

namespace erelong::deep {
namespace {

/// Inference takes so many rows at a time, whose activations stay in the cache.
constexpr std::int64_t kInferenceRows = 192;

int padded_width(int width) { return (width + kRowMultiple - 1) / kRowMultiple * kRowMultiple; }

int last_layers(const MlpShape& shape) { return shape.heads + (shape.shared_head ? 1 : 0); }

void check_mlp_shape(const Parameters& parameters, const MlpShape& shape) {
  const auto positive = [](int count) { return count > 0; };
  if (!std::ranges::all_of(shape.hidden, positive) ||
      std::min({shape.inputs, shape.outputs, shape.groups, shape.heads}) < 1) {
    throw InputError("every size of a network must be at least 1");
  }
  if (shape.hidden.size() > kMostLayers) {
    throw InputError(fmt::format("a network may have at most {} hidden layers", kMostLayers));
  }
  double inputs = shape.inputs;
  double size = 0;
  for (const double width : shape.hidden) {
    size += (inputs + 1) * (width + kRowMultiple);
    inputs = width;
  }
  size += (inputs + 1) * (1.0 * shape.outputs + kRowMultiple) * (shape.heads + 1.0);
  parameters.check_room(size * shape.groups);
}

MlpLayout layout_of(const MlpShape& shape) {
  MlpLayout layout{};
  layout.heads = shape.heads;
  layout.shared_head = shape.shared_head;
  layout.activation = shape.activation;
  layout.widest = padded_width(std::max(shape.inputs, shape.heads));
  int inputs = shape.inputs;
  const auto next_layer = [&](int outputs, int copies) {
    const int stride = padded_width(outputs);
    const DenseLayer layer{inputs, outputs, stride, layout.size, std::int64_t{inputs + 1} * stride};
    layout.size += copies * layer.size;
    layout.widest = std::max(layout.widest, stride);
    inputs = outputs;
    return layer;
  };
  for (const int width : shape.hidden) {
    layout.hidden[layout.depth++] = next_layer(width, 1);
    layout.hidden_floats += padded_width(width);
  }
  layout.head = next_layer(shape.outputs, last_layers(shape));
  return layout;
}

/// A call with this thread's scratch memory. When `hidden` is null, activations go there too.
MlpCall kernel_call(const MlpLayout& layout, const float* weights, std::int64_t rows,
                    const float* x, const int* picks, float* hidden) {
  struct alignas(64) Line {
    float numbers[16];
  };
  thread_local std::vector<Line> lines;
  thread_local std::vector<int> order;
  const std::size_t kept = hidden == nullptr ? rows * layout.hidden_floats / 16 + 1 : 0;
  const std::size_t scratch =
      dense_kernels().scratch_floats(layout, static_cast<int>(rows)) / 16 + 1;
  lines.resize(std::max(lines.size(), kept + scratch));
  order.resize(std::max<std::size_t>(order.size(), rows + layout.heads + 1));
  return {&layout,
          weights,
          static_cast<int>(rows),
          x,
          picks,
          hidden != nullptr ? hidden : lines[0].numbers,
          lines[kept].numbers,
          order.data()};
}

void check_picks(const MlpShape& shape, std::int64_t rows, std::span<const int> picks) {
  const std::int64_t count = std::ssize(picks);
  TORCH_CHECK(count == 0 || count == rows || count == rows * shape.groups, count, " picks for ",
              rows, " rows");
  TORCH_CHECK(std::ranges::all_of(picks, [&](int head) { return head >= 0 && head < shape.heads; }),
              "a pick names no head");
}

/// Null when there are none.
const int* picks_of_group(std::span<const int> picks, std::int64_t rows, int group) {
  if (picks.empty()) return nullptr;
  return picks.data() + (std::ssize(picks) == rows ? 0 : group * rows);
}

/// The shape of the result for `x`, after checking `x` and `picks`.
at::DimVector result_shape(const MlpShape& shape, const Tensor& x, std::span<const int> picks) {
  TORCH_CHECK(
      (x.dim() == 2 || (x.dim() == 3 && x.size(0) == shape.groups)) && x.size(-1) == shape.inputs,
      shape.groups, " networks with ", shape.inputs, " inputs cannot read ", x.sizes());
  check_picks(shape, x.size(-2), picks);
  const std::int64_t width = std::int64_t{shape.outputs} * (picks.empty() ? shape.heads : 1);
  if (shape.groups == 1 && x.dim() == 2) return {x.size(0), width};
  return {shape.groups, x.size(-2), width};
}

/// One pass of the fused operator, kept for the way back.
struct FusedPass : torch::CustomClassHolder {
  MlpLayout layout{};
  std::vector<int> picks;
  at::DimVector shape;
  Tensor hidden;

  /// The start of a group's share of a tensor. With two dimensions, all groups share the whole.
  static float* share(const Tensor& tensor, int group) {
    return tensor.data_ptr<float>() +
           (tensor.dim() == 3 ? group * tensor.size(1) * tensor.size(2) : 0);
  }

  [[nodiscard]] MlpCall call(const Tensor& x, const Tensor& weights, int group) const {
    const std::int64_t rows = x.size(-2);
    return kernel_call(layout, weights.const_data_ptr<float>() + group * layout.size, rows,
                       share(x, group), picks_of_group(picks, rows, group),
                       hidden.defined() ? share(hidden, group) : nullptr);
  }

  [[nodiscard]] Tensor forward(const Tensor& x, const Tensor& weights) const {
    Tensor y = at::empty(shape, at::kFloat);
    for (int group = 0; group < weights.size(0); ++group) {
      dense_kernels().forward(call(x, weights, group), share(y, group));
    }
    return y;
  }
};

struct FusedMlp : torch::autograd::Function<FusedMlp> {
  static Tensor forward(torch::autograd::AutogradContext* context, const Tensor& x,
                        const Tensor& weights, const c10::intrusive_ptr<FusedPass>& pass) {
    pass->hidden = at::empty({weights.size(0), x.size(-2), pass->layout.hidden_floats}, at::kFloat);
    context->save_for_backward({x, weights});
    context->saved_data["pass"] = at::IValue::make_capsule(pass);
    return pass->forward(x, weights);
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 const torch::autograd::variable_list& gradients) {
    const auto capsule = context->saved_data["pass"].toCapsule();
    const auto& pass = static_cast<const FusedPass&>(*capsule);
    const auto saved = context->get_saved_variables();
    const Tensor& x = saved[0];
    const Tensor& weights = saved[1];
    const Tensor y_gradients = gradients[0].contiguous();
    const Tensor x_gradients = x.requires_grad() ? at::zeros(x.sizes(), at::kFloat) : Tensor();
    // The weights' gradients go straight to their buffer, which saves making and adding a tensor.
    float* sums = weights.requires_grad() ? weights.grad().data_ptr<float>() : nullptr;
    for (int group = 0; group < weights.size(0); ++group) {
      dense_kernels().backward(
          pass.call(x, weights, group), FusedPass::share(y_gradients, group),
          sums != nullptr ? sums + group * pass.layout.size : nullptr,
          x_gradients.defined() ? FusedPass::share(x_gradients, group) : nullptr);
    }
    return {x_gradients, Tensor(), Tensor()};
  }
};

}  // namespace

Activation activation_named(std::string_view owner, std::string_view name) {
  if (name == "relu") return Activation::relu;
  if (name == "tanh") return Activation::tanh;
  throw InputError(fmt::format("{}.activation is {:?}; it must be relu or tanh", owner, name));
}

Mlp::Mlp(Parameters& parameters, MlpShape shape, Random& random) : shape_(std::move(shape)) {
  check_mlp_shape(parameters, shape_);
  layout_ = layout_of(shape_);
  std::vector<float> values(shape_.groups * layout_.size);
  std::int64_t padding = std::ssize(values);
  const auto draw = [&](const DenseLayer& layer, std::int64_t start, int copies, double scale) {
    const double bound = scale / std::sqrt(layer.inputs);
    for (std::int64_t row = 0; row < std::int64_t{copies} * (layer.inputs + 1); ++row) {
      std::generate_n(&values[start + layer.offset + row * layer.stride], layer.outputs,
                      [&] { return static_cast<float>(random.uniform(-bound, bound)); });
      padding -= layer.outputs;
    }
  };
  for (int group = 0; group < shape_.groups; ++group) {
    for (int i = 0; i < layout_.depth; ++i) draw(layout_.hidden[i], group * layout_.size, 1, 1);
    draw(layout_.head, group * layout_.size, last_layers(shape_), shape_.last_scale);
  }
  block_ = parameters.add(values, {shape_.groups, layout_.size}, padding);
}

Tensor Mlp::operator()(const Parameters& parameters, const Tensor& x,
                       std::span<const int> picks) const {
  const Tensor& weights = parameters[block_];
  if (!weights.is_cpu()) return plain(parameters, x, picks);
  const auto pass = c10::make_intrusive<FusedPass>();
  pass->layout = layout_;
  pass->picks.assign(picks.begin(), picks.end());
  pass->shape = result_shape(shape_, x, picks);
  const bool recorded =
      c10::GradMode::is_enabled() && (x.requires_grad() || weights.requires_grad());
  return recorded ? FusedMlp::apply(x.contiguous(), weights, pass)
                  : pass->forward(x.contiguous(), weights);
}

Tensor Mlp::plain(const Parameters& parameters, const Tensor& x, std::span<const int> picks) const {
  const at::DimVector shape = result_shape(shape_, x, picks);
  const std::int64_t groups = shape_.groups;
  const std::int64_t rows = x.size(-2);
  // [groups, inputs + 1, copies, outputs]
  const auto weights_of = [&](const DenseLayer& layer, int copies) {
    return parameters[block_]
        .narrow(1, layer.offset, copies * layer.size)
        .view({groups, copies, layer.inputs + 1, layer.stride})
        .narrow(3, 0, layer.outputs)
        .transpose(1, 2);
  };
  const auto apply = [](const Tensor& weights, const Tensor& in) {
    const Tensor flat = weights.flatten(2);
    return at::baddbmm(flat.narrow(1, in.size(2), 1), in, flat.narrow(1, 0, in.size(2)));
  };
  Tensor y = x.expand({groups, rows, shape_.inputs});
  for (int i = 0; i < layout_.depth; ++i) {
    y = apply(weights_of(layout_.hidden[i], 1), y);
    y = shape_.activation == Activation::relu ? y.relu() : y.tanh();
  }
  y = apply(weights_of(layout_.head, last_layers(shape_)), y)
          .view({groups, rows, last_layers(shape_), shape_.outputs});
  if (shape_.shared_head) y = y.narrow(2, 0, shape_.heads) + y.narrow(2, shape_.heads, 1);
  if (!picks.empty()) {
    y = y.gather(2, tensor_of(picks, y.device())
                        .view({-1, rows, 1, 1})
                        .expand({groups, rows, 1, shape_.outputs}));
  }
  return y.reshape(shape);
}

void Mlp::infer(const Parameters& parameters, std::span<const float> x, std::span<float> y,
                std::span<const int> picks) const {
  const std::int64_t rows = std::ssize(x) / shape_.inputs;
  const Tensor& weights = parameters[block_];
  if (!weights.is_cpu()) {
    const c10::NoGradGuard no_gradients;
    return copy_out(plain(parameters, tensor_of(x, {rows, shape_.inputs}, weights.device()), picks),
                    y);
  }
  const std::int64_t width = std::int64_t{shape_.outputs} * (picks.empty() ? shape_.heads : 1);
  TORCH_CHECK(std::ssize(y) == shape_.groups * rows * width, "no room for ", rows, " rows");
  check_picks(shape_, rows, picks);
  for (int group = 0; group < shape_.groups; ++group) {
    const int* heads = picks_of_group(picks, rows, group);
    for (std::int64_t row = 0; row < rows; row += kInferenceRows) {
      dense_kernels().forward(
          kernel_call(layout_, weights.const_data_ptr<float>() + group * layout_.size,
                      std::min(kInferenceRows, rows - row), &x[row * shape_.inputs],
                      heads != nullptr ? heads + row : nullptr, nullptr),
          &y[(group * rows + row) * width]);
    }
  }
}

void Mlp::infer_dots(const Parameters& parameters, std::span<const float> x,
                     std::span<const float> weights, std::span<float> y) const {
  const std::int64_t rows = std::ssize(x) / shape_.inputs;
  const std::int64_t vectors = std::ssize(weights) / shape_.outputs;
  TORCH_CHECK(vectors == 1 || vectors == shape_.groups, weights.size(), " weights do not fit");
  TORCH_CHECK(std::ssize(y) == shape_.groups * rows * shape_.heads, "no room for ", rows, " rows");
  const Tensor& own = parameters[block_];
  if (!own.is_cpu()) {
    const c10::NoGradGuard no_gradients;
    const Tensor all = plain(parameters, tensor_of(x, {rows, shape_.inputs}, own.device()));
    return copy_out(all.view({shape_.groups, -1, shape_.outputs})
                        .matmul(tensor_of(weights, {vectors, shape_.outputs, 1}, own.device())),
                    y);
  }
  for (int group = 0; group < shape_.groups; ++group) {
    for (std::int64_t row = 0; row < rows; row += kInferenceRows) {
      dense_kernels().dots(kernel_call(layout_, own.const_data_ptr<float>() + group * layout_.size,
                                       std::min(kInferenceRows, rows - row),
                                       &x[row * shape_.inputs], nullptr, nullptr),
                           &weights[group % vectors * shape_.outputs],
                           &y[(group * rows + row) * shape_.heads]);
    }
  }
}

void Mlp::copy_group(Parameters& parameters, int from, int to) const {
  const Tensor weights = parameters[block_].detach();
  weights[to].copy_(weights[from]);
}

}  // namespace erelong::deep
