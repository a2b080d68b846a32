#pragma once

#include <limits>
#include <string>
#include <vector>

namespace erelong::document {

/// Maps the numbers that it has been shown onto a run of pixels, with round ticks.
class Axis {
 public:
  explicit Axis(bool logarithmic = false) : logarithmic_(logarithmic) {}

  /// Whether a number has a place: it is finite and, on a logarithmic axis, positive.
  [[nodiscard]] bool shows(double number) const;
  void include(double number);
  void set_low(double number);
  void set_high(double number);
  /// Call it once every number is in.
  void place(double first_pixel, double last_pixel);

  /// A number beyond the ends stops a little way past them.
  [[nodiscard]] double pixel(double number) const;
  [[nodiscard]] std::vector<double> ticks() const;

 private:
  [[nodiscard]] double scaled(double number) const;

  bool logarithmic_;
  double low_ = std::numeric_limits<double>::infinity();
  double high_ = -std::numeric_limits<double>::infinity();
  double first_pixel_ = 0;
  double last_pixel_ = 1;
};

/// A short label, such as "0.25", "30k" or "2M".
std::string tick_label(double number);

}  // namespace erelong::document
