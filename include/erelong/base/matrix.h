#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace erelong {

/// A row-major table of numbers that owns its storage.
template <class T>
struct Matrix {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::vector<T> data;

  static Matrix zeros(std::size_t rows, std::size_t columns) {
    return {rows, columns, std::vector<T>(rows * columns)};
  }

  T& operator()(std::size_t row, std::size_t column) { return data[row * columns + column]; }
  const T& operator()(std::size_t row, std::size_t column) const {
    return data[row * columns + column];
  }
  std::span<T> row(std::size_t index) { return {data.data() + index * columns, columns}; }
  [[nodiscard]] std::span<const T> row(std::size_t index) const {
    return {data.data() + index * columns, columns};
  }
  bool operator==(const Matrix&) const = default;
};

}  // namespace erelong
