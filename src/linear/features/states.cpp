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

template <class T>
void check_table(std::string_view owner, const Matrix<T>& table) {
  check_setting(owner, "rows", static_cast<double>(table.rows), 1, FeatureMap::kMostFeatures);
  check_setting(owner, "columns", static_cast<double>(table.columns), 1, FeatureMap::kMostActive);
  if (table.data.size() != table.rows * table.columns) {
    throw InputError(fmt::format("{} has {} numbers, which do not fill {} rows of {}", owner,
                                 table.data.size(), table.rows, table.columns));
  }
}

template <class T>
Matrix<T> load_table(const Checkpoint& checkpoint, const std::string& name) {
  std::vector<T> data = load_list<T>(checkpoint, name);
  const std::vector<std::size_t>& shape = checkpoint.tensors().at(name).shape;
  if (shape.size() != 2) checkpoint.refuse(name, "is not a table");
  return {shape[0], shape[1], std::move(data)};
}

class TablePart final : public Part {
 public:
  explicit TablePart(Matrix<float> table) : table_(std::move(table)) {
    check_table(name(), table_);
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

class IndexTablePart final : public Part {
 public:
  IndexTablePart(Matrix<std::int32_t> table, int size) : table_(std::move(table)) {
    check_table(name(), table_);
    check_setting(name(), "size", size, 1, FeatureMap::kMostFeatures);
    for (std::size_t i = 0; i < table_.data.size(); ++i) {
      if (table_.data[i] >= 0 && table_.data[i] < size) continue;
      throw InputError(fmt::format("IndexTable.rows[{}][{}] is {}; it must lie in [0, {}]",
                                   i / table_.columns, i % table_.columns, table_.data[i],
                                   size - 1));
    }
    set_shape({.input = FeatureMap::Input::state,
               .inputs = static_cast<int>(table_.rows),
               .size = size,
               .active = static_cast<int>(table_.columns),
               .binary = true});
  }

  [[nodiscard]] std::string_view name() const override { return "IndexTable"; }
  [[nodiscard]] std::string settings() const override {
    return fmt::format("{} states, {} active", table_.rows, table_.columns);
  }
  void encode(const Observation& state, const Room& room) const override {
    std::ranges::copy(table_.row(state.indexes[0]), room.indexes);
  }
  void save(Checkpoint& checkpoint, const std::string& prefix) const override {
    checkpoint.put_tensor<std::int32_t>(prefix + "rows", table_.data,
                                        {table_.rows, table_.columns});
    checkpoint.put_integer(prefix + "size", shape().size);
  }

 private:
  Matrix<std::int32_t> table_;
};

}  // namespace

FeatureMap load_one_hot(const Checkpoint& checkpoint, const std::string& prefix) {
  return OneHot{load_int(checkpoint, prefix + "states")};
}

FeatureMap load_feature_table(const Checkpoint& checkpoint, const std::string& prefix) {
  return to_map(std::make_shared<TablePart>(load_table<float>(checkpoint, prefix + "rows")));
}

FeatureMap load_index_table(const Checkpoint& checkpoint, const std::string& prefix) {
  return IndexTable{load_table<std::int32_t>(checkpoint, prefix + "rows"),
                    load_int(checkpoint, prefix + "size")};
}

}  // namespace maps

OneHot::operator FeatureMap() const {
  return maps::to_map(std::make_shared<maps::OneHotPart>(states));
}

FeatureTable::operator FeatureMap() const {
  return maps::to_map(std::make_shared<maps::TablePart>(rows));
}

IndexTable::operator FeatureMap() const {
  return maps::to_map(std::make_shared<maps::IndexTablePart>(rows, size));
}

}  // namespace erelong
