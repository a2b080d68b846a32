#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>

#include "erelong/base/matrix.h"

// NumPy arrays in and out. These go through NumPy's own C API, which costs a tenth of what the
// buffer and DLPack protocols do, and a step of a small Horde is no longer than that.

namespace erelong::python {

namespace nb = nanobind;

/// A C-contiguous NumPy array of float, double, std::int32_t or std::int64_t.
template <class T>
class Array {
 public:
  /// Any array-like. It is borrowed when it already has this type and layout, and else copied.
  /// Throws InputError, starting with `name`, for what is not numbers or does not fit an integer T.
  Array(nb::handle source, std::string_view name);
  /// A new array, not yet filled.
  explicit Array(std::initializer_list<std::size_t> shape);

  [[nodiscard]] std::span<T> data() const { return data_; }
  [[nodiscard]] int dimensions() const;
  [[nodiscard]] std::size_t shape(int dimension) const;
  /// Throws InputError, starting with `name`, unless it has so many dimensions.
  const Array& expect_dimensions(int count, std::string_view name) const;
  [[nodiscard]] const nb::object& object() const { return object_; }

 private:
  nb::object object_;
  std::span<T> data_;
};

bool is_array(nb::handle source);
/// A pandas DataFrame or Series.
bool is_frame(nb::handle source);
/// `source` as a NumPy array of its own type. Masked and missing numbers become NaN.
nb::object as_array(nb::handle source, std::string_view name);
/// Whether a NumPy array holds integers, as opposed to floats or booleans.
bool holds_integers(nb::handle array);

/// A two-dimensional array-like; one dimension makes a single column.
template <class T>
Matrix<T> to_matrix(nb::handle source, std::string_view name);

/// A new array of this shape that holds a copy of `data`.
template <class T>
nb::object to_numpy(std::span<const T> data, std::initializer_list<std::size_t> shape);

}  // namespace erelong::python
