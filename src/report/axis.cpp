#include "report/axis.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace erelong::document {

bool Axis::shows(double number) const {
  // The span of larger numbers could overflow.
  return std::abs(number) < 1e300 && (!logarithmic_ || number > 0);
}

double Axis::scaled(double number) const { return logarithmic_ ? std::log10(number) : number; }

void Axis::include(double number) {
  if (!shows(number)) return;
  low_ = std::min(low_, scaled(number));
  high_ = std::max(high_, scaled(number));
}

void Axis::set_low(double number) {
  if (shows(number)) low_ = scaled(number);
}

void Axis::set_high(double number) {
  if (shows(number)) high_ = scaled(number);
}

void Axis::place(double first_pixel, double last_pixel) {
  first_pixel_ = first_pixel;
  last_pixel_ = last_pixel;
  if (std::isinf(low_)) low_ = std::isinf(high_) ? 0 : high_;
  if (high_ - low_ > 1e-9 * std::abs(low_) + 1e-300) return;
  const double margin = low_ == 0 ? 0.5 : 0.1 * std::abs(low_) + 1e-300;
  high_ = low_ + margin;
  low_ -= margin;
}

double Axis::pixel(double number) const {
  const double share = logarithmic_ && number <= 0 ? -1 : (scaled(number) - low_) / (high_ - low_);
  return std::lerp(first_pixel_, last_pixel_, std::clamp(share, -10.0, 10.0));
}

std::vector<double> Axis::ticks() const {
  std::vector<double> numbers;
  const double slack = 1e-9 * (high_ - low_);
  if (logarithmic_ && high_ - low_ > 0.7) {
    const int stride = static_cast<int>((high_ - low_) / 7) + 1;
    for (int power = static_cast<int>(std::floor(low_)); power <= high_ + slack; power += stride) {
      for (const double factor : {1, 2, 5}) {
        const double at = power + std::log10(factor);
        if ((factor == 1 || high_ - low_ < 2.5) && at >= low_ - slack && at <= high_ + slack) {
          numbers.push_back(factor * std::pow(10.0, power));
        }
      }
    }
    return numbers;
  }
  const double low = logarithmic_ ? std::pow(10.0, low_) : low_;
  const double high = logarithmic_ ? std::pow(10.0, high_) : high_;
  const double unit = std::pow(10.0, std::floor(std::log10((high - low) / 6)));
  const double least = (high - low) / 6 / unit;
  const double step = unit * (least <= 1 ? 1 : least <= 2 ? 2 : least <= 5 ? 5 : 10);
  const double first = std::ceil(low / step - 1e-9);
  for (int i = 0; i < 8 && first + i <= high / step + 1e-9; ++i) {
    numbers.push_back((first + i) * step);
  }
  return numbers;
}

std::string tick_label(double number) {
  const double size = std::abs(number);
  if (size >= 1e6 && size < 1e9) return fmt::format("{:.4g}M", number / 1e6);
  if (size >= 1e4 && size < 1e6) return fmt::format("{:.4g}k", number / 1e3);
  return fmt::format("{:.4g}", size == 0 ? 0 : number);
}

}  // namespace erelong::document
