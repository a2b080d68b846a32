#pragma once

#include <fmt/core.h>

#include <optional>
#include <utility>
#include <vector>

#include "arrays.h"
#include "bind.h"
#include "erelong/base/checkpoint.h"
#include "erelong/base/error.h"
#include "erelong/gvf/transition.h"

namespace erelong::python {

/// Any object, which the type stubs call `Text`.
template <auto Text>
class Typed : public nb::object {
 public:
  static constexpr auto Name = Text;
  static bool check_(nb::handle /*unused*/) { return true; }

  using nb::object::object;
  Typed() = default;
  Typed(nb::object value) : nb::object(std::move(value)) {}
};

using NumpyArray = Typed<nb::detail::const_name("numpy.ndarray")>;
using Any = Typed<nb::detail::const_name("typing.Any")>;

/// A class of erelong/results.py.
inline nb::object result_type(const char* name) {
  return nb::module_::import_("erelong.results").attr(name);
}

inline nb::bytes to_state(const Checkpoint& checkpoint) {
  const std::string bytes = checkpoint.to_bytes();
  return nb::bytes(bytes.data(), bytes.size());
}

inline Checkpoint from_state(const nb::bytes& state) {
  return Checkpoint::from_bytes({state.c_str(), state.size()});
}

template <class T>
NumpyArray to_numpy(const Matrix<T>& matrix) {
  return to_numpy<T>(matrix.data, {matrix.rows, matrix.columns});
}

inline nb::typed<nb::dict, nb::str, int> to_widths(const std::vector<Channel>& channels) {
  nb::dict widths;
  for (const Channel& each : channels)
    widths[nb::str(each.name.data(), each.name.size())] = each.width;
  return widths;
}

inline NumpyArray to_numpy(const std::vector<double>& numbers) {
  return to_numpy<double>(numbers, {numbers.size()});
}

/// The text of a Python number, which `set_option` reads back exactly.
inline std::string to_text(nb::handle value) {
  if (value.is_none()) return "auto";
  const bool is_number = !nb::isinstance<nb::str>(value) && nb::hasattr(value, "__float__");
  return is_number ? fmt::format("{}", nb::cast<double>(nb::float_(value)))
                   : nb::str(value).c_str();
}

inline std::optional<Signal> to_optional_signal(nb::handle source) {
  if (source.is_none()) return {};
  return to_signal(source);
}

inline Signal or_features(nb::handle of) { return to_optional_signal(of).value_or(features()); }

/// A one-dimensional array-like; empty for None.
template <class T>
std::vector<T> to_optional_vector(nb::handle source, std::string_view name) {
  if (source.is_none()) return {};
  const Array<T> array(source, name);
  array.expect_dimensions(1, name);
  return {array.data().begin(), array.data().end()};
}

/// From Gymnasium's two flags. An episode that terminates at its time limit has truly ended.
inline Ending ending_of(bool terminated, bool truncated) {
  if (terminated) return Ending::terminates;
  return truncated ? Ending::truncated : Ending::continues;
}

/// Booleans are refused, since a `done` flag does not say which ending it means.
inline std::vector<Ending> to_endings(nb::handle source) {
  std::vector<Ending> endings;
  if (source.is_none()) return endings;
  const nb::object array = as_array(source, "endings");
  if (!holds_integers(array) && nb::cast<std::size_t>(array.attr("size")) > 0) {
    throw InputError("endings must hold Ending values: continues, terminates or truncated");
  }
  for (const std::int64_t code : to_optional_vector<std::int64_t>(array, "endings")) {
    if (code < 0 || code > static_cast<int>(Ending::truncated)) {
      throw InputError(fmt::format("endings[{}] is {}, which is no Ending", endings.size(), code));
    }
    endings.push_back(static_cast<Ending>(code));
  }
  return endings;
}

}  // namespace erelong::python
