#include "cli/progress.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <string>

namespace erelong::cli {

Progress::Progress(std::ostream& stream, const LogSource& source, bool wanted)
    : stream_(wanted && &stream == &std::cerr && ::isatty(STDERR_FILENO) == 1 ? &stream : nullptr),
      descriptor_(source.descriptor) {}

void Progress::show(std::int64_t rows) {
  constexpr std::chrono::milliseconds kPause(200);
  constexpr int kWidth = 30;
  if (stream_ == nullptr || Clock::now() - last_ < kPause) return;
  last_ = Clock::now();
  std::string line = fmt::format("{} rows", rows);
  struct stat file {};
  if (::fstat(descriptor_, &file) == 0 && S_ISREG(file.st_mode) && file.st_size > 0) {
    const auto at = std::clamp<off_t>(::lseek(descriptor_, 0, SEEK_CUR), 1, file.st_size);
    const double share = static_cast<double>(at) / static_cast<double>(file.st_size);
    const double spent = std::chrono::duration<double>(last_ - start_).count();
    line = fmt::format("[{:<{}}] {:3.0f}%  {}, {:.0f} s left",
                       std::string(static_cast<std::size_t>(share * kWidth), '#'), kWidth,
                       100 * share, line, spent * (1 - share) / share);
  }
  *stream_ << "\r" + line + "\x1b[K" << std::flush;
  drawn_ = true;
}

void Progress::clear() {
  if (drawn_) *stream_ << "\r\x1b[K" << std::flush;
  drawn_ = false;
}

}  // namespace erelong::cli
