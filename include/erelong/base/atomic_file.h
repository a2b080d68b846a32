#pragma once

#include <cstdio>
#include <filesystem>
#include <string_view>

namespace erelong {

/// Writes a file so that its path holds either all of the old contents or all of the new.
///
/// Bytes go to a temporary file in the same folder, which `commit` syncs and renames. Without a
/// `commit` it is removed. A symbolic link is followed, and an old file's permissions are kept.
/// What cannot be replaced (a device such as /dev/null, a FIFO, /dev/stdout) is written directly.
/// Every failure throws FileError, with the path as it was given.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  /// Appends, through a buffer.
  void write(std::string_view bytes);
  /// Empties the buffer, for a reader at the other end of a FIFO.
  void flush();
  /// Puts the contents so far in place. What is written afterwards is appended to them.
  void publish();
  /// Puts the new contents in place. Nothing can be written afterwards.
  void commit();

  /// For a program that cleans up when a signal ends it. Empty when writing directly.
  [[nodiscard]] const std::filesystem::path& temporary_path() const { return temporary_; }

 private:
  int create_temporary(bool replacing);
  void sync();
  void rename();
  void discard();
  [[noreturn]] void fail(int error_number);

  std::filesystem::path path_;
  /// The path after following links.
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  std::FILE* stream_ = nullptr;
};

}  // namespace erelong
