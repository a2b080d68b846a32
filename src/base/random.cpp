#include "erelong/base/random.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "erelong/base/checkpoint.h"
#include "erelong/base/error.h"

namespace erelong {

// SplitMix64 spreads the seed over the state, so that neighbouring seeds give unrelated streams.
Random::Random(std::uint64_t seed) {
  for (std::uint64_t& word : state_) {
    seed += 0x9e3779b97f4a7c15;
    word = (seed ^ (seed >> 30)) * 0xbf58476d1ce4e5b9;
    word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
    word ^= word >> 31;
  }
}

// Lemire's method: scale 32 bits by `count`, and draw again in the few cases that would bias it.
int Random::below(int count) {
  if (count <= 0) {
    throw InputError(fmt::format("Random.below: count is {}; it must be at least 1", count));
  }
  const auto bound = static_cast<std::uint32_t>(count);
  while (true) {
    const std::uint64_t scaled = (bits() >> 32) * bound;
    const auto fraction = static_cast<std::uint32_t>(scaled);
    if (fraction >= bound || fraction >= (0U - bound) % bound) {
      return static_cast<int>(scaled >> 32);
    }
  }
}

// Marsaglia's polar method. Its second value is dropped, so that the state stays four words.
double Random::normal() {
  while (true) {
    const double x = uniform(-1, 1);
    const double y = uniform(-1, 1);
    const double square = x * x + y * y;
    if (square > 0 && square < 1) return x * std::sqrt(-2 * std::log(square) / square);
  }
}

int Random::choice(std::span<const double> weights) {
  double total = 0;
  bool any_negative = false;
  for (const double weight : weights) {
    total += weight;
    any_negative |= weight < 0;
  }
  if (any_negative || total == 0 || !std::isfinite(total)) {
    throw InputError("Random.choice: the weights must be finite, not negative and not all zero");
  }
  double left = uniform() * total;
  std::size_t chosen = 0;
  for (std::size_t i = 0; i < weights.size() && left >= 0; ++i) {
    // Rounding can leave some over at the end; it must not fall to a weight of zero.
    if (weights[i] > 0) chosen = i;
    left -= weights[i];
  }
  return static_cast<int>(chosen);
}

void Random::save(Checkpoint& checkpoint, const std::string& prefix) const {
  checkpoint.put_tensor<std::int64_t>(prefix + "state",
                                      std::bit_cast<std::array<std::int64_t, 4>>(state_));
}

Random Random::load(const Checkpoint& checkpoint, const std::string& prefix) {
  Random random(0);
  std::ranges::copy(checkpoint.tensor<std::int64_t>(prefix + "state", random.state_.size()),
                    random.state_.begin());
  if (random.state_ == decltype(state_){}) checkpoint.refuse(prefix + "state", "is all zeros");
  return random;
}

}  // namespace erelong
