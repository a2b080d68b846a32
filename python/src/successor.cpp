#include "erelong/agents/successor.h"

#include <fmt/core.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "collected.h"
#include "environment.h"
#include "observation_table.h"
#include "threads.h"

namespace erelong::python {
namespace {

using namespace nb::literals;

constexpr const char* kPlannerHelp = R"(Successor features on demand, by rolling a model forward.

Args:
    env: Whatever `make` takes, or a Space. Without `model`, its true dynamics are the model.
    model: A function from a batch of observations and their actions to (the next observations,
        phi, the probability of terminating).
    stochastic: Whether that function draws at random, so that several rollouts are averaged.)";

constexpr const char* kPlanHelp = R"(The best path after each first action, for one x or each row.

Args:
    task: Weights over phi: one vector, or a row for each x.
    depth: The steps of a path.
    beam: The paths kept for each first action. 1 is a greedy rollout, and 0 an exact search.
    rollouts: How many samples of a stochastic model are averaged.
    policy: Chooses every action after the first, in place of a search: a function from a batch of
        observations to their actions.
    tail: Closes each path with GPI: a function from a batch of observations to stored successor
        features, of shape (batch, policies, actions, entries of phi).
    discount: That of the space by default.)";

/// States as a library reads them, in the form of observations.
nb::object to_observations(const Space& space, std::span<const float> states) {
  const std::size_t width = std::max(space.inputs(), 1);
  ObservationTable table(space, states.size() / width);
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const auto index = static_cast<std::int32_t>(space.states > 0 ? states[row] : 0);
    table.set(row, space.states > 0 ? Observation(std::span(&index, 1))
                                    : Observation(states.subspan(row * width, width)));
  }
  return table.to_array(space);
}

/// A user's function as a model. It borrows the function and the space.
class FunctionModel final : public successor::Model {
 public:
  FunctionModel(const Space& space, nb::handle function, bool stochastic)
      : Model(successor::sizes_of(space)),
        space_(&space),
        function_(function),
        stochastic_(stochastic) {}

  void step(std::span<const float> states, std::span<const std::int32_t> actions,
            const successor::Arrivals& out, Random& /*random*/) override {
    if (actions.empty()) return;
    const nb::gil_scoped_acquire interpreter;
    const nb::object result =
        function_(to_observations(*space_, states), to_numpy(actions, {actions.size()}));
    if (!nb::isinstance<nb::tuple>(result) || nb::len(result) != 3) {
      throw InputError(
          "the model must return (next observations, phi, probability of terminating)");
    }
    const ObservationTable reached(*space_, nb::object(result[0]), "the model's observations");
    if (reached.rows() != actions.size()) {
      throw InputError(fmt::format("the model gave {} observations for {} actions", reached.rows(),
                                   actions.size()));
    }
    encode(reached.all(), out.states);
    read_finite(nb::object(result[1]), out.phi, "the model's phi");
    read_finite(nb::object(result[2]), out.stop, "the model's probability of terminating");
    if (!std::ranges::all_of(out.stop, [](float chance) { return chance >= 0 && chance <= 1; })) {
      throw InputError("the model's probability of terminating must lie in [0, 1]");
    }
  }

  [[nodiscard]] bool stochastic() const override { return stochastic_; }

 private:
  const Space* space_;
  nb::handle function_;
  bool stochastic_;
};

/// A user's function as a library. It borrows the function and the space.
class FunctionLibrary final : public successor::SuccessorLibrary {
 public:
  /// Asks about `states`, to learn the number of policies.
  FunctionLibrary(const Space& space, nb::handle function, std::span<const float> states)
      : SuccessorLibrary(successor::sizes_of(space)), space_(&space), function_(function) {
    psi(states);
  }

  [[nodiscard]] int policies() const override { return static_cast<int>(policies_); }

  std::span<const float> psi(std::span<const float> states) override {
    if (states.empty()) return {};
    const nb::gil_scoped_acquire interpreter;
    const Array<float> given(function_(to_observations(*space_, states)), "the tail's answer");
    if (policies_ == 0 && given.dimensions() == 4) policies_ = given.shape(1);
    const std::array<std::size_t, 4> shape{states.size() / sizes().state, policies_,
                                           static_cast<std::size_t>(sizes().actions),
                                           static_cast<std::size_t>(sizes().features)};
    bool fits = policies_ > 0 && given.dimensions() == 4;
    for (int axis = 0; fits && axis < 4; ++axis) fits = given.shape(axis) == shape.at(axis);
    if (!fits) {
      throw InputError(fmt::format("the tail must give an array of shape ({}, policies, {}, {})",
                                   shape[0], shape[2], shape[3]));
    }
    psi_.assign(given.data().begin(), given.data().end());
    check_finite(psi_, "the tail's answer");
    return psi_;
  }

 private:
  const Space* space_;
  nb::handle function_;
  std::size_t policies_ = 0;
  std::vector<float> psi_;
};

successor::RolloutPolicy to_rollout_policy(nb::handle policy, const Space& space) {
  if (policy.is_none()) return {};
  if (PyCallable_Check(policy.ptr()) == 0) {
    throw InputError("policy must be a function from a batch of observations to their actions");
  }
  return [policy, &space](const successor::Paths& paths, std::span<std::int32_t> actions, Random&) {
    if (actions.empty()) return;
    const nb::gil_scoped_acquire interpreter;
    const Array<std::int32_t> chosen(policy(to_observations(space, paths.states)),
                                     "the policy's actions");
    const auto is_action = [&](int action) { return action >= 0 && action < space.actions; };
    if (chosen.data().size() != actions.size() || !std::ranges::all_of(chosen.data(), is_action)) {
      throw InputError(fmt::format("the policy must give {} actions in [0, {}]", actions.size(),
                                   space.actions - 1));
    }
    std::ranges::copy(chosen.data(), actions.begin());
  };
}

/// Python's Planner.
struct SharedPlanner {
  SharedPlanner(nb::handle env, nb::handle given, bool stochastic, std::uint64_t seed)
      : space(to_space(env)), function(nb::borrow(given)), random(seed) {
    if (given.is_none()) {
      model = successor::true_model(space);
    } else if (PyCallable_Check(given.ptr()) != 0) {
      model = std::make_unique<FunctionModel>(space, given, stochastic);
    } else {
      throw InputError("model must be a function of (observations, actions)");
    }
  }
  SharedPlanner(const SharedPlanner&) = delete;
  SharedPlanner& operator=(const SharedPlanner&) = delete;
  ~SharedPlanner() = default;

  [[nodiscard]] std::array<nb::handle, 1> references() const { return {function}; }

  Space space;
  nb::object function;
  Random random;
  std::unique_ptr<successor::Model> model;
  successor::Planner planner;
  bool busy = false;
};

Typed<nb::detail::const_name("erelong.results.Lookahead")> look_ahead(
    SharedPlanner& self, nb::handle x, nb::handle task, std::optional<double> discount, int depth,
    int beam, int rollouts, nb::handle policy, nb::handle tail) {
  const Lease lease(self.busy, "Planner");
  const ObservationTable xs(self.space, x, "x");
  const successor::Sizes sizes = self.model->sizes();
  const Array<float> given(task, "task");
  const std::vector<float> tasks(given.data().begin(), given.data().end());
  if (given.dimensions() == 0 ||
      std::cmp_not_equal(given.shape(given.dimensions() - 1), sizes.features)) {
    throw InputError(fmt::format("a task must have {} weights, as phi has", sizes.features));
  }
  check_finite(tasks, "task");
  successor::Query query{.search = {depth, beam, rollouts},
                         .discount = discount.value_or(self.space.discount),
                         .tasks = tasks,
                         .policy = to_rollout_policy(policy, self.space)};
  check_options("", query.search.options());
  check_options("", Options{{"discount", &query.discount, kUnitInterval, ""}});
  std::vector<float> roots(xs.rows() * sizes.state);
  const successor::Lookahead found = without_gil([&] {
    self.model->encode(xs.all(), roots);
    std::optional<FunctionLibrary> library;
    if (!tail.is_none())
      query.tail = &library.emplace(self.space, tail, self.model->for_library(roots));
    return self.planner.plan(*self.model, roots, query, self.random);
  });
  const auto actions = static_cast<std::size_t>(sizes.actions);
  const nb::object psi =
      to_numpy(found.psi, {xs.rows(), actions, static_cast<std::size_t>(sizes.features)});
  const nb::object values = to_numpy(found.values, {xs.rows(), actions});
  return xs.is_single() ? result_type("Lookahead")(psi[0], values[0])
                        : result_type("Lookahead")(psi, values);
}

}  // namespace

void bind_successor(nb::module_& module) {
  const successor::Search search;
  nb::class_<SharedPlanner>(module, "Planner", kPlannerHelp, collected<SharedPlanner>())
      .def(nb::init<nb::handle, nb::handle, bool, std::uint64_t>(), "env"_a, "model"_a = nb::none(),
           nb::kw_only(), "stochastic"_a = false, "seed"_a = 0)
      .def("plan", &look_ahead, "x"_a, "task"_a, nb::kw_only(), "discount"_a = nb::none(),
           "depth"_a = search.depth, "beam"_a = search.beam, "rollouts"_a = search.rollouts,
           "policy"_a = nb::none(), "tail"_a = nb::none(), kPlanHelp);
  module.def(
      "fit_reward",
      [](nb::handle phi, nb::handle rewards, double ridge, bool intercept) {
        const Matrix<float> rows = to_matrix<float>(phi, "phi");
        const std::vector<double> paid = to_optional_vector<double>(rewards, "rewards");
        if (rows.rows != paid.size()) {
          throw InputError(fmt::format("phi has {} rows, for {} rewards", rows.rows, paid.size()));
        }
        check_options("", Options{{"ridge", &ridge, kNotNegative, ""}});
        return to_numpy(successor::fit_reward(rows.data, paid, ridge, intercept));
      },
      "phi"_a, "rewards"_a, nb::kw_only(), "ridge"_a = 1e-6, "intercept"_a = false,
      "The task w for which phi @ w best matches the rewards, by ridge regression. An intercept "
      "comes last.");
  module.def(
      "library_gvfs",
      [](nb::handle tasks, nb::handle phi, double discount) {
        return successor::library_gvfs(to_tasks(tasks, "tasks"), to_signal(phi), discount);
      },
      "tasks"_a, "phi"_a, "discount"_a,
      "For row j of `tasks`: its optimal value \"q{j}\", and \"psi{j}\", the successor features of "
      "that policy.");
}

}  // namespace erelong::python
