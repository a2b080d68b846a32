#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace erelong {

template <class T>
concept TensorElement = std::same_as<T, float> || std::same_as<T, double> ||
    std::same_as<T, std::int32_t> || std::same_as<T, std::int64_t>;

/// Named texts and tensors: everything that a saved object holds. The file has the safetensors
/// layout, with a format version and a checksum (docs/checkpoints.md).
///
/// A class writes itself under a prefix, so that one checkpoint can hold several. Each getter
/// throws CheckpointError when the entry is missing or has another type or size.
class Checkpoint {
 public:
  static constexpr int kFormatVersion = 1;

  struct Tensor {
    std::vector<std::size_t> shape;
    std::variant<std::vector<float>, std::vector<double>, std::vector<std::int32_t>,
                 std::vector<std::int64_t>>
        data;
  };

  /// `kind` names what is saved, such as "horde".
  explicit Checkpoint(std::string kind);

  [[nodiscard]] const std::string& kind() const { return kind_; }
  /// Throws CheckpointError, naming both kinds, unless this is a `kind`.
  void expect_kind(std::string_view kind) const;

  /// Names and texts are UTF-8. Names that start with "erelong." belong to the format.
  void put_text(const std::string& name, std::string text);
  void put_integer(const std::string& name, std::int64_t value);
  /// An empty `shape` means one dimension.
  template <TensorElement T>
  void put_tensor(const std::string& name, std::span<const T> data,
                  std::vector<std::size_t> shape = {}) {
    put_tensor(name, std::vector<T>(data.begin(), data.end()), std::move(shape));
  }
  /// The same without a copy.
  template <TensorElement T>
  void put_tensor(const std::string& name, std::vector<T>&& data,
                  std::vector<std::size_t> shape = {}) {
    put(name, {std::move(shape), std::move(data)});
  }

  [[nodiscard]] bool has(const std::string& name) const;
  [[nodiscard]] const std::string& text(const std::string& name) const;
  /// An integer that must lie in [low, high].
  [[nodiscard]] std::int64_t integer(const std::string& name, std::int64_t low,
                                     std::int64_t high) const;
  template <TensorElement T>
  [[nodiscard]] std::span<const T> tensor(const std::string& name) const;
  /// A tensor that must hold `size` numbers.
  template <TensorElement T>
  [[nodiscard]] std::span<const T> tensor(const std::string& name, std::size_t size) const;

  /// Throws CheckpointError, naming the file and the entry: for a class that finds `problem`, such
  /// as "is not a rule", in what it reads.
  [[noreturn]] void refuse(std::string_view name, std::string_view problem) const;

  [[nodiscard]] const std::map<std::string, std::string>& texts() const { return texts_; }
  [[nodiscard]] const std::map<std::string, Tensor>& tensors() const { return tensors_; }

  /// Replaces the file atomically: after any failure the old file is whole. Throws FileError, or
  /// InputError for a text that is not UTF-8.
  void save(const std::filesystem::path& path) const;
  /// Throws FileError, or CheckpointError for a cut, altered or newer file.
  static Checkpoint load(const std::filesystem::path& path);

  /// The bytes of the file. Equal contents give equal bytes.
  [[nodiscard]] std::string to_bytes() const;
  static Checkpoint from_bytes(std::string_view bytes);

 private:
  class Reader;

  void put(const std::string& name, Tensor tensor);

  std::string kind_;
  /// How messages refer to this checkpoint: its path, when it came from a file.
  std::string source_ = "the checkpoint";
  std::map<std::string, std::string> texts_;
  std::map<std::string, Tensor> tensors_;
};

}  // namespace erelong
