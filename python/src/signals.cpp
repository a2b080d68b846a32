#include <fmt/format.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <functional>

#include "arrays.h"
#include "bind.h"
#include "erelong/base/error.h"
#include "erelong/gvf/transition.h"

namespace erelong::python {
namespace {

using namespace nb::literals;

template <class Operation>
void bind_operator(nb::class_<Signal>& type, const char* name, const char* reflected = nullptr) {
  type.def(name, [](const Signal& left, nb::handle right) {
    return Signal(Operation()(left, to_signal(right)));
  });
  if (reflected == nullptr) return;
  type.def(reflected, [](const Signal& right, nb::handle left) {
    return Signal(Operation()(to_signal(left), right));
  });
}

Signal slice_of(const Signal& of, const nb::slice& range) {
  if (!range.attr("step").is_none() || range.attr("stop").is_none()) {
    throw InputError("a slice of a signal needs an end and takes no step, as in [2:5]");
  }
  const int start = range.attr("start").is_none() ? 0 : nb::cast<int>(range.attr("start"));
  return of.slice(start, nb::cast<int>(range.attr("stop")) - start);
}

void bind_signal_type(nb::module_& module) {
  nb::class_<Signal> type(module, "Signal", "A stateless expression over one transition.");
  type.def(
          "__init__", [](Signal* self, nb::handle source) { new (self) Signal(to_signal(source)); },
          "source"_a, "From a number, an array of numbers, or text.")
      .def_static("parse", &Signal::parse, "text"_a, "Read what `str` prints.")
      .def("__str__", [](const Signal& self) { return to_string(self); })
      .def("__repr__",
           [](const Signal& self) { return nb::str("Signal({!r})").format(to_string(self)); })
      .def("__reduce__",
           [](const Signal& self) {
             return nb::make_tuple(nb::type<Signal>(), nb::make_tuple(to_string(self)));
           })
      .def("__getitem__", &Signal::operator[])
      .def("__getitem__", &slice_of)
      .def("__neg__", [](const Signal& self) { return -self; })
      .def("__abs__", [](const Signal& self) { return abs(self); })
      .def("__invert__", [](const Signal& self) { return 1 - self; })
      .def("__and__",
           [](const Signal& self, nb::handle other) { return minimum(self, to_signal(other)); })
      .def("__or__",
           [](const Signal& self, nb::handle other) { return maximum(self, to_signal(other)); })
      .def("__bool__", [](const Signal&) -> bool {
        throw nb::type_error("a Signal has no truth value; write `a and b` as (a) & (b)");
      });
  // Without these, Python would index a Signal for ever, and NumPy would make an array of them.
  type.attr("__iter__") = nb::none();
  type.attr("__array_ufunc__") = nb::none();
  bind_operator<std::plus<>>(type, "__add__", "__radd__");
  bind_operator<std::minus<>>(type, "__sub__", "__rsub__");
  bind_operator<std::multiplies<>>(type, "__mul__", "__rmul__");
  bind_operator<std::divides<>>(type, "__truediv__", "__rtruediv__");
  bind_operator<std::less<>>(type, "__lt__");
  bind_operator<std::less_equal<>>(type, "__le__");
  bind_operator<std::greater<>>(type, "__gt__");
  bind_operator<std::greater_equal<>>(type, "__ge__");
  bind_operator<std::equal_to<>>(type, "__eq__");
  bind_operator<std::not_equal_to<>>(type, "__ne__");
}

Signal concat_all(nb::handle parts) {
  std::vector<Signal> signals;
  for (const nb::handle part : parts) signals.push_back(to_signal(part));
  return concat(std::move(signals));
}

Signal lookup_row(nb::handle table, nb::handle index, std::optional<int> width) {
  if (!width && !nb::isinstance<Signal>(table) && !nb::isinstance<nb::str>(table)) {
    const Array<double> rows(table, "table");
    if (rows.dimensions() > 1 && rows.shape(0) > 0) width = rows.data().size() / rows.shape(0);
  }
  return lookup(to_signal(table), to_signal(index), width.value_or(1));
}

void bind_functions(nb::module_& module) {
  const auto unary = [&](const char* name, Signal (*function)(const Signal&), const char* help) {
    module.def(
        name, [function](nb::handle of) { return function(to_signal(of)); }, "of"_a, help);
  };
  const auto binary = [&](const char* name, Signal (*function)(const Signal&, const Signal&),
                          const char* help) {
    module.def(
        name,
        [function](nb::handle left, nb::handle right) {
          return function(to_signal(left), to_signal(right));
        },
        "left"_a, "right"_a, help);
  };
  module.def("constant", &to_signal, "numbers"_a, "A fixed number or vector.");
  module.def("signal", nb::overload_cast<int, int>(&signal), "index"_a, "count"_a = 1,
             "`count` entries of the transition's signals, from `index`.");
  module.def("signal", nb::overload_cast<std::string>(&signal), "name"_a,
             "A named channel of the transition's signals.");
  module.def("observation", &observation, "The observation in S, as it was given.");
  module.def("features", &features, "The features in S.");
  module.def("state", &state, "The number of a discrete state S.");
  module.def("action", &action, "The number of the action taken in S.");
  module.def("value", &value, "gvf"_a, "The answer of a GVF: v(S), or q(S, A) for action values.");
  module.def("action_values", &action_values, "gvf"_a, "q(S, a) of a GVF, for every action.");
  module.def("lookup", &lookup_row, "table"_a, "index"_a, "width"_a = nb::none(),
             "Row `index` of a table. A flat table has rows of `width` numbers.");
  module.def(
      "one_hot", [](nb::handle index, int size) { return one_hot(to_signal(index), size); },
      "index"_a, "size"_a, "A vector of `size` zeros with a 1 at `index`.");
  module.def(
      "concat",
      [](const nb::args& given) {
        const bool listed = given.size() == 1 && nb::isinstance<nb::iterable>(given[0]) &&
                            !nb::isinstance<nb::str>(given[0]) && !nb::isinstance<Signal>(given[0]);
        return concat_all(listed ? given[0] : given);
      },
      nb::sig("def concat(*parts: object) -> Signal"),
      "Several signals, or a list of them, end to end.");
  module.def("greedy", nb::overload_cast<>(&greedy),
             "The policy that is greedy in its own GVF's action values.");
  unary("greedy", &greedy, "The policy that shares its probability among the largest entries.");
  unary("next", &next, "The same expression, read in S' instead of S.");
  unary("softmax", &softmax, "Probabilities in proportion to the exponential of each entry.");
  unary("abs", &abs, "The absolute value of each entry.");
  unary("exp", &exp, "The exponential of each entry.");
  unary("log", &log, "The natural logarithm of each entry.");
  binary("dot", &dot, "The inner product; the longer side may be a matrix.");
  binary("minimum", &minimum, "The smaller of each pair of entries.");
  binary("maximum", &maximum, "The larger of each pair of entries.");
}

void bind_gvf(nb::module_& module) {
  nb::class_<Gvf>(module, "Gvf",
                  "A question about the future: a cumulant, continuation and policy.")
      .def(
          "__init__",
          [](Gvf* self, std::string name, nb::handle cumulant, nb::handle continuation,
             nb::handle policy, bool action_values) {
            Gvf gvf{
                std::move(name), to_signal(cumulant), to_signal(continuation), {}, action_values};
            if (!policy.is_none()) gvf.policy = to_signal(policy);
            check(gvf);
            new (self) Gvf(std::move(gvf));
          },
          "name"_a, "cumulant"_a, "continuation"_a, "policy"_a = nb::none(),
          "action_values"_a = false)
      .def_ro("name", &Gvf::name)
      .def_ro("cumulant", &Gvf::cumulant)
      .def_ro("continuation", &Gvf::continuation)
      .def_ro("policy", &Gvf::policy)
      .def_ro("action_values", &Gvf::action_values)
      .def("__repr__", [](const Gvf& self) { return fmt::format("<Gvf {}>", to_string(self)); })
      .def("__reduce__", [](const Gvf& self) {
        return nb::make_tuple(nb::type<Gvf>(),
                              nb::make_tuple(self.name, self.cumulant, self.continuation,
                                             self.policy, self.action_values));
      });
}

}  // namespace

Signal to_signal(nb::handle source) {
  if (nb::isinstance<Signal>(source)) return nb::cast<Signal>(source);
  if (nb::isinstance<nb::str>(source)) return Signal::parse(nb::cast<std::string_view>(source));
  if (nb::isinstance<nb::list>(source) || nb::isinstance<nb::tuple>(source)) {
    const auto is_expression = [](nb::handle part) {
      return nb::isinstance<Signal>(part) || nb::isinstance<nb::str>(part);
    };
    if (std::any_of(source.begin(), source.end(), is_expression)) return concat_all(source);
  }
  const Array<double> numbers(source, "a signal that is not a Signal or its text");
  return constant({numbers.data().begin(), numbers.data().end()});
}

std::vector<Channel> to_channels(nb::handle source) {
  std::vector<Channel> channels;
  if (source.is_none()) return channels;
  const bool has_widths = nb::isinstance<nb::dict>(source);
  bool usable = nb::isinstance<nb::iterable>(source) && !nb::isinstance<nb::str>(source);
  for (auto item = usable ? source.begin() : source.end(); usable && item != source.end(); ++item) {
    Channel& channel = channels.emplace_back("");
    usable = nb::try_cast(*item, channel.name) &&
             (!has_widths || nb::try_cast(source[*item], channel.width));
  }
  if (!usable) throw InputError("signals must be a list of names, or a dict from names to widths");
  return channels;
}

void bind_signals(nb::module_& module) {
  nb::enum_<Ending>(module, "Ending", nb::is_arithmetic(), "How a transition ends.")
      .value("continues", Ending::continues, "The episode goes on.")
      .value("terminates", Ending::terminates, "A true end: every value in S' is zero.")
      .value("truncated", Ending::truncated, "A time limit or a gap: S' still bootstraps.");
  bind_signal_type(module);
  bind_functions(module);
  bind_gvf(module);
}

}  // namespace erelong::python
