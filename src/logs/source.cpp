#include "erelong/logs/source.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <utility>

#include "erelong/base/error.h"

namespace erelong {
namespace {

std::size_t read_some(int descriptor, const std::string& name, std::span<char> room) {
  while (true) {
    const ssize_t count = ::read(descriptor, room.data(), room.size());
    if (count >= 0) return static_cast<std::size_t>(count);
    if (errno != EINTR) throw FileError::from_errno("read", name, errno);
  }
}

class OpenFile {
 public:
  explicit OpenFile(const std::filesystem::path& path)
      : descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) throw FileError::from_errno("read", path.native(), errno);
  }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() { ::close(descriptor_); }

  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

}  // namespace

LogSource LogSource::file(const std::filesystem::path& path) {
  const auto file = std::make_shared<OpenFile>(path);
  const auto read = [file, path](std::span<char> room) {
    return read_some(file->descriptor(), path.native(), room);
  };
  return {path.native(), read, file->descriptor()};
}

LogSource LogSource::standard_input() {
  const std::string name = "standard input";
  return {name, [name](std::span<char> room) { return read_some(STDIN_FILENO, name, room); },
          STDIN_FILENO};
}

LogSource LogSource::text(std::string contents, std::string name) {
  return {std::move(name),
          [bytes = std::move(contents), at = std::size_t{0}](std::span<char> room) mutable {
            const std::size_t count = bytes.copy(room.data(), room.size(), at);
            at += count;
            return count;
          }};
}

}  // namespace erelong
