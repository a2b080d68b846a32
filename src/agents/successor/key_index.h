#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "erelong/base/fields.h"

namespace erelong::successor {

/// Numbers keys from 0, in the order in which they come.
class KeyIndex {
 public:
  static constexpr std::int32_t kAbsent = -1;

  [[nodiscard]] std::size_t size() const { return keys_.size(); }

  [[nodiscard]] std::int32_t find(std::uint64_t key) const { return slots_[slot_of(key)]; }

  std::int32_t add(std::uint64_t key) {
    std::int32_t& slot = slots_[slot_of(key)];
    if (slot != kAbsent) return slot;
    const std::int32_t number = slot = static_cast<std::int32_t>(keys_.size());
    keys_.push_back(static_cast<std::int64_t>(key));
    if (2 * keys_.size() > slots_.size()) rebuild();
    return number;
  }

  void carry(const Fields& fields) {
    fields.resizable("keys", keys_);
    if (fields.is_reading()) rebuild();
  }

 private:
  [[nodiscard]] std::size_t slot_of(std::uint64_t key) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = (key * 0x9E3779B97F4A7C15) >> std::countl_zero(mask);
    while (slots_[at] != kAbsent && keys_[slots_[at]] != static_cast<std::int64_t>(key)) {
      at = (at + 1) & mask;
    }
    return at;
  }

  void rebuild() {
    slots_.assign(std::bit_ceil(2 * keys_.size() + 16), kAbsent);
    for (std::size_t i = 0; i < keys_.size(); ++i) {
      slots_[slot_of(keys_[i])] = static_cast<std::int32_t>(i);
    }
  }

  std::vector<std::int64_t> keys_;
  std::vector<std::int32_t> slots_ = std::vector<std::int32_t>(16, kAbsent);
};

}  // namespace erelong::successor
