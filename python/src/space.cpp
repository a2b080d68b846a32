#include "erelong/envs/space.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cmath>

#include "environment.h"

namespace erelong::python {
namespace {

using namespace nb::literals;

constexpr const char* kSpaceKind = "space";

void make_space(Space* self, int actions, int states, std::vector<int> shape, nb::handle low,
                nb::handle high, nb::handle signals, double discount, int copies,
                nb::handle features, nb::handle tasks, nb::handle test_tasks) {
  Space space{.actions = actions,
              .states = states,
              .shape = std::move(shape),
              .low = to_optional_vector<double>(low, "low"),
              .high = to_optional_vector<double>(high, "high"),
              .discount = discount,
              .copies = copies,
              .training_tasks = to_tasks(tasks, "tasks"),
              .test_tasks = to_tasks(test_tasks, "test_tasks")};
  if (std::isnan(discount)) throw InputError("discount is nan; it must lie in [0, 1]");
  if (!signals.is_none()) space.signals = to_channels(signals);
  if (!features.is_none()) space.features = to_feature_map(features);
  space.check();
  new (self) Space(std::move(space));
}

}  // namespace

Matrix<double> to_tasks(nb::handle source, std::string_view name) {
  if (source.is_none()) return {};
  Matrix<double> tasks = to_matrix<double>(source, name);
  if (Array<double>(source, name).dimensions() == 1) std::swap(tasks.rows, tasks.columns);
  if (!std::ranges::all_of(tasks.data, [](double weight) { return std::isfinite(weight); })) {
    throw InputError(fmt::format("{} must be finite", name));
  }
  return tasks.data.empty() ? Matrix<double>() : tasks;
}

void bind_space(nb::module_& module) {
  nb::class_<Space>(module, "Space", "All that an agent is told about an environment.")
      .def("__init__", &make_space, "actions"_a, nb::kw_only(), "states"_a = 0,
           "shape"_a = std::vector<int>(), "low"_a = nb::none(), "high"_a = nb::none(),
           "signals"_a = nb::none(), "discount"_a = Space().discount, "copies"_a = 1,
           "features"_a = nb::none(), "tasks"_a = nb::none(), "test_tasks"_a = nb::none(),
           "Give either `states`, or a `shape` with the flat bounds `low` and `high`.")
      .def_ro("actions", &Space::actions, "The number of actions. They count from 0.")
      .def_ro("states", &Space::states, "The number of states; 0 when observations are vectors.")
      .def_prop_ro(
          "shape",
          [](const Space& self) -> Typed<nb::detail::const_name("tuple[int, ...]")> {
            return nb::object(nb::tuple(nb::cast(self.shape)));
          },
          "The shape of an observation. An image has its channels first.")
      .def_prop_ro("low", [](const Space& self) { return to_numpy(self.low); })
      .def_prop_ro("high", [](const Space& self) { return to_numpy(self.high); })
      .def_prop_ro(
          "signals", [](const Space& self) { return to_widths(self.signals); },
          "The width of each channel of a transition's signals. The first is the reward.")
      .def_ro("discount", &Space::discount)
      .def_ro("copies", &Space::copies, "How many copies of the environment step together.")
      .def_prop_ro(
          "features", [](const Space& self) { return features_of(self); },
          "What a linear learner reads: the map that was given, or else the default.")
      .def_prop_ro(
          "tasks", [](const Space& self) { return to_numpy(self.training_tasks); },
          "The weights over phi to train on, a row for each task.")
      .def_prop_ro(
          "test_tasks", [](const Space& self) { return to_numpy(self.test_tasks); },
          "The tasks that are held out.")
      .def("__repr__",
           [](const Space& self) { return fmt::format("<Space of {}>", words_for(self)); })
      .def("__getstate__",
           [](Space self) {
             Checkpoint checkpoint(kSpaceKind);
             self.carry(Fields::writing(checkpoint));
             return to_state(checkpoint);
           })
      .def("__setstate__", [](Space* self, const nb::bytes& state) {
        Space space;
        space.carry(Fields::reading(from_state(state)));
        new (self) Space(std::move(space));
      });
}

std::string words_for(const Space& space) {
  return fmt::format("{} actions and {}", space.actions,
                     space.states > 0
                         ? fmt::format("{} states", space.states)
                         : fmt::format("observations of {}", fmt::join(space.shape, " x ")));
}

}  // namespace erelong::python
