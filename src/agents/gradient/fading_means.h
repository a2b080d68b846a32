#pragma once

#include <vector>

#include "erelong/base/fields.h"

namespace erelong::gradient {

/// Means of numbers that are not negative. Each weighs about its last `memory`, and all at first.
struct FadingMeans {
  FadingMeans(std::size_t size, double memory) : sums(size), counts(size), kept(1 - 1 / memory) {}

  void add(std::size_t place, double number) {
    // Subnormal numbers are slow, and a long run of zeros would reach them.
    sums[place] = (sums[place] > 1e-200 ? kept * sums[place] : 0) + number;
    counts[place] = kept * counts[place] + 1;
  }
  /// For a place that has had a number.
  [[nodiscard]] double mean(std::size_t place) const { return sums[place] / counts[place]; }

  void carry(const Fields& fields) {
    fields("sums", sums);
    fields("counts", counts);
  }

  std::vector<double> sums;
  std::vector<double> counts;
  double kept;
};

}  // namespace erelong::gradient
