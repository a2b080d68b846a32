#include "linear/dispatch.h"

#include <fmt/format.h>
#ifdef __x86_64__
#include <pmmintrin.h>
#endif

#include <algorithm>
#include <array>
#include <cstdlib>

#include "erelong/base/error.h"
#include "erelong/linear/horde.h"

namespace erelong {
namespace kernels {
namespace baseline {
KernelSet kernel_set();
}
namespace avx2 {
KernelSet kernel_set();
}
namespace avx512 {
KernelSet kernel_set();
}
}  // namespace kernels

namespace {

struct Choice {
  std::string_view name;
  /// Null when this processor cannot run it.
  kernels::KernelSet (*kernels)();
};

Choice choose() {
  std::array<Choice, 3> widest_first{
      {{"avx512", nullptr}, {"avx2", nullptr}, {"baseline", kernels::baseline::kernel_set}}};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    widest_first[1].kernels = kernels::avx2::kernel_set;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512dq")) {
      widest_first[0].kernels = kernels::avx512::kernel_set;
    }
  }
#endif
  const char* const variable = std::getenv("ERELONG_SIMD");
  const std::string_view limit = variable != nullptr && *variable != '\0' ? variable : "avx512";
  auto* const allowed = std::ranges::find(widest_first, limit, &Choice::name);
  if (allowed == widest_first.end()) {
    throw InputError(
        fmt::format("ERELONG_SIMD is {:?}; it must be avx512, avx2 or baseline", limit));
  }
  return *std::find_if(allowed, widest_first.end(),
                       [](const Choice& choice) { return choice.kernels != nullptr; });
}

const Choice& chosen() {
  static const Choice choice = choose();
  return choice;
}

}  // namespace

std::string_view instruction_set() { return chosen().name; }

const kernels::KernelSet& kernel_set() {
  static const kernels::KernelSet set = chosen().kernels();
  return set;
}

#ifdef __x86_64__
NoSubnormals::NoSubnormals() : saved_(_mm_getcsr()) {
  _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
}
NoSubnormals::~NoSubnormals() { _mm_setcsr(saved_); }
#else
NoSubnormals::NoSubnormals() = default;
NoSubnormals::~NoSubnormals() = default;
#endif

}  // namespace erelong
