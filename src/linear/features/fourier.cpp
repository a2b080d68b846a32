// The Fourier basis (Konidaris, Osentoski and Thomas 2011).
//
// cos(π c·u) is the real part of the product over j of exp(iπ u_j)^c_j. So each input costs one
// sine and one cosine, and each feature one complex product.

#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "erelong/linear/features.h"
#include "linear/features/box.h"
#include "linear/features/part.h"

namespace erelong {
namespace maps {
namespace {

constexpr std::string_view kFourierName = "Fourier";

class FourierPart final : public Part {
 public:
  explicit FourierPart(const Fourier& basis)
      : box_(kFourierName, basis.low, basis.high, basis.groups), order_(basis.order) {
    check_setting(kFourierName, "order", order_, 1, FeatureMap::kMostActive);
    double count = 1;
    double largest_group = 0;
    for (const std::vector<int>& group : box_.groups()) {
      double waves = 1;
      for (std::size_t j = 0; j < group.size(); ++j) waves *= order_ + 1;
      count += waves - 1;
      largest_group = std::max(largest_group, waves);
    }
    const int size = checked_count(kFourierName, count, "features", FeatureMap::kMostActive,
                                   "put the inputs in smaller groups, or lower the order");
    set_shape({.inputs = box_.inputs(),
               .size = size,
               .active = size,
               .scratch_size = 2 * static_cast<int>(largest_group)});
  }

  [[nodiscard]] std::string_view name() const override { return kFourierName; }
  [[nodiscard]] std::string settings() const override {
    return fmt::format("{}, order {}", box_.describe(), order_);
  }

  void encode(const Observation& observation, const Room& room) const override {
    float* const real = room.scratch;
    float* const imaginary = room.scratch + shape().scratch_size / 2;
    real[0] = 1;
    imaginary[0] = 0;
    float* next = room.values;
    *next++ = 1;
    for (const std::vector<int>& group : box_.groups()) {
      std::size_t count = 1;
      for (const int input : group) {
        extend(real, imaginary, count,
               box_.position(input, observation.values[input], std::numbers::pi));
        count *= order_ + 1;
      }
      next = std::copy(real + 1, real + count, next);
    }
  }

  void save(Checkpoint& checkpoint, const std::string& prefix) const override {
    box_.save(checkpoint, prefix);
    checkpoint.put_integer(prefix + "order", order_);
  }

 private:
  /// Follows `count` waves with copies turned by `angle`, twice `angle`, and so on to the order.
  void extend(float* __restrict real, float* __restrict imaginary, std::size_t count,
              double angle) const {
    const double step_cos = std::cos(angle);
    const double step_sin = std::sin(angle);
    double turn_cos = 1;
    double turn_sin = 0;
    for (std::size_t start = count; start <= count * order_; start += count) {
      const double next_cos = turn_cos * step_cos - turn_sin * step_sin;
      turn_sin = turn_cos * step_sin + turn_sin * step_cos;
      turn_cos = next_cos;
      const auto c = static_cast<float>(turn_cos);
      const auto s = static_cast<float>(turn_sin);
      for (std::size_t i = 0; i < count; ++i) {
        real[start + i] = real[i] * c - imaginary[i] * s;
        imaginary[start + i] = real[i] * s + imaginary[i] * c;
      }
    }
  }

  Box box_;
  int order_;
};

}  // namespace

FeatureMap load_fourier(const Checkpoint& checkpoint, const std::string& prefix) {
  auto basis = Box::load<Fourier>(checkpoint, prefix);
  basis.order = load_int(checkpoint, prefix + "order");
  return basis;
}

}  // namespace maps

Fourier::operator FeatureMap() const {
  return maps::to_map(std::make_shared<maps::FourierPart>(*this));
}

}  // namespace erelong
