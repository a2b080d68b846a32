#pragma once

#include <nanobind/nanobind.h>

#include <memory>

#include "erelong/envs/environment.h"

namespace erelong::python {

/// The Gymnasium environment that a Link of erelong/_adapter.py describes. Any thread may use it:
/// it takes the interpreter for as long as it calls Python. After an exception it needs a reset.
std::unique_ptr<Environment> adapt(nanobind::object link);

/// The Link of such an environment, and null for any other.
nanobind::handle link_of(const Environment& environment);

/// An observation of such an environment as agents see it. Other environments need no translation.
nanobind::object translate_observation(const Environment& environment, nanobind::handle raw);

}  // namespace erelong::python
