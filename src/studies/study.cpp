#include "erelong/studies/study.h"

#include <omp.h>

#include <atomic>
#include <exception>
#include <mutex>

namespace erelong {

int Laboratory::thread_count() const { return threads > 0 ? threads : omp_get_num_procs(); }

std::vector<Laboratory::Result> Laboratory::map(std::string_view stage, int count,
                                                const Job& job) const {
  if (delegate) return delegate(stage, count, job);
  std::vector<Result> results(count);
  std::mutex mutex;
  std::exception_ptr failure;
  std::atomic<bool> failed = false;
  int done = 0;
#pragma omp parallel for schedule(dynamic) num_threads(thread_count())
  for (int index = 0; index < count; ++index) {
    if (failed) continue;
    try {
      results[index] = job(index);
      const std::scoped_lock lock(mutex);
      if (progress) progress(stage, ++done, count);
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
  return results;
}

}  // namespace erelong
