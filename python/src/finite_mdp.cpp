#include "finite_mdp.h"

#include <fmt/core.h>
#include <fmt/ranges.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <algorithm>
#include <climits>
#include <functional>

#include "conversions.h"
#include "erelong/exact/finite_mdp.h"

namespace erelong::python {
namespace {

using namespace nb::literals;
using Shape = std::vector<std::size_t>;

constexpr const char* kMdpHelp = R"(A Markov decision process with numbered states and actions.

Args:
    transitions: P[s, a, s'], as a dense array; a SciPy sparse matrix with the row
        s * actions + a; or a list with a sparse matrix for each action.
    transition_signals: A dict from names to tables in the same form as transitions.
    action_signals: A dict from names to arrays of shape (states, actions).
    state_signals: A dict from names to arrays of shape (states,). NAME is read in S, and
        NAME_next in S'. Any dense table of signals may have one more axis, for a vector.
    terminal: The states that end an episode, as numbers or as a mask.
    behaviour: Shape (states, actions); uniform by default.
    features: Shape (states, features); one-hot by default.
    start: A probability for each state; by default, uniform over those that are not terminal.)";

/// The transitions in any of their forms.
struct TransitionTable {
  int states = 0;
  int actions = 0;
  std::vector<Outcome> outcomes{};
  std::optional<Array<double>> dense{};
  /// Reads a table of signals that is laid out like the transitions.
  std::function<Matrix<double>(nb::handle, const std::string&)> table{};
};

/// An array of shape `leading`, or of that and a width, with a row for each leading entry.
Matrix<double> to_table(nb::handle source, const std::string& name, const Shape& leading) {
  const Array<double> array(source, name);
  Shape shape(array.dimensions());
  for (int axis = 0; axis < array.dimensions(); ++axis) shape[axis] = array.shape(axis);
  Shape found = shape;
  const std::size_t width = shape.size() == leading.size() + 1 ? shape.back() : 1;
  if (shape.size() == leading.size() + 1) found.pop_back();
  if (found != leading || width == 0) {
    throw InputError(
        fmt::format("{} has shape ({}); it must be ({}), with one more axis for a vector", name,
                    fmt::join(shape, ", "), fmt::join(leading, ", ")));
  }
  return {array.data().size() / width, width, {array.data().begin(), array.data().end()}};
}

bool is_sparse(nb::handle source) { return nb::hasattr(source, "tocoo"); }

/// Empty when `source` is neither a sparse matrix nor a list of them.
std::vector<nb::object> sparse_parts(nb::handle source) {
  if (is_sparse(source)) return {nb::borrow(source)};
  if (!nb::isinstance<nb::list>(source) && !nb::isinstance<nb::tuple>(source)) return {};
  std::vector<nb::object> parts;
  for (const nb::handle part : source) {
    if (!is_sparse(part)) return {};
    parts.push_back(nb::borrow(part));
  }
  return parts;
}

/// The entries of sparse signals at the places where `entries` has probabilities.
Matrix<double> sparse_table(nb::handle source, const std::string& name,
                            const std::vector<nb::object>& entries) {
  const std::vector<nb::object> parts = sparse_parts(source);
  const auto same_shape = [](const nb::object& left, const nb::object& right) {
    return left.attr("shape").equal(right.attr("shape"));
  };
  if (!std::ranges::equal(parts, entries, same_shape)) {
    throw InputError(
        fmt::format("{} must be sparse, in the same form and shape as transitions", name));
  }
  std::vector<double> values;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (nb::cast<std::size_t>(entries[i].attr("nnz")) == 0) continue;
    const nb::object at = nb::make_tuple(entries[i].attr("row"), entries[i].attr("col"));
    const Array<double> found(nb::object(parts[i].attr("tocsr")()[at]), name);
    values.insert(values.end(), found.data().begin(), found.data().end());
  }
  return {values.size(), 1, values};
}

TransitionTable from_sparse(std::vector<nb::object> parts) {
  const nb::object shape = parts[0].attr("shape");
  int rows = 0;
  int states = 0;
  const bool stacked = parts.size() == 1;
  bool fits = nb::len(shape) == 2 && nb::try_cast(shape[0], rows) &&
              nb::try_cast(shape[1], states) && states > 0 &&
              (stacked ? rows % states == 0 : rows == states);
  for (const nb::object& part : parts) fits = fits && shape.equal(part.attr("shape"));
  if (!fits) {
    throw InputError(
        "transitions must be one sparse matrix of shape (states * actions, states), or one of "
        "shape (states, states) for each action");
  }
  const int actions = stacked ? rows / states : static_cast<int>(parts.size());
  TransitionTable dynamics{states, actions};
  for (int part = 0; part < std::ssize(parts); ++part) {
    const nb::object entries = parts[part] = parts[part].attr("tocoo")();
    const Array<int> from(nb::object(entries.attr("row")), "transitions");
    const Array<int> to(nb::object(entries.attr("col")), "transitions");
    const Array<double> probabilities(nb::object(entries.attr("data")), "transitions");
    const std::size_t count =
        std::min({from.data().size(), to.data().size(), probabilities.data().size()});
    for (std::size_t i = 0; i < count; ++i) {
      const int row = from.data()[i];
      dynamics.outcomes.push_back({stacked ? row / actions : row, stacked ? row % actions : part,
                                   to.data()[i], probabilities.data()[i]});
    }
  }
  dynamics.table = [parts](nb::handle source, const std::string& name) {
    return sparse_table(source, name, parts);
  };
  return dynamics;
}

auto dense_tables(Shape leading) {
  return [leading = std::move(leading)](nb::handle source, const std::string& name) {
    return to_table(source, name, leading);
  };
}

TransitionTable from_table(nb::handle source) {
  if (auto parts = sparse_parts(source); !parts.empty()) return from_sparse(std::move(parts));
  const Array<double> table(source, "transitions");
  if (table.dimensions() != 3 || table.shape(0) != table.shape(2)) {
    throw InputError(fmt::format("transitions has shape {}; it must be (states, actions, states)",
                                 nb::repr(table.object().attr("shape")).c_str()));
  }
  return {static_cast<int>(table.shape(0)),
          static_cast<int>(table.shape(1)),
          {},
          table,
          dense_tables({table.shape(0), table.shape(1), table.shape(2)})};
}

TransitionTable from_lists(nb::handle states, nb::handle actions, nb::handle states_next,
                           nb::handle probabilities) {
  const auto from = to_optional_vector<int>(states, "states");
  const auto by = to_optional_vector<int>(actions, "actions");
  const auto to = to_optional_vector<int>(states_next, "states_next");
  const auto chance = to_optional_vector<double>(probabilities, "probabilities");
  if (by.size() != from.size() || to.size() != from.size() || chance.size() != from.size()) {
    throw InputError(fmt::format(
        "states, actions, states_next and probabilities have {}, {}, {} and {} entries; they must "
        "be equally long",
        from.size(), by.size(), to.size(), chance.size()));
  }
  TransitionTable dynamics{.table = dense_tables({from.size()})};
  // The largest int is left for FiniteMdp to refuse, since one more would overflow.
  const auto count = [](int index) { return std::min(index, INT_MAX - 1) + 1; };
  for (std::size_t i = 0; i < from.size(); ++i) {
    dynamics.outcomes.push_back({from[i], by[i], to[i], chance[i]});
    dynamics.states = std::max({dynamics.states, count(from[i]), count(to[i])});
    dynamics.actions = std::max(dynamics.actions, count(by[i]));
  }
  return dynamics;
}

std::vector<int> to_terminal(nb::handle source, int states) {
  if (source.is_none()) return {};
  const nb::object listed = nb::isinstance<nb::set>(source) ? nb::list(source) : nb::borrow(source);
  const nb::object array = as_array(listed, "terminal");
  if (!array.attr("dtype").equal(nb::str("bool")))
    return to_optional_vector<int>(array, "terminal");
  if (!array.attr("shape").equal(nb::make_tuple(states))) {
    throw InputError(
        fmt::format("terminal is a mask, so it needs {} entries, one a state", states));
  }
  return to_optional_vector<int>(nb::object(array.attr("nonzero")()[0]), "terminal");
}

FiniteMdp build(const TransitionTable& dynamics, nb::handle transition_signals,
                nb::handle action_signals, nb::handle state_signals, nb::handle terminal,
                nb::handle behaviour, nb::handle features, nb::handle start) {
  const std::size_t states = dynamics.states;
  const std::size_t actions = dynamics.actions;
  MdpOptions options;
  const auto add = [&](nb::handle tables, const char* group, Per per, const auto& read) {
    if (tables.is_none()) return;
    const std::string misuse = fmt::format("{} must be a dict from names to tables", group);
    if (!nb::isinstance<nb::dict>(tables)) throw InputError(misuse);
    for (const auto [key, table] : nb::borrow<nb::dict>(tables)) {
      std::string name;
      if (!nb::try_cast(key, name)) throw InputError(misuse);
      options.signals.push_back({name, per, read(table, fmt::format("{}.{}", group, name))});
    }
  };
  add(transition_signals, "transition_signals", Per::transition, dynamics.table);
  add(action_signals, "action_signals", Per::action, dense_tables({states, actions}));
  add(state_signals, "state_signals", Per::state, dense_tables({states}));
  options.terminal = to_terminal(terminal, dynamics.states);
  if (!behaviour.is_none()) options.behaviour = to_matrix<double>(behaviour, "behaviour");
  if (!features.is_none()) options.features = to_matrix<double>(features, "features");
  options.start = to_optional_vector<double>(start, "start");
  if (dynamics.dense) {
    return FiniteMdp::dense(dynamics.states, dynamics.actions, dynamics.dense->data(),
                            std::move(options));
  }
  return {dynamics.states, dynamics.actions, dynamics.outcomes, std::move(options)};
}

nb::typed<nb::dict, nb::str, NumpyArray> sample(const FiniteMdp& mdp, std::size_t steps,
                                                std::uint64_t seed, std::optional<int> time_limit) {
  const Experience drawn = mdp.sample(steps, seed, time_limit);
  const Array<std::int32_t> endings({steps});
  std::ranges::transform(drawn.endings, endings.data().begin(),
                         [](Ending ending) { return static_cast<std::int32_t>(ending); });
  nb::dict arrays;
  arrays["xs"] = to_numpy<std::int32_t>(drawn.states, {steps, 1});
  arrays["signals"] = to_numpy(drawn.signals);
  arrays["xs_next"] = to_numpy<std::int32_t>(drawn.states_next, {steps, 1});
  arrays["endings"] = endings.object();
  arrays["actions"] = to_numpy<std::int32_t>(drawn.actions, {steps});
  arrays["behaviour"] = to_numpy<float>(drawn.behaviour, {steps});
  return arrays;
}

/// The counts, the outcomes and the keywords of `build`. Every signal goes with its outcome, which
/// is all that a reader of the MDP can tell.
nb::tuple mdp_state(const FiniteMdp& mdp) {
  const std::vector<Outcome>& outcomes = mdp.outcomes();
  const Array<std::int32_t> moves({3, outcomes.size()});
  const Array<double> chances({outcomes.size()});
  const auto width = static_cast<std::size_t>(mdp.signals());
  const Array<double> signals({outcomes.size(), width});
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    moves.data()[i] = outcomes[i].state;
    moves.data()[outcomes.size() + i] = outcomes[i].action;
    moves.data()[2 * outcomes.size() + i] = outcomes[i].state_next;
    chances.data()[i] = outcomes[i].probability;
    mdp.read_signals(i, signals.data().subspan(i * width, width));
  }
  nb::dict tables;
  int start = 0;
  for (const Channel& channel : mdp.schema().signals) {
    const nb::slice columns(start, start + channel.width);
    tables[nb::cast(channel.name)] = signals.object()[nb::make_tuple(nb::ellipsis(), columns)];
    start += channel.width;
  }
  nb::list terminal;
  for (int state = 0; state < mdp.states(); ++state) terminal.append(mdp.terminal(state));
  const nb::object features =
      mdp.features().rows > 0 ? nb::object(to_numpy(mdp.features())) : nb::none();
  return nb::make_tuple(mdp.actions(), moves.object(), chances.object(), tables, terminal,
                        to_numpy(mdp.behaviour()), features, to_numpy(mdp.start()));
}

void set_mdp_state(FiniteMdp* self, const nb::tuple& state) {
  const nb::object moves = state[1];
  TransitionTable table =
      from_lists(nb::object(moves[0]), nb::object(moves[1]), nb::object(moves[2]), state[2]);
  table.actions = nb::cast<int>(state[0]);
  table.states = static_cast<int>(nb::len(nb::object(state[4])));
  new (self) FiniteMdp(
      build(table, state[3], nb::none(), nb::none(), state[4], state[5], state[6], state[7]));
}

/// Calls `define` with the keywords that `build` takes.
template <class Define>
void with_keywords(Define define) {
  define(nb::kw_only(), "transition_signals"_a = nb::none(), "action_signals"_a = nb::none(),
         "state_signals"_a = nb::none(), "terminal"_a = nb::none(), "behaviour"_a = nb::none(),
         "features"_a = nb::none(), "start"_a = nb::none());
}

template <class... Keywords>
void bind_constructors(nb::class_<FiniteMdp>& type,
                       FiniteMdp (*make)(const TransitionTable&, Keywords...)) {
  with_keywords([&](const auto&... keywords) {
    type.def(
        "__init__",
        [make](FiniteMdp* self, nb::handle transitions, Keywords... given) {
          new (self) FiniteMdp(make(from_table(transitions), given...));
        },
        "transitions"_a, keywords...);
    type.def_static(
        "from_transitions",
        [make](nb::handle states, nb::handle actions, nb::handle states_next,
               nb::handle probabilities, Keywords... given) {
          return make(from_lists(states, actions, states_next, probabilities), given...);
        },
        "states"_a, "actions"_a, "states_next"_a, "probabilities"_a, keywords...,
        "From arrays with an entry for each transition, as each of transition_signals has too.");
  });
}

}  // namespace

void bind_finite_mdp(nb::module_& module) {
  nb::class_<FiniteMdp> type(module, "FiniteMdp", kMdpHelp);
  bind_constructors(type, &build);
  type.def_prop_ro("states", &FiniteMdp::states, "The number of states.")
      .def_prop_ro("actions", &FiniteMdp::actions, "The number of actions.")
      .def_prop_ro(
          "signals", [](const FiniteMdp& self) { return to_widths(self.schema().signals); },
          "The width of each channel, in order, as a Horde takes them.")
      .def("sample", &sample, "steps"_a, nb::kw_only(), "seed"_a = 0, "time_limit"_a = nb::none(),
           "Transitions of the behaviour, as the keywords of Horde.replay. An episode is truncated "
           "after time_limit steps.")
      .def("__getstate__", &mdp_state)
      .def("__setstate__", &set_mdp_state)
      .def_prop_ro(
          "start", [](const FiniteMdp& self) { return to_numpy(self.start()); },
          "The probability of starting in each state.")
      .def("__repr__", [](const FiniteMdp& self) {
        return fmt::format("<FiniteMdp with {} states, {} actions and {} transitions>",
                           self.states(), self.actions(), self.outcomes().size());
      });
}

}  // namespace erelong::python
