#include <fmt/core.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "environment.h"
#include "erelong/agents/option_planning.h"
#include "erelong/envs/hallway_options.h"
#include "observations.h"
#include "shared_horde.h"

namespace erelong::python {
namespace {

using namespace nb::literals;
using OptionList = std::vector<questions::Option>;

OptionList hallway_options_of(nb::handle env) {
  const Matrix<int> grid = Origin(env).make().environment->grid();
  if (grid.data.empty()) throw InputError("hallway options need a grid world");
  std::string text;
  for (std::size_t row = 0; row < grid.rows; ++row) {
    for (const int state : grid.row(row)) text += state < 0 ? '#' : '.';
    text += '\n';
  }
  const GridMap map(text);
  if (map.grid() != grid) throw InputError("hallway options need a state for each open cell");
  return hallway_options(map);
}

OptionPlan plan_with_models(const OptionModels& models, nb::handle anchors, nb::handle start,
                            double tolerance, int most_sweeps) {
  std::optional<ObservationArgument> given;
  std::vector<Observation> xs;
  if (!anchors.is_none()) {
    const Observations rows = given.emplace(anchors, models.features, "anchors").many();
    rows.check("anchors");
    for (std::size_t row = 0; row < rows.rows; ++row) xs.push_back(rows[row]);
  }
  const std::vector<double> first = to_optional_vector<double>(start, "start");
  return without_gil([&] { return plan_with(models, {xs, first, tolerance, most_sweeps}); });
}

void bind_option_models(nb::module_& module) {
  nb::class_<OptionModel>(module, "OptionModel",
                          "What an option does, as weights with a row for each feature.")
      .def_ro("name", &OptionModel::name)
      .def_prop_ro(
          "reward", [](const OptionModel& self) { return to_numpy(self.reward); },
          "The discounted reward until it stops.")
      .def_prop_ro(
          "transition", [](const OptionModel& self) { return to_numpy(self.transition); },
          "The discounted features of the state where it stops.")
      .def_prop_ro(
          "arrivals", [](const OptionModel& self) { return to_numpy(self.arrivals); },
          "The discounted sum of the features of the states that it enters.");
  nb::class_<OptionModels>(module, "OptionModels",
                           "The models of several options. A new task needs no new experience.")
      .def_ro("options", &OptionModels::options)
      .def_ro("features", &OptionModels::features)
      .def_ro("discount", &OptionModels::discount)
      .def(
          "with_reward",
          [](const OptionModels& self, nb::handle weights) {
            return self.with_reward(to_optional_vector<double>(weights, "weights"));
          },
          "weights"_a, "The models if entering a state paid weights @ its features.")
      .def("with_terminal", &OptionModels::with_terminal, "state"_a,
           "The models if entering `state` ended the episode. It needs one-hot features.")
      .def("with_goal", &OptionModels::with_goal, "state"_a,
           "The models if entering `state` paid 1 and ended the episode, and nothing else paid.");
  nb::class_<OptionPlan>(module, "OptionPlan",
                         "What planning found, as weights with a row for each feature.")
      .def_prop_ro("values", [](const OptionPlan& self) { return to_numpy(self.values); })
      .def_prop_ro(
          "option_values", [](const OptionPlan& self) { return to_numpy(self.option_values); },
          "A column for each option.")
      .def_ro("sweeps", &OptionPlan::sweeps)
      .def_ro("settled", &OptionPlan::settled, "False when it ran out of sweeps, or diverged.");
}

}  // namespace

void bind_option_planning(nb::module_& module) {
  bind_option_models(module);
  module.def("primitive_options", &primitive_options, "actions"_a,
             "Each action as an option that lasts one step.");
  module.def("hallway_options", &hallway_options_of, "env"_a,
             "For each room of a grid world, an option that goes to each of its hallways.");
  module.def(
      "make_option_horde",
      [](const OptionList& options, nb::handle env, const RuleArgument& rule) {
        return SharedHorde(make_option_horde(options, to_space(env), to_rule(rule)));
      },
      "options"_a, "env"_a, "rule"_a = nb::none(),
      "A Horde that learns the options' models from any behaviour that tries every action.");
  module.def(
      "learned_models",
      [](SharedHorde& horde, const OptionList& options, double discount) {
        return learned_models(*HordeLease(horde), options, discount);
      },
      "horde"_a, "options"_a, "discount"_a,
      "What such a Horde has learned so far. `discount` is that of its environment.");
  module.def(
      "exact_models",
      [](const FiniteMdp& mdp, const OptionList& options, nb::handle reward, double discount) {
        const Signal paid = to_signal(reward);
        return without_gil([&] { return exact_models(mdp, options, paid, discount); });
      },
      "mdp"_a, "options"_a, "reward"_a, "discount"_a, "The true models, over one-hot features.");
  const PlanningOptions defaults;
  module.def("plan_with", &plan_with_models, "models"_a, nb::kw_only(), "anchors"_a = nb::none(),
             "start"_a = nb::none(), "tolerance"_a = defaults.tolerance,
             "most_sweeps"_a = defaults.most_sweeps,
             "Value iteration that jumps over whole options. Values are backed up at the "
             "observations `anchors`, or at every state, from the weights `start`.");
}

}  // namespace erelong::python
