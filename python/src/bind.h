#pragma once

#include <nanobind/nanobind.h>

#include <vector>

#include "erelong/gvf/plan.h"
#include "erelong/linear/feature_map.h"

namespace erelong::python {

namespace nb = nanobind;

void bind_errors(nb::module_& module);
void bind_signals(nb::module_& module);
void bind_questions(nb::module_& module);
void bind_returns(nb::module_& module);
void bind_features(nb::module_& module);
void bind_rules(nb::module_& module);
void bind_environment(nb::module_& module);
void bind_horde(nb::module_& module);
void bind_exact(nb::module_& module);
void bind_forecaster(nb::module_& module);
void bind_agent(nb::module_& module);
void bind_training(nb::module_& module);
void bind_gradient(nb::module_& module);
void bind_option_planning(nb::module_& module);
void bind_successor(nb::module_& module);
void bind_catalog(nb::module_& module);
void bind_sweep(nb::module_& module);
void bind_command(nb::module_& module);

/// A Signal, a number, an array of numbers, or the text of a Signal.
Signal to_signal(nb::handle source);
/// None, a list of names, or a dict from names to widths.
std::vector<Channel> to_channels(nb::handle source);
/// A feature map, or the number of the caller's own features.
FeatureMap to_feature_map(nb::handle source);

}  // namespace erelong::python
