#pragma once

#include <nanobind/nanobind.h>

#include "cli/workers.h"

namespace erelong::python {

/// Adds Dask, processes for Gymnasium's environments, and Ctrl-C.
cli::Host python_host();

/// `scheduler` is a Dask client or an address. They may be used without the interpreter.
cli::Workers dask_workers(nanobind::handle scheduler);

}  // namespace erelong::python
