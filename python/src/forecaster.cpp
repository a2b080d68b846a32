#include "erelong/logs/forecaster.h"

#include <fmt/core.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <exception>
#include <iostream>

#include "base/csv.h"
#include "bind.h"
#include "cli/forecast_job.h"
#include "cli/summary.h"
#include "conversions.h"
#include "erelong/base/error.h"

namespace erelong::python {
namespace {

using namespace nb::literals;

std::string to_bytes(nb::handle text) {
  const auto bytes = nb::cast<nb::bytes>(nb::module_::import_("os").attr("fsencode")(text));
  return {bytes.c_str(), bytes.size()};
}

/// Notes quote the log, which may not be UTF-8.
nb::object from_bytes(const std::string& text) {
  return nb::bytes(text.data(), text.size()).attr("decode")("utf-8", "replace");
}

nb::object parsed(const cli::Report& report) {
  return nb::module_::import_("json").attr("loads")(report.to_json());
}

/// A number, a text, a path or a list of those, as a flag would spell it.
std::string setting_text(nb::handle value) {
  if (value.is_none()) return "";
  if (nb::isinstance<nb::str>(value) || nb::hasattr(value, "__fspath__")) return to_bytes(value);
  if (!nb::hasattr(value, "__iter__")) return to_text(value);
  std::vector<std::string> items;
  for (const nb::handle item : value) items.push_back(setting_text(item));
  return csv_list(items);
}

void set_all(std::string_view owner, const Options& options, const nb::dict& settings) {
  for (const auto [name, value] : settings) {
    if (!value.is_none()) set_option(owner, options, nb::str(name).c_str(), setting_text(value));
  }
}

/// Words, a Gvf, a list of those, or a dict from names to words.
std::vector<std::string> to_words(nb::handle ask) {
  if (ask.is_none()) return {};
  if (nb::isinstance<nb::str>(ask)) return {nb::cast<std::string>(ask)};
  if (nb::isinstance<Gvf>(ask)) return {Ask(nb::cast<const Gvf&>(ask)).words};
  if (!nb::hasattr(ask, "__iter__")) {
    throw InputError(fmt::format("ask holds {}; it takes words and Gvfs", nb::repr(ask).c_str()));
  }
  std::vector<std::string> all;
  for (const nb::handle item : ask) {
    const bool named = nb::isinstance<nb::dict>(ask);
    for (const std::string& words : to_words(named ? nb::object(ask[item]) : nb::borrow(item))) {
      all.push_back(Ask(words, named ? nb::str(item).c_str() : "").words);
    }
  }
  return all;
}

bool is_missing(nb::handle value) {
  if (value.is_none()) return true;
  if (nb::isinstance<nb::str>(value)) return false;
  // NaN and NaT differ from themselves; pandas.NA answers every comparison with itself.
  const nb::object differs = value.attr("__ne__")(value);
  return differs.is(value) ? !PyBool_Check(value.ptr()) && !nb::hasattr(value, "dtype")
                           : nb::cast<bool>(nb::bool_(differs));
}

double to_number(nb::handle value, const std::string& name) {
  if (is_missing(value)) return Forecast::kNone;
  if (nb::isinstance<nb::str>(value) || !nb::hasattr(value, "__float__")) {
    throw InputError(fmt::format("{} is {}; it must be a number, or be among the categories", name,
                                 nb::repr(value).c_str()));
  }
  return nb::cast<double>(nb::float_(value));
}

std::vector<double> to_row(Forecaster& forecaster, nb::handle source) {
  const Columns& columns = forecaster.columns();
  const std::size_t signals = columns.signals.size();
  const std::size_t width = signals + columns.categories.size();
  const bool named = !is_array(source) && nb::hasattr(source, "keys");
  if (!named && width == signals) return to_optional_vector<double>(source, "the row");
  if (!named && nb::len(source) != width) {
    throw InputError(fmt::format("the row has {} values; it must have one for each of {} columns",
                                 nb::len(source), width));
  }
  std::vector<double> row;
  for (std::size_t i = 0; i < width; ++i) {
    const std::string& name = i < signals ? columns.signals[i] : columns.categories[i - signals];
    const nb::object key = named ? nb::cast(name) : nb::cast(i);
    if (named && PySequence_Contains(source.ptr(), key.ptr()) != 1) {
      throw InputError(fmt::format(R"(the row has no "{}"; give None for a missing value)", name));
    }
    const nb::object value = source[key];
    // A column that began empty is in both lists, and its value says which it is.
    const auto& others = i < signals ? columns.categories : columns.signals;
    const bool is_other =
        std::ranges::count(others, name) > 0 && nb::isinstance<nb::str>(value) == (i < signals);
    row.push_back(is_other || is_missing(value) ? Forecast::kNone
                  : i < signals                 ? to_number(value, name)
                                                : forecaster.label(name, nb::str(value).c_str()));
  }
  return row;
}

/// As in a log, a date with no zone is taken as UTC.
double to_seconds(nb::handle time) {
  if (is_missing(time)) return Forecast::kNone;
  nb::object date = nb::borrow(time);
  if (nb::hasattr(date, "dtype") && nb::cast<std::string>(date.attr("dtype").attr("kind")) == "M") {
    date = date.attr("astype")("datetime64[us]").attr("item")();
  }
  if (!nb::hasattr(date, "timestamp")) return to_number(time, "time");
  if (date.attr("tzinfo").is_none()) {
    date = date.attr("replace")("tzinfo"_a = nb::module_::import_("datetime").attr("UTC"));
  }
  return nb::cast<double>(date.attr("timestamp")());
}

template <auto Step>
NumpyArray step(Forecaster& self, nb::handle row, nb::handle time, double elapsed, bool cut) {
  const Moment moment{to_seconds(time), elapsed, cut};
  const std::span<const double> answers = (self.*Step)(to_row(self, row), moment);
  return to_numpy(answers, {answers.size()});
}

Checkpoint checkpoint_of(const Forecaster& forecaster) {
  Checkpoint checkpoint{std::string(Forecaster::kKind)};
  forecaster.save(checkpoint, cli::kForecasterPart);
  return checkpoint;
}

/// A log whose text comes from a Python iterator of bytes.
LogSource chunk_source(nb::handle chunks, std::exception_ptr& interrupt) {
  return {"the table", [chunks, &interrupt, text = std::string(),
                        at = std::size_t{0}](std::span<char> room) mutable {
            if (at == text.size()) {
              const nb::gil_scoped_acquire interpreter;
              try {
                const auto chunk =
                    nb::cast<nb::bytes>(nb::builtins()["next"](chunks, nb::bytes("")));
                text.assign(chunk.c_str(), chunk.size());
                at = 0;
              } catch (const nb::python_error& error) {
                if (!error.matches(PyExc_KeyboardInterrupt)) throw;
                interrupt = std::current_exception();
                throw LogSource::Stopped();
              }
            }
            const std::size_t count = text.copy(room.data(), room.size(), at);
            at += count;
            return count;
          }};
}

/// Keeps what a signal's Python handler raises, without fighting other threads for the interpreter.
std::function<bool()> interrupt_check(std::exception_ptr& interrupt) {
  using Clock = std::chrono::steady_clock;
  return [&interrupt, last = Clock::now()]() mutable {
    if (!interrupt && Clock::now() - last > std::chrono::milliseconds(100)) {
      const nb::gil_scoped_acquire interpreter;
      last = Clock::now();
      if (PyErr_CheckSignals() != 0) interrupt = std::make_exception_ptr(nb::python_error());
    }
    return interrupt != nullptr;
  };
}

nb::dict forecast(nb::handle log, nb::handle model, nb::handle ask, bool collect,
                  const nb::dict& given) {
  const bool is_table = nb::hasattr(log, "__next__");
  cli::ForecastSettings settings{.learning = model.is_none(),
                                 .log = is_table ? "" : to_bytes(log),
                                 .model = setting_text(model),
                                 .asks = to_words(ask)};
  set_all(settings.learning ? "learn" : "predict", settings.options(), given);

  std::exception_ptr interrupt;
  std::optional<cli::ForecastJob> job;
  std::vector<double> numbers;
  std::vector<std::int64_t> lines;
  try {
    const nb::gil_scoped_release released;
    job.emplace(settings, std::cout);
    job->open(is_table ? chunk_source(log, interrupt) : settings.open_log(),
              interrupt_check(interrupt));
    while (const LogRow* row = job->step()) {
      if (!collect) continue;
      numbers.insert(numbers.end(), job->numbers().begin(), job->numbers().end());
      lines.push_back(row->line);
    }
    job->finish();
  } catch (const InputError&) {
    // A log that was stopped before its first row looks empty.
    if (!interrupt) throw;
  }
  if (interrupt) std::rethrow_exception(interrupt);

  const auto summary = [&](bool json) {
    cli::Report report;
    job->add_reading(report);
    job->add_notes(report);
    job->add_results(report, json);
    return report;
  };
  const std::vector<std::string> names = job->names();
  nb::dict result;
  result["names"] = names;
  result["numbers"] = to_numpy<double>(numbers, {lines.size(), names.size()});
  result["lines"] = to_numpy<std::int64_t>(lines, {lines.size()});
  result["summary"] = parsed(summary(true));
  result["text"] = from_bytes(summary(false).to_text());
  result["forecaster"] = std::move(job->forecaster());
  return result;
}

void bind_rows(nb::class_<Forecaster>& type) {
  type.def(
          "__init__",
          [](Forecaster* self, std::vector<std::string> signals, nb::handle ask,
             nb::handle horizons, std::vector<std::string> categories, bool clock,
             const nb::kwargs& settings) {
            SurpriseOptions surprise;
            set_all("Forecaster", surprise.options(), settings);
            new (self) Forecaster({std::move(signals), std::move(categories), clock},
                                  cli::asks_of(setting_text(horizons), to_words(ask)), surprise);
          },
          "signals"_a, "ask"_a = nb::none(), nb::kw_only(), "horizons"_a = nb::none(),
          "categories"_a = std::vector<std::string>(), "clock"_a = false, "surprise"_a,
          nb::sig(
              "def __init__(self, signals: collections.abc.Sequence[str], ask: object = None, *, "
              "horizons: object = None, categories: collections.abc.Sequence[str] = (), "
              "clock: bool = False, **surprise: float) -> None"),
          "`ask` is words, a Gvf, a list of those or a dict from names to words. `horizons` asks "
          "for every signal's average. With `clock`, rows come with a time and horizons may be "
          "times.")
      .def("learn", step<&Forecaster::learn>, "row"_a, "time"_a = nb::none(), nb::kw_only(),
           "elapsed"_a = 0.0, "cut"_a = false,
           "Learn from a row, and answer each question. The row is a dict or Series, or a sequence "
           "of the signals and then the categories' labels. `time` is seconds or a datetime; `cut` "
           "says that the row does not follow on from the last.")
      .def("predict", step<&Forecaster::predict>, "row"_a, "time"_a = nb::none(), nb::kw_only(),
           "elapsed"_a = 0.0, "cut"_a = false, "Follow the stream and answer, but learn nothing.")
      .def(
          "ask",
          [](Forecaster& self, nb::handle ask) {
            const std::vector<std::string> words = to_words(ask);
            self.ask({words.begin(), words.end()});
          },
          "ask"_a, "Answer these from now on: learned questions, or linear mixes of them.")
      .def("restart", &Forecaster::restart, "Forget the recent rows, the scores and the alarms.");
}

void bind_results(nb::class_<Forecaster>& type) {
  type.def_prop_ro("names", &Forecaster::names, "The name of each answer.")
      .def_prop_ro("signals", [](const Forecaster& self) { return self.columns().signals; })
      .def_prop_ro("categories", [](const Forecaster& self) { return self.columns().categories; })
      .def_prop_ro("rows", &Forecaster::rows, "The number of rows learned.")
      .def_prop_ro(
          "gvfs",
          [](const Forecaster& self) {
            std::vector<Gvf> gvfs;
            for (const Question& question : self.questions()) gvfs.push_back(question.gvf);
            return gvfs;
          },
          "What the questions compile to.")
      .def_prop_ro(
          "bands",
          [](const Forecaster& self) -> NumpyArray {
            std::vector<double> ends;
            for (const Band& band : self.bands()) ends.insert(ends.end(), {band.low, band.high});
            return to_numpy<double>(ends, {ends.size() / 2, 2});
          },
          "The low and high end of each last answer's 90% band.")
      .def_prop_ro(
          "surprise",
          [](const Forecaster& self) {
            return std::pair(self.surprise().scores().changed, self.surprise().scores().unlike);
          },
          "The last row's two scores, `changed` and `unlike`. From 1 up, each is an alarm.")
      .def(
          "summary",
          [](const Forecaster& self) {
            cli::Report report;
            cli::add_summary(report, self, true);
            return parsed(report);
          },
          nb::sig("def summary(self) -> dict[str, typing.Any]"),
          "The scores, evidence and alarms so far, as the command's --json gives them.")
      .def("__repr__", [](const Forecaster& self) {
        return fmt::format("<Forecaster of {} questions, after {} rows>", self.questions().size(),
                           self.rows());
      });
}

void bind_files(nb::class_<Forecaster>& type) {
  type.def(
          "save",
          [](const Forecaster& self, const std::filesystem::path& path) {
            checkpoint_of(self).save(path);
          },
          "path"_a, "Write a model that the command can use too, replacing the file atomically.")
      .def_static(
          "load",
          [](const std::filesystem::path& path) {
            return Forecaster::load(cli::load_model(path), cli::kForecasterPart);
          },
          "path"_a, "Read a model from `save`, or from the command's --save.")
      .def("__getstate__",
           [](const Forecaster& self) {
             const std::string bytes = checkpoint_of(self).to_bytes();
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def("__setstate__", [](Forecaster* self, const nb::bytes& state) {
        const Checkpoint checkpoint = Checkpoint::from_bytes({state.c_str(), state.size()});
        new (self) Forecaster(Forecaster::load(checkpoint, cli::kForecasterPart));
      });
}

}  // namespace

void bind_forecaster(nb::module_& module) {
  nb::class_<Forecaster> type(module, "Forecaster",
                              "Answers questions about a stream, a row at a time.");
  bind_rows(type);
  bind_results(type);
  bind_files(type);
  module.def("run_forecast", forecast, "log"_a, "model"_a.none(), "ask"_a.none(), "collect"_a,
             "settings"_a,
             nb::sig("def run_forecast(log: object, model: object, ask: object, collect: bool, "
                     "settings: dict[str, typing.Any]) -> dict[str, typing.Any]"),
             "The native part of `learn` and `predict`; call those instead.");
}

}  // namespace erelong::python
