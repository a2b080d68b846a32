#include "observation_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace erelong::python {

void check_finite(std::span<const float> numbers, std::string_view name) {
  const auto bad = std::ranges::find_if(numbers, [](float x) { return !std::isfinite(x); });
  if (bad == numbers.end()) return;
  throw InputError(fmt::format("{} holds {} at index {}; every number must be finite", name, *bad,
                               bad - numbers.begin()));
}

void read_finite(nb::handle source, std::span<float> numbers, std::string_view name) {
  if (numbers.size() == 1 && (PyFloat_Check(source.ptr()) || PyLong_Check(source.ptr()))) {
    numbers[0] = static_cast<float>(static_cast<double>(nb::float_(source)));
  } else {
    const Array<float> given(source, name);
    if (given.data().size() != numbers.size()) {
      throw InputError(fmt::format("{} has {} numbers; it must have {}", name, given.data().size(),
                                   numbers.size()));
    }
    std::ranges::copy(given.data(), numbers.begin());
  }
  check_finite(numbers, name);
}

ObservationTable::ObservationTable(const Space& space, std::size_t rows)
    : inputs_(space.inputs()),
      rows_(rows),
      states_(inputs_ == 0 ? rows : 0),
      values_(rows * inputs_) {}

ObservationTable::ObservationTable(const Space& space, nb::handle source, std::string_view name)
    : ObservationTable(space, 0) {
  if (space.states > 0) {
    const Array<std::int32_t> given(source, name);
    single_ = given.dimensions() == 0;
    if (!single_) given.expect_dimensions(1, name);
    states_.assign(given.data().begin(), given.data().end());
    rows_ = states_.size();
    for (const std::int32_t state : states_) {
      if (state >= 0 && state < space.states) continue;
      throw InputError(
          fmt::format("{} holds {}; a state must lie in [0, {}]", name, state, space.states - 1));
    }
    return;
  }
  const Array<float> given(source, name);
  const int extra = given.dimensions() - static_cast<int>(space.shape.size());
  bool fits = extra == 0 || extra == 1;
  for (int axis = 0; fits && axis < std::ssize(space.shape); ++axis) {
    fits = std::cmp_equal(given.shape(axis + extra), space.shape[axis]);
  }
  if (!fits) {
    throw InputError(fmt::format("{} has shape {}; an observation has shape ({}{})", name,
                                 nb::repr(given.object().attr("shape")).c_str(),
                                 fmt::join(space.shape, ", "), space.shape.size() == 1 ? "," : ""));
  }
  single_ = extra == 0;
  values_.assign(given.data().begin(), given.data().end());
  rows_ = values_.size() / inputs_;
  check_finite(values_, name);
}

std::vector<Observation> ObservationTable::all() const {
  std::vector<Observation> xs(rows_);
  for (std::size_t row = 0; row < rows_; ++row) xs[row] = (*this)[row];
  return xs;
}

void ObservationTable::set(std::size_t row, const Observation& x) {
  if (inputs_ == 0) {
    states_[row] = x.indexes[0];
  } else {
    std::ranges::copy(x.values, &values_[row * inputs_]);
  }
}

NumpyArray ObservationTable::to_array(const Space& space) const {
  if (inputs_ == 0) return to_numpy<std::int32_t>(states_, {rows_});
  nb::object flat = to_numpy<float>(values_, {rows_, inputs_});
  if (space.shape.size() == 1) return flat;
  nb::list shape;
  shape.append(rows_);
  for (const int length : space.shape) shape.append(length);
  return flat.attr("reshape")(shape);
}

}  // namespace erelong::python
