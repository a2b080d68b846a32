#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "erelong/base/checkpoint.h"

namespace erelong::logs {

/// Carries plain fields into a checkpoint or out of it, so that a class lists its state once, in
/// `transfer(Archive&)`. Texts go as bytes, since a log's need not be valid UTF-8. Reading checks
/// every size and range, and throws CheckpointError.
class Archive {
 public:
  /// For writing; `put` finishes it.
  Archive() = default;
  /// For reading. It borrows from `checkpoint`.
  Archive(const Checkpoint& checkpoint, const std::string& name);

  void put(Checkpoint& checkpoint, const std::string& name) const;

  template <class... Fields>
  void operator()(Fields&... fields) {
    (carry(fields), ...);
  }

  /// A whole number or an enumerator in [low, high].
  template <class T>
  void bounded(T& field, T low, T high) {
    auto number = static_cast<std::int64_t>(field);
    carry_whole(number, static_cast<std::int64_t>(low), static_cast<std::int64_t>(high));
    field = static_cast<T>(number);
  }

  template <class T>
  void list(std::vector<T>& items, std::size_t most) {
    std::size_t size = items.size();
    bounded<std::size_t>(size, 0, most);
    // Each item takes at least one number.
    expect(!reading_ || size <= numbers_left_.size());
    items.resize(size);
    for (T& item : items) carry(item);
  }

  /// Refuses a state that no run could have reached.
  static void expect(bool sound);

 private:
  void carry(double& number);
  void carry(std::string& text);
  void carry(bool& flag) { bounded(flag, false, true); }
  void carry(std::int64_t& count) { carry_whole(count, 0, std::int64_t{1} << 53); }
  template <class T>
  void carry(T& object) {
    object.transfer(*this);
  }
  void carry_whole(std::int64_t& number, std::int64_t low, std::int64_t high);

  bool reading_ = false;
  std::vector<double> numbers_;
  std::vector<std::int32_t> bytes_;
  std::span<const double> numbers_left_;
  std::span<const std::int32_t> bytes_left_;
};

}  // namespace erelong::logs
