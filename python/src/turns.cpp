#include "turns.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "catalog.h"

namespace erelong::python {
namespace {

bool same_observation(const Observation& left, const Observation& right) {
  return std::ranges::equal(left.values, right.values) &&
         std::ranges::equal(left.indexes, right.indexes);
}

void expect_rows(std::size_t found, std::size_t rows, std::string_view name) {
  if (found != rows)
    throw InputError(fmt::format("{} has {} rows; it must have {}", name, found, rows));
}

std::vector<bool> to_flags(nb::handle source, std::size_t rows, std::string_view name) {
  const Array<float> given(source, name);
  if (given.dimensions() == 0) return std::vector<bool>(rows, given.data()[0] != 0);
  expect_rows(given.data().size(), rows, name);
  return {given.data().begin(), given.data().end()};
}

/// A step of a linear agent is shorter than handing the interpreter over and back.
template <class Call>
void call_actor(Call call) {
  std::optional<nb::gil_scoped_release> released;
  if (is_deep_loaded()) released.emplace();
  call();
}

}  // namespace

StepTable::StepTable(const Space& space, nb::handle steps)
    : xs_(space, nb::getattr(steps, "xs"), "steps.xs"),
      xs_next_(space, nb::getattr(steps, "xs_next"), "steps.xs_next") {
  take_signals(space, nb::getattr(steps, "signals"));
  const auto copies = to_optional_vector<int>(nb::getattr(steps, "copies"), "steps.copies");
  const auto actions = to_optional_vector<int>(nb::getattr(steps, "actions"), "steps.actions");
  const std::vector<Ending> endings = to_endings(nb::getattr(steps, "endings"));
  expect_rows(copies.size(), xs_.rows(), "steps.copies");
  expect_rows(actions.size(), xs_.rows(), "steps.actions");
  expect_rows(endings.size(), xs_.rows(), "steps.endings");
  for (std::size_t row = 0; row < xs_.rows(); ++row) {
    if (actions[row] < 0 || actions[row] >= space.actions) {
      throw InputError(fmt::format("steps.actions holds {}; an action must lie in [0, {}]",
                                   actions[row], space.actions - 1));
    }
    add(copies[row], {actions[row]}, endings[row]);
  }
}

StepTable::StepTable(const Space& space, ObservationTable xs, std::span<const Choice> choices,
                     nb::handle signals, nb::handle xs_next, nb::handle terminated,
                     nb::handle truncated)
    : xs_(std::move(xs)), xs_next_(space, xs_next, "x_next") {
  take_signals(space, signals);
  const std::vector<bool> ends = to_flags(terminated, xs_.rows(), "terminated");
  const std::vector<bool> cuts = to_flags(truncated, xs_.rows(), "truncated");
  for (int copy = 0; copy < std::ssize(choices); ++copy) {
    add(copy, choices[copy], ending_of(ends[copy], cuts[copy]));
  }
}

void StepTable::take_signals(const Space& space, nb::handle signals) {
  expect_rows(xs_next_.rows(), xs_.rows(), "x_next");
  const Array<float> given(signals, "signals");
  signals_ = {xs_.rows(),
              static_cast<std::size_t>(space.signal_count()),
              {given.data().begin(), given.data().end()}};
  if (signals_.data.size() != signals_.rows * signals_.columns ||
      (given.dimensions() > 1 && given.shape(0) != signals_.rows)) {
    throw InputError(fmt::format(
        "signals has shape {}; it must have {} row(s) of {}: the reward, then the space's other "
        "signals",
        nb::repr(given.object().attr("shape")).c_str(), signals_.rows, signals_.columns));
  }
  check_finite(signals_.data, "signals");
}

void StepTable::add(int copy, Choice choice, Ending ending) {
  const std::size_t row = steps_.size();
  steps_.push_back(
      {copy,
       {xs_[row], signals_.row(row), xs_next_[row], ending, choice.action, choice.probability}});
}

Turns::Turns(Space space, bool infers_steps)
    : space_(std::move(space)),
      infers_steps_(infers_steps),
      xs_(space_, space_.copies),
      choices_(space_.copies),
      expected_(xs_),
      continues_(space_.copies) {}

Any Turns::act(Actor& actor, nb::handle observations) {
  ObservationTable xs(space_, observations, "x");
  expect_rows(xs.rows(), choices_.size(), "x");
  if (awaits_steps_ && infers_steps_) infer_steps(actor, xs);
  bool follows = !awaits_steps_;
  for (int copy = 0; copy < space_.copies; ++copy) {
    follows = follows && (!continues_[copy] || same_observation(xs[copy], expected_[copy]));
  }
  if (!follows) interrupt(actor);
  for (int copy = 0; copy < space_.copies; ++copy) xs_.set(copy, xs[copy]);
  call_actor([&] { actor.act(xs_.all(), choices_); });
  under_way_ = awaits_steps_ = true;
  if (xs.is_single()) return nb::object(nb::int_(choices_[0].action));
  const Array<std::int64_t> actions({choices_.size()});
  std::ranges::transform(choices_, actions.data().begin(), &Choice::action);
  return actions.object();
}

void Turns::infer_steps(Actor& actor, const ObservationTable& xs_next) {
  const std::vector<float> signals(space_.signal_count());
  std::vector<Step> steps;
  steps.reserve(choices_.size());
  for (int copy = 0; copy < space_.copies; ++copy) {
    steps.push_back(
        {copy, {xs_[copy], signals, xs_next[copy], Ending::continues, choices_[copy].action}});
  }
  deliver(actor, steps);
}

void Turns::learn(Actor& actor, nb::handle signals, nb::handle xs_next, nb::handle terminated,
                  nb::handle truncated) {
  if (!awaits_steps_) throw InputError("learn takes what came of the last actions; call act first");
  if (!xs_next.is_none()) {
    return deliver(
        actor, StepTable(space_, xs_, choices_, signals, xs_next, terminated, truncated).steps());
  }
  if (!nb::isinstance(signals, result_type("Steps"))) {
    throw InputError("learn takes the result of Environment.step, or signals and x_next");
  }
  StepTable table(space_, signals);
  int last = -1;
  for (const auto& [copy, transition] : table.steps()) {
    if (copy <= last || copy >= space_.copies || transition.action != choices_[copy].action ||
        !same_observation(transition.x, xs_[copy])) {
      throw InputError("these steps did not come of the last call to act");
    }
    last = copy;
  }
  deliver(actor, table.steps());
}

void Turns::deliver(Actor& actor, std::span<Step> steps) {
  for (auto& [copy, transition] : steps) {
    transition.behaviour = choices_[copy].probability;
    continues_[copy] = transition.ending == Ending::continues;
    expected_.set(copy, transition.x_next);
  }
  awaits_steps_ = false;
  call_actor([&] { actor.learn(steps); });
}

void Turns::interrupt(Actor& actor) {
  call_actor([&] { actor.interrupt(); });
  under_way_ = awaits_steps_ = false;
  continues_.assign(continues_.size(), false);
}

NumpyArray Turns::behaviour() const {
  const Array<float> chances({choices_.size()});
  std::ranges::transform(choices_, chances.data().begin(), &Choice::probability);
  return chances.object();
}

}  // namespace erelong::python
