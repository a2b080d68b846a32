#include "agent.h"

#include <fmt/format.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <cmath>

#include "catalog.h"
#include "collected.h"
#include "environment.h"
#include "erelong/agents/tape.h"
#include "erelong/studies/statistics.h"

namespace erelong::python {
namespace {

using namespace nb::literals;

class AgentLease {
 public:
  explicit AgentLease(AgentState& state) : lease_(state.busy, "Agent"), state_(&state) {}
  explicit AgentLease(const SharedAgent& shared) : AgentLease(*shared.state) {}

  Agent* operator->() const { return &state_->agent(); }

 private:
  Lease lease_;
  AgentState* state_;
};

/// Python's Policy. An actor may keep what it read of its agent, so it is made again whenever the
/// agent has changed.
struct SharedPolicy {
  [[nodiscard]] std::array<nb::handle, 1> references() const { return {owner}; }

  Actor& fresh() {
    if (!actor || version != state->version) {
      actor.reset();
      actor = without_gil([&] { return state->agent().policy(options); });
      version = state->version;
      turns.interrupt(*actor);
    }
    return *actor;
  }

  nb::object owner;
  std::shared_ptr<AgentState> state;
  PolicyOptions options;
  Turns turns;
  std::unique_ptr<Actor> actor{};
  std::uint64_t version = 0;
};

/// Calls `use(turns, actor)` under the agent's lease.
template <class Use>
auto with_turns(SharedAgent& self, Use use) {
  const AgentLease lease(self);
  ++self.state->version;
  return use(self.state->turns, self.state->agent());
}

template <class Use>
auto with_turns(SharedPolicy& self, Use use) {
  const AgentLease lease(*self.state);
  return use(self.turns, self.fresh());
}

template <class Shared>
void bind_turns(nb::class_<Shared>& type) {
  type.def(
          "act",
          [](Shared& self, nb::handle x) {
            return with_turns(self,
                              [&](Turns& turns, Actor& actor) { return turns.act(actor, x); });
          },
          "x"_a, "The action for one observation, or an array of them for a row from each copy.")
      .def(
          "learn",
          [](Shared& self, nb::handle signals, nb::handle x_next, nb::handle terminated,
             nb::handle truncated) {
            with_turns(self, [&](Turns& turns, Actor& actor) {
              turns.learn(actor, signals, x_next, terminated, truncated);
            });
          },
          "signals"_a, "x_next"_a = nb::none(), nb::kw_only(), "terminated"_a = false,
          "truncated"_a = false,
          "Takes what came of the last actions: the result of Environment.step, or the signals "
          "(usually just the reward) and the next observation.")
      .def(
          "interrupt",
          [](Shared& self) {
            with_turns(self, [](Turns& turns, Actor& actor) { turns.interrupt(actor); });
          },
          "Says that the episodes under way were abandoned, so that traces and options end.")
      .def_prop_ro(
          "behaviour",
          [](Shared& self) {
            return with_turns(self, [](Turns& turns, Actor&) { return turns.behaviour(); });
          },
          "The probability with which each of the last actions was chosen.");
}

std::vector<double> to_task(nb::handle task) {
  std::vector<double> weights = to_optional_vector<double>(task, "task");
  if (!task.is_none() && weights.empty()) throw InputError("task is empty; pass None for no task");
  if (!std::ranges::all_of(weights, [](double weight) { return std::isfinite(weight); })) {
    throw InputError("the task's weights must be finite");
  }
  return weights;
}

SharedPolicy policy_of(nb::pointer_and_handle<SharedAgent> self, nb::handle task, int copies,
                       std::uint64_t seed) {
  const AgentLease agent(*self.p);
  Space space = agent->space();
  space.copies = copies;
  space.check();
  std::vector<double> weights = to_task(task);
  const std::size_t width = space.channel(Space::kPhi).width;
  if (!weights.empty() && width > 0 && weights.size() != width && !agent->learns_features()) {
    throw InputError(
        fmt::format("the task has {} weights, but phi has {} entries", weights.size(), width));
  }
  SharedPolicy policy{
      nb::borrow(self.h), self.p->state, {copies, seed, std::move(weights)}, Turns(space, true)};
  policy.fresh();
  return policy;
}

NumpyArray fit_task_of(const SharedAgent& self, nb::handle steps, nb::handle rewards) {
  const AgentLease agent(self);
  if (!nb::isinstance(steps, result_type("Steps"))) {
    throw InputError("steps must be a Steps, such as Environment.sample gives");
  }
  StepTable table(agent->space(), steps);
  const std::vector<double> paid = to_optional_vector<double>(rewards, "rewards");
  if (paid.empty() || paid.size() != table.steps().size() ||
      !std::ranges::all_of(paid, [](double reward) { return std::isfinite(reward); })) {
    throw InputError(fmt::format("rewards must hold a finite number for each of the {} steps",
                                 table.steps().size()));
  }
  Tape samples(agent->space());
  for (const Step& step : table.steps()) samples.push(step.transition);
  return to_numpy(without_gil([&] { return agent->fit_task(samples, paid); }));
}

std::optional<NumpyArray> probabilities_of(const SharedAgent& self, nb::handle x) {
  const AgentLease agent(self);
  const ObservationTable xs(agent->space(), x, "x");
  const std::size_t actions = agent->space().actions;
  const auto result =
      xs.is_single() ? Array<double>({actions}) : Array<double>({xs.rows(), actions});
  for (std::size_t row = 0; row < xs.rows(); ++row) {
    if (!agent->probabilities(xs[row], result.data().subspan(row * actions, actions))) return {};
  }
  return result.object();
}

Numbers beliefs_of(const SharedAgent& self, nb::handle x) {
  const AgentLease agent(self);
  const ObservationTable xs(agent->space(), x, "x");
  if (xs.rows() != 1) throw InputError("beliefs are about one observation");
  return to_dict(agent->beliefs(xs[0]));
}

SharedAgent share(NamedAgent named, nb::object world) {
  auto held = std::make_shared<const NamedAgent>(std::move(named));
  return {{}, std::move(world), std::make_shared<AgentState>(std::move(held))};
}

/// What an agent keeps of `env`, so that a pickle can bring back the true model.
nb::object world_of(nb::handle env, const Space& space) {
  if (!space.dynamics || nb::isinstance<Space>(env)) return nb::none();
  return Origin(env).arguments();
}

SharedAgent load_agent(const Checkpoint& checkpoint, nb::handle env) {
  const Space space = env.is_none() ? Space() : to_space(env);
  Catalog catalog = python_catalog();
  NamedAgent named = NamedAgent::load(checkpoint, catalog, space.dynamics);
  if (!env.is_none()) check_fit(named.agent->space(), space);
  return share(std::move(named), world_of(env, space));
}

Checkpoint agent_checkpoint(const SharedAgent& self) {
  const AgentLease lease(self);
  Checkpoint checkpoint{std::string(NamedAgent::kKind)};
  self.state->named->save(checkpoint);
  return checkpoint;
}

void bind_agent_saving(nb::class_<SharedAgent>& type) {
  type.def(
          "save",
          [](const SharedAgent& self, const std::filesystem::path& path) {
            agent_checkpoint(self).save(path);
          },
          "path"_a, "Writes everything to one file, replacing it atomically.")
      .def_static(
          "load",
          [](const std::filesystem::path& path, nb::handle env) {
            return load_agent(load_checkpoint(path), env);
          },
          "path"_a, "env"_a = nb::none(),
          "From the file of an agent or a run, or a run's folder. Only an agent that plans with "
          "the true model needs `env`.")
      .def("__getstate__",
           [](const SharedAgent& self) {
             return nb::make_tuple(to_state(agent_checkpoint(self)), self.world);
           })
      .def("__setstate__", [](SharedAgent* self, const nb::tuple& state) {
        const nb::object env = state[1].is_none()
                                   ? nb::none()
                                   : nb::cast(SharedEnvironment(Origin::unpickle(state[1])));
        new (self) SharedAgent(load_agent(from_state(nb::cast<nb::bytes>(state[0])), env));
      });
}

void bind_agent_questions(nb::class_<SharedAgent>& type) {
  type.def("policy", &policy_of, "task"_a = nb::none(), nb::kw_only(), "copies"_a = 1, "seed"_a = 0,
           "What it has learned, with no exploring. An agent with successor features takes a "
           "`task`: weights over phi, or the result of `fit_task`.")
      .def("fit_task", &fit_task_of, "steps"_a, "rewards"_a,
           "The task whose reward best matches `rewards`, one for each of `steps`.")
      .def(
          "evaluate",
          [](const SharedAgent& self, nb::handle env, int episodes, nb::handle task,
             std::uint64_t seed, std::optional<int> labels) {
            return evaluate_in(*self.state, Origin(env), episodes, task, seed, labels);
          },
          "env"_a, "episodes"_a = EvaluationOptions().episodes, nb::kw_only(),
          "task"_a = nb::none(), "seed"_a = 0, "labels"_a = nb::none(),
          "Plays its policy in `env`, as Training.evaluate does.")
      .def("probabilities", &probabilities_of, "x"_a,
           "Its policy's probability of each action, for one observation or each row. None when "
           "they depend on more than the observation.")
      .def("beliefs", &beliefs_of, "x"_a, "What it believes of one observation, such as its value.")
      .def_prop_ro(
          "metrics", [](const SharedAgent& self) { return to_dict(AgentLease(self)->metrics()); },
          "Numbers about its progress. One that is not yet known is NaN.")
      .def_prop_ro(
          "diverged", [](const SharedAgent& self) { return AgentLease(self)->diverged(); },
          "Whether it stopped learning because a number was no longer finite.")
      .def_prop_ro("name", [](const SharedAgent& self) { return self.state->named->recipe.name(); })
      .def_prop_ro("settings",
                   [](const SharedAgent& self) {
                     return to_dict(AgentRecipe(self.state->named->recipe).options());
                   })
      .def_prop_ro("space", [](const SharedAgent& self) { return self.state->agent().space(); })
      .def("__repr__", [](const SharedAgent& self) {
        return fmt::format("<Agent {} for {}>", self.state->named->recipe.name(),
                           words_for(self.state->agent().space()));
      });
}

}  // namespace

Checkpoint load_checkpoint(const std::filesystem::path& path) {
  std::error_code ignored;
  const bool is_folder = std::filesystem::is_directory(path, ignored);
  return Checkpoint::load(is_folder ? RunFolder(path).checkpoint_path() : path);
}

EpisodeArrays evaluate_in(AgentState& state, const Origin& origin, int episodes, nb::handle task,
                          std::uint64_t seed, std::optional<int> labels) {
  const AgentLease agent(state);
  EvaluationOptions options{episodes, seed, to_task(task)};
  options.labels = labels.value_or(options.labels);
  options.hides_task = labels.has_value();
  if (options.labels < 1) throw InputError("labels must be at least 1");
  const std::shared_ptr<Environment> environment = origin.make().environment;
  std::vector<Episode> played;
  {
    const LoopScope scope(*environment);
    played = evaluate(state.agent(), *interruptible(environment), options);
  }
  const auto column = [&]<class T>(auto field, T /*type*/) {
    Array<T> array({played.size()});
    std::ranges::transform(played, array.data().begin(), field);
    return array;
  };
  const Array<double> returns = column(&Episode::reward, 0.0);
  const Estimate mean = mean_of(returns.data());
  return result_type("Episodes")(returns.object(),
                                 column(&Episode::discounted_reward, 0.0).object(),
                                 column(&Episode::length, std::int64_t{}).object(),
                                 column(&Episode::terminated, 0).object().attr("astype")("bool"),
                                 mean.value, mean.low, mean.high);
}

void bind_agent(nb::module_& module) {
  nb::class_<SharedPolicy> policy(
      module, "Policy",
      "Acts on what an agent has learned so far, and never changes it. It needs no `learn`, but "
      "`interrupt` or `learn` should tell it when an episode ends, so that an option ends too.",
      collected<SharedPolicy>());
  bind_turns(policy);

  nb::class_<SharedAgent> type(module, "Agent", "An agent of the catalog, for your own loop.",
                               collected<SharedAgent>());
  type.def(
      "__init__",
      [](SharedAgent* self, std::string_view name, nb::handle env, std::uint64_t seed,
         const nb::kwargs& settings) {
        const AgentRecipe recipe = with_settings(python_catalog().agent(name), settings);
        const Space space = to_space(env);
        new (self) SharedAgent(share(NamedAgent(recipe, space, seed), world_of(env, space)));
      },
      "name"_a, "env"_a, nb::kw_only(), "seed"_a = 0, "settings"_a,
      "`env` is a Space, an Environment, or whatever `make` takes.");
  bind_turns(type);
  bind_agent_questions(type);
  bind_agent_saving(type);
}

}  // namespace erelong::python
