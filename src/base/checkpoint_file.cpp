// A checkpoint as bytes, laid out as docs/checkpoints.md describes.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <functional>
#include <memory>
#include <nlohmann/json.hpp>

#include "erelong/base/atomic_file.h"
#include "erelong/base/checkpoint.h"
#include "erelong/base/error.h"

namespace erelong {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors files are little-endian");

using Json = nlohmann::json;
using Tensor = Checkpoint::Tensor;

constexpr std::size_t kLengthBytes = sizeof(std::uint64_t);
/// The longest header that the safetensors library opens.
constexpr std::size_t kLongestHeader = 100'000'000;
constexpr const char* kMetadata = "__metadata__";
constexpr const char* kVersionKey = "erelong.format_version";
constexpr const char* kKindKey = "erelong.kind";
/// Every header opens with this, which gives the checksum a fixed place.
constexpr std::string_view kOpening = R"({"__metadata__":{"erelong.checksum":")";
constexpr std::size_t kChecksumStart = kLengthBytes + kOpening.size();
constexpr std::size_t kChecksumDigits = 16;
/// In the order of the alternatives of `Tensor::data`.
constexpr std::array<std::string_view, 4> kTypeNames = {"F32", "F64", "I32", "I64"};

std::size_t element_size(const Tensor& tensor) {
  return std::visit([](const auto& data) { return sizeof(data[0]); }, tensor.data);
}

std::string_view bytes_of(const Tensor& tensor) {
  return std::visit(
      [](const auto& data) {
        return std::string_view(reinterpret_cast<const char*>(data.data()),
                                data.size() * sizeof(data[0]));
      },
      tensor.data);
}

/// The hash of every byte of a file but the checksum's own digits.
std::string checksum(std::string_view head, std::span<const std::string_view> data) {
  XXH3_state_t state{};
  XXH3_64bits_reset(&state);
  const auto add = [&](std::string_view bytes) {
    if (!bytes.empty()) XXH3_64bits_update(&state, bytes.data(), bytes.size());
  };
  add(head.substr(0, kChecksumStart));
  add(head.substr(kChecksumStart + kChecksumDigits));
  std::ranges::for_each(data, add);
  return fmt::format("{:016x}", XXH3_64bits_digest(&state));
}

std::string quote(const std::string& text, const std::string& entry) {
  try {
    return Json(text).dump();
  } catch (const Json::type_error&) {
    throw InputError(
        fmt::format("cannot save the entry {}: it holds text that is not UTF-8; convert it first",
                    Json(entry).dump(-1, ' ', false, Json::error_handler_t::replace)));
  }
}

/// A file in pieces. The data is borrowed from the checkpoint.
struct Layout {
  /// The header, after its length.
  std::string head;
  std::vector<std::string_view> data;
  std::size_t data_size = 0;
};

Layout lay_out(const Checkpoint& checkpoint) {
  Layout file;
  std::string& head = file.head;
  head.assign(kLengthBytes, '\0');
  head += fmt::format(R"({}{:{}}","{}":"{}","{}":{})", kOpening, "", kChecksumDigits, kVersionKey,
                      Checkpoint::kFormatVersion, kKindKey, quote(checkpoint.kind(), kKindKey));
  for (const auto& [name, text] : checkpoint.texts()) {
    head += ',' + quote(name, name) + ':' + quote(text, name);
  }
  head += '}';
  // Wide numbers go first, so that every tensor is aligned for a reader that maps the file.
  for (const std::size_t width : {8, 4}) {
    for (const auto& [name, tensor] : checkpoint.tensors()) {
      if (element_size(tensor) != width) continue;
      const std::size_t start = file.data_size;
      file.data_size += file.data.emplace_back(bytes_of(tensor)).size();
      head += fmt::format(R"(,{}:{{"dtype":"{}","shape":[{}],"data_offsets":[{},{}]}})",
                          quote(name, name), kTypeNames.at(tensor.data.index()),
                          fmt::join(tensor.shape, ","), start, file.data_size);
    }
  }
  head += '}';
  head.resize((head.size() + 7) / 8 * 8, ' ');

  const std::uint64_t length = head.size() - kLengthBytes;
  if (length > kLongestHeader) {
    throw InputError(fmt::format(
        "cannot save: names and texts take {} bytes, and a checkpoint has room for {}; divide the "
        "model into several",
        length, kLongestHeader));
  }
  std::memcpy(head.data(), &length, kLengthBytes);
  head.replace(kChecksumStart, kChecksumDigits, checksum(head, file.data));
  return file;
}

}  // namespace

/// Reads untrusted bytes straight into their tensors. No tensor is allocated until the header has
/// been found to describe exactly the bytes that are there.
class Checkpoint::Reader {
 public:
  /// Fills a span with the bytes from an offset on.
  using Read = std::function<void(std::size_t, std::span<char>)>;

  Reader(std::string source, std::size_t size, Read read) : size_(size), read_(std::move(read)) {
    result_.source_ = std::move(source);
  }

  Checkpoint read() && {
    read_head();
    try {
      Json header = Json::parse(head_.begin() + kLengthBytes, head_.end());
      read_metadata(header.at(kMetadata));
      header.erase(kMetadata);
      for (const auto& [name, description] : header.get_ref<const Json::object_t&>()) {
        places_.push_back(read_description(name, description));
      }
    } catch (const Json::exception&) {
      refuse_header();
    }
    read_data();
    return std::move(result_);
  }

 private:
  /// Where a tensor's bytes lie, counted from the end of the header.
  struct Place {
    std::size_t start;
    std::size_t end;
    Tensor* tensor;
  };

  [[noreturn]] void refuse(std::string_view problem) const {
    throw CheckpointError(fmt::format("{} {}", result_.source_, problem));
  }
  [[noreturn]] void refuse_altered(std::string_view evidence) const {
    refuse(fmt::format("was altered or damaged after it was saved: {}; restore it from a copy",
                       evidence));
  }
  [[noreturn]] void refuse_cut(std::size_t expected) const {
    refuse(fmt::format("is cut short: it has {} bytes of at least {}; copy or save it again", size_,
                       expected));
  }
  [[noreturn]] void refuse_header() const {
    if (looks_like_ours_) refuse_altered("its header is not valid");
    refuse("is not an erelong checkpoint; give a file that erelong saved");
  }

  void read_head() {
    if (size_ == 0) refuse("is empty; give a file that erelong saved");
    // Three of our keys start within this length, so damage to one still leaves a sign.
    constexpr std::size_t kFirstLook = 104;
    head_.resize(std::min(size_, kFirstLook));
    read_(0, head_);

    std::uint64_t length = 0;
    std::memcpy(&length, head_.data(), std::min(size_, kLengthBytes));
    const std::string_view opening = std::string_view(head_).substr(std::min(size_, kLengthBytes));
    looks_like_ours_ =
        opening.find("\"erelong.") != std::string_view::npos ||
        (length <= kLongestHeader && !opening.empty() && kOpening.starts_with(opening));
    if (size_ <= kLengthBytes) refuse("is cut short, or is not an erelong checkpoint");
    if (length > kLongestHeader) refuse_header();
    if (kLengthBytes + length > size_) {
      if (looks_like_ours_) refuse_cut(kLengthBytes + length);
      refuse_header();
    }
    head_.resize(kLengthBytes + length);
    read_(0, head_);
  }

  // The version comes before all else, since a newer format may differ in all else.
  void read_metadata(Json& metadata) {
    const auto& digits = metadata.at(kVersionKey).get_ref<const std::string&>();
    looks_like_ours_ = true;
    std::int64_t version = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), version);
    if (version < 1) refuse_header();
    if (version > kFormatVersion) {
      refuse(
          fmt::format("has format version {}, which is newer than the version {} that this "
                      "release reads; upgrade erelong",
                      version, kFormatVersion));
    }
    result_.kind_ = metadata.at(kKindKey).get_ref<const std::string&>();
    for (auto& [name, text] : metadata.get_ref<Json::object_t&>()) {
      if (!name.starts_with("erelong.")) {
        result_.texts_[name] = std::move(text.get_ref<std::string&>());
      }
    }
  }

  Place read_description(const std::string& name, const Json& description) {
    Tensor& tensor = result_.tensors_[name];
    const auto& type = description.at("dtype").get_ref<const std::string&>();
    const std::array<decltype(tensor.data), 4> empty = {std::vector<float>(), std::vector<double>(),
                                                        std::vector<std::int32_t>(),
                                                        std::vector<std::int64_t>()};
    const auto* known = std::ranges::find(kTypeNames, type);
    if (known == kTypeNames.end()) refuse_header();
    tensor.data = empty.at(known - kTypeNames.begin());

    std::size_t bytes = element_size(tensor);
    for (const Json& extent : description.at("shape").get_ref<const Json::array_t&>()) {
      tensor.shape.push_back(count(extent));
      if (__builtin_mul_overflow(bytes, tensor.shape.back(), &bytes)) refuse_header();
    }
    const Json& offsets = description.at("data_offsets");
    const Place place{count(offsets.at(0)), count(offsets.at(1)), &tensor};
    if (place.end < place.start || place.end - place.start != bytes) refuse_header();
    return place;
  }

  [[nodiscard]] std::size_t count(const Json& number) const {
    if (!number.is_number_unsigned()) refuse_header();
    return number.get<std::size_t>();
  }

  void read_data() {
    std::ranges::sort(places_, {}, [](const Place& at) { return std::pair(at.start, at.end); });
    std::size_t data_size = 0;
    for (const Place& place : places_) {
      if (place.start != data_size) refuse_header();
      data_size = place.end;
    }
    if (data_size > size_ - head_.size()) refuse_cut(head_.size() + data_size);
    if (data_size < size_ - head_.size()) refuse_altered("it is longer than its header says");

    std::vector<std::string_view> data;
    for (const Place& place : places_) {
      const std::size_t bytes = place.end - place.start;
      std::visit(
          [&](auto& numbers) {
            numbers.resize(bytes / sizeof(numbers[0]));
            if (bytes > 0)
              read_(head_.size() + place.start, {reinterpret_cast<char*>(numbers.data()), bytes});
          },
          place.tensor->data);
      data.push_back(bytes_of(*place.tensor));
    }
    if (head_.size() < kChecksumStart + kChecksumDigits ||
        head_.substr(kChecksumStart, kChecksumDigits) != checksum(head_, data)) {
      refuse_altered("its checksum does not match");
    }
  }

  std::size_t size_;
  Read read_;
  std::string head_;
  bool looks_like_ours_ = false;
  std::vector<Place> places_;
  Checkpoint result_{""};
};

void Checkpoint::save(const std::filesystem::path& path) const {
  const Layout layout = lay_out(*this);
  AtomicFile file(path);
  file.write(layout.head);
  for (const std::string_view bytes : layout.data) file.write(bytes);
  file.commit();
}

std::string Checkpoint::to_bytes() const {
  Layout layout = lay_out(*this);
  std::string bytes = std::move(layout.head);
  bytes.reserve(bytes.size() + layout.data_size);
  for (const std::string_view piece : layout.data) bytes += piece;
  return bytes;
}

Checkpoint Checkpoint::load(const std::filesystem::path& path) {
  const auto failure = [&](int number) {
    return FileError::from_errno("read", path.native(), number);
  };
  const auto close = [](std::FILE* stream) { std::fclose(stream); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rbe"), close);
  // The size is that of the open file, since a save elsewhere may replace the path meanwhile.
  struct stat status {};
  if (file == nullptr || ::fstat(::fileno(file.get()), &status) != 0) throw failure(errno);
  if (S_ISDIR(status.st_mode)) throw failure(EISDIR);
  if (!S_ISREG(status.st_mode)) {
    throw CheckpointError(
        fmt::format("{} is not a regular file; copy the checkpoint to one first", path.native()));
  }
  const auto read = [&](std::size_t offset, std::span<char> into) {
    if (::fseeko(file.get(), static_cast<off_t>(offset), SEEK_SET) != 0 ||
        std::fread(into.data(), 1, into.size(), file.get()) != into.size()) {
      throw failure(std::ferror(file.get()) != 0 ? errno : EIO);
    }
  };
  return Reader(path.native(), status.st_size, read).read();
}

Checkpoint Checkpoint::from_bytes(std::string_view bytes) {
  const auto read = [&](std::size_t offset, std::span<char> into) {
    bytes.copy(into.data(), into.size(), offset);
  };
  return Reader("the checkpoint", bytes.size(), read).read();
}

}  // namespace erelong
