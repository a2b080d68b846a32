#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <utility>

#include "conversions.h"
#include "erelong/exact/fixed_point.h"
#include "erelong/exact/solve.h"
#include "finite_mdp.h"
#include "threads.h"

namespace erelong::python {
namespace {

using namespace nb::literals;

struct AnswerArrays {
  NumpyArray v;
  NumpyArray q;
  NumpyArray policy;
};

struct FixedPointArrays : AnswerArrays {
  NumpyArray weights;
};

AnswerArrays to_arrays(const Answer& answer) {
  const std::size_t states = answer.policy.rows;
  const std::size_t actions = answer.policy.columns;
  const std::size_t width = answer.v.columns;
  const NumpyArray policy = to_numpy(answer.policy);
  if (width > 1) {
    return {to_numpy(answer.v), to_numpy<double>(answer.q.data, {states, actions, width}), policy};
  }
  return {to_numpy<double>(answer.v.data, {states}),
          to_numpy<double>(answer.q.data, {states, actions}), policy};
}

FixedPointArrays to_arrays(const FixedPoint& point) {
  return {to_arrays(static_cast<const Answer&>(point)), to_numpy(point.weights)};
}

/// Binds `answer` for a list of GVFs, which gives a dict by name, and for a single one.
template <class... Options, class Function, class... Extra>
void def_answering(nb::module_& module, const char* name, Function answer, const Extra&... extra) {
  using Arrays = decltype(to_arrays(answer(std::declval<FiniteMdp>(), {}, Options()...)[0]));
  module.def(
      name,
      [answer](const FiniteMdp& mdp, const std::vector<Gvf>& gvfs, Options... options) {
        auto answers = answer(mdp, gvfs, options...);
        nb::typed<nb::dict, nb::str, Arrays> by_name;
        for (std::size_t i = 0; i < gvfs.size(); ++i) {
          by_name[nb::cast(gvfs[i].name)] = to_arrays(std::exchange(answers[i], {}));
        }
        return by_name;
      },
      "mdp"_a, "gvfs"_a, extra...);
  module.def(
      name,
      [answer](const FiniteMdp& mdp, const Gvf& gvf, Options... options) {
        return to_arrays(answer(mdp, {gvf}, options...)[0]);
      },
      "mdp"_a, "gvfs"_a, extra...);
}

}  // namespace

void bind_exact(nb::module_& module) {
  bind_finite_mdp(module);

  nb::class_<AnswerArrays>(module, "Answer", "The answer to a GVF. Terminal states have zeros.")
      .def_ro("v", &AnswerArrays::v, "Shape (states,), or (states, width) for a vector cumulant.")
      .def_ro("q", &AnswerArrays::q, "Shape (states, actions) or (states, actions, width).")
      .def_ro("policy", &AnswerArrays::policy, "Shape (states, actions); optimal for greedy().")
      .def("__repr__", [](nb::pointer_and_handle<AnswerArrays> self) {
        return nb::str("{}(v={!r}, ...)").format(self.h.type().attr("__name__"), self.p->v);
      });
  nb::class_<FixedPointArrays, AnswerArrays>(module, "FixedPoint",
                                             "Where linear TD is at rest, and what it predicts.")
      .def_ro("weights", &FixedPointArrays::weights, "In the shape of Horde.weights.");

  def_answering(
      module, "solve",
      [](const FiniteMdp& mdp, const std::vector<Gvf>& gvfs) {
        return without_gil([&] { return solve(mdp, gvfs); });
      },
      "The true answer to a GVF, or a dict of answers for a list. Raises NoAnswerError for a "
      "question that has no finite answer.");

  def_answering<double, nb::handle, bool>(
      module, "td_fixed_point",
      [](const FiniteMdp& mdp, const std::vector<Gvf>& gvfs, double trace_decay,
         nb::handle state_weights, bool retrace) {
        const FixedPointOptions options{
            trace_decay, to_optional_vector<double>(state_weights, "state_weights"), retrace};
        return without_gil([&] { return td_fixed_point(mdp, gvfs, options); });
      },
      nb::kw_only(), "trace_decay"_a = FixedPointOptions().trace_decay,
      "state_weights"_a = nb::none(), "retrace"_a = false,
      "The fixed point of linear TD(lambda) with the MDP's features, for a GVF or a list of them. "
      "States count as in state_distribution by default. `retrace` cuts the ratios in the traces "
      "of action values at 1.");

  module.def(
      "state_distribution",
      [](const FiniteMdp& mdp) -> NumpyArray {
        const std::vector<double> shares = without_gil([&] { return state_distribution(mdp); });
        return to_numpy<double>(shares, {shares.size()});
      },
      "mdp"_a, "The long-run share of the behaviour's transitions that leave each state.");

  module.def(
      "successor_representation",
      [](const FiniteMdp& mdp, nb::handle continuation, nb::handle policy, nb::handle states) {
        const Signal gamma = to_signal(continuation);
        const std::optional<Signal> pi = to_optional_signal(policy);
        const std::vector<int> rows = to_optional_vector<int>(states, "states");
        std::optional<std::span<const int>> from;
        if (!states.is_none()) from = rows;
        return to_numpy(
            without_gil([&] { return successor_representation(mdp, gamma, pi, from); }));
      },
      "mdp"_a, "continuation"_a, "policy"_a = nb::none(), nb::kw_only(), "states"_a = nb::none(),
      "The discounted visits to each state, from every state or from each of `states`.");
}

}  // namespace erelong::python
