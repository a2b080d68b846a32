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

/// A slot's product with a table, and its amount to add, sit in a record of this many rows.
template <int N>
inline constexpr std::ptrdiff_t kRecord = std::ptrdiff_t{kRecordRows} * N;

/// The heart of a matrix product: for i below `kRows`, out(i) = Σ_j factor(i, j) × in(j), added to
/// out(i) if `adds`. Each row of `in` is loaded once for all of them, and each lane sums in the
/// order of j, so the result does not depend on `kRows`.
template <int N, int kRows, class Out, class Factor, class In>
ERELONG_INLINE void multiply_tile(bool adds, int count, Out out, Factor factor, In in) {
  constexpr int kMostLanes = 8 * kRegisterWidth / kRows;
  constexpr int kLanes = N < kMostLanes ? N : kMostLanes;
  for (int lane = 0; lane < N; lane += kLanes) {
    Lanes<kLanes> sums[kRows];
    ERELONG_UNROLL for (int i = 0; i < kRows; ++i) {
      sums[i] = adds ? load<kLanes>(out(i) + lane) : Lanes<kLanes>(0.0F);
    }
    _Pragma("GCC unroll 2") for (std::ptrdiff_t j = 0; j < count; ++j) {
      const Lanes<kLanes> row = load<kLanes>(in(j) + lane);
      ERELONG_UNROLL for (int i = 0; i < kRows; ++i) sums[i] = mul_add(row, factor(i, j), sums[i]);
    }
    ERELONG_UNROLL for (int i = 0; i < kRows; ++i) store<kLanes>(out(i) + lane, sums[i]);
  }
}

template <int N>
ERELONG_INLINE void gather_dense(const float* table, int features, const Slot* slots,
                                 std::int64_t mask, std::int64_t first, int count,
                                 float* products) {
  // This many rows stay in the first-level cache while all the slots use them.
  constexpr int kCachedRows = 4096 / N;
  for (std::ptrdiff_t f = 0; f < features; f += kCachedRows) {
    const auto rows = static_cast<int>(features - f < kCachedRows ? features - f : kCachedRows);
    const auto x = [&](std::ptrdiff_t k) { return slots[(first + k) & mask].dense + f; };
    const auto tile = [&]<int kSlots>(std::ptrdiff_t k) ERELONG_LAMBDA {
      const float* const xs[2] = {x(k), x(k + kSlots - 1)};
      multiply_tile<N, kSlots>(
          f > 0, rows, [&](int i) { return products + (k + i) * kRecord<N>; },
          [&](int i, std::ptrdiff_t j) { return xs[i][j]; },
          [&](std::ptrdiff_t j) { return table + (f + j) * N; });
    };
    std::ptrdiff_t k = 0;
    if constexpr (N >= 32) {
      for (; k + 2 <= count; k += 2) tile.template operator()<2>(k);
      if (k < count) tile.template operator()<1>(k);
    } else {
      for (; k < count; ++k) {
        float* const product = products + k * kRecord<N>;
        const Lanes<N> part = gather<N>(table + f * N, x(k), rows);
        store<N>(product, f > 0 ? part + load<N>(product) : part);
      }
    }
  }
}

/// The products with `count` slots from `slots[first & mask]` on, one record of `products` for
/// each. `previous` is the product with the slot before them, or null when that is out of date.
template <int N>
[[gnu::noinline]] void gather_slots(const float* table, int features, const Slot* slots,
                                    std::int64_t mask, std::int64_t first, int count,
                                    const float* previous, float* products) {
  if (slots[first & mask].dense != nullptr) {
    return gather_dense<N>(table, features, slots, mask, first, count, products);
  }
  for (std::ptrdiff_t k = 0; k < count; ++k, products += kRecord<N>) {
    const Slot& slot = slots[(first + k) & mask];
    const bool relative = slot.relative && previous != nullptr;
    Lanes<N> product = gather<N>(table, relative ? slot.changes : slot.entries);
    if (relative) product = product + load<N>(previous);
    store<N>(products, product);
    previous = products;
  }
}

/// Adds xs[k] × (record k of `amounts`) to the table, for k below `count`.
template <int N>
[[gnu::noinline]] void scatter_dense(float* table, int features, const float* const* xs, int count,
                                     const float* amounts) {
  std::ptrdiff_t f = 0;
  const auto rows = [&]<int kRows>() ERELONG_LAMBDA {
    for (; f + kRows <= features; f += kRows) {
      multiply_tile<N, kRows>(
          true, count, [&](int i) { return table + (f + i) * N; },
          [&](int i, std::ptrdiff_t k) { return xs[k][f + i]; },
          [&](std::ptrdiff_t k) { return amounts + k * kRecord<N>; });
    }
  };
  if constexpr (N == 1) {
    constexpr int kRun = 32;
    for (; f + kRun <= features; f += kRun) {
      multiply_tile<kRun, 1>(
          true, count, [&](int) { return table + f; },
          [&](int, std::ptrdiff_t k) { return amounts[k * kRecord<N>]; },
          [&](std::ptrdiff_t k) { return xs[k] + f; });
    }
  }
  rows.template operator()<(N >= 32 ? 2 : 4)>();
  rows.template operator()<1>();
}

/// Adds x(first + k) × (record k of `amounts`) to the table, for k below `count`. With `live`, sets
/// the bit of each row that changes.
///
/// A feature that stays active is added once for its whole run of slots: summing by parts,
/// Σ x(k) a(k) = Σ (x(k) − x(k−1)) Σ_{j ≥ k} a(j).
template <int N>
[[gnu::noinline]] void scatter_sparse(float* table, const Stream& stream, std::int64_t first,
                                      int count, const float* amounts, std::uint64_t* live) {
  Lanes<N> sum = 0.0F;
  for (std::ptrdiff_t k = count - 1; k >= 0; --k) {
    const Slot& slot = stream.slots[(first + k) & stream.mask];
    const bool relative = slot.relative && k > 0;
    const Entries x = relative ? slot.changes : slot.entries;
    sum = sum + load<N>(amounts + k * kRecord<N>);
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
