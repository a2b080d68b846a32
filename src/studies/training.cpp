#include "erelong/studies/training.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <limits>

#include "erelong/base/error.h"
#include "studies/history.h"

namespace erelong {
namespace {

template <class Kind>
void save_recipe(Checkpoint& checkpoint, const std::string& prefix, const Kind& recipe) {
  checkpoint.put_text(prefix + "name", recipe.name());
  checkpoint.put_text(prefix + "settings", recipe.settings());
}

}  // namespace

NamedAgent::NamedAgent(AgentRecipe made_by, const Space& space, std::uint64_t made_from)
    : recipe(std::move(made_by)), seed(made_from), agent(recipe.make(space, seed)) {}

void NamedAgent::save(Checkpoint& checkpoint) const {
  save_recipe(checkpoint, "agent.", recipe);
  checkpoint.put_integer("agent.seed", std::bit_cast<std::int64_t>(seed));
  Space(agent->space()).carry(Fields::writing(checkpoint, "agent.space."));
  agent->carry(Fields::writing(checkpoint, "agent.state."));
}

NamedAgent NamedAgent::load(const Checkpoint& checkpoint, Catalog& catalog,
                            std::shared_ptr<const Dynamics> dynamics) {
  if (checkpoint.kind() != Training::kKind) checkpoint.expect_kind(kKind);
  Space space{.dynamics = std::move(dynamics)};
  space.carry(Fields::reading(checkpoint, "agent.space."));
  using Limits = std::numeric_limits<std::int64_t>;
  NamedAgent named(
      catalog.agent(checkpoint.text("agent.name")).parse(checkpoint.text("agent.settings")), space,
      std::bit_cast<std::uint64_t>(checkpoint.integer("agent.seed", Limits::min(), Limits::max())));
  named.agent->carry(Fields::reading(checkpoint, "agent.state."));
  return named;
}

struct Training::Parts {
  Parts(NamedAgent trained, std::shared_ptr<Environment> world, std::string called)
      : environment(std::move(world)),
        name(std::move(called)),
        agent(std::move(trained)),
        history(*agent.agent) {}

  /// Starting a run interrupts its agent, so a loaded agent's state must be read after this.
  void start(std::uint64_t seed) {
    run.emplace(*agent.agent, *environment, seed);
    run->on_episode = [this](const Episode& episode) { history.add(episode); };
  }

  void take_back_environment() {
    if (suspended) run->carry(Fields::reading(*suspended));
    suspended.reset();
  }

  void carry(const Fields& fields) {
    run->carry(fields.under("run"));
    history.carry(fields.under("history"));
    fields.bounded("planned_steps", planned_steps);
  }

  std::shared_ptr<Environment> environment;
  std::string name;
  std::optional<EnvironmentRecipe> recipe;
  NamedAgent agent;
  HistoryKeeper history;
  std::optional<Run> run;
  /// The run's state while an evaluation has its environment, or after one that failed.
  std::optional<Checkpoint> suspended;
  std::int64_t planned_steps = 0;
};

Training::Training(AgentRecipe agent, EnvironmentRecipe environment, int copies, std::uint64_t seed)
    : Training(std::move(agent), environment.make(copies), environment.name(), seed) {
  parts_->recipe = std::move(environment);
}

Training::Training(AgentRecipe agent, std::shared_ptr<Environment> environment, std::string name,
                   std::uint64_t seed) {
  NamedAgent named(std::move(agent), environment->space(), seed);
  parts_ = std::make_unique<Parts>(std::move(named), std::move(environment), std::move(name));
  parts_->start(seed);
}

Training::Training(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}
Training::Training(Training&&) noexcept = default;
Training& Training::operator=(Training&&) noexcept = default;
Training::~Training() = default;

void Training::until(std::int64_t total, const std::function<bool()>& poll) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kPause(25);
  parts_->take_back_environment();
  Run& loop = run();
  plan(total);
  // A step may take nanoseconds or seconds, so the steps between polls follow the clock. They grow
  // only so far, since an agent may turn slow once it has enough data to learn from.
  constexpr std::int64_t kLongestStride = 256;
  std::int64_t stride = 1;
  for (auto polled = Clock::now(); loop.steps() < total && !parts_->agent.agent->diverged();) {
    loop.until(std::min({total, parts_->history.row_end(), loop.steps() + stride}));
    if (loop.steps() >= parts_->history.row_end()) parts_->history.close_row(loop.steps());
    const auto waited = Clock::now() - polled;
    stride = waited > 2 * kPause ? (stride + 3) / 4 : std::min(stride + 1, kLongestStride);
    if (waited < kPause) continue;
    if (poll && poll()) return;
    polled = Clock::now();
  }
}

void Training::plan(std::int64_t total) { parts_->planned_steps = std::max(total, run().steps()); }

Run& Training::run() const { return *parts_->run; }
const NamedAgent& Training::agent() const { return parts_->agent; }
Environment& Training::environment() const { return *parts_->environment; }
const std::string& Training::environment_name() const { return parts_->name; }
const std::optional<EnvironmentRecipe>& Training::environment_recipe() const {
  return parts_->recipe;
}
std::uint64_t Training::seed() const { return parts_->agent.seed; }
std::int64_t Training::planned_steps() const { return parts_->planned_steps; }
History Training::history() const { return parts_->history.history(run().steps()); }
double Training::recent_return() const { return parts_->history.recent_return(); }

std::vector<Episode> Training::evaluate(const EvaluationOptions& options) {
  const Agent& trained = *parts_->agent.agent;
  if (parts_->recipe) return erelong::evaluate(trained, *parts_->recipe->make(1), options);
  if (!parts_->suspended)
    run().carry(Fields::writing(parts_->suspended.emplace(std::string(kKind))));
  std::vector<Episode> episodes = erelong::evaluate(trained, environment(), options);
  parts_->take_back_environment();
  return episodes;
}

Checkpoint Training::checkpoint() const {
  Checkpoint checkpoint{std::string(kKind)};
  parts_->take_back_environment();
  parts_->agent.save(checkpoint);
  checkpoint.put_text("environment.name", parts_->name);
  if (parts_->recipe) save_recipe(checkpoint, "environment.", *parts_->recipe);
  parts_->carry(Fields::writing(checkpoint));
  return checkpoint;
}

std::optional<EnvironmentRecipe> Training::saved_environment(const Checkpoint& checkpoint,
                                                             Catalog& catalog) {
  checkpoint.expect_kind(kKind);
  if (!checkpoint.has("environment.settings")) return {};
  return catalog.environment(checkpoint.text("environment.name"))
      .parse(checkpoint.text("environment.settings"));
}

Training Training::load(const Checkpoint& checkpoint, Catalog& catalog,
                        std::shared_ptr<Environment> environment) {
  checkpoint.expect_kind(kKind);
  const std::string& name = checkpoint.text("environment.name");
  std::optional<EnvironmentRecipe> recipe;
  if (!environment) {
    recipe = saved_environment(checkpoint, catalog);
    if (!recipe) {
      throw InputError("this run's environment, " + name +
                       ", was made by a program; load the run there, and give it again");
    }
    environment =
        recipe->make(static_cast<int>(checkpoint.integer("agent.space.copies", 1, 1 << 16)));
  }
  NamedAgent named = NamedAgent::load(checkpoint, catalog, environment->space().dynamics);
  auto parts = std::make_unique<Parts>(std::move(named), std::move(environment), name);
  parts->recipe = std::move(recipe);
  parts->start(parts->agent.seed);
  parts->agent.agent->carry(Fields::reading(checkpoint, "agent.state."));
  parts->carry(Fields::reading(checkpoint));
  return Training(std::move(parts));
}

}  // namespace erelong
