#include "catalog.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <atomic>
#include <optional>

#include "cli/remote_study.h"
#include "gymnasium.h"
#include "studies/deep/entries.h"
#include "threads.h"
#include "workers.h"

namespace erelong::python {
namespace {

using namespace nb::literals;

std::atomic<bool> deep_loaded = false;

/// The recipe of a Gymnasium id. Its settings are all text, so that a checkpoint can hold them.
struct GymnasiumId {
  std::string id;
  std::optional<double> time_limit{};
  double discount = Space().discount;
  std::optional<double> tabular{};
  std::string tasks{};
  std::string test_tasks{};
  std::string arguments{};

  Options options() {
    return {
        {"time_limit", &time_limit, kNotNegative,
         "steps before an episode is truncated; 0 for never, auto for the registered limit"},
        {"discount", &discount, kUnitInterval, "the discount that agents use"},
        {"tabular", &tabular, kUnitInterval, "whether whole-numbered observations become states"},
        {"tasks", &tasks, {}, "weights over a vector reward, such as [[1, 0], [0, 1]]"},
        {"test_tasks", &test_tasks, {}, "the same, held out"},
        {"arguments", &arguments, {}, "keywords for gymnasium.make, such as is_slippery=False"}};
  }

  [[nodiscard]] std::unique_ptr<Environment> make(int copies) const {
    const nb::gil_scoped_acquire interpreter;
    return adapt(call_ours("erelong._adapter", "link_from_text", id, copies,
                           to_dict(GymnasiumId(*this).options())));
  }
};

std::vector<std::string_view> deep_environments() {
  std::vector<std::string_view> names;
  for (const DeepEntry& entry : kDeepEntries) {
    if (entry.shelf == Catalog::Shelf::environments) names.push_back(entry.name);
  }
  return names;
}

/// The path of a map is no reason to import torch.
bool is_deep_environment(nb::handle name) {
  const nb::object plain = name.attr("lower")().attr("replace")("_", "-");
  return PySequence_Contains(nb::cast(deep_environments()).ptr(), plain.ptr()) == 1;
}

template <class Entry>
nb::dict listed(std::vector<Entry>& entries) {
  nb::dict all;
  for (Entry& entry : entries) {
    nb::dict about;
    about["help"] = entry.help();
    about["settings"] = to_dict(entry.options());
    all[entry.name().c_str()] = about;
  }
  return all;
}

Typed<nb::detail::const_name("dict[str, dict[str, typing.Any]]")> list_catalog(bool deep) {
  Catalog catalog = python_catalog();
  if (deep) catalog.complete();
  nb::dict shelves;
  shelves["environments"] = listed(catalog.environments);
  shelves["agents"] = listed(catalog.agents);
  shelves["studies"] = listed(catalog.studies);
  return nb::object(shelves);
}

Typed<nb::detail::const_name("erelong.results.Findings")> reproduce(
    std::string_view name, bool quick, std::uint64_t seed,
    const std::optional<std::filesystem::path>& out, int threads, nb::handle scheduler,
    const nb::kwargs& settings) {
  if (threads < 0) throw InputError("threads must not be negative");
  const StudyRecipe study = with_settings(python_catalog().study(name), settings);
  const Laboratory laboratory{quick, seed, threads,
                              [](std::string_view, int, int) { check_interrupt(); }};
  // A folder that cannot be made should not be found out after the work.
  if (out) nb::module_::import_("os").attr("makedirs")(*out, "exist_ok"_a = true);
  std::optional<cli::Workers> cluster;
  if (!scheduler.is_none()) cluster = dask_workers(scheduler);
  const Findings findings = without_gil([&] {
    return cluster ? cli::make_remotely(study, laboratory, *cluster) : study.make(laboratory);
  });
  if (out) write_findings(*out, study, laboratory, findings);
  nb::list claims;
  for (const Claim& each : findings.claims) {
    claims.append(result_type("Claim")(each.source, each.claim, each.measured, each.verdict));
  }
  return result_type("Findings")(to_dict(findings.figures), claims);
}

}  // namespace

Catalog python_catalog(std::vector<std::string> named, bool trusted) {
  Catalog built = Catalog::built_in();
  built.extend = [named = std::move(named), trusted, has_deep = false](
                     Catalog& catalog, Catalog::Shelf shelf, std::string_view name) mutable {
    const nb::gil_scoped_acquire interpreter;
    const nb::object decode = nb::module_::import_("os").attr("fsdecode");
    const nb::object word = decode(nb::bytes(name.data(), name.size()));
    if (shelf == Catalog::Shelf::environments &&
        nb::cast<bool>(call_ours("erelong._catalog", "is_gymnasium_id", word))) {
      const bool is_named = trusted || std::ranges::count(named, name) > 0;
      call_ours("erelong._catalog", "find_gymnasium_id", word, is_named);
      catalog.environments.emplace_back(name, kGymnasiumHelp, GymnasiumId{std::string(name)});
    } else if (!has_deep && (shelf != Catalog::Shelf::environments || is_deep_environment(word))) {
      const nb::object address = call_ours("erelong._catalog", "deep_extension", !name.empty());
      const auto add = reinterpret_cast<void (*)(Catalog*)>(PyLong_AsVoidPtr(address.ptr()));
      has_deep = true;
      if (add == nullptr) return;
      deep_loaded = true;
      add(&catalog);
    }
  };
  return built;
}

bool is_deep_loaded() { return deep_loaded; }

Settings to_dict(const Options& options) {
  nb::dict values;
  for (const Option& option : options) {
    values[nb::cast(option.name)] =
        std::visit([](auto* field) { return nb::cast(*field); }, option.field);
  }
  return nb::object(values);
}

Numbers to_dict(const std::vector<Metric>& metrics) {
  nb::dict values;
  for (const Metric& metric : metrics) values[metric.name.c_str()] = metric.value;
  return nb::object(values);
}

void bind_catalog(nb::module_& module) {
  module.attr("_deep_environments") = deep_environments();
  module.def(
      "catalog", &list_catalog, nb::kw_only(), "deep"_a = true,
      "The \"environments\", \"agents\" and \"studies\" by name, each with its \"help\" and "
      "its default \"settings\". `deep` includes those of erelong-deep, which imports torch.");
  module.def(
      "reproduce", &reproduce, "study"_a, nb::kw_only(), "quick"_a = false, "seed"_a = 0,
      "out"_a = nb::none(), "threads"_a = 0, "scheduler"_a = nb::none(), "settings"_a,
      "Runs a study, and returns its figures and claims. Its page and plots go to the folder "
      "`out`. `threads=0` uses every core. `scheduler` is a Dask client, or a scheduler's "
      "address.");
}

}  // namespace erelong::python
