#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "erelong/base/matrix.h"
#include "erelong/base/options.h"

namespace erelong::successor {

inline Options joined(Options first, const Options& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

template <class T>
std::span<T> row_of(std::span<T> rows, std::size_t index, std::size_t width) {
  return rows.subspan(index * width, width);
}

/// The first `count` entries of a buffer that never shrinks, and so is not cleared again.
template <class T>
std::span<T> room_in(std::vector<T>& buffer, std::size_t count) {
  if (buffer.size() < count) buffer.resize(count);
  return {buffer.data(), count};
}

/// Row `index` of the tasks, or their only row.
inline std::span<const float> task_at(std::span<const float> tasks, std::size_t index,
                                      std::size_t width) {
  return row_of(tasks, tasks.size() == width ? 0 : index, width);
}

/// Whether several tasks all give one feature the same weight.
inline bool all_agree(const Matrix<float>& tasks, std::size_t feature) {
  bool agreed = tasks.rows > 1;
  for (std::size_t j = 1; j < tasks.rows; ++j) agreed &= tasks(j, feature) == tasks(0, feature);
  return agreed;
}

inline float worth(const float* phi, std::span<const float> task) {
  float sum = 0;
  for (std::size_t i = 0; i < task.size(); ++i) sum += phi[i] * task[i];
  return sum;
}

/// 64 well-mixed bits of a state, after rounding it to multiples of 1 / `scale` unless that is 0.
/// Checkpoints hold these as keys, so it must not change.
inline std::uint64_t fingerprint(std::span<const float> state, float scale = 0) {
  std::uint64_t hash = 0x243F6A8885A308D3;
  for (const float entry : state) {
    // Adding zero makes −0 and 0 the same.
    const float rounded = (scale > 0 ? std::rint(entry * scale) : entry) + 0.0F;
    hash = (hash ^ std::bit_cast<std::uint32_t>(rounded)) * 0x9E3779B97F4A7C15;
    hash ^= hash >> 29;
  }
  hash *= 0xBF58476D1CE4E5B9;
  return hash ^ (hash >> 32);
}

}  // namespace erelong::successor
