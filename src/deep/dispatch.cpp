#include "deep/kernels/kernels.h"
#include "erelong/linear/horde.h"

namespace erelong::kernels {
namespace baseline {
deep::Kernels dense_kernels();
}
namespace avx2 {
deep::Kernels dense_kernels();
}
namespace avx512 {
deep::Kernels dense_kernels();
}
}  // namespace erelong::kernels

namespace erelong::deep {

const Kernels& dense_kernels() {
  static const Kernels chosen = [] {
#ifdef __x86_64__
    if (instruction_set() == "avx512") return kernels::avx512::dense_kernels();
    if (instruction_set() == "avx2") return kernels::avx2::dense_kernels();
#endif
    return kernels::baseline::dense_kernels();
  }();
  return chosen;
}

}  // namespace erelong::deep
