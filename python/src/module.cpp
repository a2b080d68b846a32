#include <nanobind/stl/string_view.h>

#include "bind.h"
#include "erelong/base/version.h"

namespace erelong::python {
namespace {

// A class is bound before the functions whose default arguments use it.
void bind_all(nb::module_& module) {
  module.doc() = "The native part of erelong.";
  module.attr("__version__") = version();
  bind_errors(module);
  bind_signals(module);
  bind_questions(module);
  bind_returns(module);
  bind_exact(module);
  bind_features(module);
  bind_rules(module);
  bind_environment(module);
  bind_horde(module);
  bind_forecaster(module);
  bind_agent(module);
  bind_training(module);
  bind_gradient(module);
  bind_option_planning(module);
  bind_successor(module);
  bind_catalog(module);
  bind_sweep(module);
  bind_command(module);
}

}  // namespace
}  // namespace erelong::python

NB_MODULE(_core, module) { erelong::python::bind_all(module); }
