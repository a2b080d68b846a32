#pragma once

#include <nanobind/nanobind.h>

namespace erelong::python {

void bind_finite_mdp(nanobind::module_& module);

}  // namespace erelong::python
