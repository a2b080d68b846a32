#include <fmt/format.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "bind.h"
#include "conversions.h"
#include "erelong/base/error.h"
#include "erelong/linear/rules.h"

namespace erelong::python {
namespace {

template <class Kind>
Kind make_rule(const nb::args& ordered, const nb::kwargs& named) {
  Kind rule;
  const Options options = rule.options();
  if (ordered.size() > options.size()) {
    throw InputError(fmt::format("{} has only {} settings", Kind::kName, options.size()));
  }
  for (std::size_t i = 0; i < ordered.size(); ++i) {
    const std::string name(options[i].name);
    if (named.contains(name.c_str())) throw InputError(fmt::format("{} is given twice", name));
    set_option(Kind::kName, options, name, to_text(ordered[i]));
  }
  for (const auto [name, value] : named) {
    set_option(Kind::kName, options, nb::str(name).c_str(), to_text(value));
  }
  check(Rule(rule));
  return rule;
}

template <class Kind>
nb::object value_of(Kind rule, std::size_t option) {
  return std::visit([](auto* field) { return nb::cast(*field); }, rule.options()[option].field);
}

std::string_view type_of(nb::handle value) {
  if (value.is_none()) return "float | None";
  return nb::isinstance<nb::int_>(value) ? "int" : "float";
}

/// The constructor, attributes and help all come from the rule's own list of options.
template <class Kind>
void bind_rule(nb::module_& module, const char* name) {
  Kind defaults;
  const Options options = defaults.options();
  std::string signature = "def __init__(self";
  std::string help = fmt::format("{}.\n", Kind::kHelp);
  for (std::size_t i = 0; i < options.size(); ++i) {
    const nb::object value = value_of(defaults, i);
    signature +=
        fmt::format(", {}: {} = {}", options[i].name, type_of(value), nb::repr(value).c_str());
    help += fmt::format("\n{}: {}.", options[i].name, options[i].help);
  }
  signature += ") -> None";

  nb::class_<Kind> type(module, name, help.c_str());
  type.def(
      "__init__",
      [](Kind* self, const nb::args& ordered, const nb::kwargs& named) {
        new (self) Kind(make_rule<Kind>(ordered, named));
      },
      nb::sig(signature.c_str()));
  for (std::size_t i = 0; i < options.size(); ++i) {
    const std::string attribute(options[i].name);
    const std::string getter =
        fmt::format("def {}(self) -> {}", attribute, type_of(value_of(defaults, i)));
    type.def_prop_ro(
        attribute.c_str(), [i](const Kind& self) { return value_of(self, i); },
        nb::sig(getter.c_str()));
  }
  type.def(
          "__repr__",
          [name](Kind self) { return fmt::format("{}({})", name, format_options(self.options())); })
      .def("__reduce__", [count = options.size()](const Kind& self) {
        nb::list values;
        for (std::size_t i = 0; i < count; ++i) values.append(value_of(self, i));
        return nb::make_tuple(nb::type<Kind>(), nb::tuple(values));
      });
}

}  // namespace

void bind_rules(nb::module_& module) {
  bind_rule<Td>(module, "Td");
  bind_rule<TrueOnlineTd>(module, "TrueOnlineTd");
  bind_rule<SwiftTd>(module, "SwiftTd");
  bind_rule<Lstd>(module, "Lstd");
  bind_rule<LeastSquares>(module, "LeastSquares");
  bind_rule<Gtd>(module, "Gtd");
  bind_rule<Tdrc>(module, "Tdrc");
  bind_rule<EmphaticTd>(module, "EmphaticTd");
  bind_rule<Retrace>(module, "Retrace");
}

}  // namespace erelong::python
