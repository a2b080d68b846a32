#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "erelong/logs/source.h"

namespace erelong::logs {

/// A line that is kept for later.
struct Line {
  std::int64_t number = 0;
  std::string text;
};

/// Cuts a source into lines, which end in LF, CRLF or CR.
class Lines {
 public:
  explicit Lines(LogSource source);

  /// The next line that holds a letter or a digit, without its ending or a byte-order mark. It
  /// lasts until the next call. Throws InputError for a line that is too long.
  std::optional<std::string_view> next();
  /// The same, for every line.
  std::optional<std::string_view> next_of_all();
  /// The number of the last line given, from 1.
  [[nodiscard]] std::int64_t number() const { return number_; }
  /// Whether the source ended inside this line.
  [[nodiscard]] bool lacks_ending(std::int64_t line) const { return line == unended_; }
  [[nodiscard]] const std::string& name() const { return source_.name; }

 private:
  std::optional<std::string_view> next_raw();
  void fill();

  LogSource source_;
  std::vector<char> buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::int64_t number_ = 0;
  std::int64_t unended_ = 0;
  bool after_return_ = false;
  bool finished_ = false;
};

}  // namespace erelong::logs
