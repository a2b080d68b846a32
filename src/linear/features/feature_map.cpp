#include "erelong/linear/feature_map.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>
#include <cmath>
#include <numeric>
#include <utility>

#include "erelong/base/error.h"
#include "erelong/linear/features.h"
#include "linear/features/part.h"

namespace erelong {

using maps::Part;
using Input = FeatureMap::Input;

namespace {

constexpr int kMostParts = 256;

/// The caller's own features. `encode` copies them only to put them beside another part.
class Unchanged final : public Part {
 public:
  explicit Unchanged(int size) {
    maps::check_setting("", "features", size, 1, FeatureMap::kMostFeatures);
    set_shape({.input = Input::features, .inputs = size, .size = size, .active = size});
  }

  [[nodiscard]] std::string_view name() const override { return "FeatureMap"; }
  [[nodiscard]] std::string settings() const override { return std::to_string(shape().size); }
  void encode(const Observation& observation, const Room& room) const override {
    std::ranges::copy(observation.values, room.values);
  }
  void save(Checkpoint& checkpoint, const std::string& prefix) const override {
    checkpoint.put_integer(prefix + "size", shape().size);
  }
};

FeatureMap load_unchanged(const Checkpoint& checkpoint, const std::string& prefix) {
  return maps::load_int(checkpoint, prefix + "size");
}

FeatureMap load_part(const Checkpoint& checkpoint, const std::string& prefix) {
  using Loader = std::pair<std::string_view, decltype(&load_unchanged)>;
  constexpr std::array kLoaders = {
      Loader{"FeatureMap", load_unchanged},
      Loader{"OneHot", maps::load_one_hot},
      Loader{"FeatureTable", maps::load_feature_table},
      Loader{"IndexTable", maps::load_index_table},
      Loader{"TileCoding", maps::load_tile_coding},
      Loader{"Fourier", maps::load_fourier},
      Loader{"RadialBasis", maps::load_radial_basis},
      Loader{"MemoryTraces", maps::load_memory_traces},
  };
  for (const auto& [name, load] : kLoaders) {
    if (name == checkpoint.text(prefix + "kind")) return load(checkpoint, prefix);
  }
  checkpoint.refuse(prefix + "kind", "is not a feature map of this release; upgrade erelong");
}

std::string describe_input(const Part::Shape& shape) {
  return fmt::format(fmt::runtime(shape.input == Input::state ? "one of {} states" : "{} values"),
                     shape.inputs);
}

/// The shape of `first` with `second` beside it.
Part::Shape join(const Part::Shape& first, const Part::Shape& second) {
  const bool discrete = first.input == Input::state;
  if (discrete != (second.input == Input::state) || first.inputs != second.inputs) {
    throw InputError(fmt::format(
        "cannot add a feature map that reads {} to one that reads {}; both are given the same "
        "observation, so use groups to give each its own inputs",
        describe_input(second), describe_input(first)));
  }
  const auto sum = [&](int Part::Shape::*count, std::string_view of_what, int most) {
    return maps::checked_count("the sum of the feature maps", first.*count + second.*count, of_what,
                               most, "make them smaller");
  };
  return {.input = discrete ? Input::state : Input::values,
          .inputs = first.inputs,
          .size = sum(&Part::Shape::size, "features", FeatureMap::kMostFeatures),
          .active = sum(&Part::Shape::active, "active features", FeatureMap::kMostActive),
          .binary = first.binary && second.binary,
          .memory_size = first.memory_size + second.memory_size,
          .scratch_size = std::max(first.scratch_size, second.scratch_size)};
}

// These two scans run at every step, so they gather one sign bit without branching.

bool all_finite(std::span<const float> values) {
  std::uint32_t carries = 0;
  // Adding 1 to the exponent carries out of it only when it is all ones.
  for (const float value : values) {
    carries |= (std::bit_cast<std::uint32_t>(value) & 0x7f800000U) + 0x00800000U;
  }
  return carries >> 31 == 0;
}

bool all_below(std::span<const std::int32_t> indexes, int count) {
  std::uint32_t signs = 0;
  for (const std::uint32_t index : indexes) signs |= index | (count - 1 - index);
  return signs >> 31 == 0;
}

bool has_right_form(const Observation& seen, const Part::Shape& shape) {
  if (!seen.sparse) return shape.input != Input::state && std::ssize(seen.values) == shape.inputs;
  if (shape.input == Input::state) return seen.indexes.size() == 1 && seen.values.empty();
  return shape.input == Input::features &&
         (seen.values.empty() || seen.values.size() == seen.indexes.size());
}

std::string fault_in_form(const Observation& seen, const Part::Shape& shape) {
  if (shape.input == Input::state) {
    return fmt::format("is not a state; give one integer from 0 to {}", shape.inputs - 1);
  }
  if (!seen.sparse) {
    return fmt::format(fmt::runtime(shape.input == Input::features
                                        ? "has {} values, but there are {} features; give a float "
                                          "for each, or the indexes of the active ones as integers"
                                        : "has {} values, but the feature map reads {}"),
                       seen.values.size(), shape.inputs);
  }
  if (shape.input == Input::values) {
    return fmt::format("holds indexes, but the feature map reads {} values; give them as floats",
                       shape.inputs);
  }
  return fmt::format("has {} indexes but {} values; give a value for each index, or none",
                     seen.indexes.size(), seen.values.size());
}

[[noreturn, gnu::cold, gnu::noinline]] void refuse(const Observation& seen,
                                                   const Part::Shape& shape,
                                                   std::string_view name) {
  if (!has_right_form(seen, shape)) {
    throw InputError(fmt::format("{} {}", name, fault_in_form(seen, shape)));
  }
  for (std::size_t i = 0; i < seen.values.size(); ++i) {
    if (std::isfinite(seen.values[i])) continue;
    throw InputError(fmt::format("{}[{}] is {}; every value must be finite in single precision",
                                 name, i, seen.values[i]));
  }
  const auto outside = std::ranges::find_if(
      seen.indexes, [&](std::int32_t index) { return index < 0 || index >= shape.inputs; });
  if (shape.input == Input::state) {
    throw InputError(
        fmt::format("{} is {}; a state must lie in [0, {}]", name, *outside, shape.inputs - 1));
  }
  throw InputError(fmt::format(
      "{}[{}] is {}; integers are the indexes of active features, and must lie in [0, {}]", name,
      outside - seen.indexes.begin(), *outside, shape.inputs - 1));
}

}  // namespace

class FeatureMap::Definition {
 public:
  explicit Definition(std::shared_ptr<const Part> part)
      : shape_(part->shape()), sparse_(shape_.binary), parts_{std::move(part)} {}

  Definition(const Definition& first, const Definition& second)
      : shape_(join(first.shape_, second.shape_)),
        sparse_(first.sparse_ || second.sparse_),
        parts_(first.parts_) {
    parts_.insert(parts_.end(), second.parts_.begin(), second.parts_.end());
    maps::checked_count("the sum of the feature maps", static_cast<double>(parts_.size()), "parts",
                        kMostParts, "use groups within one map instead");
  }

  [[nodiscard]] const Part::Shape& shape() const { return shape_; }
  /// Whether any part is binary.
  [[nodiscard]] bool sparse() const { return sparse_; }
  [[nodiscard]] const std::vector<std::shared_ptr<const Part>>& parts() const { return parts_; }

 private:
  Part::Shape shape_;
  bool sparse_;
  std::vector<std::shared_ptr<const Part>> parts_;
};

FeatureMap maps::to_map(std::shared_ptr<const Part> part) {
  return FeatureMap(std::make_shared<FeatureMap::Definition>(std::move(part)));
}

FeatureMap operator+(const FeatureMap& first, const FeatureMap& second) {
  return FeatureMap(
      std::make_shared<FeatureMap::Definition>(first.definition(), second.definition()));
}

FeatureMap::FeatureMap(int size) : FeatureMap(maps::to_map(std::make_shared<Unchanged>(size))) {}

FeatureMap::FeatureMap(std::shared_ptr<const Definition> definition)
    : definition_(std::move(definition)) {}

Input FeatureMap::input() const { return definition_->shape().input; }
int FeatureMap::inputs() const { return definition_->shape().inputs; }
int FeatureMap::size() const { return definition_->shape().size; }
int FeatureMap::active() const { return definition_->shape().active; }
bool FeatureMap::binary() const { return definition_->shape().binary; }
int FeatureMap::memory_size() const { return definition_->shape().memory_size; }

void FeatureMap::check(const Observation& observation, std::string_view name) const {
  const Part::Shape& shape = definition_->shape();
  if (!has_right_form(observation, shape) || !all_finite(observation.values) ||
      !all_below(observation.indexes, shape.inputs)) {
    refuse(observation, shape, name);
  }
}

FeatureBuffer FeatureMap::buffer() const {
  if (input() == Input::features) return {};
  return {.values = std::vector<float>(binary() ? 0 : active()),
          .indexes = std::vector<std::int32_t>(definition_->sparse() ? active() : 0),
          .scratch = std::vector<float>(definition_->shape().scratch_size)};
}

Observation FeatureMap::encode(const Observation& observation, std::span<double> memory,
                               FeatureBuffer& buffer) const {
  if (input() == Input::features) return observation;
  assert(std::ssize(memory) == memory_size());
  const bool has_values = !binary();
  const bool has_indexes = definition_->sparse();

  Part::Room room{buffer.values.data(), buffer.indexes.data(), memory.data(),
                  buffer.scratch.data()};
  std::int32_t first_index = 0;
  for (const auto& part : definition_->parts()) {
    const Part::Shape shape = part->shape();
    part->encode(observation, room);
    if (has_values) {
      if (shape.binary) std::fill_n(room.values, shape.active, 1.0F);
      room.values += shape.active;
    }
    if (has_indexes) {
      if (!shape.binary) {
        std::iota(room.indexes, room.indexes + shape.active, first_index);
      } else if (first_index > 0) {
        for (int i = 0; i < shape.active; ++i) room.indexes[i] += first_index;
      }
      room.indexes += shape.active;
    }
    room.memory += shape.memory_size;
    first_index += shape.size;
  }
  return has_indexes ? Observation(buffer.indexes, buffer.values) : Observation(buffer.values);
}

void FeatureMap::save(Checkpoint& checkpoint, const std::string& prefix) const {
  const auto& parts = definition_->parts();
  checkpoint.put_integer(prefix + "parts", std::ssize(parts));
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const std::string part_prefix = fmt::format("{}{}.", prefix, i);
    checkpoint.put_text(part_prefix + "kind", std::string(parts[i]->name()));
    parts[i]->save(checkpoint, part_prefix);
  }
}

FeatureMap FeatureMap::load(const Checkpoint& checkpoint, const std::string& prefix) {
  const std::int64_t parts = checkpoint.integer(prefix + "parts", 1, kMostParts);
  try {
    FeatureMap map = load_part(checkpoint, prefix + "0.");
    for (int i = 1; i < parts; ++i) {
      map = map + load_part(checkpoint, fmt::format("{}{}.", prefix, i));
    }
    return map;
  } catch (const CheckpointError&) {
    throw;
  } catch (const InputError& error) {
    checkpoint.refuse(prefix + "parts", fmt::format("is not a feature map: {}", error.what()));
  }
}

std::string to_string(const FeatureMap& map) {
  if (map.input() == Input::features) return fmt::format("{} given features", map.size());
  std::string text;
  for (const auto& part : map.definition().parts()) {
    text += fmt::format("{}{}({})", text.empty() ? "" : " + ", part->name(), part->settings());
  }
  return fmt::format("{}: {} features", text, map.size());
}

}  // namespace erelong
