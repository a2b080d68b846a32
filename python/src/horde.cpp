#include "erelong/linear/horde.h"

#include <fmt/format.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "bind.h"
#include "conversions.h"
#include "environment.h"
#include "erelong/agents/horde_feed.h"
#include "erelong/base/error.h"
#include "observations.h"
#include "shared_horde.h"

namespace erelong::python {
namespace {

using namespace nb::literals;

/// Named signals may come as a dict, Series or DataFrame, in any order. `rows` is empty for one
/// transition.
Array<float> to_signals(nb::handle source, const Plan& plan, std::optional<std::size_t> rows) {
  if (source.is_none()) return Array<float>({0});
  if (plan.schema().signals.empty() || is_array(source) || !nb::hasattr(source, "keys")) {
    return {source, "signals"};
  }
  const std::size_t count = rows.value_or(1);
  const std::size_t width = plan.signals();
  Array<float> joined = rows ? Array<float>({count, width}) : Array<float>({width});
  std::size_t start = 0;
  for (const Channel& channel : plan.schema().signals) {
    const nb::str name(channel.name.data(), channel.name.size());
    if (PySequence_Contains(source.ptr(), name.ptr()) != 1) {
      throw InputError(
          fmt::format("signals has no {:?}, which the Horde was made with", channel.name));
    }
    const Array<float> numbers(source[name], channel.name);
    if (numbers.data().size() != count * channel.width ||
        (rows && numbers.dimensions() > 0 && numbers.shape(0) != count)) {
      throw InputError(fmt::format("the signal {:?} has {} numbers; it must have {} row(s) of {}",
                                   channel.name, numbers.data().size(), count, channel.width));
    }
    for (std::size_t row = 0; row < count; ++row) {
      std::ranges::copy(numbers.data().subspan(row * channel.width, channel.width),
                        &joined.data()[row * width + start]);
    }
    start += channel.width;
  }
  return joined;
}

Ending to_ending(nb::handle source) {
  if (source.is_none()) return Ending::continues;
  Ending ending{};
  return nb::try_cast(source, ending, false) ? ending : to_endings(nb::make_tuple(source))[0];
}

/// A DataFrame in gives a DataFrame out, with the same index.
nb::object labelled_like(nb::handle source, const Array<float>& predictions, const Plan& plan) {
  if (!is_frame(source)) return predictions.object();
  return nb::module_::import_("pandas").attr("DataFrame")(
      predictions.object(), "index"_a = source.attr("index"), "columns"_a = plan.column_names(),
      "copy"_a = false);
}

NumpyArray learn(SharedHorde& self, nb::handle x, nb::handle signals, nb::handle x_next,
                 nb::handle given_ending, std::optional<int> action,
                 std::optional<float> behaviour) {
  const HordeLease horde(self);
  const ObservationArgument from(x, horde->features(), "x");
  const Ending ending = to_ending(given_ending);
  if (x_next.is_none() && (ending != Ending::terminates || horde->plan().reads_arrival())) {
    throw InputError(
        "x_next may be None only when the transition terminates and no cumulant reads it");
  }
  const ObservationArgument to(x_next.is_none() ? x : x_next, horde->features(), "x_next");
  const Array<float> carried = to_signals(signals, horde->plan(), {});
  if (carried.dimensions() > 1) carried.expect_dimensions(1, "signals");
  const std::span<const float> predictions =
      horde->learn({from.one(), carried.data(), to.one(), ending, action.value_or(kNoAction),
                    behaviour.value_or(0)});
  horde.warn_of_new_divergence();
  return to_numpy(predictions, {predictions.size()});
}

NumpyArray replay(SharedHorde& self, nb::handle xs, nb::handle signals, nb::handle xs_next,
                  nb::handle endings, nb::handle actions, nb::handle behaviour) {
  const HordeLease horde(self);
  ObservationArgument from(xs, horde->features(), "xs");
  std::optional<ObservationArgument> to;
  if (!xs_next.is_none()) to.emplace(xs_next, horde->features(), "xs_next");
  Recording recording{
      .xs = from.many(), .signals = {}, .xs_next = to ? std::optional(to->many()) : std::nullopt};
  const Array<float> carried = to_signals(signals, horde->plan(), recording.size());
  const std::vector<Ending> ends = to_endings(endings);
  const auto taken = to_optional_vector<std::int32_t>(actions, "actions");
  const bool is_steady =
      !behaviour.is_none() && Array<float>(behaviour, "behaviour").dimensions() == 0;
  const auto probabilities =
      is_steady ? std::vector(recording.size(), Array<float>(behaviour, "behaviour").data()[0])
                : to_optional_vector<float>(behaviour, "behaviour");
  recording.signals = carried.data();
  recording.endings = ends;
  recording.actions = taken;
  recording.behaviour = probabilities;
  if (!signals.is_none()) {
    if (carried.dimensions() != 1) carried.expect_dimensions(2, "signals");
    if (carried.shape(0) != recording.size()) {
      throw InputError(fmt::format("signals has {} rows, so xs must have {}; it has {}",
                                   carried.shape(0), carried.shape(0) + (to ? 0 : 1),
                                   recording.xs.rows));
    }
  }
  const Array<float> predictions(
      {recording.size(), static_cast<std::size_t>(horde->plan().columns())});
  {
    const nb::gil_scoped_release others_may_run;
    horde->replay(recording, predictions.data(), check_interrupt);
  }
  horde.warn_of_new_divergence();
  return labelled_like(signals, predictions, horde->plan());
}

NumpyArray predict(SharedHorde& self, nb::handle x) {
  const HordeLease horde(self);
  ObservationArgument given(x, horde->features(), "x");
  const auto columns = static_cast<std::size_t>(horde->plan().columns());
  if (!given.has_rows()) return to_numpy(horde->predict(given.one()), {columns});
  const Observations rows = given.many();
  const Array<float> predictions({rows.rows, columns});
  {
    const nb::gil_scoped_release others_may_run;
    horde->predict(rows, predictions.data());
  }
  return labelled_like(x, predictions, horde->plan());
}

/// One item or an iterable of them.
template <class T>
std::vector<T> to_list(nb::handle source, const char* problem) {
  T item;
  if (nb::try_cast(source, item)) return {item};
  if (!nb::isinstance<nb::iterable>(source)) throw InputError(problem);
  std::vector<T> items;
  for (const nb::handle each : source) {
    if (!nb::try_cast(each, item)) throw InputError(problem);
    items.push_back(item);
  }
  return items;
}

std::vector<Gvf> to_gvfs(nb::handle source) {
  return to_list<Gvf>(source, "gvfs must be a list of Gvf");
}

std::vector<std::string> to_names(nb::handle source) {
  return to_list<std::string>(source, "names must be a list of GVFs' names");
}

void bind_learning(nb::class_<SharedHorde>& type) {
  type.def(
          "__init__",
          [](SharedHorde* self, nb::handle gvfs, nb::handle features, const RuleArgument& rule,
             nb::handle signals, int actions, int threads) {
            new (self) SharedHorde(Horde(to_gvfs(gvfs), to_feature_map(features), to_rule(rule),
                                         {to_channels(signals), actions, threads}));
          },
          "gvfs"_a, "features"_a, "rule"_a = nb::none(), nb::kw_only(), "signals"_a = nb::none(),
          "actions"_a = 0, "threads"_a = 1,
          "`features` is a feature map, or the number of your own features. `signals` names the\n"
          "signals of a transition. `threads=0` uses every core.")
      .def("learn", &learn, "x"_a, "signals"_a.none(), "x_next"_a.none(), nb::kw_only(),
           "ending"_a = nb::none(), "action"_a = nb::none(), "behaviour"_a = nb::none(),
           "Learn one transition. Returns the predictions for x, made before the update.\n\n"
           "`behaviour` is the probability with which `action` was chosen.")
      .def("replay", &replay, "xs"_a, "signals"_a.none(), nb::kw_only(), "xs_next"_a = nb::none(),
           "endings"_a = nb::none(), "actions"_a = nb::none(), "behaviour"_a = nb::none(),
           "Learn T transitions, and return a row of predictions for each.\n\n"
           "xs has T + 1 rows, or T when `xs_next` is given.")
      .def("predict", &predict, "x"_a,
           "The predictions for one observation, or for each row of a table. Nothing is learned.")
      .def(
          "add",
          [](SharedHorde& self, nb::handle gvfs, const RuleArgument& rule) {
            HordeLease(self)->add(to_gvfs(gvfs), to_rule(rule));
          },
          "gvfs"_a, "rule"_a = nb::none(), "Add GVFs. The others keep what they have learned.")
      .def(
          "remove",
          [](SharedHorde& self, nb::handle names) { HordeLease(self)->remove(to_names(names)); },
          "names"_a, "Remove GVFs by name.")
      .def(
          "thaw",
          [](SharedHorde& self, nb::handle names) {
            const HordeLease horde(self);
            std::vector<std::string> frozen;
            for (const Divergence& each : horde->diverged()) frozen.push_back(each.gvf);
            horde->thaw(names.is_none() ? frozen : to_names(names));
          },
          "names"_a = nb::none(),
          "Let these frozen GVFs, or all, learn again from the weights that they have.");
}

void bind_state(nb::class_<SharedHorde>& type) {
  type.def(
          "weights",
          [](SharedHorde& self, std::string_view name) {
            return to_numpy(HordeLease(self)->weights(name));
          },
          "name"_a, "A GVF's weights: a row for each feature, a column for each prediction.")
      .def(
          "set_weights",
          [](SharedHorde& self, std::string_view name, nb::handle weights) {
            HordeLease(self)->set_weights(name, to_matrix<float>(weights, "weights"));
          },
          "name"_a, "weights"_a)
      .def(
          "rule",
          [](SharedHorde& self, std::string_view name) { return HordeLease(self)->rule(name); },
          "name"_a, "The rule that a GVF is learned with.")
      .def_prop_ro("gvfs", [](SharedHorde& self) { return HordeLease(self)->plan().gvfs(); })
      .def_prop_ro(
          "columns", [](SharedHorde& self) { return HordeLease(self)->plan().column_names(); },
          "The name of each prediction.")
      .def_prop_ro(
          "steps", [](SharedHorde& self) { return HordeLease(self)->steps(); },
          "The number of transitions learned.")
      .def_prop_ro(
          "diverged",
          [](SharedHorde& self) {
            const HordeLease horde(self);
            nb::typed<nb::dict, std::string, int> steps;
            for (const Divergence& each : horde->diverged()) steps[nb::cast(each.gvf)] = each.step;
            return steps;
          },
          "The frozen GVFs, each with the step at which it froze.")
      .def_prop_rw(
          "threads", [](SharedHorde& self) { return HordeLease(self)->threads(); },
          [](SharedHorde& self, int threads) { HordeLease(self)->set_threads(threads); })
      .def("__len__", [](SharedHorde& self) { return HordeLease(self)->plan().gvfs().size(); })
      .def("__repr__", [](SharedHorde& self) {
        const HordeLease horde(self);
        return fmt::format("<Horde of {} GVFs on {}, after {} steps>", horde->plan().gvfs().size(),
                           to_string(horde->features()), horde->steps());
      });
}

void bind_saving(nb::class_<SharedHorde>& type) {
  type.def(
          "save",
          [](SharedHorde& self, const std::filesystem::path& path) {
            HordeLease(self)->save(path);
          },
          "path"_a, "Write everything to one file, replacing it atomically.")
      .def_static(
          "load", [](const std::filesystem::path& path) { return SharedHorde(Horde::load(path)); },
          "path"_a)
      .def("__getstate__",
           [](SharedHorde& self) {
             const HordeLease horde(self);
             Checkpoint checkpoint{std::string(Horde::kKind)};
             horde->save(checkpoint, "");
             return to_state(checkpoint);
           })
      .def("__setstate__", [](SharedHorde* self, const nb::bytes& state) {
        new (self) SharedHorde(Horde::load(from_state(state), ""));
      });
}

}  // namespace

void HordeLease::warn_of_new_divergence() const {
  const std::vector<Divergence>& diverged = shared_.horde.diverged();
  if (diverged.size() <= shared_.warned) return;
  const Divergence& first = diverged[shared_.warned];
  const std::size_t others = diverged.size() - shared_.warned - 1;
  warn(fmt::format(
      "GVF {:?} is frozen{}: at step {} its TD error was NaN or too large. Check its signals and "
      "step size; see Horde.diverged",
      first.gvf, others > 0 ? fmt::format(" (and {} more)", others) : "", first.step));
}

void bind_horde(nb::module_& module) {
  nb::class_<Sparse>(module, "Sparse",
                     "Features as indexes with values: one vector, or a row each.")
      .def(nb::init<nb::object, nb::object>(), "indexes"_a, "values"_a)
      .def_ro("indexes", &Sparse::indexes)
      .def_ro("values", &Sparse::values);
  nb::class_<SharedHorde> type(module, "Horde",
                               "Learns linear answers to many GVFs at once, online.");
  bind_learning(type);
  bind_state(type);
  bind_saving(type);
  module.def(
      "make_horde",
      [](nb::handle gvfs, nb::handle env, const RuleArgument& rule, bool fixed_behaviour) {
        return SharedHorde(
            make_horde(to_gvfs(gvfs), to_space(env), to_rule(rule), fixed_behaviour));
      },
      "gvfs"_a, "env"_a, "rule"_a = nb::none(), nb::kw_only(), "fixed_behaviour"_a = false,
      "A Horde with the features, signals and actions of an environment or a Space. It follows an "
      "agent that learns; for a `fixed_behaviour` its steps fall, so that it converges.");
  module.def("instruction_set", &instruction_set, "The vector instructions in use.");
}

}  // namespace erelong::python
