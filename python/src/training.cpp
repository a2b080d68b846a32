#include <fmt/format.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "agent.h"
#include "catalog.h"
#include "collected.h"
#include "environment.h"
#include "erelong/agents/behaviour.h"
#include "erelong/agents/horde_feed.h"
#include "shared_horde.h"

namespace erelong::python {
namespace {

using namespace nb::literals;
using OptionalPath = std::optional<std::filesystem::path>;

constexpr const char* kTrainHelp = R"(Trains an agent of the catalog, and returns the Training.

Args:
    agent: Its name, such as "default". `settings` are its own.
    env: An Environment, or whatever `make` takes. The run makes its own from the same arguments,
        but uses a Gymnasium object as it is.
    steps: Transitions in all, counting each copy's and those of a resumed run.
    out: A folder for the configuration, metrics, checkpoint and report. It is written each minute,
        at the end, and before any exception is raised.
    resume: Go on from the run in `out`, if there is one.
    horde: A Horde, as from `make_horde`, that learns from the same steps.)";

/// A count may be written as 1e6.
std::int64_t to_steps(double steps) {
  if (!(steps >= 0 && steps <= 1e18) || steps != std::floor(steps)) {
    throw InputError(fmt::format("steps is {}; it must be a whole number, not negative", steps));
  }
  return static_cast<std::int64_t>(steps);
}

/// Lets a Horde learn from a run, for as long as this lasts.
class Listening {
 public:
  /// `last` is the step after which the run's episodes will be abandoned.
  Listening(nb::handle horde, Run& run, const Space& space, std::int64_t last)
      : horde_(nb::cast<SharedHorde&>(horde)), feed_(*horde_, space), run_(run) {
    check(*horde_, space);
    run.on_steps = [this, last, single = space.copies == 1](std::span<const Step> steps) {
      if (!single || run_.steps() < last || steps.empty()) return feed_(steps);
      Step cut = steps[0];
      if (cut.transition.ending == Ending::continues) cut.transition.ending = Ending::truncated;
      feed_({&cut, 1});
    };
  }
  Listening(const Listening&) = delete;
  Listening& operator=(const Listening&) = delete;
  ~Listening() { run_.on_steps = nullptr; }

  void finish() {
    feed_.flush();
    horde_.warn_of_new_divergence();
  }

 private:
  static void check(const Horde& horde, Space space) {
    space.features = horde.features();
    space.check();
    const Schema& schema = horde.plan().schema();
    const auto same = [](const Channel& left, const Channel& right) {
      return left.name == right.name && left.width == right.width;
    };
    if ((!schema.signals.empty() && !std::ranges::equal(schema.signals, space.signals, same)) ||
        (schema.actions != 0 && schema.actions != space.actions)) {
      throw InputError("the Horde was made for other signals or actions; use make_horde");
    }
  }

  HordeLease horde_;
  HordeFeed feed_;
  Run& run_;
};

nb::object checked_horde(nb::handle horde) {
  if (!horde.is_none() && !nb::isinstance<SharedHorde>(horde)) {
    throw InputError("horde must be a Horde, such as make_horde gives");
  }
  return nb::borrow(horde);
}

/// Python's Training.
struct SharedTraining {
  SharedTraining(Training&& made, Origin from)
      : origin(std::move(from)),
        training(std::make_shared<Training>(std::move(made))),
        state(std::make_shared<AgentState>(
            std::shared_ptr<const NamedAgent>(training, &training->agent()))) {}
  /// A recipe holds what a file said, so the run no longer depends on the file.
  explicit SharedTraining(Training made)
      : SharedTraining(std::move(made), Origin::of(made.environment_recipe().value(),
                                                   made.environment().space().copies)) {}

  [[nodiscard]] std::array<nb::handle, 3> references() const {
    return {origin.arguments(), link_of(training->environment()), horde};
  }
  [[nodiscard]] Lease lease() const { return {state->busy, "Training"}; }

  Origin origin;
  std::shared_ptr<Training> training;
  std::shared_ptr<AgentState> state;
  nb::object horde = nb::none();
  std::optional<RunFolder> folder;
  /// Whether the episodes under way can no longer be trusted.
  bool must_restart = false;
};

void restart_if_needed(SharedTraining& self) {
  if (self.must_restart || self.state->turns.is_under_way()) {
    self.state->turns.interrupt(self.state->agent());
  }
  if (!self.must_restart) return;
  // A run that reads its own state starts new episodes wherever that state is out of reach.
  Checkpoint counts{std::string(Training::kKind)};
  self.training->run().carry(Fields::writing(counts));
  self.training->run().carry(Fields::reading(counts));
  self.must_restart = false;
}

void run_until(SharedTraining& self, std::int64_t total) {
  using Clock = std::chrono::steady_clock;
  Training& training = *self.training;
  const bool is_lent = self.origin.is_lent();
  std::optional<Listening> listening;
  if (!self.horde.is_none()) {
    listening.emplace(self.horde, training.run(), training.environment().space(),
                      is_lent ? total : INT64_MAX);
  }
  restart_if_needed(self);
  ++self.state->version;
  std::exception_ptr failure;
  // What `poll` throws comes between two steps; anything else may have cut one short.
  bool between_steps = false;
  try {
    const LoopScope scope(training.environment());
    training.until(total, [&, written = Clock::now()]() mutable {
      between_steps = true;
      check_interrupt();
      if (self.folder && Clock::now() - written > std::chrono::minutes(1)) {
        self.folder->write(training);
        written = Clock::now();
      }
      between_steps = false;
      return false;
    });
  } catch (...) {
    failure = std::current_exception();
  }
  self.must_restart = is_lent || (failure && !between_steps);
  if (self.folder) self.folder->write(training);
  if (listening) listening->finish();
  if (failure) std::rethrow_exception(failure);
  if (self.state->agent().diverged()) {
    warn(fmt::format("{} diverged, and stopped learning at step {}; lower its step size",
                     training.agent().recipe.name(), training.run().steps()));
  }
}

bool same_recipe(const auto& left, const auto& right) {
  return left.name() == right.name() && left.settings() == right.settings();
}

SharedTraining start_training(const AgentRecipe& agent, const Origin& origin, std::uint64_t seed) {
  if (const auto recipe = origin.recipe()) {
    return SharedTraining(Training(agent, *recipe, origin.copies().value_or(1), seed));
  }
  const auto [environment, name] = origin.make();
  return {Training(agent, environment, name, seed), origin};
}

SharedTraining load_training(const Checkpoint& checkpoint, const std::optional<Origin>& given) {
  checkpoint.expect_kind(Training::kKind);
  Catalog catalog = python_catalog(given ? given->named() : std::vector<std::string>());
  if (!given) return SharedTraining(Training::load(checkpoint, catalog));
  const auto copies = static_cast<int>(checkpoint.integer("agent.space.copies", 1, 1 << 16));
  const Origin origin = given->with_default_copies(copies);
  const auto recipe = origin.recipe();
  if (recipe && origin.copies() == copies && checkpoint.has("environment.settings") &&
      recipe->name() == checkpoint.text("environment.name") &&
      recipe->settings() == checkpoint.text("environment.settings")) {
    return SharedTraining(Training::load(checkpoint, catalog));
  }
  SharedTraining loaded(Training::load(checkpoint, catalog, origin.make().environment), origin);
  loaded.must_restart = origin.is_lent();
  return loaded;
}

/// A resumed run goes on as it was, so arguments that say otherwise must not pass unnoticed.
void check_resumed(const Checkpoint& saved, const SharedTraining& self, const AgentRecipe& agent,
                   std::uint64_t seed) {
  const Training& training = *self.training;
  const auto refuse = [](const std::string& what) {
    throw InputError(fmt::format(
        "the run to resume had {}; give the same arguments, or go on with Training.load", what));
  };
  const AgentRecipe& was = training.agent().recipe;
  if (!same_recipe(was, agent))
    refuse(fmt::format("the agent {} ({})", was.name(), was.settings()));
  if (training.seed() != seed) refuse(fmt::format("the seed {}", training.seed()));
  if (saved.has("environment.settings") && !training.environment_recipe()) {
    refuse(fmt::format("the environment {} ({})", training.environment_name(),
                       saved.text("environment.settings")));
  }
}

SharedTraining train_agent(std::string_view name, nb::handle env, double steps, std::uint64_t seed,
                           std::optional<int> copies, const OptionalPath& out, bool resume,
                           nb::handle horde, const nb::kwargs& settings) {
  const std::int64_t total = to_steps(steps);
  if (resume && !out) throw InputError("resume needs `out`, the folder of the run");
  const AgentRecipe agent = with_settings(python_catalog().agent(name), settings);
  const Origin origin(env, copies);
  std::optional<Checkpoint> saved;
  if (std::error_code ignored;
      resume && std::filesystem::exists(RunFolder(*out).checkpoint_path(), ignored)) {
    saved = load_checkpoint(*out);
  }
  SharedTraining self = saved ? load_training(*saved, origin) : start_training(agent, origin, seed);
  if (saved) check_resumed(*saved, self, agent, seed);
  self.horde = checked_horde(horde);
  if (out) self.folder.emplace(*out);
  if (out && !saved) self.folder->create();
  run_until(self, total);
  return self;
}

void feed_horde(SharedHorde& horde, nb::handle env, double steps, nb::handle behaviour,
                std::uint64_t seed) {
  const std::int64_t total = to_steps(steps);
  const std::shared_ptr<Environment> environment = Origin(env).make().environment;
  const Space& space = environment->space();
  std::optional<Behaviour> actor;
  if (behaviour.is_none()) {
    actor.emplace(*environment, seed);
  } else {
    Matrix<double> table = to_matrix<double>(behaviour, "behaviour");
    bool sound = std::cmp_equal(table.rows, space.states) && space.states > 0 &&
                 std::cmp_equal(table.columns, space.actions);
    for (std::size_t state = 0; sound && state < table.rows; ++state) {
      double sum = 0;
      for (const double chance : table.row(state)) sum += chance < 0 ? NAN : chance;
      sound = std::abs(sum - 1) <= 1e-6;
    }
    if (!sound) {
      throw InputError(
          fmt::format("behaviour needs a row of {} probabilities that sum to 1 for "
                      "each of {} states",
                      space.actions, space.states));
    }
    actor.emplace(space.actions, seed, std::move(table));
  }
  const std::shared_ptr<Environment> watched = interruptible(environment);
  Run run(*actor, *watched, seed);
  Listening listening(nb::find(horde), run, space, total);
  {
    const LoopScope scope(*environment);
    run.until(total);
  }
  listening.finish();
}

Typed<nb::detail::const_name("dict[str, numpy.ndarray]")> history_of(const SharedTraining& self) {
  const Lease lease = self.lease();
  const History history = self.training->history();
  const nb::object columns = to_numpy(history.rows).attr("T");
  nb::dict by_name;
  for (std::size_t i = 0; i < history.columns.size(); ++i) {
    by_name[history.columns[i].c_str()] =
        history.rows.rows > 0 ? columns[i] : to_numpy<double>({}, {0});
  }
  return nb::object(by_name);
}

Checkpoint checkpoint_of(const SharedTraining& self) {
  const Lease lease = self.lease();
  return self.training->checkpoint();
}

void bind_training_state(nb::class_<SharedTraining>& type) {
  const auto read = [](auto get) {
    return [get](const SharedTraining& self) {
      const Lease lease = self.lease();
      return get(*self.training);
    };
  };
  type.def_prop_ro("steps", read([](const Training& run) { return run.run().steps(); }))
      .def_prop_ro("episodes", read([](const Training& run) { return run.run().episodes(); }))
      .def_prop_ro("recent_return", read([](const Training& run) { return run.recent_return(); }),
                   "The mean return of the last 100 episodes; NaN before the first.")
      .def_prop_ro("history", &history_of,
                   "Columns of at most 1,000 rows: step, episodes, return, discounted_return, "
                   "length and the agent's metrics. pandas.DataFrame takes it as it is.")
      .def_prop_ro(
          "agent",
          [](nb::pointer_and_handle<SharedTraining> self) {
            const bool has_model = self.p->training->environment().space().dynamics != nullptr;
            return SharedAgent{nb::borrow(self.h),
                               has_model ? nb::object(self.p->origin.arguments()) : nb::none(),
                               self.p->state};
          },
          "The agent itself, and not a copy.")
      .def_prop_rw(
          "horde",
          [](const SharedTraining& self) -> Typed<nb::detail::const_name("Horde | None")> {
            return self.horde;
          },
          [](SharedTraining& self, std::optional<SharedHorde*> horde) {
            const Lease lease = self.lease();
            self.horde = horde && *horde != nullptr ? nb::find(**horde) : nb::none();
          },
          nb::for_setter(nb::arg("horde").none()),
          "The Horde that learns from the same steps. A pickle holds it, and `save` does not.")
      .def("__repr__", [](const SharedTraining& self) {
        const Training& run = *self.training;
        const std::string progress =
            self.state->busy ? "under way"
                             : fmt::format("after {} steps, with a recent return of {:.4g}",
                                           run.run().steps(), run.recent_return());
        return fmt::format("<Training of {} in {}, {}>", run.agent().recipe.name(),
                           run.environment_name(), progress);
      });
}

void bind_training_saving(nb::class_<SharedTraining>& type) {
  type.def(
          "save",
          [](const SharedTraining& self, const std::filesystem::path& path) {
            checkpoint_of(self).save(path);
          },
          "path"_a, "Writes the run to one file, replacing it atomically.")
      .def_static(
          "load",
          [](const std::filesystem::path& path, nb::handle env) {
            return load_training(load_checkpoint(path),
                                 env.is_none() ? std::nullopt : std::optional(Origin(env)));
          },
          "path"_a, "env"_a = nb::none(),
          "From a run's file or folder, which training leaves as it is. Give `env` again if it "
          "was an object, or had a phi or a FeatureMap.")
      .def("__getstate__",
           [](const SharedTraining& self) {
             return nb::make_tuple(to_state(checkpoint_of(self)), self.origin.arguments(),
                                   self.horde);
           })
      .def("__setstate__", [](SharedTraining* self, const nb::tuple& state) {
        SharedTraining loaded =
            load_training(from_state(nb::cast<nb::bytes>(state[0])), Origin::unpickle(state[1]));
        loaded.horde = checked_horde(state[2]);
        new (self) SharedTraining(std::move(loaded));
      });
}

}  // namespace

void bind_training(nb::module_& module) {
  nb::class_<SharedTraining> type(module, "Training", "One agent's run in one environment.",
                                  collected<SharedTraining>());
  type.def(
          "train",
          [](SharedTraining& self, double steps) {
            const Lease lease = self.lease();
            run_until(self, self.training->run().steps() + to_steps(steps));
          },
          "steps"_a, "Trains for so many more steps. After Ctrl-C, what was learned stays.")
      .def(
          "evaluate",
          [](SharedTraining& self, int episodes, nb::handle task, std::uint64_t seed,
             std::optional<int> labels) {
            return evaluate_in(*self.state, self.origin, episodes, task, seed, labels);
          },
          "episodes"_a = EvaluationOptions().episodes, nb::kw_only(), "task"_a = nb::none(),
          "seed"_a = 0, "labels"_a = nb::none(),
          "Plays the policy, with no exploring and no learning.\n\n"
          "`task` holds weights over phi, to act on and to score. With `labels`, the agent is not "
          "told them: it fits its own to the rewards of so many random steps. One that learns its "
          "own features always does, by default to 100.");
  bind_training_state(type);
  bind_training_saving(type);
  module.def("train", &train_agent, "agent"_a, "env"_a, "steps"_a = 100'000, nb::kw_only(),
             "seed"_a = 0, "copies"_a = nb::none(), "out"_a = nb::none(), "resume"_a = false,
             "horde"_a = nb::none(), "settings"_a, kTrainHelp);
  module.def("feed", &feed_horde, "horde"_a, "env"_a, "steps"_a, nb::kw_only(),
             "behaviour"_a = nb::none(), "seed"_a = 0,
             "Lets a Horde learn from new episodes of a fixed behaviour: a table with a row of "
             "probabilities for each state; by default that of the `mdp`, or else uniform.");
}

}  // namespace erelong::python
