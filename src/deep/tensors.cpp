#include "deep/tensors.h"

#include <ATen/Parallel.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <ATen/ops/ones_like.h>
#include <dlfcn.h>
#include <omp.h>
#include <torch/csrc/autograd/engine.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "erelong/base/error.h"

namespace erelong::deep {

namespace {

/// `import torch` has loaded them already. A C++ program links the CPU's library alone, and finds
/// the other beside it. It is not there in a wheel for CPUs, which then has no devices.
void load_cuda_operators() {
  Dl_info info{};
  if (dladdr(reinterpret_cast<void*>(&at::get_num_threads), &info) == 0) return;
  const auto path = std::filesystem::path(info.dli_fname).replace_filename("libtorch_cuda.so");
  dlopen(path.c_str(), RTLD_LAZY);
}

}  // namespace

Device device_named(std::string_view owner, const std::string& name) {
  if (name == "cpu") return at::kCPU;
  constexpr std::string_view kNumbered = "cuda:";
  unsigned index = 0;
  bool sound = name == "cuda";
  if (name.starts_with(kNumbered)) {
    const char* end = name.data() + name.size();
    const auto parsed = std::from_chars(name.data() + kNumbered.size(), end, index);
    sound = parsed.ec == std::errc() && parsed.ptr == end;
  }
  if (!sound) {
    throw InputError(fmt::format("{}.device is {:?}; it must be cpu, cuda or cuda:N", owner, name));
  }
  load_cuda_operators();
  const auto& cuda = at::detail::getCUDAHooks();
  const unsigned count = cuda.hasCUDA() ? cuda.deviceCount() : 0;
  if (index >= count) {
    throw InputError(fmt::format(
        "{}.device is {}, but PyTorch finds {} CUDA devices here; set device=cpu, or see whether "
        "nvidia-smi lists the device and torch.version.cuda is set",
        owner, name, count));
  }
  return {at::kCUDA, static_cast<at::DeviceIndex>(index)};
}

// at::set_num_threads would change the whole process, and rebuild its pools on every call.
TorchScope::TorchScope() {
  // Or else libtorch would set its own count at this thread's first operator.
  at::internal::lazy_init_num_threads();
  threads_ = omp_get_max_threads();
  omp_set_num_threads(1);
}

TorchScope::~TorchScope() { omp_set_num_threads(threads_); }

Tensor tensor_of(std::span<const float> numbers, at::IntArrayRef shape, Device device) {
  TORCH_CHECK(c10::multiply_integers(shape) == std::ssize(numbers), numbers.size(),
              " numbers do not have the shape ", shape);
  const Tensor borrowed = at::from_blob(const_cast<float*>(numbers.data()), shape, at::kFloat);
  return device.is_cpu() ? borrowed : borrowed.to(device);
}

Tensor tensor_of(const Matrix<float>& matrix, Device device) {
  return tensor_of(
      matrix.data,
      {static_cast<std::int64_t>(matrix.rows), static_cast<std::int64_t>(matrix.columns)}, device);
}

Tensor tensor_of(std::span<const int> indexes, Device device) {
  const Tensor result = at::empty({std::ssize(indexes)}, at::kLong);
  std::ranges::copy(indexes, result.data_ptr<std::int64_t>());
  return device.is_cpu() ? result : result.to(device);
}

void copy_out(const Tensor& tensor, std::span<float> numbers) {
  TORCH_CHECK(tensor.numel() == std::ssize(numbers), "no room for a tensor of ", tensor.sizes());
  const Tensor near = (tensor.is_cpu() ? tensor : tensor.detach().cpu()).contiguous();
  std::copy_n(near.const_data_ptr<float>(), numbers.size(), numbers.begin());
}

Tensor normal_noise(at::IntArrayRef shape, Random& random, Device device) {
  const Tensor noise = at::empty(shape, at::kFloat);
  std::generate_n(noise.data_ptr<float>(), noise.numel(),
                  [&] { return static_cast<float>(random.normal()); });
  return device.is_cpu() ? noise : noise.to(device);
}

void backward(const Tensor& output, const Tensor& gradient) {
  backward(std::span(&output, 1), std::span(&gradient, 1));
}

void backward(std::span<const Tensor> outputs, std::span<const Tensor> gradients) {
  torch::autograd::edge_list roots;
  torch::autograd::variable_list seeds;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    TORCH_CHECK(outputs[i].requires_grad(), "output ", i, " does not depend on any parameters");
    roots.push_back(torch::autograd::impl::gradient_edge(outputs[i]));
    const bool given = i < gradients.size() && gradients[i].defined();
    seeds.push_back(given ? gradients[i] : at::ones_like(outputs[i]));
  }
  torch::autograd::Engine::get_base_engine().execute(roots, seeds, /*keep_graph=*/false,
                                                     /*create_graph=*/false,
                                                     /*accumulate_grad=*/true);
}

}  // namespace erelong::deep
