#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <numbers>
#include <span>
#include <vector>

#include "erelong/base/random.h"
#include "erelong/envs/environment.h"
#include "erelong/linear/td_learner.h"

namespace erelong {

namespace detail {

using DoublePair [[gnu::vector_size(16)]] = double;
using BitsPair [[gnu::vector_size(16)]] = std::uint64_t;

/// 2^(i / 256), by the series of the exponential.
inline constexpr std::array<double, 256> kRootsOfTwo = [] {
  std::array<double, 256> roots{};
  for (std::size_t i = 0; i < roots.size(); ++i) {
    const double exponent = std::numbers::ln2 * static_cast<double>(i) / 256;
    for (int term = 20; term > 0; --term) roots[i] = 1 + roots[i] * exponent / term;
  }
  return roots;
}();

/// eˣ for two numbers between -700 and 700, in a quarter of the instructions of `std::exp`. With
/// x = (n + rest) ln 2 / 256, a table gives the power of n, and five terms that of the rest.
inline DoublePair exponentials(DoublePair x) {
  constexpr double kUnit = std::numbers::ln2 / 256;
  constexpr double kSecond = kUnit * kUnit / 2;
  constexpr double kThird = kSecond * kUnit / 3;
  // Adding this rounds to a whole number, and leaves that in the low bits.
  constexpr double kRounder = 0x1.8p52;
  const DoublePair units = x * (1 / kUnit);
  const DoublePair rounded = units + kRounder;
  const auto n = std::bit_cast<BitsPair>(rounded);
  const DoublePair root{kRootsOfTwo[n[0] % 256], kRootsOfTwo[n[1] % 256]};
  const auto power = std::bit_cast<DoublePair>(std::bit_cast<BitsPair>(root) + (n >> 8 << 52));
  const DoublePair rest = units - (rounded - kRounder);
  const DoublePair square = rest * rest;
  const DoublePair tail = (kSecond + rest * kThird) + square * (kThird * kUnit / 4);
  return power * (1 + rest * kUnit) + (power * square) * tail;
}

/// Entries i and i + 1 of a row, or the last one twice.
inline DoublePair pair_at(std::span<const double> row, std::size_t i) {
  DoublePair pair{row[i], row[i]};
  if (i + 1 < row.size()) std::memcpy(&pair, &row[i], sizeof pair);
  return pair;
}

/// One store, since a pair that was stored in halves is slow to load.
inline void put_pair(std::span<double> row, std::size_t i, DoublePair pair) {
  if (i + 1 < row.size()) {
    std::memcpy(&row[i], &pair, sizeof pair);
  } else {
    row[i] = pair[0];
  }
}

/// Preferences count as at most twice this far apart. That is too far to make a difference, and
/// short of the subnormal numbers, which are slow.
inline constexpr double kReach = 30;

/// Brings preferences within `kReach` of zero, or to zero if they have run away.
inline void centre(std::span<double> numbers) {
  double largest = numbers[0];
  for (const double number : numbers) largest = std::max(largest, number);
  bool sound = true;
  for (double& number : numbers) {
    number = std::max(number - largest + kReach, -kReach);
    sound &= number <= kReach;
  }
  if (!sound) std::ranges::fill(numbers, 0.0);
}

/// Turns preferences into shares in proportion to their softmax, and returns the shares' sum.
inline double make_shares(std::span<double> numbers) {
  DoublePair squares{};
  for (std::size_t i = 0; i < numbers.size(); i += 2) {
    squares += pair_at(numbers, i) * pair_at(numbers, i);
  }
  if (!(squares[0] + squares[1] <= kReach * kReach)) centre(numbers);
  // Unlike 0, this costs no addition.
  double sum = -0.0;
  for (std::size_t i = 0; i < numbers.size(); i += 2) {
    const DoublePair powers = exponentials(pair_at(numbers, i));
    put_pair(numbers, i, powers);
    sum += i + 1 < numbers.size() ? powers[0] + powers[1] : powers[0];
  }
  return sum;
}

inline void normalise(std::span<const double> shares, double sum, std::span<double> out) {
  const double scale = 1 / sum;
  for (std::size_t i = 0; i < shares.size(); i += 2) put_pair(out, i, scale * pair_at(shares, i));
}

inline int draw_share(std::span<const double> shares, double sum, Random& random) {
  const double point = random.uniform() * sum;
  double passed = -0.0;
  int action = 0;
  for (const double share : shares.first(shares.size() - 1)) {
    passed += share;
    action += static_cast<int>(point >= passed);
  }
  return action;
}

}  // namespace detail

/// Turns preferences into probabilities, in place. They are uniform when a preference is not
/// finite, so that an agent that has diverged can still act.
inline void make_softmax(std::span<double> numbers) {
  detail::normalise(numbers, detail::make_shares(numbers), numbers);
}

/// Draws from probabilities that sum to 1.
inline Choice draw(std::span<const double> probabilities, Random& random) {
  const int action = detail::draw_share(probabilities, 1, random);
  return {action, static_cast<float>(probabilities[action])};
}

/// π(· | s) = softmax(θᵀφ(s)). θ has a row for each feature and `heads` runs of `actions` columns,
/// so that each option can have a policy of its own. The score of action a is
///
///     ∇ log π(a | s) [k, b] = φ_k(s) (1[a = b] − π(b | s))
class SoftmaxPolicy : public LinearFunction<double> {
 public:
  SoftmaxPolicy(int features, int actions, int heads = 1)
      : LinearFunction(features, heads, actions),
        direction_(actions),
        spike_(2 * direction_.size() + 1) {
    spike_[actions] = 1;
  }

  void probabilities(const Observation& x, std::span<double> out, int head = 0) const {
    predict(x, out, head);
    make_softmax(out);
  }
  /// Draws an action, and leaves the probabilities in `out`.
  Choice choose(const Observation& x, std::span<double> out, Random& random, int head = 0) const {
    // A short row can stay in registers.
    if (out.size() == 4) return choose_with(std::array<double, 4>{}, x, out, random, head);
    if (out.size() == 2) return choose_with(std::array<double, 2>{}, x, out, random, head);
    return choose_with(out, x, out, random, head);
  }

  /// 1[a = ·] − π: the score is φ times this. It lasts until the next call.
  std::span<const double> direction(std::span<const double> probabilities, int action) {
    for (std::size_t b = 0; b < probabilities.size(); b += 2) {
      detail::put_pair(direction_, b, direction_pair(probabilities, action, b));
    }
    return direction_;
  }

  /// θ += amount · score. For a trace of scores, use `trace.add(x, direction(...))` and `add`.
  void reinforce(const Observation& x, std::span<const double> probabilities, int action,
                 double amount, int head = 0) {
    double* const first = &weights()(0, head * width());
    const std::size_t stride = weights().columns;
    with_width(probabilities.size(), [&](std::size_t actions) {
      for (std::size_t b = 0; b < actions; b += 2) {
        const auto change = amount * direction_pair(probabilities.first(actions), action, b);
        for_each_feature(x, [&](std::size_t k, double value) {
          const std::span row(first + k * stride, actions);
          detail::put_pair(row, b, detail::pair_at(row, b) + value * change);
        });
      }
    });
  }

  /// θ += amount · ∇ of the entropy of π(· | s).
  void raise_entropy(const Observation& x, std::span<const double> probabilities, double amount,
                     int head = 0) {
    double entropy = 0;
    for (std::size_t b = 0; b < probabilities.size(); ++b) {
      direction_[b] = -probabilities[b] * std::log(probabilities[b]);
      entropy += direction_[b];
    }
    add_scaled(direction_.data(), -entropy, probabilities.data(), probabilities.size());
    add(x, amount, direction_, head);
  }

 private:
  template <class Row>
  Choice choose_with(Row shares, const Observation& x, std::span<double> out, Random& random,
                     int head) const {
    std::ranges::fill(shares, -0.0);
    accumulate(x, 1, shares, head);
    const double sum = detail::make_shares(shares);
    // The action need not wait for the division.
    const int action = detail::draw_share(shares, sum, random);
    detail::normalise(shares, sum, out.first(shares.size()));
    return {action, static_cast<float>(out[action])};
  }

  [[nodiscard]] detail::DoublePair direction_pair(std::span<const double> probabilities, int action,
                                                  std::size_t b) const {
    const std::span taken(&spike_[probabilities.size() - action], probabilities.size());
    return detail::pair_at(taken, b) - detail::pair_at(probabilities, b);
  }

  std::vector<double> direction_;
  /// Zeros with a 1 in the middle, so that each 1[a = ·] is a stretch of it.
  std::vector<double> spike_;
};

}  // namespace erelong
