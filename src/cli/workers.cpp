#include "cli/workers.h"

#include <atomic>
#include <chrono>
#include <future>
#include <mutex>

#include "cli/remote_study.h"
#include "cli/sweep/job.h"
#include "erelong/base/error.h"

namespace erelong::cli {
namespace {

/// The calling thread only waits and checks, since Python gives Ctrl-C to no other.
void run_on_threads(const Host& host, const Catalog& catalog, int threads, const Batch& batch,
                    const Workers::Done& done) {
  // A job does not catch this, since it is no fault of the job.
  struct Stopped {};
  std::atomic<bool> stopping = false;
  const Check check = [&] {
    if (stopping) throw Stopped();
  };
  std::mutex mutex;
  const Laboratory::Job do_job = [&](int job) {
    check();
    const std::string reply = perform(catalog, batch.shared, batch.jobs[job], check);
    const std::scoped_lock lock(mutex);
    done(job, reply);
    return Laboratory::Result();
  };
  std::future<void> work = std::async(std::launch::async, [&] {
    Laboratory{.threads = threads}.map("", static_cast<int>(batch.jobs.size()), do_job);
  });
  try {
    while (work.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) host.check();
  } catch (...) {
    stopping = true;
    work.wait();
    throw;
  }
  work.get();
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
  return {slots,
          [&host, &catalog, slots](const Batch& batch, const Workers::Done& done) {
            run_on_threads(host, catalog, slots, batch, done);
          },
          true};
}

}  // namespace erelong::cli
