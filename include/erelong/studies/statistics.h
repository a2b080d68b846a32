#pragma once

#include <span>
#include <string>
#include <vector>

#include "erelong/report/document.h"

namespace erelong {

/// A number and its 95% interval. From a single sample, the interval is that sample.
struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;
};

/// The mean, with Student's t interval.
Estimate mean_of(std::span<const double> samples);
/// The median, with a bootstrap interval. Samples may be infinite.
Estimate median_of(std::span<const double> samples);
/// The ratio of the medians of two independent samples, with a bootstrap interval.
Estimate median_ratio(std::span<const double> above, std::span<const double> below);

/// Such as "0.93 [0.91, 0.95]".
std::string to_string(const Estimate& estimate);

/// The mean of several runs, each with a number for every `x`, and its band.
document::Curve mean_curve(std::string name, std::vector<double> x,
                           std::span<const std::vector<double>> runs);

inline void add_point(document::Curve& curve, double x, const Estimate& y) {
  curve.x.push_back(x);
  curve.y.push_back(y.value);
  curve.low.push_back(y.low);
  curve.high.push_back(y.high);
}

inline document::Bar bar_of(std::string name, const Estimate& estimate) {
  return {std::move(name), estimate.value, estimate.low, estimate.high};
}

}  // namespace erelong
