#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "conversions.h"
#include "erelong/envs/space.h"

namespace erelong::python {

/// Observations of one Space, in memory that no other thread can change. Agents trust theirs, so
/// all that comes from Python is checked on its way in.
class ObservationTable {
 public:
  ObservationTable(const Space& space, std::size_t rows);
  /// One observation, or a row for each of several. Throws InputError, starting with `name`.
  ObservationTable(const Space& space, nb::handle source, std::string_view name);

  [[nodiscard]] std::size_t rows() const { return rows_; }
  /// Whether it came as one observation and not as rows.
  [[nodiscard]] bool is_single() const { return single_; }

  Observation operator[](std::size_t row) const {
    if (inputs_ == 0) return std::span(&states_[row], 1);
    return std::span(&values_[row * inputs_], inputs_);
  }
  [[nodiscard]] std::vector<Observation> all() const;
  void set(std::size_t row, const Observation& x);

  /// With the shape (rows,) for states, and (rows, *shape) for vectors.
  [[nodiscard]] NumpyArray to_array(const Space& space) const;

 private:
  std::size_t inputs_;
  std::size_t rows_;
  bool single_ = false;
  std::vector<std::int32_t> states_;
  std::vector<float> values_;
};

/// Throws InputError, starting with `name`, for a NaN or an infinity.
void check_finite(std::span<const float> numbers, std::string_view name);
/// Fills `numbers` from a number or an array-like of just so many, all finite.
void read_finite(nb::handle source, std::span<float> numbers, std::string_view name);

}  // namespace erelong::python
