#pragma once

#include <c10/core/InferenceMode.h>

#include <span>
#include <string>
#include <string_view>

#include "deep/torch.h"
#include "erelong/base/matrix.h"
#include "erelong/base/random.h"
#include "linear/dispatch.h"

namespace erelong::deep {

using Tensor = at::Tensor;
using Device = at::Device;

/// The device of a setting: "cpu", "cuda" or "cuda:N". Throws InputError, which starts with
/// `owner`, for another name and for a device that this machine lacks.
Device device_named(std::string_view owner, const std::string& name);

/// Every use of a network stands in one. While it lives, libtorch keeps to this thread, so that
/// results do not depend on the number of cores. It also sets aside the host program's no_grad,
/// inference_mode and autocast. It is cheap enough for every call.
class TorchScope {
 public:
  TorchScope();
  TorchScope(const TorchScope&) = delete;
  TorchScope& operator=(const TorchScope&) = delete;
  ~TorchScope();

 private:
  int threads_;
  c10::InferenceMode training_{false};
  c10::impl::ExcludeDispatchKeyGuard full_precision_{c10::autocast_dispatch_keyset};
  NoSubnormals no_subnormals_;
};

/// On the CPU the tensor borrows the numbers, which must last until `backward` has run.
Tensor tensor_of(std::span<const float> numbers, at::IntArrayRef shape, Device device);
Tensor tensor_of(const Matrix<float>& matrix, Device device);
/// Indexes as a tensor of 64-bit integers, which owns them.
Tensor tensor_of(std::span<const int> indexes, Device device);

/// Copies out all of a float tensor, in row-major order.
void copy_out(const Tensor& tensor, std::span<float> numbers);

/// Standard normal numbers from our generator; libtorch's own is shared between threads.
Tensor normal_noise(at::IntArrayRef shape, Random& random, Device device);

/// Adds to the gradients of all Parameters that `output` came from. `gradient` is that of the loss
/// with respect to `output`, and may be left out when `output` is the loss.
///
/// Use this and not Tensor::backward, which in a Python process refuses to run under the GIL.
void backward(const Tensor& output, const Tensor& gradient = {});
/// The same for several outputs at once. An undefined gradient stands for ones.
void backward(std::span<const Tensor> outputs, std::span<const Tensor> gradients);

}  // namespace erelong::deep
