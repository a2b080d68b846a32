#pragma once

#include <cstddef>
#include <exception>
#include <filesystem>
#include <functional>
#include <span>
#include <string>

namespace erelong {

/// Where the bytes of a log come from.
struct LogSource {
  /// What `read` throws to end a log early. A line that has not wholly arrived is then no row.
  struct Stopped : std::exception {};

  /// What messages call the log.
  std::string name;
  /// Like read(2): waits for at least one byte, gives what is there, and gives 0 at the end.
  std::function<std::size_t(std::span<char>)> read;
  /// The open file that `read` waits on, or -1.
  int descriptor = -1;

  /// A file or a named pipe. Throws FileError.
  static LogSource file(const std::filesystem::path& path);
  static LogSource standard_input();
  static LogSource text(std::string contents, std::string name = "the text");
};

}  // namespace erelong
