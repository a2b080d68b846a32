#include "cli/sweep/sweep.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>

#include <chrono>
#include <iostream>

#include "bind.h"
#include "catalog.h"
#include "threads.h"
#include "workers.h"

namespace erelong::python {
namespace {

using Path = std::optional<std::filesystem::path>;

/// The summary and the runs, as JSON.
std::pair<std::string, std::string> run_sweep(const Path& file, const std::string& settings,
                                              const Path& out, nb::handle scheduler, int threads) {
  if (threads < 0) throw InputError("threads must not be negative");
  cli::Design design;
  if (file) design.read_file(file->string());
  design.read(settings, "");
  Catalog catalog = python_catalog({}, !file);
  const cli::Host host = python_host();
  cli::Sweep sweep(std::move(design), catalog, out.value_or(""));
  const cli::Workers workers =
      scheduler.is_none() ? sweep.workers_here(host, catalog, threads) : dask_workers(scheduler);
  without_gil([&] { sweep.run(workers, std::cerr); });
  cli::Report runs;
  runs.add_table("runs", sweep.results());
  return {sweep.summary(true).to_json(), runs.to_json()};
}

/// Whoever sent the job has checked its names. The reply is empty once it is not `wanted`.
nb::bytes perform_job(const nb::bytes& shared, const nb::bytes& job, const nb::callable& wanted) {
  using Clock = std::chrono::steady_clock;
  struct Unwanted {};
  const cli::Check check = [&wanted, last = Clock::now()]() mutable {
    if (Clock::now() - last < std::chrono::milliseconds(500)) return;
    last = Clock::now();
    const nb::gil_scoped_acquire interpreter;
    if (!nb::cast<bool>(wanted())) throw Unwanted();
  };
  const std::string_view common(shared.c_str(), shared.size());
  const std::string_view own(job.c_str(), job.size());
  try {
    const std::string reply =
        without_gil([&] { return cli::perform(python_catalog({}, true), common, own, check); });
    return nb::bytes(reply.data(), reply.size());
  } catch (const Unwanted&) {
    return nb::bytes("");
  }
}

}  // namespace

void bind_sweep(nb::module_& module) {
  using namespace nb::literals;
  module.def("_sweep", &run_sweep, "file"_a.none(), "settings"_a, "out"_a.none(),
             "scheduler"_a.none(), "threads"_a);
  module.def("_perform", &perform_job, "shared"_a, "job"_a, "wanted"_a);
}

}  // namespace erelong::python
