#pragma once

#include <chrono>
#include <cstdint>
#include <iosfwd>

#include "erelong/logs/source.h"

namespace erelong::cli {

/// One line that shows how much of a log has been read: a bar for a file, a count for a pipe.
class Progress {
 public:
  /// It draws only when `stream` is standard error and that is a terminal.
  Progress(std::ostream& stream, const LogSource& source, bool wanted);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  void show(std::int64_t rows);
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  std::ostream* stream_;
  int descriptor_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_ = start_;
  bool drawn_ = false;
};

}  // namespace erelong::cli
