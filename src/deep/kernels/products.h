#pragma once

#include "linear/kernels/lanes.h"

namespace erelong::kernels::ERELONG_ISA {

/// C = start + A B. Each entry is summed in the order of k, so its bits do not depend on the tile
/// that it falls in.
struct Product {
  /// A's entry (i, k) is at `a[i × a_row + k × a_inner]`, so A may be transposed.
  const float* a;
  std::int64_t a_row;
  std::int64_t a_inner;
  /// The rows of B and C are `columns` long, which is a multiple of 8.
  const float* b;
  float* c;
  int rows;
  int inner;
  int columns;
  /// Null for zeros. With a `start_row` of 0, one row serves all.
  const float* start;
  std::int64_t start_row;
};

template <int kRows, int kColumns>
ERELONG_INLINE void product_tile(const Product& p, std::int64_t row, int column) {
  Pack<kColumns> sums[kRows];
  ERELONG_UNROLL for (int i = 0; i < kRows; ++i) {
    sums[i] = p.start != nullptr ? load<kColumns>(p.start + (row + i) * p.start_row + column)
                                 : Pack<kColumns>(0.0F);
  }
  const float* a = p.a + row * p.a_row;
  const float* b = p.b + column;
  for (int k = 0; k < p.inner; ++k, a += p.a_inner, b += p.columns) {
    const Pack<kColumns> right = load<kColumns>(b);
    ERELONG_UNROLL for (int i = 0; i < kRows; ++i) sums[i] =
        mul_add(right, a[i * p.a_row], sums[i]);
  }
  ERELONG_UNROLL for (int i = 0; i < kRows; ++i) {
    store<kColumns>(p.c + (row + i) * p.columns + column, sums[i]);
  }
}

/// The rows from `first` to `last`, in tiles as wide as still fit from `column` on.
template <int kRows, int kColumns>
void product_rows(const Product& product, int first, int last, int column = 0) {
  const Product p = product;
  for (; column + kColumns <= p.columns; column += kColumns) {
    for (int row = first; row < last; row += kRows) product_tile<kRows, kColumns>(p, row, column);
  }
  if constexpr (kColumns > 8) {
    if (column < p.columns) product_rows<kRows, kColumns / 2>(p, first, last, column);
  }
}

/// A tile holds 8 to 12 registers of sums, which hides the latency of a multiply-add.
inline void multiply(const Product& p) {
  constexpr int kWide = 2 * kRegisterWidth;
  int row = p.rows / 6 * 6;
  if (row > 0) product_rows<6, kWide>(p, 0, row);
  if (p.rows - row >= 4) {
    product_rows<4, kWide>(p, row, row + 4);
    row += 4;
  }
  if (p.rows - row == 3) product_rows<3, kWide>(p, row, p.rows);
  if (p.rows - row == 2) product_rows<2, 2 * kWide>(p, row, p.rows);
  if (p.rows - row == 1) product_rows<1, 4 * kWide>(p, row, p.rows);
}

/// Writes the transpose of a matrix, with its rows made up to `padded_rows` by zeros. `columns` and
/// `padded_rows` are multiples of 8.
inline void transpose(const float* from, int rows, int columns, float* to, int padded_rows) {
  using Four = RegisterOf<float, 4>::Type;
  for (std::int64_t row = 0; row < padded_rows; row += 4) {
    for (std::int64_t column = 0; column < columns; column += 4) {
      Four in[4] = {};
      ERELONG_UNROLL for (int i = 0; i < 4; ++i) {
        if (row + i < rows) in[i] = load<4>(from + (row + i) * columns + column).part[0];
      }
      const Four low[] = {__builtin_shufflevector(in[0], in[1], 0, 4, 1, 5),
                          __builtin_shufflevector(in[2], in[3], 0, 4, 1, 5)};
      const Four high[] = {__builtin_shufflevector(in[0], in[1], 2, 6, 3, 7),
                           __builtin_shufflevector(in[2], in[3], 2, 6, 3, 7)};
      const Four out[] = {__builtin_shufflevector(low[0], low[1], 0, 1, 4, 5),
                          __builtin_shufflevector(low[0], low[1], 2, 3, 6, 7),
                          __builtin_shufflevector(high[0], high[1], 0, 1, 4, 5),
                          __builtin_shufflevector(high[0], high[1], 2, 3, 6, 7)};
      ERELONG_UNROLL for (int i = 0; i < 4; ++i) {
        std::memcpy(to + (column + i) * padded_rows + row, &out[i], sizeof(Four));
      }
    }
  }
}

}  // namespace erelong::kernels::ERELONG_ISA
