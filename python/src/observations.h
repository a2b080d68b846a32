#pragma once

#include <optional>
#include <vector>

#include "arrays.h"
#include "erelong/linear/feature_map.h"
#include "erelong/linear/recording.h"

namespace erelong::python {

/// Features given as indexes with values: one vector, or a row for each of several.
struct Sparse {
  nb::object indexes;
  nb::object values;
};

/// One observation or several from Python, kept alive for the length of a call. Floats are dense
/// and integers are indexes, except that a map of real values reads integers as values.
class ObservationArgument {
 public:
  ObservationArgument(nb::handle source, const FeatureMap& map, const char* name);

  /// Whether it came as a table with an observation in each row.
  [[nodiscard]] bool has_rows() const { return dimensions_ == 2; }
  [[nodiscard]] Observation one() const;
  /// A flat array has one number for each observation. The indexes are copied, so that another
  /// thread cannot change them after they have been checked.
  [[nodiscard]] Observations many();

 private:
  void read_compressed(nb::handle matrix, const FeatureMap& map);
  void read_ragged(nb::handle rows);
  template <class T>
  void take_shape(const Array<T>& array);
  [[nodiscard]] Observation data() const;

  const char* name_;
  std::optional<Array<float>> values_;
  std::optional<Array<std::int32_t>> indexes_;
  std::vector<std::int32_t> own_indexes_;
  std::vector<std::int64_t> offsets_;
  bool sparse_ = false;
  int dimensions_ = 2;
  std::size_t rows_ = 0;
};

}  // namespace erelong::python
