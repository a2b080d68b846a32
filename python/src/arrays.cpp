#include "arrays.h"

#include <fmt/format.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "erelong/base/error.h"

namespace erelong::python {
namespace {

template <class T>
constexpr int kTypeNumber = std::is_same_v<T, float>          ? NPY_FLOAT32
                            : std::is_same_v<T, double>       ? NPY_FLOAT64
                            : std::is_same_v<T, std::int32_t> ? NPY_INT32
                                                              : NPY_INT64;

/// Imported at first use, so that the command starts without it.
void import_numpy() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
}

PyArrayObject* raw(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

nb::object own(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

template <class T>
bool is_plain(nb::handle array) {
  return PyArray_TYPE(raw(array)) == kTypeNumber<T> && PyArray_ISCARRAY_RO(raw(array));
}

template <class T>
std::span<T> data_of(nb::handle array) {
  std::size_t size = 1;
  for (int i = 0; i < PyArray_NDIM(raw(array)); ++i) size *= PyArray_DIM(raw(array), i);
  return {static_cast<T*>(PyArray_DATA(raw(array))), size};
}

template <class T>
nb::object plain(nb::object array) {
  if (is_plain<T>(array)) return array;
  return own(PyArray_FromArray(raw(array), PyArray_DescrFromType(kTypeNumber<T>),
                               NPY_ARRAY_CARRAY_RO | NPY_ARRAY_FORCECAST));
}

/// NumPy's own cast would wrap an integer that does not fit, and is slow on a short array.
template <class T, class Wide>
nb::object narrowed(const nb::object& array, std::string_view name) {
  nb::object result =
      own(PyArray_SimpleNew(PyArray_NDIM(raw(array)), PyArray_DIMS(raw(array)), kTypeNumber<T>));
  const std::span<const Wide> from = data_of<Wide>(array);
  const std::span<T> to = data_of<T>(result);
  std::ranges::transform(from, to.begin(), [](Wide number) { return static_cast<T>(number); });
  if constexpr (std::is_integral_v<T>) {
    Wide lost = 0;
    for (std::size_t i = 0; i < from.size(); ++i) lost |= from[i] ^ to[i];
    if (lost != 0) {
      throw InputError(fmt::format("{} holds {}, which is out of range", name,
                                   *std::ranges::mismatch(from, to).in1));
    }
  }
  return result;
}

template <class T>
nb::object converted(nb::object array, std::string_view name) {
  if (is_plain<T>(array)) return array;
  if (std::is_integral_v<T> && PyArray_ISFLOAT(raw(array)) && PyArray_SIZE(raw(array)) > 0) {
    throw InputError(fmt::format("{} holds floats; it must hold integers", name));
  }
  if constexpr (std::is_same_v<T, std::int32_t>) {
    return narrowed<T, std::int64_t>(plain<std::int64_t>(std::move(array)), name);
  } else if constexpr (std::is_same_v<T, float>) {
    if (is_plain<double>(array)) return narrowed<T, double>(array, name);
  }
  return plain<T>(std::move(array));
}

}  // namespace

bool is_array(nb::handle source) {
  import_numpy();
  return PyArray_Check(source.ptr());
}

nb::object as_array(nb::handle source, std::string_view name) {
  if (is_array(source) && !PyArray_CheckExact(source.ptr()) && nb::hasattr(source, "mask") &&
      nb::cast<bool>(nb::bool_(source.attr("mask").attr("any")()))) {
    return source.attr("astype")("float64").attr("filled")(NAN);
  }
  nb::object array =
      is_array(source) ? nb::borrow(source) : nb::steal(PyArray_FROM_O(source.ptr()));
  if (!array.is_valid()) {
    nb::python_error error;
    if (!error.matches(PyExc_ValueError)) throw std::move(error);
    throw InputError(fmt::format("{} is not a regular array; its rows must be equally long", name));
  }
  if (PyArray_ISOBJECT(raw(array)) && is_frame(source)) {
    try {
      return source.attr("to_numpy")(nb::arg("dtype") = "float64", nb::arg("na_value") = NAN);
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_ValueError) && !error.matches(PyExc_TypeError)) throw;
    }
  }
  if (!PyArray_ISNUMBER(raw(array)) || PyArray_ISCOMPLEX(raw(array))) {
    throw InputError(fmt::format("{} must be real numbers, and this {} is not", name,
                                 nb::inst_name(source).c_str()));
  }
  return array;
}

bool is_frame(nb::handle source) { return !is_array(source) && nb::hasattr(source, "iloc"); }

bool holds_integers(nb::handle array) { return PyArray_ISINTEGER(raw(array)); }

template <class T>
Array<T>::Array(nb::handle source, std::string_view name)
    : object_(converted<T>(as_array(source, name), name)), data_(data_of<T>(object_)) {}

template <class T>
Array<T>::Array(std::initializer_list<std::size_t> shape) {
  import_numpy();
  constexpr std::size_t kMostDimensions = 8;
  std::array<npy_intp, kMostDimensions> lengths{};
  std::ranges::copy(shape, lengths.begin());
  object_ = own(PyArray_SimpleNew(static_cast<int>(shape.size()), lengths.data(), kTypeNumber<T>));
  data_ = data_of<T>(object_);
}

template <class T>
int Array<T>::dimensions() const {
  return PyArray_NDIM(raw(object_));
}

template <class T>
std::size_t Array<T>::shape(int dimension) const {
  return PyArray_DIM(raw(object_), dimension);
}

template <class T>
const Array<T>& Array<T>::expect_dimensions(int count, std::string_view name) const {
  if (dimensions() != count) {
    throw InputError(fmt::format("{} has shape {}; it must have {} dimension{}", name,
                                 nb::repr(object_.attr("shape")).c_str(), count,
                                 count == 1 ? "" : "s"));
  }
  return *this;
}

template <class T>
Matrix<T> to_matrix(nb::handle source, std::string_view name) {
  const Array<T> array(source, name);
  const std::size_t columns =
      array.dimensions() == 1 ? 1 : array.expect_dimensions(2, name).shape(1);
  return {array.shape(0), columns, {array.data().begin(), array.data().end()}};
}

template <class T>
nb::object to_numpy(std::span<const T> data, std::initializer_list<std::size_t> shape) {
  const Array<T> array(shape);
  std::ranges::copy(data, array.data().begin());
  return array.object();
}

template class Array<float>;
template class Array<double>;
template class Array<std::int32_t>;
template class Array<std::int64_t>;
template Matrix<float> to_matrix(nb::handle, std::string_view);
template Matrix<double> to_matrix(nb::handle, std::string_view);
template Matrix<std::int32_t> to_matrix(nb::handle, std::string_view);
template nb::object to_numpy(std::span<const float>, std::initializer_list<std::size_t>);
template nb::object to_numpy(std::span<const double>, std::initializer_list<std::size_t>);
template nb::object to_numpy(std::span<const std::int32_t>, std::initializer_list<std::size_t>);
template nb::object to_numpy(std::span<const std::int64_t>, std::initializer_list<std::size_t>);

}  // namespace erelong::python
