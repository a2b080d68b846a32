#include "cli/stop_signals.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <utility>

namespace erelong::cli {
namespace {

std::atomic<int> first_signal;
std::atomic<std::int64_t> first_signal_milliseconds;
std::atomic<const char*> unfinished_file;

void on_stop_signal(int number) {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC, &now);
  const std::int64_t milliseconds = now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
  if (first_signal == 0) {
    first_signal_milliseconds = milliseconds;
    first_signal = number;
  }
  // Wrappers such as `timeout` deliver one request twice, and Ctrl-C also closes a pipeline.
  if (number == SIGPIPE || milliseconds - first_signal_milliseconds < 1000) return;
  if (const char* path = unfinished_file.load()) ::unlink(path);
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

StopSignals::StopSignals() {
  first_signal = 0;
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    struct sigaction action {};
    if (::sigaction(number, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_handler = on_stop_signal;
    action.sa_flags = SA_RESTART;
    ::sigaction(number, &action, nullptr);
    handled_.push_back(number);
  }
}

StopSignals::~StopSignals() {
  for (const int number : handled_) std::signal(number, SIG_DFL);
  unfinished_file = nullptr;
  if (first_signal != 0) std::raise(first_signal);
}

int StopSignals::received() { return first_signal; }

void StopSignals::remove_if_killed(std::string path) {
  unfinished_file = nullptr;
  unfinished_ = std::move(path);
  unfinished_file = unfinished_.c_str();
}

}  // namespace erelong::cli
