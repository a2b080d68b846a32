#include "observations.h"

#include <fmt/format.h>

#include <algorithm>

#include "erelong/base/error.h"

namespace erelong::python {
namespace {

bool is_ragged(nb::handle source) {
  if (!nb::isinstance<nb::list>(source) || nb::len(source) == 0) return false;
  const auto length = [](nb::handle row) {
    return nb::hasattr(row, "__len__") ? nb::len_hint(row) : 0;
  };
  const std::size_t first = length(source[0]);
  return nb::hasattr(source[0], "__len__") &&
         std::any_of(source.begin(), source.end(),
                     [&](nb::handle row) { return length(row) != first; });
}

}  // namespace

ObservationArgument::ObservationArgument(nb::handle source, const FeatureMap& map, const char* name)
    : name_(name) {
  const FeatureMap::Input input = map.input();
  if (!is_array(source) && input == FeatureMap::Input::features) {
    if (nb::isinstance<Sparse>(source)) {
      const auto& pair = nb::cast<const Sparse&>(source);
      take_shape(indexes_.emplace(pair.indexes, name));
      const Array<float>& values = values_.emplace(pair.values, name);
      if (!values.object().attr("shape").equal(indexes_->object().attr("shape"))) {
        throw InputError(
            fmt::format("the indexes and values of {} must have the same shape", name));
      }
      sparse_ = true;
      return;
    }
    if (is_ragged(source)) {
      read_ragged(source);
      return;
    }
    if (!nb::isinstance<nb::list>(source) && nb::hasattr(source, "tocsr")) {
      read_compressed(source, map);
      return;
    }
  }
  const nb::object array = as_array(source, name);
  // A frame has a column for each feature, so its integers are values.
  const bool are_values = input == FeatureMap::Input::values ||
                          (input == FeatureMap::Input::features && is_frame(source));
  if (!are_values && holds_integers(array)) {
    take_shape(indexes_.emplace(array, name));
    sparse_ = true;
  } else {
    take_shape(values_.emplace(array, name));
    // An empty list has no type of its own, and means that no feature is active.
    sparse_ = values_->data().empty() && !is_array(source);
  }
  const bool takes_one_number = input == FeatureMap::Input::state ||
                                (input == FeatureMap::Input::values && map.inputs() == 1);
  if (takes_one_number && dimensions_ == 1 && rows_ != 1) dimensions_ = 2;
}

template <class T>
void ObservationArgument::take_shape(const Array<T>& array) {
  dimensions_ = array.dimensions();
  if (dimensions_ > 2) array.expect_dimensions(2, name_);
  rows_ = dimensions_ == 0 ? 1 : array.shape(0);
}

void ObservationArgument::read_compressed(nb::handle matrix, const FeatureMap& map) {
  const nb::object rows = matrix.attr("tocsr")();
  const nb::object shape = rows.attr("shape");
  if (const auto width = nb::cast<std::int64_t>(shape[nb::len(shape) - 1]); width != map.size()) {
    throw InputError(fmt::format("{} has {} columns; it must have {}", name_, width, map.size()));
  }
  indexes_.emplace(rows.attr("indices"), name_);
  values_.emplace(rows.attr("data"), name_);
  const Array<std::int64_t> offsets(rows.attr("indptr"), name_);
  offsets_.assign(offsets.data().begin(), offsets.data().end());
  dimensions_ = static_cast<int>(nb::len(shape));
  rows_ = offsets_.size() - 1;
  sparse_ = true;
}

void ObservationArgument::read_ragged(nb::handle rows) {
  offsets_.push_back(0);
  for (const nb::handle row : rows) {
    const std::string name = fmt::format("a row of {}, whose rows differ in length,", name_);
    const nb::object array = as_array(row, name);
    const Array<std::int32_t> indexes(array, name);
    if (!indexes.expect_dimensions(1, name).data().empty() && !holds_integers(array)) {
      throw InputError(name + " must hold indexes");
    }
    own_indexes_.insert(own_indexes_.end(), indexes.data().begin(), indexes.data().end());
    offsets_.push_back(std::ssize(own_indexes_));
  }
  rows_ = offsets_.size() - 1;
  sparse_ = true;
}

Observation ObservationArgument::data() const {
  const std::span<const float> values = values_ ? values_->data() : std::span<float>();
  if (!sparse_) return values;
  return {indexes_ ? indexes_->data() : std::span<const std::int32_t>(own_indexes_), values};
}

Observation ObservationArgument::one() const {
  // A row of a SciPy matrix is still a matrix.
  if (has_rows() && (offsets_.empty() || rows_ != 1)) {
    throw InputError(
        fmt::format("{} is a table of {} row(s); it must be one observation", name_, rows_));
  }
  return data();
}

Observations ObservationArgument::many() {
  if (indexes_) {
    own_indexes_.assign(indexes_->data().begin(), indexes_->data().end());
    indexes_.reset();
  }
  return {data(), rows_, offsets_};
}

}  // namespace erelong::python
