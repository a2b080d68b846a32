#include "logs/encoding.h"

#include <fmt/format.h>
#include <iconv.h>

#include <cerrno>
#include <cstdint>
#include <memory>
#include <utility>

#include "erelong/base/error.h"

namespace erelong::logs {
namespace {

class Converter {
 public:
  explicit Converter(const std::string& encoding) : handle_(iconv_open("UTF-8", encoding.c_str())) {
    if (reinterpret_cast<std::intptr_t>(handle_) == -1) {
      throw InputError(
          fmt::format(R"(--encoding "{}" is not known; `iconv -l` lists the names)", encoding));
    }
  }
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;
  ~Converter() { iconv_close(handle_); }

  /// Moves whole characters from `bytes` into `room`, and shortens both. False at a bad byte.
  bool convert(std::string& bytes, std::span<char>& room) {
    char* in = bytes.data();
    char* out = room.data();
    std::size_t in_left = bytes.size();
    std::size_t out_left = room.size();
    const bool stopped = iconv(handle_, &in, &in_left, &out, &out_left) == SIZE_MAX;
    const bool good = !stopped || errno != EILSEQ;
    bytes.erase(0, bytes.size() - in_left);
    room = room.last(out_left);
    return good;
  }

 private:
  iconv_t handle_;
};

}  // namespace

LogSource decoded(LogSource source, const std::string& encoding) {
  std::string name = source.name;
  auto read = [source = std::move(source), encoding, bytes = std::string(),
               converter = std::make_shared<Converter>(encoding)](std::span<char> room) mutable {
    std::span<char> left = room;
    while (true) {
      const bool good = converter->convert(bytes, left);
      if (left.size() < room.size()) return room.size() - left.size();
      if (!good) {
        throw InputError(fmt::format("{} is not {} text; check --encoding", source.name, encoding));
      }
      const std::size_t count = source.read(room);
      if (count == 0) return count;
      bytes.append(room.data(), count);
    }
  };
  return {std::move(name), std::move(read)};
}

bool is_utf8(std::string_view text) {
  std::string bytes(text);
  std::string copy(text);
  std::span<char> room(copy);
  return Converter("UTF-8").convert(bytes, room) && bytes.empty();
}

}  // namespace erelong::logs
