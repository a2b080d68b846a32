#pragma once

#include "linear/kernels/panel.h"

namespace erelong {

/// The kernels for `instruction_set()`.
const kernels::KernelSet& kernel_set();

/// While it lives, this thread takes subnormal floats for zero. Fading traces make many, and some
/// processors are a hundred times slower on them.
class NoSubnormals {
 public:
  NoSubnormals();
  NoSubnormals(const NoSubnormals&) = delete;
  NoSubnormals& operator=(const NoSubnormals&) = delete;
  ~NoSubnormals();

 private:
  [[maybe_unused]] unsigned saved_ = 0;
};

}  // namespace erelong
