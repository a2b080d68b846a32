#pragma once

#include <optional>
#include <ostream>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "erelong/base/atomic_file.h"

namespace erelong::cli {

/// A path, and what the user would call it.
struct NamedPath {
  std::string_view role;
  std::string path;
};

/// Throws InputError when `output` would replace one of `others`.
void refuse_overwriting(const NamedPath& output, const std::vector<NamedPath>& others);

/// A file that is written later. It is tried at once, so that a bad path stops a run before its
/// work. An empty path means no file.
class Destination {
 public:
  explicit Destination(const NamedPath& file);

  [[nodiscard]] const std::string& path() const { return path_; }
  explicit operator bool() const { return !path_.empty(); }
  /// False for a device or a pipe, where a second version would follow the first.
  [[nodiscard]] bool replaceable() const { return !path_.empty() && !direct_; }

 private:
  std::string path_;
  /// Stays open, since closing a pipe would tell its reader that nothing is coming.
  std::optional<AtomicFile> direct_;
};

/// The comma-separated text of --out.
class PredictionsFile {
 public:
  /// With a `path` of "-", it goes to `stream`.
  PredictionsFile(const std::string& path, std::ostream& stream);

  /// Starts the file, beside the one that it will replace.
  void open(const std::vector<std::string>& names);
  /// Each number in the fewest digits that read back exactly.
  void write_row(std::span<const double> numbers);
  void write_row(std::span<const float> numbers);
  void write(std::string_view text);
  /// Passes on the rows so far. False when the stream takes no more.
  bool flush();
  /// Replaces the old file with the rows so far; later ones are appended.
  void publish();
  void commit();

  [[nodiscard]] std::string temporary_path() const;

 private:
  template <class T>
  void write_numbers(std::span<const T> numbers);

  Destination destination_;
  std::ostream* stream_;
  std::optional<AtomicFile> file_;
  std::string line_;
};

}  // namespace erelong::cli
