#include "cli/workers.h"

#include <atomic>
#include <exception>
#include <mutex>

#include "cli/remote_study.h"
#include "cli/sweep/job.h"
#include "erelong/base/error.h"

namespace erelong::cli {
namespace {

void run_on_threads(const Host& host, const Catalog& catalog, int threads, const Batch& batch,
                    const Workers::Done& done) {
  std::mutex mutex;
  std::atomic<bool> stopping = false;
  std::exception_ptr cause;
  const auto stop_if_thrown = [&](const auto& action) {
    try {
      action();
    } catch (...) {
      if (!stopping.exchange(true)) cause = std::current_exception();
    }
  };
  // What a job does not catch, since it is no fault of the job.
  struct Stopped {};
  const Check check = [&] {
    stop_if_thrown(host.check);
    if (stopping) throw Stopped();
  };
  try {
    const Laboratory laboratory{.threads = threads};
    laboratory.map("", static_cast<int>(batch.jobs.size()), [&](int job) {
      check();
      const std::string reply = perform(catalog, batch.shared, batch.jobs[job], check);
      const std::scoped_lock lock(mutex);
      stop_if_thrown([&] { done(job, reply); });
      return Laboratory::Result();
    });
  } catch (const Stopped&) {
    std::rethrow_exception(cause);
  }
  if (cause) std::rethrow_exception(cause);
}

}  // namespace

std::string perform(Catalog catalog, std::string_view shared, std::string_view job,
                    const Check& check) {
  if (!shared.empty()) return to_bytes(perform(catalog, stage_from(shared), share_from(job)));
  return to_bytes(perform(catalog, job_from(job), check));
}

Workers cluster_workers(const Host& host, const std::string& address) {
  if (host.cluster) return host.cluster(address);
  throw InputError(
      "--scheduler needs Dask. In a checkout of erelong, run `pip install \".[cluster]\"`, and use "
      "the erelong command that pip installs");
}

Workers local_workers(const Host& host, const Catalog& catalog, int slots,
                      const std::vector<std::string>& environments) {
  slots = Laboratory{.threads = slots}.thread_count();
  if (auto processes = host.processes ? host.processes(slots, environments) : std::nullopt) {
    return *std::move(processes);
  }
  return {slots, [&host, &catalog, slots](const Batch& batch, const Workers::Done& done) {
            run_on_threads(host, catalog, slots, batch, done);
          }};
}

}  // namespace erelong::cli
