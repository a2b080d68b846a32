#include "erelong/exact/finite_mdp.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "erelong/base/error.h"
#include "erelong/base/random.h"
#include "exact/distribution.h"

namespace erelong {
namespace {

constexpr std::int64_t kMaxPairs = std::int64_t{1} << 28;
constexpr std::size_t kMaxSamples = std::size_t{1} << 31;

void check_counts(int states, int actions) {
  if (states < 1 || actions < 1 || std::int64_t{states} * actions > kMaxPairs) {
    throw InputError(fmt::format(
        "the MDP has {} states and {} actions; it needs one of each, and at most {} pairs", states,
        actions, kMaxPairs));
  }
}

void check_rows(const Matrix<double>& table, std::string_view name, std::size_t rows,
                std::string_view each) {
  if (table.columns == 0 || table.data.size() != table.rows * table.columns || table.rows != rows) {
    throw InputError(fmt::format("{} has {} rows of {}; it needs {} rows, one for each {}", name,
                                 table.rows, table.columns, rows, each));
  }
}

Matrix<double> pick_rows(const Matrix<double>& table, std::span<const std::size_t> rows) {
  auto picked = Matrix<double>::zeros(rows.size(), table.columns);
  for (std::size_t i = 0; i < rows.size(); ++i)
    std::ranges::copy(table.row(rows[i]), &picked(i, 0));
  return picked;
}

}  // namespace

FiniteMdp::FiniteMdp(int states, int actions, std::span<const Outcome> outcomes, MdpOptions options)
    : schema_{.observation = states, .features = states, .actions = actions} {
  check_counts(states, actions);
  terminal_.resize(states);
  for (const int state : options.terminal) {
    if (state < 0 || state >= states) {
      throw InputError(
          fmt::format("terminal has the state {}; states run from 0 to {}", state, states - 1));
    }
    terminal_[state] = true;
  }
  const std::vector<std::size_t> kept = set_outcomes(outcomes);
  set_signals(std::move(options.signals), outcomes.size(), kept);
  set_behaviour(std::move(options.behaviour));
  set_features(std::move(options.features));
  set_start(std::move(options.start));
}

FiniteMdp FiniteMdp::dense(int states, int actions, std::span<const double> probabilities,
                           MdpOptions options) {
  check_counts(states, actions);
  const std::size_t size = static_cast<std::size_t>(states) * actions * states;
  if (probabilities.size() != size) {
    throw InputError(fmt::format("transitions has {} numbers; {} states and {} actions need {}",
                                 probabilities.size(), states, actions, size));
  }
  std::vector<Outcome> outcomes;
  std::vector<std::size_t> entries;
  for (std::size_t i = 0; i < size; ++i) {
    if (probabilities[i] == 0) continue;
    const auto pair = static_cast<int>(i / states);
    outcomes.push_back(
        {pair / actions, pair % actions, static_cast<int>(i % states), probabilities[i]});
    entries.push_back(i);
  }
  for (SignalTable& table : options.signals) {
    if (table.per != Per::transition) continue;
    check_rows(table.values, "signals." + table.name, size, "state, action and next state");
    table.values = pick_rows(table.values, entries);
  }
  return {states, actions, outcomes, std::move(options)};
}

std::vector<std::size_t> FiniteMdp::set_outcomes(std::span<const Outcome> given) {
  const auto pair_of = [&](const Outcome& outcome) {
    return static_cast<std::size_t>(outcome.state) * actions() + outcome.action;
  };
  const auto happens = [&](const Outcome& outcome) {
    return outcome.probability != 0 && !terminal(outcome.state);
  };
  offsets_.resize(static_cast<std::size_t>(states()) * actions() + 1);
  for (std::size_t i = 0; i < given.size(); ++i) {
    const auto [state, action, state_next, probability] = given[i];
    if (std::min({state, action, state_next}) < 0 || std::max(state, state_next) >= states() ||
        action >= actions()) {
      throw InputError(fmt::format(
          "transition {} goes from state {} by action {} to state {}; states run from 0 to {} and "
          "actions from 0 to {}",
          i, state, action, state_next, states() - 1, actions() - 1));
    }
    if (happens(given[i])) ++offsets_[pair_of(given[i])];
  }
  std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
  std::vector<std::size_t> kept(offsets_.back());
  for (std::size_t i = given.size(); i-- > 0;) {
    if (happens(given[i])) kept[--offsets_[pair_of(given[i])]] = i;
  }

  outcomes_.reserve(kept.size());
  for (const std::size_t i : kept) outcomes_.push_back(given[i]);
  std::vector<double> probabilities;
  for (int state = 0; state < states(); ++state) {
    for (int action = 0; action < actions() && !terminal(state); ++action) {
      const auto own = std::span(outcomes_).subspan(
          first(state, action), first(state, action + 1) - first(state, action));
      if (own.empty()) {
        throw InputError(fmt::format(
            "state {} has no transition for action {}; add one, or list the state in `terminal`",
            state, action));
      }
      probabilities.resize(own.size());
      std::ranges::transform(own, probabilities.begin(), &Outcome::probability);
      exact::normalise(probabilities,
                       [&] { return fmt::format("P(· | state {}, action {})", state, action); });
      for (std::size_t i = 0; i < own.size(); ++i) own[i].probability = probabilities[i];
    }
  }
  return kept;
}

void FiniteMdp::set_signals(std::vector<SignalTable> tables, std::size_t given,
                            std::span<const std::size_t> kept) {
  tables_ = std::move(tables);
  std::vector<Channel> arrivals;
  for (SignalTable& table : tables_) {
    const std::string name = "signals." + table.name;
    const auto width = static_cast<int>(table.values.columns);
    schema_.signals.emplace_back(table.name, width);
    if (table.per == Per::state) {
      check_rows(table.values, name, states(), "state");
      arrivals.emplace_back(table.name + "_next", width);
    } else if (table.per == Per::action) {
      check_rows(table.values, name, offsets_.size() - 1, "state and action");
    } else {
      check_rows(table.values, name, given, "transition");
      table.values = pick_rows(table.values, kept);
    }
  }
  schema_.signals.insert(schema_.signals.end(), arrivals.begin(), arrivals.end());
  // A Plan also refuses names that repeat.
  signals_ = Plan({}, schema_).signals();
}

void FiniteMdp::set_behaviour(Matrix<double> behaviour) {
  behaviour_ = std::move(behaviour);
  if (behaviour_ == Matrix<double>{}) {
    behaviour_ = Matrix<double>::zeros(states(), actions());
    std::ranges::fill(behaviour_.data, 1.0 / actions());
  }
  check_rows(behaviour_, "behaviour", states(), "state");
  if (std::cmp_not_equal(behaviour_.columns, actions())) {
    throw InputError(fmt::format("behaviour has {} columns; it needs {}, one for each action",
                                 behaviour_.columns, actions()));
  }
  for (int state = 0; state < states(); ++state) {
    if (terminal(state)) continue;
    exact::normalise(behaviour_.row(state), [&] { return fmt::format("behaviour[{}]", state); });
  }
}

void FiniteMdp::set_features(Matrix<double> features) {
  if (features == Matrix<double>{}) return;
  check_rows(features, "features", states(), "state");
  for (std::size_t i = 0; i < features.data.size(); ++i) {
    if (std::isfinite(features.data[i])) continue;
    throw InputError(fmt::format("features[{}, {}] is {}; it must be finite", i / features.columns,
                                 i % features.columns, features.data[i]));
  }
  schema_.features = static_cast<int>(features.columns);
  features_ = std::move(features);
}

void FiniteMdp::set_start(std::vector<double> start) {
  const auto live = static_cast<double>(std::count(terminal_.begin(), terminal_.end(), false));
  if (live == 0) throw InputError("every state is terminal; an episode needs one to start from");
  start_ = std::move(start);
  if (start_.empty()) {
    for (int state = 0; state < states(); ++state) start_.push_back(terminal(state) ? 0 : 1 / live);
  }
  if (std::ssize(start_) != states()) {
    throw InputError(fmt::format("start has {} probabilities; it needs {}, one for each state",
                                 start_.size(), states()));
  }
  exact::normalise(start_, [] { return "start"; });
  for (int state = 0; state < states(); ++state) {
    if (start_[state] == 0 || !terminal(state)) continue;
    throw InputError(fmt::format("start[{}] is {}, but that state is terminal; make it 0", state,
                                 start_[state]));
  }
}

void FiniteMdp::read_signals(std::size_t outcome, std::span<double> signals) const {
  const auto [state, action, state_next, probability] = outcomes_[outcome];
  auto out = signals.begin();
  for (const SignalTable& table : tables_) {
    std::size_t row = outcome;
    if (table.per == Per::state) row = state;
    if (table.per == Per::action) row = static_cast<std::size_t>(state) * actions() + action;
    out = std::ranges::copy(table.values.row(row), out).out;
  }
  for (const SignalTable& table : tables_) {
    if (table.per == Per::state) out = std::ranges::copy(table.values.row(state_next), out).out;
  }
}

Experience FiniteMdp::sample(std::size_t steps, std::uint64_t seed,
                             std::optional<int> time_limit) const {
  if (time_limit && *time_limit < 1) {
    throw InputError(fmt::format("time_limit is {}; it must be at least 1", *time_limit));
  }
  if (const std::size_t most = kMaxSamples / (signals_ + 4); steps > most) {
    throw InputError(fmt::format("steps is {}; draw at most {} at a time", steps, most));
  }
  Random random(seed);
  // Running sums make a short episode cheap however many states it might start from.
  std::vector<double> starts(start_.size());
  std::partial_sum(start_.begin(), start_.end(), starts.begin());

  Experience drawn;
  drawn.signals = Matrix<float>::zeros(steps, signals_);
  std::vector<double> signals(signals_);
  std::vector<double> probabilities;
  int state = 0;
  std::int64_t age = 0;
  for (std::size_t step = 0; step < steps; ++step) {
    if (age == 0) {
      const double point = random.uniform() * starts.back();
      state = static_cast<int>(std::ranges::upper_bound(starts, point) - starts.begin());
    }
    const int action = random.choice(behaviour_.row(state));
    probabilities.clear();
    for (std::size_t i = first(state, action); i < first(state, action + 1); ++i) {
      probabilities.push_back(outcomes_[i].probability);
    }
    const std::size_t outcome = first(state, action) + random.choice(probabilities);
    const int state_next = outcomes_[outcome].state_next;
    Ending ending = ++age == time_limit ? Ending::truncated : Ending::continues;
    if (terminal(state_next)) ending = Ending::terminates;

    drawn.states.push_back(state);
    drawn.actions.push_back(action);
    drawn.behaviour.push_back(static_cast<float>(behaviour_(state, action)));
    read_signals(outcome, signals);
    std::ranges::copy(signals, drawn.signals.row(step).begin());
    drawn.states_next.push_back(state_next);
    drawn.endings.push_back(ending);

    state = state_next;
    if (ending != Ending::continues) age = 0;
  }
  return drawn;
}

}  // namespace erelong
