#include "erelong/linear/features.h"

#include <fmt/format.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "arrays.h"
#include "bind.h"
#include "conversions.h"
#include "erelong/base/error.h"

namespace erelong::python {
namespace {

using namespace nb::literals;

/// Gives each description a Python class of its own.
template <class Description>
struct MapOf : FeatureMap {
  explicit MapOf(FeatureMap map) : FeatureMap(std::move(map)) {}
};

/// One number, or a list of them.
template <class T>
std::vector<T> to_list(nb::handle source, std::string_view name) {
  const Array<T> array(source, name);
  if (array.dimensions() > 0) array.expect_dimensions(1, name);
  return {array.data().begin(), array.data().end()};
}

/// A description with its ranges and groups filled in.
template <class Description>
Description over(nb::handle low, nb::handle high, std::optional<InputGroups> groups) {
  if (groups && groups->empty()) {
    throw InputError(
        "groups is empty; name at least one, or pass None for one group of all inputs");
  }
  return {.low = to_list<double>(low, "low"),
          .high = to_list<double>(high, "high"),
          .groups = std::move(groups).value_or(InputGroups())};
}

/// Encodes `source`, which is one observation or rows of them, into an array of T with `width`
/// numbers for each. `In` is the type of an observation's entries.
template <class In, class T, class Write>
NumpyArray encode_rows(const FeatureMap& map, nb::handle source, std::size_t width, Write write) {
  constexpr int kOwnDimensions = std::is_integral_v<In> ? 0 : 1;
  const Array<In> xs(source, "x");
  const bool single = xs.dimensions() <= kOwnDimensions;
  const std::size_t rows = single ? 1 : xs.expect_dimensions(kOwnDimensions + 1, "x").shape(0);
  const Array<T> result = single ? Array<T>({width}) : Array<T>({rows, width});

  FeatureBuffer buffer = map.buffer();
  std::vector<double> memory(map.memory_size());
  fmt::memory_buffer name;
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t length = xs.data().size() / rows;
    const Observation x = xs.data().subspan(row * length, length);
    name.clear();
    fmt::format_to(fmt::appender(name), fmt::runtime(single ? "x" : "x[{}]"), row);
    map.check(x, {name.data(), name.size()});
    write(map.encode(x, memory, buffer), result.data().subspan(row * width, width));
  }
  return result.object();
}

template <class T, class Write>
NumpyArray encode_any(const FeatureMap& map, nb::handle source, std::size_t width, Write write) {
  return map.input() == FeatureMap::Input::state
             ? encode_rows<std::int32_t, T>(map, source, width, write)
             : encode_rows<float, T>(map, source, width, write);
}

NumpyArray encode(const FeatureMap& map, nb::handle source) {
  return encode_any<float>(map, source, map.size(), [](const Observation& x, std::span<float> row) {
    std::ranges::fill(row, 0);
    if (!x.sparse) std::ranges::copy(x.values, row.begin());
    for (std::size_t i = 0; i < x.indexes.size(); ++i) row[x.indexes[i]] += x.entry(i);
  });
}

NumpyArray indexes(const FeatureMap& map, nb::handle source) {
  if (!map.binary()) {
    throw InputError(
        "only binary features, such as tiles, are given by indexes alone; call encode");
  }
  return encode_any<std::int32_t>(map, source, map.active(),
                                  [](const Observation& x, std::span<std::int32_t> row) {
                                    std::ranges::copy(x.indexes, row.begin());
                                  });
}

constexpr const char* kKind = "feature map";

nb::bytes get_state(const FeatureMap& map) {
  Checkpoint checkpoint(kKind);
  map.save(checkpoint, "");
  return to_state(checkpoint);
}

template <class Map>
void set_state(Map* self, const nb::bytes& state) {
  const Checkpoint checkpoint = from_state(state);
  checkpoint.expect_kind(kKind);
  new (self) Map(FeatureMap::load(checkpoint, ""));
}

template <class Description>
auto bind_map(nb::module_& module, const char* name, const char* help) {
  nb::class_<MapOf<Description>, FeatureMap> type(module, name, help);
  type.def("__setstate__", &set_state<MapOf<Description>>);
  return type;
}

void bind_feature_map(nb::module_& module) {
  nb::class_<FeatureMap>(module, "FeatureMap",
                         "Turns an observation into features. `a + b` puts two maps side by side.")
      .def(nb::init<int>(), "size"_a, "Your own `size` features, which pass through unchanged.")
      .def_prop_ro("size", &FeatureMap::size, "The number of features.")
      .def_prop_ro("inputs", &FeatureMap::inputs,
                   "The length of an observation; for discrete states, their number.")
      .def_prop_ro("active", &FeatureMap::active,
                   "The most features that can be other than zero at once.")
      .def("encode", &encode, "x"_a,
           "All `size` features of one observation, or of each row. Rows are read as one stream, "
           "from an empty memory.")
      .def("indexes", &indexes, "x"_a,
           "The `active` features of one observation, or of each row, for a binary map.")
      .def("__add__",
           [](const FeatureMap& self, nb::handle other) { return self + to_feature_map(other); })
      .def("__radd__",
           [](const FeatureMap& self, nb::handle other) { return to_feature_map(other) + self; })
      .def("__repr__", [](const FeatureMap& self) { return fmt::format("<{}>", to_string(self)); })
      .def("__getstate__", &get_state)
      .def("__setstate__", &set_state<FeatureMap>);
}

void bind_maps_of_states(nb::module_& module) {
  bind_map<OneHot>(module, "OneHot", "One binary feature for each discrete state.")
      .def(
          "__init__",
          [](MapOf<OneHot>* self, int states) { std::construct_at(self, OneHot{states}); },
          "states"_a);
  bind_map<FeatureTable>(module, "FeatureTable", "The features of discrete state s are rows[s].")
      .def(
          "__init__",
          [](MapOf<FeatureTable>* self, nb::handle rows) {
            std::construct_at(self, FeatureTable{to_matrix<float>(rows, "rows")});
          },
          "rows"_a);
  bind_map<IndexTable>(module, "IndexTable",
                       "`size` binary features; those active in discrete state s are rows[s].")
      .def(
          "__init__",
          [](MapOf<IndexTable>* self, nb::handle rows, int size) {
            std::construct_at(self, IndexTable{to_matrix<std::int32_t>(rows, "rows"), size});
          },
          "rows"_a, "size"_a);
}

constexpr const char* kTileHelp = R"(Grids laid over one another; one tile of each is active.

Args:
    low: The least value of each input, in its own units.
    high: The greatest. A value outside the range reads as the nearest edge.
    tilings: The number of grids for each group.
    tiles: Tiles across the range: one number, or one for each input.
    groups: Lists of inputs to tile jointly, as all_groups gives. By default, one of all.
    hash_size: If not 0, tiles share this many features.
    bias: Add a last feature that is always active.
    squash: If positive, a bound may be infinite. Tiles then widen towards it, and half of them lie
        within this distance of the other bound, or of zero.)";

constexpr const char* kFourierHelp = R"(cos(pi c.u) for each c in {0, ..., order}^d.

u is the d inputs of a group, scaled from [low, high] to [0, 1] and clamped.)";

constexpr const char* kRadialHelp = R"(Gaussian bumps on an even grid from low to high.

Args:
    low: The least value of each input, in its own units.
    high: The greatest. A value outside the range reads as the nearest edge.
    centres: Centres across the range: one number, or one for each input.
    width: The standard deviation, in units of the distance between centres.
    groups: Lists of inputs to code jointly, as all_groups gives. By default, one of all.
    normalise: Make the features of each group sum to 1.)";

constexpr const char* kTracesHelp = R"(The inputs, then their moving averages at each time scale.

An average at time scale k is a plain mean until k observations have been seen. `bias` adds a last
feature that is always 1.)";

void bind_maps_of_values(nb::module_& module) {
  const TileCoding tiling;
  bind_map<TileCoding>(module, "TileCoding", kTileHelp)
      .def(
          "__init__",
          [](MapOf<TileCoding>* self, nb::handle low, nb::handle high, int tilings,
             nb::handle tiles, std::optional<InputGroups> groups, int hash_size, bool bias,
             double squash) {
            auto coding = over<TileCoding>(low, high, std::move(groups));
            coding.tilings = tilings;
            coding.tiles = to_list<std::int32_t>(tiles, "tiles");
            coding.hash_size = hash_size;
            coding.bias = bias;
            coding.squash = squash;
            std::construct_at(self, coding);
          },
          "low"_a, "high"_a, "tilings"_a = tiling.tilings, "tiles"_a = tiling.tiles.front(),
          nb::kw_only(), "groups"_a = nb::none(), "hash_size"_a = tiling.hash_size,
          "bias"_a = tiling.bias, "squash"_a = tiling.squash);

  bind_map<Fourier>(module, "Fourier", kFourierHelp)
      .def(
          "__init__",
          [](MapOf<Fourier>* self, nb::handle low, nb::handle high, int order,
             std::optional<InputGroups> groups) {
            auto basis = over<Fourier>(low, high, std::move(groups));
            basis.order = order;
            std::construct_at(self, basis);
          },
          "low"_a, "high"_a, "order"_a = Fourier().order, nb::kw_only(), "groups"_a = nb::none());

  const RadialBasis radial;
  bind_map<RadialBasis>(module, "RadialBasis", kRadialHelp)
      .def(
          "__init__",
          [](MapOf<RadialBasis>* self, nb::handle low, nb::handle high, nb::handle centres,
             double width, std::optional<InputGroups> groups, bool normalise) {
            auto basis = over<RadialBasis>(low, high, std::move(groups));
            basis.centres = to_list<std::int32_t>(centres, "centres");
            basis.width = width;
            basis.normalise = normalise;
            std::construct_at(self, basis);
          },
          "low"_a, "high"_a, "centres"_a = radial.centres.front(), "width"_a = radial.width,
          nb::kw_only(), "groups"_a = nb::none(), "normalise"_a = radial.normalise);

  const MemoryTraces traces;
  bind_map<MemoryTraces>(module, "MemoryTraces", kTracesHelp)
      .def(
          "__init__",
          [](MapOf<MemoryTraces>* self, int inputs, nb::handle time_scales, bool bias) {
            std::construct_at(
                self, MemoryTraces{inputs, to_list<double>(time_scales, "time_scales"), bias});
          },
          "inputs"_a, "time_scales"_a = traces.time_scales, nb::kw_only(), "bias"_a = traces.bias);
}

}  // namespace

FeatureMap to_feature_map(nb::handle source) {
  if (nb::isinstance<FeatureMap>(source)) return nb::cast<FeatureMap>(source);
  int size = 0;
  if (nb::isinstance<nb::bool_>(source) || !nb::try_cast(source, size)) {
    throw InputError(fmt::format(
        "features is {:.80}; give a feature map such as TileCoding, or the number of your own "
        "features, from 1 to {}",
        nb::repr(source).c_str(), FeatureMap::kMostFeatures));
  }
  return size;
}

void bind_features(nb::module_& module) {
  bind_feature_map(module);
  bind_maps_of_states(module);
  bind_maps_of_values(module);
  module.def("all_groups", &all_groups, "inputs"_a, "size"_a,
             "Every group of `size` out of `inputs`: 1 codes each input alone, and 2 all pairs.");
}

}  // namespace erelong::python
