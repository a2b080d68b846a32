#pragma once

#include <chrono>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string_view>

namespace erelong::cli {

/// One line that shows how far a job has come.
class Progress {
 public:
  /// It draws only when `stream` is standard error and that is a terminal.
  explicit Progress(std::ostream& stream, bool wanted = true);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  /// With a bar and the time left, when the `share` that is done is known.
  void show(std::string_view words, std::optional<double> share);
  /// The same, and where there is no terminal, a plain line now and then.
  void tell(std::string_view words, double share);
  /// For a log: a bar for a file, a count for a pipe.
  void show_rows(std::int64_t rows, int descriptor);
  /// Starts the clock of a new stage.
  void restart() { start_ = Clock::now(); }
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] bool due() const;

  std::ostream* notes_;
  /// The same, or null when it is no terminal.
  std::ostream* stream_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_ = start_;
  bool drawn_ = false;
};

}  // namespace erelong::cli
