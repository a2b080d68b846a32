#include "logs/lines.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "erelong/base/error.h"
#include "erelong/logs/reader.h"
#include "logs/text.h"

namespace erelong::logs {
namespace {

constexpr std::size_t kChunk = std::size_t{64} << 10;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// Beyond ASCII, UTF-8 starts its blanks, dashes and box drawing with C2 or E2.
bool starts_letter_or_digit(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  return is_digit(letter) || is_letter(letter) || (byte > 0xC2 && byte != 0xE2);
}

}  // namespace

Lines::Lines(LogSource source) : source_(std::move(source)), buffer_(2 * kChunk) {}

std::optional<std::string_view> Lines::next_of_all() {
  std::optional<std::string_view> line = next_raw();
  // Files that were joined have a mark at each seam.
  if (line && line->starts_with(kByteOrderMark)) line->remove_prefix(kByteOrderMark.size());
  return line;
}

std::optional<std::string_view> Lines::next() {
  while (const std::optional<std::string_view> line = next_of_all()) {
    if (std::ranges::any_of(*line, starts_letter_or_digit)) return line;
  }
  return std::nullopt;
}

std::optional<std::string_view> Lines::next_raw() {
  std::size_t searched = 0;
  while (true) {
    const std::string_view held(buffer_.data() + begin_, end_ - begin_);
    const std::size_t length = std::min(held.find('\n', searched), held.size());
    if (length > LogReader::kMaxLineBytes) {
      throw InputError(fmt::format("{}: line {} is longer than {} MiB; is this a text log?", name(),
                                   number_ + 1, LogReader::kMaxLineBytes >> 20));
    }
    if (length < held.size() || (finished_ && length > 0)) {
      begin_ = std::min(begin_ + length + 1, end_);
      ++number_;
      if (length == held.size()) unended_ = number_;
      return held.substr(0, length);
    }
    if (finished_) return std::nullopt;
    searched = length;
    fill();
  }
}

void Lines::fill() {
  if (begin_ > 0) std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
  end_ -= std::exchange(begin_, 0);
  if (buffer_.size() < end_ + kChunk) buffer_.resize(2 * buffer_.size());

  std::string_view fresh;
  try {
    fresh = {buffer_.data() + end_, source_.read({buffer_.data() + end_, kChunk})};
  } catch (const LogSource::Stopped&) {
    end_ = 0;
  }
  finished_ = fresh.empty();
  // A CR ends its line at once, so that a live stream never waits to see whether an LF follows.
  while (!fresh.empty()) {
    if (after_return_ && fresh.front() == '\n') fresh.remove_prefix(1);
    const std::size_t length = std::min(fresh.find('\r'), fresh.size());
    after_return_ = length < fresh.size();
    if (fresh.data() != buffer_.data() + end_) {
      std::memmove(buffer_.data() + end_, fresh.data(), length);
    }
    end_ += length;
    if (after_return_) buffer_[end_++] = '\n';
    fresh.remove_prefix(std::min(length + 1, fresh.size()));
  }
}

}  // namespace erelong::logs
