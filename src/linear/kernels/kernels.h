#pragma once

#include "linear/kernels/panel.h"

namespace erelong::kernels::ERELONG_ISA {

Kernel deferred_kernel(const Panel& panel);
Kernel swift_kernel(const Panel& panel);
Kernel lstd_kernel(const Panel& panel);
Kernel least_squares_kernel(const Panel& panel);

}  // namespace erelong::kernels::ERELONG_ISA
