#include "erelong/gvf/returns.h"

#include <fmt/core.h>
#include <nanobind/stl/optional.h>

#include <optional>
#include <vector>

#include "conversions.h"
#include "erelong/base/error.h"

namespace erelong::python {
namespace {

using namespace nb::literals;

constexpr const char* kReturnsHelp = R"(Monte Carlo, n-step, lambda and Retrace returns, and GAE.

    G[t] = C[t] + gamma[t] * (values_next[t] + c[t + 1] * (G[t + 1] - values[t + 1]))
    c[t] = trace_decay * min(max_ratio, ratios[t])

Args:
    cumulants: Shape (T,) or (T, width). The result has this shape, and is float32 if this is.
    continuations: Gamma at each arrival state: shape (T,), or one number.
    values: v(S) or q(S, A), in T + 1 rows; or in T rows, with values_next. Zero by default.
    values_next: v(S'), or the mean of q(S', .) under the target policy, in T rows.
    endings: An Ending for each step. Truncation bootstraps and termination does not.
    trace_decay: Lambda.
    steps: Bootstrap after at most so many steps.
    ratios: The target's probability of each action taken, over the behaviour's.
    max_ratio: Ratios are cut here: 1 is Retrace, and inf is importance sampling.
    advantages: Subtract values from the returns, which gives GAE.)";

struct Arguments {
  nb::handle cumulants;
  nb::handle continuations;
  nb::handle values;
  nb::handle values_next;
  nb::handle endings;
  nb::handle ratios;
};

template <class T>
NumpyArray compute(const Arguments& given, const ReturnOptions& options) {
  const Array<T> cumulants(given.cumulants, "cumulants");
  const int dimensions = cumulants.dimensions() == 1 ? 1 : 2;
  cumulants.expect_dimensions(dimensions, "cumulants");
  const std::size_t width = dimensions == 1 ? 1 : cumulants.shape(1);

  std::vector<Array<T>> held;
  const auto read = [&](nb::handle source, const char* name, int wanted) -> std::span<const T> {
    if (source.is_none()) return {};
    const Array<T>& array = held.emplace_back(source, name).expect_dimensions(wanted, name);
    if (wanted == 2 && array.shape(1) != width) {
      throw InputError(fmt::format("{} has {} columns; it needs {}, as cumulants has", name,
                                   array.shape(1), width));
    }
    if (array.data().empty() && !cumulants.data().empty()) {
      throw InputError(fmt::format("{} is empty; give a row for each step, or None", name));
    }
    return array.data();
  };
  const Array<T> continuations(given.continuations, "continuations");
  if (continuations.dimensions() > 0) continuations.expect_dimensions(1, "continuations");
  const std::vector<Ending> endings = to_endings(given.endings);

  const Matrix<T> result =
      returns<T>({.cumulants = cumulants.data(),
                  .continuations = continuations.data(),
                  .width = width,
                  .values = read(given.values, "values", dimensions),
                  .values_next = read(given.values_next, "values_next", dimensions),
                  .endings = endings,
                  .ratios = read(given.ratios, "ratios", 1)},
                 options);
  return dimensions == 1 ? to_numpy<T>(result.data, {result.rows})
                         : to_numpy<T>(result.data, {result.rows, width});
}

}  // namespace

void bind_returns(nb::module_& module) {
  const ReturnOptions defaults;
  module.def(
      "returns",
      [](nb::handle cumulants, nb::handle continuations, nb::handle values, nb::handle values_next,
         nb::handle endings, double trace_decay, std::optional<int> steps, nb::handle ratios,
         double max_ratio, bool advantages) {
        const nb::object array = as_array(cumulants, "cumulants");
        const Arguments given{array, continuations, values, values_next, endings, ratios};
        const ReturnOptions options{trace_decay, steps, max_ratio, advantages};
        const bool single = array.attr("dtype").equal(nb::str("float32"));
        return single ? compute<float>(given, options) : compute<double>(given, options);
      },
      "cumulants"_a, "continuations"_a, "values"_a = nb::none(), nb::kw_only(),
      "values_next"_a = nb::none(), "endings"_a = nb::none(),
      "trace_decay"_a = defaults.trace_decay, "steps"_a = nb::none(), "ratios"_a = nb::none(),
      "max_ratio"_a = defaults.max_ratio, "advantages"_a = defaults.advantages, kReturnsHelp);
}

}  // namespace erelong::python
