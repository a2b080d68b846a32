// Features of a discrete state.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "erelong/base/error.h"
#include "erelong/linear/features.h"
#include "linear/features/part.h"

namespace erelong {
namespace maps {
namespace {

class OneHotPart final : public Part {
 public:
  explicit OneHotPart(int states) {
    check_setting(name(), "states", states, 1, FeatureMap::kMostFeatures);
    set_shape({.input = FeatureMap::Input::state,
               .inputs = states,
               .size = states,
               .active = 1,
               .binary = true});
  }

  [[nodiscard]] std::string_view name() const override { return "OneHot"; }
  [[nodiscard]] std::string settings() const override {
    return fmt::format("{} states", shape().inputs);
  }
  void encode(const Observation& state, const Room& room) const override {
    room.indexes[0] = state.indexes[0];
  }
  void save(Checkpoint& checkpoint, const std::string& prefix) const override {
    checkpoint.put_integer(prefix + "states", shape().inputs);
  }
};

class TablePart final : public Part {
 public:
  explicit TablePart(Matrix<float> table) : table_(std::move(table)) {
    check_setting(name(), "rows", static_cast<double>(table_.rows), 1, FeatureMap::kMostFeatures);
    check_setting(name(), "columns", static_cast<double>(table_.columns), 1,
                  FeatureMap::kMostActive);
    if (table_.data.size() != table_.rows * table_.columns) {
      throw InputError(fmt::format("FeatureTable has {} numbers, which do not fill {} rows of {}",
                                   table_.data.size(), table_.rows, table_.columns));
    }
    for (std::size_t i = 0; i < table_.data.size(); ++i) {
      if (std::isfinite(table_.data[i])) continue;
      throw InputError(fmt::format("FeatureTable.rows[{}][{}] is {}; every value must be finite",
                                   i / table_.columns, i % table_.columns, table_.data[i]));
    }
    const auto size = static_cast<int>(table_.columns);
    set_shape({.input = FeatureMap::Input::state,
               .inputs = static_cast<int>(table_.rows),
               .size = size,
               .active = size});
  }

  [[nodiscard]] std::string_view name() const override { return "FeatureTable"; }
  [[nodiscard]] std::string settings() const override {
    return fmt::format("{} states", table_.rows);
  }
  void encode(const Observation& state, const Room& room) const override {
    std::ranges::copy(table_.row(state.indexes[0]), room.values);
  }
  void save(Checkpoint& checkpoint, const std::string& prefix) const override {
    checkpoint.put_tensor<float>(prefix + "rows", table_.data, {table_.rows, table_.columns});
  }

 private:
  Matrix<float> table_;
};

}  // namespace

FeatureMap load_one_hot(const Checkpoint& checkpoint, const std::string& prefix) {
  return OneHot{load_int(checkpoint, prefix + "states")};
}

FeatureMap load_feature_table(const Checkpoint& checkpoint, const std::string& prefix) {
  std::vector<float> data = load_list<float>(checkpoint, prefix + "rows");
  const std::vector<std::size_t>& shape = checkpoint.tensors().at(prefix + "rows").shape;
  if (shape.size() != 2) checkpoint.refuse(prefix + "rows", "is not a table");
  return to_map(std::make_shared<TablePart>(Matrix<float>{shape[0], shape[1], std::move(data)}));
}

}  // namespace maps

OneHot::operator FeatureMap() const {
  return maps::to_map(std::make_shared<maps::OneHotPart>(states));
}

FeatureTable::operator FeatureMap() const {
  return maps::to_map(std::make_shared<maps::TablePart>(rows));
}

}  // namespace erelong
