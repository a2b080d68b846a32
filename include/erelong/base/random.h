#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string>

namespace erelong {

class Checkpoint;

/// A seeded generator (xoshiro256++) with its own distributions, since those of the standard
/// library differ from vendor to vendor. Not for secrets.
class Random {
 public:
  explicit Random(std::uint64_t seed);

  /// 64 random bits.
  std::uint64_t bits() {
    const std::uint64_t result = std::rotl(state_[0] + state_[3], 23) + state_[0];
    const std::uint64_t shifted = state_[1] << 17;
    state_[2] ^= state_[0];
    state_[3] ^= state_[1];
    state_[1] ^= state_[2];
    state_[0] ^= state_[3];
    state_[2] ^= shifted;
    state_[3] = std::rotl(state_[3], 45);
    return result;
  }

  /// Uniform on [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  /// One of 0, 1, ..., count - 1, without bias. Throws InputError unless `count` is positive.
  int below(int count);
  /// Normal, with mean 0 and variance 1.
  double normal();
  /// An index, drawn in proportion to its weight. Throws InputError unless the weights are finite,
  /// not negative and not all zero.
  int choice(std::span<const double> weights);

  void save(Checkpoint& checkpoint, const std::string& prefix) const;
  static Random load(const Checkpoint& checkpoint, const std::string& prefix);

  bool operator==(const Random&) const = default;

 private:
  std::array<std::uint64_t, 4> state_{};
};

}  // namespace erelong
