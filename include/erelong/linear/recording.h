#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "erelong/gvf/transition.h"

namespace erelong {

/// Observations one after another, borrowed from the caller.
struct Observations {
  /// All the rows, end to end.
  Observation data;
  std::size_t rows = 0;
  /// For rows of unequal length: where each starts, and where the last ends.
  std::span<const std::int64_t> offsets{};

  /// Throws InputError, starting with `name`, unless `data` divides into the rows.
  void check(const char* name) const;
  Observation operator[](std::size_t row) const;
};

/// T transitions in arrays, borrowed from the caller. Arrays that a stream lacks stay empty.
struct Recording {
  /// T + 1 rows; or T rows, when `xs_next` is given.
  Observations xs;
  /// T rows of equal length.
  std::span<const float> signals;
  /// T rows. It holds the last observation of each episode, which `xs` alone cannot.
  std::optional<Observations> xs_next{};
  /// When empty, every transition continues.
  std::span<const Ending> endings{};
  std::span<const std::int32_t> actions{};
  std::span<const float> behaviour{};

  [[nodiscard]] std::size_t size() const;
  /// Throws InputError unless the arrays agree in length.
  void check() const;
  Transition operator[](std::size_t step) const;
};

}  // namespace erelong
