#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "erelong/studies/catalog.h"

// How sweeps and studies hand out work. Jobs and replies are bytes, so any process can carry them.

namespace erelong::cli {

/// Throws to stop the work.
using Check = std::function<void()>;

struct Batch {
  /// What all the jobs need. It is sent once, and is empty for the runs of a sweep.
  std::string shared{};
  std::vector<std::string> jobs{};
  bool needs_gpu = false;
};

/// Does one job of a batch. A fault in the job is told in the reply.
std::string perform(Catalog catalog, std::string_view shared, std::string_view job,
                    const Check& check);

struct Workers {
  /// Is called by one thread at a time. The reply is empty for a job that killed its workers.
  using Done = std::function<void(std::size_t job, std::string_view reply)>;

  /// About how many jobs run at once.
  int slots = 1;
  std::function<void(const Batch&, const Done&)> run{};
  /// Whether they are threads, which stop when the host's check throws.
  bool are_threads = false;
};

/// What the program around the command can do for it. The native program can do none of it.
struct Host {
  /// Connects to a Dask scheduler.
  std::function<Workers(const std::string& address)> cluster{};
  /// Processes, if one of the environments cannot share an interpreter with others.
  std::function<std::optional<Workers>(int slots, const std::vector<std::string>& environments)>
      processes{};
  Check check = [] {};
};

/// Throws InputError, with what to install, when the host reaches no cluster.
Workers cluster_workers(const Host& host, const std::string& address);
/// This machine's cores; all of them when `slots` is 0. They borrow the host and the catalog.
Workers local_workers(const Host& host, const Catalog& catalog, int slots,
                      const std::vector<std::string>& environments);

/// `run_command` in a host.
int run_hosted(const std::vector<std::string>& arguments, Catalog catalog, const Host& host);

}  // namespace erelong::cli
