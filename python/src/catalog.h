#pragma once

#include <nanobind/nanobind.h>

#include <string>
#include <vector>

#include "conversions.h"
#include "erelong/base/error.h"
#include "erelong/studies/catalog.h"

namespace erelong::python {

/// Python's InputError and Error become the native ones, which decide the command's exit status.
template <class Action>
auto with_native_errors(const Action& action) {
  try {
    return action();
  } catch (const nb::python_error& error) {
    const nb::object errors = nb::module_::import_("erelong.errors");
    if (error.matches(errors.attr("InputError"))) throw InputError(nb::str(error.value()).c_str());
    if (error.type().is(errors.attr("Error"))) throw Error(nb::str(error.value()).c_str());
    throw;
  }
}

/// Calls a function of a module of ours.
template <class... Arguments>
nb::object call_ours(const char* module, const char* function, const Arguments&... arguments) {
  return with_native_errors(
      [&]() -> nb::object { return nb::module_::import_(module).attr(function)(arguments...); });
}

/// The help of every recipe that makes a Gymnasium id.
inline constexpr std::string_view kGymnasiumHelp = "a Gymnasium environment";

/// The built-in catalog, which brings in Gymnasium's ids and the deep part when a name needs them.
/// An id that imports a module must be among the words that the user `named`, unless all are
/// `trusted`.
Catalog python_catalog(std::vector<std::string> named = {}, bool trusted = false);

/// Whether the deep part may have been loaded. Its networks must not run under the interpreter.
bool is_deep_loaded();

/// Sets a recipe's options from keywords.
template <class Recipe>
Recipe with_settings(Recipe recipe, const nb::dict& settings) {
  for (const auto [key, value] : settings) recipe.set(nb::str(key).c_str(), to_text(value));
  return recipe;
}

using Settings = Typed<nb::detail::const_name("dict[str, typing.Any]")>;
Settings to_dict(const Options& options);
using Numbers = Typed<nb::detail::const_name("dict[str, float]")>;
Numbers to_dict(const std::vector<Metric>& metrics);

}  // namespace erelong::python
