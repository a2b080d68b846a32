#pragma once

#include <string>
#include <vector>

namespace erelong::cli {

/// While it lives, Ctrl-C, SIGTERM, a hang-up or a closed pipe only asks the run to stop. Another
/// signal, a second or more later, ends the process at once. A signal that the caller ignores or
/// handles stays theirs.
class StopSignals {
 public:
  StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  /// Raises the signal that came, if one did, so that the parent process sees why this one ended.
  ~StopSignals();

  /// The first signal that came, or 0.
  [[nodiscard]] static int received();
  /// Names a file to remove if the process is ended at once.
  void remove_if_killed(std::string path);

 private:
  std::vector<int> handled_;
  std::string unfinished_;
};

}  // namespace erelong::cli
