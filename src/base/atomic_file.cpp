#include "erelong/base/atomic_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <tuple>
#include <utility>

#include "erelong/base/error.h"

namespace erelong {
namespace {

namespace fs = std::filesystem;

fs::path folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

/// Where a chain of links ends, even if nothing is there yet. Empty when it leads through /proc,
/// as /dev/stdout does: that names an open descriptor, whose file is not ours to replace.
fs::path follow_links(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code error;
  for (int link = 0; link < kMostLinks && fs::is_symlink(path, error); ++link) {
    if (fs::canonical(folder_of(path), error).native().starts_with("/proc/")) return {};
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return path;
}

/// Makes a rename outlast a power cut. The new file is in place by now, so a file system that
/// cannot sync a folder is no reason to report a failure.
void sync_folder(const fs::path& folder) {
  const int descriptor = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  ::fsync(descriptor);
  ::close(descriptor);
}

}  // namespace

AtomicFile::AtomicFile(fs::path path) : path_(std::move(path)), target_(follow_links(path_)) {
  struct stat old {};
  const bool exists = ::stat(path_.c_str(), &old) == 0;
  if (!exists && errno != ENOENT) fail(errno);
  const bool direct = target_.empty() || (exists && !S_ISREG(old.st_mode));

  const int descriptor =
      direct ? ::open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC) : create_temporary(exists);
  if (descriptor < 0) fail(errno);
  stream_ = ::fdopen(descriptor, "w");
  if (stream_ == nullptr) {
    const int error_number = errno;
    ::close(descriptor);
    fail(error_number);
  }
  if (exists && !direct) {
    // Only root may give a file away, and some file systems have no owners or modes at all.
    std::ignore = ::fchown(descriptor, ::geteuid() == 0 ? old.st_uid : -1U, old.st_gid);
    ::fchmod(descriptor, old.st_mode & ACCESSPERMS);
  }
}

AtomicFile::~AtomicFile() { discard(); }

int AtomicFile::create_temporary(bool replacing) {
  // A rename would get round the old file's being read-only.
  if (replacing && ::access(target_.c_str(), W_OK) != 0) return -1;
  // A replacement stays private until it has the old file's permissions.
  const mode_t mode = replacing ? S_IRUSR | S_IWUSR : DEFFILEMODE;
  for (int attempt = 0;; ++attempt) {
    fs::path name = folder_of(target_) / (".erelong-" + std::to_string(::getpid()) + "-" +
                                          std::to_string(attempt) + ".tmp");
    const int descriptor = ::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor >= 0) temporary_ = std::move(name);
    if (descriptor >= 0 || errno != EEXIST) return descriptor;
  }
}

void AtomicFile::write(std::string_view bytes) {
  if (stream_ == nullptr) fail(EBADF);
  if (bytes.empty()) return;
  if (std::fwrite(bytes.data(), 1, bytes.size(), stream_) != bytes.size()) fail(errno);
}

void AtomicFile::flush() {
  if (stream_ == nullptr) fail(EBADF);
  if (std::fflush(stream_) != 0) fail(errno);
}

void AtomicFile::publish() {
  sync();
  rename();
}

void AtomicFile::commit() {
  sync();
  if (std::fclose(std::exchange(stream_, nullptr)) != 0) fail(errno);
  rename();
}

void AtomicFile::sync() {
  flush();
  if (!temporary_.empty() && ::fsync(::fileno(stream_)) != 0) fail(errno);
}

void AtomicFile::rename() {
  if (temporary_.empty()) return;
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail(errno);
  temporary_.clear();
  sync_folder(folder_of(target_));
}

void AtomicFile::discard() {
  if (stream_ != nullptr) std::fclose(std::exchange(stream_, nullptr));
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
  temporary_.clear();
}

void AtomicFile::fail(int error_number) {
  discard();
  throw FileError::from_errno("write", path_.native(), error_number);
}

}  // namespace erelong
