#include "erelong/studies/statistics.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "erelong/base/error.h"
#include "erelong/base/random.h"

namespace erelong {
namespace {

void check_samples(std::span<const double> samples) {
  if (samples.empty()) throw InputError("an estimate needs at least one sample");
}

/// The 97.5% quantile of Student's t. Past the table, Fisher's expansion is good to 1e-4.
double student_quantile(std::size_t freedom) {
  constexpr std::array kTable{12.7062, 4.3027, 3.1824, 2.7764, 2.5706, 2.4469, 2.3646, 2.3060};
  if (freedom <= kTable.size()) return kTable[freedom - 1];
  const auto n = static_cast<double>(freedom);
  return 1.959964 + (2.372271 + (2.822499 + (2.555850 + 1.589534 / n) / n) / n) / n;
}

/// Sorts a NaN last, as a run that failed.
void sort_samples(std::vector<double>& samples) {
  std::ranges::sort(samples,
                    [](double a, double b) { return std::isnan(b) ? !std::isnan(a) : a < b; });
}

double plain_median(std::vector<double> samples) {
  sort_samples(samples);
  return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
}

/// A statistic of medians, which it gets from `median`, with its percentile interval.
using Median = std::function<double(std::span<const double>)>;
Estimate bootstrap(const std::function<double(const Median&)>& statistic) {
  constexpr std::size_t kDraws = 1000;
  Random random(0);
  std::vector<double> draws(kDraws);
  for (double& draw : draws) {
    draw = statistic([&](std::span<const double> samples) {
      std::vector<double> drawn(samples.size());
      for (double& sample : drawn) sample = samples[random.below(static_cast<int>(samples.size()))];
      return plain_median(std::move(drawn));
    });
  }
  sort_samples(draws);
  const double value = statistic([](std::span<const double> samples) {
    return plain_median({samples.begin(), samples.end()});
  });
  return {value, draws[kDraws / 40], draws[kDraws - 1 - kDraws / 40]};
}

std::string rounded(double number) {
  const bool is_large = std::abs(number) >= 1e3 && std::abs(number) < 1e9;
  return is_large ? fmt::format("{:.0f}", number) : fmt::format("{:.3g}", number);
}

}  // namespace

Estimate mean_of(std::span<const double> samples) {
  check_samples(samples);
  const auto count = static_cast<double>(samples.size());
  const double mean = std::accumulate(samples.begin(), samples.end(), 0.0) / count;
  if (samples.size() == 1) return {mean, mean, mean};
  double squares = 0;
  for (const double sample : samples) squares += (sample - mean) * (sample - mean);
  const double half =
      student_quantile(samples.size() - 1) * std::sqrt(squares / (count - 1) / count);
  return {mean, mean - half, mean + half};
}

Estimate median_of(std::span<const double> samples) {
  check_samples(samples);
  return bootstrap([&](const Median& median) { return median(samples); });
}

Estimate median_ratio(std::span<const double> above, std::span<const double> below) {
  check_samples(above);
  check_samples(below);
  return bootstrap([&](const Median& median) {
    const double numerator = median(above);
    return numerator / median(below);
  });
}

std::string to_string(const Estimate& estimate) {
  if (!(estimate.low < estimate.high)) return rounded(estimate.value);
  return fmt::format("{} [{}, {}]", rounded(estimate.value), rounded(estimate.low),
                     rounded(estimate.high));
}

document::Curve mean_curve(std::string name, std::vector<double> x,
                           std::span<const std::vector<double>> runs) {
  document::Curve curve{.name = std::move(name), .x = std::move(x)};
  for (std::size_t i = 0; i < curve.x.size(); ++i) {
    std::vector<double> samples;
    for (const std::vector<double>& run : runs) samples.push_back(run.at(i));
    const Estimate mean = mean_of(samples);
    curve.y.push_back(mean.value);
    curve.low.push_back(mean.low);
    curve.high.push_back(mean.high);
  }
  return curve;
}

}  // namespace erelong
