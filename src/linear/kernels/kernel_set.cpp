#include "linear/kernels/kernels.h"
#include "linear/kernels/products.h"

namespace erelong::kernels::ERELONG_ISA {
namespace {

void dense_gram(const Stream& stream, std::int64_t newest, int count, const float* x, int features,
                float* gram) {
  for (int j = 0; j < count; ++j) {
    gram[j] = gather<1>(stream.slots[(newest - j) & stream.mask].dense, x, features);
  }
}

}  // namespace

KernelSet kernel_set() {
  return {deferred_kernel, swift_kernel, lstd_kernel, least_squares_kernel, dense_gram};
}

}  // namespace erelong::kernels::ERELONG_ISA
