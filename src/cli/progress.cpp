#include "cli/progress.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <string>

namespace erelong::cli {

Progress::Progress(std::ostream& stream, bool wanted)
    : notes_(&stream),
      stream_(wanted && &stream == &std::cerr && ::isatty(STDERR_FILENO) == 1 ? &stream : nullptr) {
}

bool Progress::due() const {
  return stream_ != nullptr && Clock::now() - last_ >= std::chrono::milliseconds(200);
}

void Progress::show(std::string_view words, std::optional<double> share) {
  constexpr int kWidth = 20;
  if (!due()) return;
  last_ = Clock::now();
  std::string line(words);
  if (share && *share > 0 && *share <= 1) {
    const double spent = std::chrono::duration<double>(last_ - start_).count();
    line = fmt::format("[{:<{}}] {:3.0f}%  {}, {:.0f} s left",
                       std::string(static_cast<std::size_t>(*share * kWidth), '#'), kWidth,
                       100 * *share, line, spent * (1 - *share) / *share);
  }
  *stream_ << "\r" + line + "\x1b[K" << std::flush;
  drawn_ = true;
}

void Progress::tell(std::string_view words, double share) {
  if (stream_ != nullptr) return show(words, share);
  if (Clock::now() - last_ < std::chrono::seconds(15)) return;
  last_ = Clock::now();
  *notes_ << fmt::format("{}\n", words) << std::flush;
}

void Progress::show_rows(std::int64_t rows, int descriptor) {
  if (!due()) return;
  std::optional<double> share;
  struct stat file {};
  if (::fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode) && file.st_size > 0) {
    const auto at = std::clamp<off_t>(::lseek(descriptor, 0, SEEK_CUR), 1, file.st_size);
    share = static_cast<double>(at) / static_cast<double>(file.st_size);
  }
  show(fmt::format("{} rows", rows), share);
}

void Progress::clear() {
  if (drawn_) *stream_ << "\r\x1b[K" << std::flush;
  drawn_ = false;
}

}  // namespace erelong::cli
