#include "environment.h"

#include <fmt/format.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>

#include "catalog.h"
#include "collected.h"
#include "erelong/agents/behaviour.h"
#include "erelong/agents/run.h"
#include "erelong/agents/tape.h"
#include "observation_table.h"
#include "threads.h"

namespace erelong::python {
namespace {

using namespace nb::literals;
using StepArrays = Typed<nb::detail::const_name("erelong.results.Steps")>;

constexpr const char* kMakeHelp = R"(Makes an environment, or `copies` of it that step together.

`source` is a name from `catalog()`, the path of a map or a table, a FiniteMdp, a Gymnasium id, a
Gymnasium environment (single or vector), or a function that makes one. `settings` are the
environment's own, and `features`, a FeatureMap. A Gymnasium environment also takes `discount`,
`time_limit`, `tabular`, `phi`, `tasks` and `test_tasks`; other keywords go to `gymnasium.make`.)";

StepArrays to_step_arrays(const Space& space, std::span<const Step> steps) {
  const std::size_t count = steps.size();
  const std::size_t width = space.signal_count();
  ObservationTable xs(space, count);
  ObservationTable xs_next(space, count);
  const Array<std::int32_t> copies({count});
  const Array<std::int32_t> actions({count});
  const Array<std::int32_t> endings({count});
  const Array<float> behaviour({count});
  const Array<float> signals({count, width});
  for (std::size_t row = 0; row < count; ++row) {
    const Transition& transition = steps[row].transition;
    xs.set(row, transition.x);
    xs_next.set(row, transition.x_next);
    copies.data()[row] = steps[row].copy;
    actions.data()[row] = transition.action;
    endings.data()[row] = static_cast<std::int32_t>(transition.ending);
    behaviour.data()[row] = transition.behaviour;
    std::ranges::copy(transition.signals, &signals.data()[row * width]);
  }
  return result_type("Steps")(copies.object(), xs.to_array(space), actions.object(),
                              behaviour.object(), signals.object(), xs_next.to_array(space),
                              endings.object());
}

NumpyArray observations_of(const Environment& environment) {
  const std::span<const Observation> xs = environment.observations();
  ObservationTable table(environment.space(), xs.size());
  for (std::size_t copy = 0; copy < xs.size(); ++copy) table.set(copy, xs[copy]);
  return table.to_array(environment.space());
}

/// Python code runs during a Gymnasium environment's step, and other threads with it.
class EnvironmentLease {
 public:
  explicit EnvironmentLease(SharedEnvironment& shared)
      : lease_(shared.busy, "Environment"), environment_(shared.made.environment.get()) {}

  Environment* operator->() const { return environment_; }
  Environment& operator*() const { return *environment_; }

 private:
  Lease lease_;
  Environment* environment_;
};

StepArrays step_environment(SharedEnvironment& self, nb::handle actions, nb::handle behaviour) {
  const EnvironmentLease environment(self);
  const Array<std::int32_t> taken(actions, "actions");
  if (taken.dimensions() > 1) taken.expect_dimensions(1, "actions");
  std::vector<Choice> choices;
  for (const std::int32_t action : taken.data()) choices.push_back({action, 0});
  if (!behaviour.is_none()) {
    const Array<float> given(behaviour, "behaviour");
    const std::span<const float> chances = given.data();
    if (chances.size() != choices.size() ||
        !std::ranges::all_of(chances, [](float chance) { return chance > 0 && chance <= 1; })) {
      throw InputError("behaviour must hold a probability in (0, 1] for each action");
    }
    for (std::size_t i = 0; i < choices.size(); ++i) choices[i].probability = chances[i];
  }
  return to_step_arrays(environment->space(), environment->step(choices));
}

StepArrays sample_environment(SharedEnvironment& self, std::size_t count, std::uint64_t seed) {
  const EnvironmentLease environment(self);
  Tape tape(environment->space());
  std::vector<int> copies;
  {
    Behaviour behaviour(*environment, seed);
    const LoopScope scope(*environment);
    Run run(behaviour, *environment, seed);
    run.on_steps = [&](std::span<const Step> steps) {
      for (const Step& step : steps) {
        tape.push(step.transition);
        copies.push_back(step.copy);
      }
      check_interrupt();
    };
    while (tape.size() < count) run.step();
  }
  std::vector<Step> steps;
  for (std::size_t i = 0; i < count; ++i) steps.push_back({copies[i], tape[i]});
  return to_step_arrays(environment->space(), steps);
}

void bind_stepping(nb::class_<SharedEnvironment>& type) {
  type.def(
          "reset",
          [](SharedEnvironment& self, std::uint64_t seed) {
            const EnvironmentLease environment(self);
            environment->reset(seed);
            return observations_of(*environment);
          },
          "seed"_a = 0, "Starts an episode in every copy, and returns the observations.")
      .def_prop_ro(
          "observations",
          [](SharedEnvironment& self) { return observations_of(*EnvironmentLease(self)); },
          "What each copy sees now.")
      .def("step", &step_environment, "actions"_a, "behaviour"_a = nb::none(),
           "Takes an action in each copy. A copy whose episode ends starts the next by itself.\n\n"
           "`behaviour` holds the actions' probabilities, and is passed on in the steps. A copy of "
           "a vector environment that spends the call on restarting gives no step.")
      .def("sample", &sample_environment, "steps"_a, nb::kw_only(), "seed"_a = 0,
           "Resets, and takes so many steps at random, or by the behaviour of its `mdp`.")
      .def(
          "translate",
          [](const SharedEnvironment& self, nb::handle observation) -> Any {
            return translate_observation(*self.made.environment, observation);
          },
          "observation"_a, "An observation of the Gymnasium environment, as agents see it.");
}

void bind_environment_pickling(nb::class_<SharedEnvironment>& type) {
  type.def("__getstate__",
           [](SharedEnvironment& self) {
             Checkpoint checkpoint("environment");
             EnvironmentLease(self)->carry(Fields::writing(checkpoint));
             return nb::make_tuple(self.origin.arguments(), to_state(checkpoint));
           })
      .def("__setstate__", [](SharedEnvironment* self, const nb::tuple& state) {
        SharedEnvironment made(Origin::unpickle(state[0]));
        made.made.environment->carry(Fields::reading(from_state(nb::cast<nb::bytes>(state[1]))));
        new (self) SharedEnvironment(std::move(made));
      });
}

}  // namespace

LoopScope::LoopScope(const Environment& environment) {
  if (!link_of(environment).is_valid() || is_deep_loaded()) released_.emplace();
}

Space to_space(nb::handle source) {
  if (nb::isinstance<Space>(source)) return nb::cast<Space>(source);
  if (!nb::isinstance<SharedEnvironment>(source)) return Origin(source).make().environment->space();
  return nb::cast<const SharedEnvironment&>(source).made.environment->space();
}

void bind_environment(nb::module_& module) {
  bind_space(module);
  nb::class_<SharedEnvironment> type(module, "Environment",
                                     "Copies of an environment that step together; see `make`.",
                                     collected<SharedEnvironment>());
  type.def_prop_ro("name", [](const SharedEnvironment& self) { return self.made.name; })
      .def_prop_ro("space",
                   [](const SharedEnvironment& self) { return self.made.environment->space(); })
      .def_prop_ro(
          "mdp",
          [](SharedEnvironment& self) -> std::optional<std::shared_ptr<const FiniteMdp>> {
            return EnvironmentLease(self)->mdp();
          },
          "The same environment as tables, for `solve`; None unless it is finite and known.")
      .def_prop_ro(
          "grid",
          [](SharedEnvironment& self) -> std::optional<NumpyArray> {
            const Matrix<int> grid = EnvironmentLease(self)->grid();
            return grid.data.empty() ? std::nullopt : std::optional(to_numpy(grid));
          },
          "The state in each cell, with -1 for a wall; None unless it is a grid world.")
      .def("__repr__", [](const SharedEnvironment& self) {
        const Space& space = self.made.environment->space();
        return fmt::format("<Environment {} with {}{}>", self.made.name, words_for(space),
                           space.copies > 1 ? fmt::format(", in {} copies", space.copies) : "");
      });
  bind_stepping(type);
  bind_environment_pickling(type);
  module.def(
      "make",
      [](nb::handle source, std::optional<int> copies, const nb::kwargs& settings) {
        return SharedEnvironment(Origin(source, copies, settings));
      },
      "source"_a, "copies"_a = nb::none(), "settings"_a, kMakeHelp);
}

}  // namespace erelong::python
