#include "erelong/gvf/questions.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <utility>

#include "conversions.h"

namespace erelong::python {
namespace {

using namespace nb::literals;
using questions::Option;

void bind_options(nb::module_& module) {
  nb::class_<Option>(module, "Option", "A way of acting for a while. It takes at least one step.")
      .def(
          "__init__",
          [](Option* self, std::string name, nb::handle policy, nb::handle termination) {
            new (self) Option{std::move(name), to_signal(policy), to_signal(termination)};
          },
          "name"_a, "policy"_a, "termination"_a,
          "termination is the probability of stopping. Write it for S; it is read on arrival.")
      .def_ro("name", &Option::name)
      .def_ro("policy", &Option::policy)
      .def_ro("termination", &Option::termination)
      .def("__repr__",
           [](const Option& self) {
             return nb::str("Option({!r}, policy={!r}, termination={!r})")
                 .format(self.name, self.policy, self.termination);
           })
      .def("__reduce__", [](const Option& self) {
        return nb::make_tuple(nb::type<Option>(),
                              nb::make_tuple(self.name, self.policy, self.termination));
      });
  module.def(
      "option_reward",
      [](std::string name, const Option& option, nb::handle reward, double discount) {
        return questions::option_reward(std::move(name), option, to_signal(reward), discount);
      },
      "name"_a, "option"_a, "reward"_a, "discount"_a,
      "The discounted reward until the option stops.");
  module.def(
      "option_transition",
      [](std::string name, const Option& option, double discount, nb::handle of) {
        return questions::option_transition(std::move(name), option, discount, or_features(of));
      },
      "name"_a, "option"_a, "discount"_a, "of"_a = nb::none(),
      "The discounted features, or `of`, in the state where the option stops.");
  module.def(
      "option_values",
      [](const std::vector<Option>& options, nb::handle reward, double discount,
         nb::handle policy) {
        return questions::option_values(options, to_signal(reward), discount,
                                        to_optional_signal(policy));
      },
      "options"_a, "reward"_a, "discount"_a, "policy"_a = nb::none(),
      "The value of each option, under its name. When one stops, `policy` gives the probability of "
      "each to follow; without it the best one follows.");
}

}  // namespace

void bind_questions(nb::module_& module) {
  // Registered under its public name, so that `import erelong.questions` and its stubs work.
  auto standard = nb::borrow<nb::module_>(PyImport_AddModule("erelong.questions"));
  if (!standard.is_valid()) throw nb::python_error();
  standard.doc() = "The standard questions. Without a policy, one is about the behaviour.";
  module.attr("questions") = standard;
  standard.def(
      "value",
      [](std::string name, nb::handle reward, nb::handle discount, nb::handle policy) {
        return questions::value(std::move(name), to_signal(reward), to_signal(discount),
                                to_optional_signal(policy));
      },
      "name"_a, "reward"_a, "discount"_a, "policy"_a = nb::none(),
      "The discounted sum of a reward.");
  standard.def(
      "fading_average",
      [](std::string name, nb::handle of, double horizon) {
        return questions::fading_average(std::move(name), to_signal(of), horizon);
      },
      "name"_a, "of"_a, "horizon"_a,
      "The average of a signal's future, with weights that fade by 1 - 1 / horizon each step.");
  standard.def(
      "successor_features",
      [](std::string name, nb::handle discount, nb::handle policy, nb::handle of) {
        return questions::successor_features(std::move(name), to_signal(discount),
                                             to_optional_signal(policy), or_features(of));
      },
      "name"_a, "discount"_a, "policy"_a = nb::none(), "of"_a = nb::none(),
      "The discounted sum of the features, or of `of`, from S on.");
  standard.def(
      "goal_value",
      [](std::string name, nb::handle at_goal, double discount) {
        return questions::goal_value(std::move(name), to_signal(at_goal), discount);
      },
      "name"_a, "at_goal"_a, "discount"_a,
      "The best expected discount ** (T - 1), where step T first enters a state with `at_goal` 1.");
  bind_options(standard);
}

}  // namespace erelong::python
