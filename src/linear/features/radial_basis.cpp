// Radial basis functions (Sutton and Barto 2018, section 9.5.5).
//
// A Gaussian on a grid is a product of one Gaussian along each input. Along an input, the ratio of
// neighbouring bumps itself changes by a constant factor, so three exponentials give all of them.

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <numeric>

#include "erelong/linear/features.h"
#include "linear/features/box.h"
#include "linear/features/part.h"

namespace erelong {
namespace maps {
namespace {

constexpr std::string_view kRadialName = "RadialBasis";
/// Smaller features become 0. Their products would be subnormal, which slows a learner many times.
constexpr float kNegligible = 1e-10F;

class RadialPart final : public Part {
 public:
  explicit RadialPart(const RadialBasis& basis)
      : box_(kRadialName, basis.low, basis.high, basis.groups),
        centres_(box_.for_each_input("centres", basis.centres, 2, FeatureMap::kMostActive)),
        width_(basis.width),
        normalise_(basis.normalise) {
    check_setting(kRadialName, "width", width_, 0.1, 1000);
    sharpness_ = 0.5 / (width_ * width_);
    ratio_decay_ = std::exp(-2 * sharpness_);
    double count = 0;
    for (const std::vector<int>& group : box_.groups()) {
      double bumps = 1;
      for (const int input : group) bumps *= centres_[input];
      count += bumps;
    }
    const int size = checked_count(kRadialName, count, "features", FeatureMap::kMostActive,
                                   "put the inputs in smaller groups, or use fewer centres");
    set_shape({.inputs = box_.inputs(),
               .size = size,
               .active = size,
               .scratch_size = std::ranges::max(centres_)});
  }

  [[nodiscard]] std::string_view name() const override { return kRadialName; }
  [[nodiscard]] std::string settings() const override {
    return fmt::format("{}, width {}{}", box_.describe(), width_, normalise_ ? ", normalised" : "");
  }

  void encode(const Observation& observation, const Room& room) const override {
    float* products = room.values;
    for (const std::vector<int>& group : box_.groups()) {
      products[0] = 1;
      std::size_t count = 1;
      for (const int input : group) {
        const std::span<float> bumps(room.scratch, centres_[input]);
        fill_bumps(bumps, box_.position(input, observation.values[input], centres_[input] - 1));
        // Backwards, since the first block is both read and replaced.
        for (std::size_t k = bumps.size(); k-- > 0;) {
          const float bump = bumps[k];
          for (std::size_t i = 0; i < count; ++i) {
            const float product = products[i] * bump;
            products[k * count + i] = product < kNegligible ? 0 : product;
          }
        }
        count *= bumps.size();
      }
      products += count;
    }
  }

  void save(Checkpoint& checkpoint, const std::string& prefix) const override {
    box_.save(checkpoint, prefix);
    checkpoint.put_tensor<std::int32_t>(prefix + "centres", centres_);
    checkpoint.put_tensor<double>(prefix + "width", std::array{width_});
    checkpoint.put_integer(prefix + "normalise", normalise_ ? 1 : 0);
  }

 private:
  /// The height at `position` of a bump centred on each of 0, 1, 2, ...
  void fill_bumps(std::span<float> bumps, double position) const {
    std::ranges::fill(bumps, 0);
    const std::ptrdiff_t nearest = std::lround(position);
    const double offset = position - static_cast<double>(nearest);
    const double peak = std::exp(-sharpness_ * offset * offset);
    for (const int direction : {-1, 1}) {
      double height = peak;
      double ratio = std::exp(-sharpness_ * (1 - 2 * direction * offset));
      for (std::ptrdiff_t k = nearest; k >= 0 && k < std::ssize(bumps) && height >= kNegligible;
           k += direction) {
        bumps[k] = static_cast<float>(height);
        height *= ratio;
        ratio *= ratio_decay_;
      }
    }
    if (!normalise_) return;
    const auto scale = static_cast<float>(1 / std::accumulate(bumps.begin(), bumps.end(), 0.0));
    for (float& bump : bumps) bump *= scale;
  }

  Box box_;
  std::vector<int> centres_;
  double width_;
  bool normalise_;
  /// A bump is exp(-sharpness * distance²).
  double sharpness_ = 0;
  double ratio_decay_ = 0;
};

}  // namespace

FeatureMap load_radial_basis(const Checkpoint& checkpoint, const std::string& prefix) {
  auto basis = Box::load<RadialBasis>(checkpoint, prefix);
  basis.centres = load_list<std::int32_t>(checkpoint, prefix + "centres");
  basis.width = checkpoint.tensor<double>(prefix + "width", 1)[0];
  basis.normalise = checkpoint.integer(prefix + "normalise", 0, 1) == 1;
  return basis;
}

}  // namespace maps

RadialBasis::operator FeatureMap() const {
  return maps::to_map(std::make_shared<maps::RadialPart>(*this));
}

}  // namespace erelong
