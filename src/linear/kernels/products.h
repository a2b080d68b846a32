#pragma once

#include <cstddef>

#include "linear/kernels/lanes.h"
#include "linear/kernels/panel.h"

// Products of feature vectors with a table that has a row of N lanes for each feature. Nearly all
// of the Horde's time is spent here.

namespace erelong::kernels::ERELONG_ISA {

/// Σ term(i) over i below `count`, where term(i, sum) returns `sum` with its part added. It keeps
/// enough separate sums to hide the latency of a multiply-add.
template <int N, int kSums = N == 1 ? 4 : 64 / N, class Term>
ERELONG_INLINE Lanes<N> accumulate(int count, Term term) {
  Lanes<N> sums[kSums];
  ERELONG_UNROLL for (auto& sum : sums) sum = 0.0F;
  int i = 0;
  for (; i + kSums <= count; i += kSums) {
    ERELONG_UNROLL for (int j = 0; j < kSums; ++j) sums[j] = term(i + j, sums[j]);
  }
  for (; i < count; ++i) sums[0] = term(i, sums[0]);
  ERELONG_UNROLL for (int j = kSums - 1; j > 0; --j) sums[(j - 1) / 2] =
      sums[(j - 1) / 2] + sums[j];
  return sums[0];
}

/// Σ x[f] × row f. A table of one lane is a vector, so then the lanes run across the features.
template <int N>
ERELONG_INLINE Lanes<N> gather(const float* table, const float* x, int features) {
  if constexpr (N == 1) {
    float sum = total(accumulate<8, 4>(features / 8, [&](std::ptrdiff_t i, const Pack<8>& eight) {
      return mul_add(load<8>(table + i * 8), load<8>(x + i * 8), eight);
    }));
    for (int f = features / 8 * 8; f < features; ++f) sum = mul_add(table[f], x[f], sum);
    return sum;
  } else {
    return accumulate<N>(features, [&](std::ptrdiff_t f, const Lanes<N>& sum) ERELONG_LAMBDA {
      return mul_add(load<N>(table + f * N), x[f], sum);
    });
  }
}

template <int N>
ERELONG_INLINE Lanes<N> gather(const float* table, Entries x) {
  return accumulate<N>(x.count, [&](int i, const Lanes<N>& sum) ERELONG_LAMBDA {
    return mul_add(load<N>(table + std::ptrdiff_t{x.first[i].index} * N), x.first[i].value, sum);
  });
}

/// How many rows of a dense table stay in the first-level cache while several slots use them.
template <int N>
inline constexpr int kCachedRows = 4096 / N;

/// The products with `count` slots from `slots[first & mask]` on, one row of `products` for each.
/// `previous` is the product with the slot before them, or null when that is out of date.
template <int N>
[[gnu::noinline]] void gather_slots(const float* table, int features, const Slot* slots,
                                    std::int64_t mask, std::int64_t first, int count,
                                    const float* previous, float* products) {
  if (slots[first & mask].dense == nullptr) {
    for (std::ptrdiff_t k = 0; k < count; ++k) {
      const Slot& slot = slots[(first + k) & mask];
      const bool relative = slot.relative && previous != nullptr;
      Lanes<N> product = gather<N>(table, relative ? slot.changes : slot.entries);
      if (relative) product = product + load<N>(previous);
      store<N>(products + k * N, product);
      previous = products + k * N;
    }
    return;
  }
  for (std::ptrdiff_t f = 0; f < features; f += kCachedRows<N>) {
    const auto rows =
        static_cast<int>(features - f < kCachedRows<N> ? features - f : kCachedRows<N>);
    for (std::ptrdiff_t k = 0; k < count; ++k) {
      Lanes<N> product = gather<N>(table + f * N, slots[(first + k) & mask].dense + f, rows);
      if (f > 0) product = product + load<N>(products + k * N);
      store<N>(products + k * N, product);
    }
  }
}

/// Adds to `kRun` consecutive numbers of the table, which are either whole rows or, in a table of
/// one lane, as many features.
template <int N, int kRun>
ERELONG_INLINE void scatter_run(float* table, std::ptrdiff_t feature, const float* const* xs,
                                int count, const float* amounts) {
  constexpr int kAcross = N == 1 ? kRun : N;
  constexpr int kRows = kRun / kAcross;
  float* const run = table + feature * N;
  Lanes<kAcross> sums[kRows];
  ERELONG_UNROLL for (int j = 0; j < kRows; ++j) sums[j] = load<kAcross>(run + j * kAcross);
  for (std::ptrdiff_t k = 0; k < count; ++k) {
    const Lanes<N> amount = load<N>(amounts + k * N);
    ERELONG_UNROLL for (int j = 0; j < kRows; ++j) {
      sums[j] = mul_add(load<kAcross / N>(xs[k] + feature + j), amount, sums[j]);
    }
  }
  ERELONG_UNROLL for (int j = 0; j < kRows; ++j) store<kAcross>(run + j * kAcross, sums[j]);
}

template <int N>
ERELONG_INLINE void scatter_dense(float* table, int features, const Stream& stream,
                                  std::int64_t first, int count, const float* amounts) {
  const float* xs[kLongestBlock + 1];
  for (int k = 0; k < count; ++k) xs[k] = stream.slots[(first + k) & stream.mask].dense;
  constexpr int kRun = N == 1 ? 32 : 64;
  int f = 0;
  for (; f + kRun / N <= features; f += kRun / N)
    scatter_run<N, kRun>(table, f, xs, count, amounts);
  for (; f < features; ++f) scatter_run<N, N>(table, f, xs, count, amounts);
}

/// Adds x(first + k) × (row k of `amounts`) to the table, for k below `count`. With `live`, sets
/// the bit of each row of a sparse table that changes.
///
/// A feature that stays active is added once for its whole run of slots: summing by parts,
/// Σ x(k) a(k) = Σ (x(k) − x(k−1)) Σ_{j ≥ k} a(j).
template <int N>
[[gnu::noinline]] void scatter_slots(float* table, int features, const Stream& stream,
                                     std::int64_t first, int count, const float* amounts,
                                     std::uint64_t* live) {
  if (!stream.sparse) return scatter_dense<N>(table, features, stream, first, count, amounts);
  Lanes<N> sum = 0.0F;
  for (std::ptrdiff_t k = count - 1; k >= 0; --k) {
    const Slot& slot = stream.slots[(first + k) & stream.mask];
    const bool relative = slot.relative && k > 0;
    const Entries x = relative ? slot.changes : slot.entries;
    sum = sum + load<N>(amounts + k * N);
    if (!differ(sum, 0.0F)) continue;
    for (const Entry* entry = x.first; entry != x.first + x.count; ++entry) {
      float* const row = table + std::ptrdiff_t{entry->index} * N;
      store<N>(row, mul_add(sum, entry->value, load<N>(row)));
      if (live != nullptr) live[entry->index >> 6] |= std::uint64_t{1} << (entry->index & 63);
    }
    if (!relative) sum = 0.0F;
  }
}

/// Calls `keeps(feature)` for each set bit in order, and clears the bit when that returns false.
template <class Keeps>
ERELONG_INLINE void for_live(std::uint64_t* live, int features, Keeps keeps) {
  for (std::ptrdiff_t base = 0; base < features; base += 64) {
    std::uint64_t& word = live[base / 64];
    for (std::uint64_t rest = word; rest != 0; rest &= rest - 1) {
      const int bit = __builtin_ctzll(rest);
      word ^= std::uint64_t{!keeps(base + bit)} << bit;
    }
  }
}

}  // namespace erelong::kernels::ERELONG_ISA
