#include "cli/sweep/journal.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <string_view>
#include <utility>

#include "cli/sweep/job.h"
#include "erelong/base/error.h"

namespace erelong::cli {
namespace {

constexpr std::string_view kFirstLine =
    "{\"erelong.kind\":\"sweep\",\"erelong.format_version\":1}\n";

}  // namespace

Journal::Journal(std::filesystem::path path)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "a+e"), std::fclose) {
  if (!file_) throw FileError::from_errno("write", path_.string(), errno);
  // A forked worker does not inherit this kind of lock. A file system may have no locks at all.
  if (::lockf(::fileno(file_.get()), F_TLOCK, 0) != 0 && (errno == EACCES || errno == EAGAIN)) {
    throw InputError("another sweep is running in " + path_.parent_path().string());
  }
  read();
}

void Journal::read() {
  std::string text;
  std::array<char, 1 << 16> chunk{};
  while (const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file_.get())) {
    text.append(chunk.data(), count);
  }
  if (std::ferror(file_.get()) != 0) throw FileError::from_errno("read", path_.string(), errno);
  if (kFirstLine.starts_with(text)) return append(std::string(kFirstLine.substr(text.size())));
  if (!text.starts_with(kFirstLine)) {
    throw InputError(path_.string() + " is from a newer erelong, or from another program");
  }
  if (!text.ends_with('\n')) append("\n");
  for (std::size_t start = kFirstLine.size(), end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    if (auto run = outcome_in_line(std::string_view(text).substr(start, end - start))) {
      finished_[run->first] = std::move(run->second);
    }
  }
}

const Outcome* Journal::find(const std::string& key) const {
  const auto found = finished_.find(key);
  return found == finished_.end() ? nullptr : &found->second;
}

void Journal::add(const std::string& key, const Outcome& outcome) { append(to_line(key, outcome)); }

void Journal::append(const std::string& text) {
  if (std::fputs(text.c_str(), file_.get()) < 0 || std::fflush(file_.get()) != 0) {
    throw FileError::from_errno("write", path_.string(), errno);
  }
}

}  // namespace erelong::cli
