#include "workers.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <exception>
#include <memory>

#include "catalog.h"
#include "threads.h"

namespace erelong::python {
namespace {

nb::bytes as_bytes(const std::string& text) { return nb::bytes(text.data(), text.size()); }

/// Wraps an object of erelong/_workers.py, and closes it at the end.
cli::Workers wrap_workers(const nb::object& made) {
  const std::shared_ptr<nb::object> pool(new nb::object(made), [](nb::object* held) {
    const nb::gil_scoped_acquire interpreter;
    try {
      held->attr("close")();
    } catch (nb::python_error& error) {
      error.discard_as_unraisable(*held);
    }
    delete held;
  });
  const auto run = [pool](const cli::Batch& batch, const cli::Workers::Done& done) {
    const nb::gil_scoped_acquire interpreter;
    nb::list jobs;
    for (const std::string& job : batch.jobs) jobs.append(as_bytes(job));
    with_native_errors([&] {
      for (const nb::handle pair :
           pool->attr("run")(as_bytes(batch.shared), jobs, batch.needs_gpu)) {
        const auto reply = nb::cast<nb::bytes>(pair[1]);
        done(nb::cast<std::size_t>(pair[0]), {reply.c_str(), reply.size()});
      }
    });
  };
  return {nb::cast<int>(made.attr("slots")), run};
}

}  // namespace

cli::Workers dask_workers(nb::handle scheduler) {
  return wrap_workers(call_ours("erelong._workers", "Cluster", scheduler));
}

cli::Host python_host() {
  const auto cluster = [](const std::string& address) {
    const nb::gil_scoped_acquire interpreter;
    return dask_workers(nb::cast(address));
  };
  const auto processes = [](int slots, const std::vector<std::string>& environments) {
    const nb::gil_scoped_acquire interpreter;
    std::optional<cli::Workers> workers;
    for (const std::string& name : environments) {
      if (workers || !nb::cast<bool>(call_ours("erelong._catalog", "is_gymnasium_id", name)))
        continue;
      workers = wrap_workers(call_ours("erelong._workers", "Processes", slots));
    }
    return workers;
  };
  return {cluster, processes, check_interrupt};
}

}  // namespace erelong::python
