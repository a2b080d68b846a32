#include "erelong/agents/option_models.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "erelong/agents/horde_feed.h"
#include "erelong/base/error.h"
#include "erelong/exact/solve.h"
#include "erelong/linear/features.h"

namespace erelong {
namespace {

void check_model_size(std::size_t options, int features) {
  const double numbers = 2.0 * static_cast<double>(options) * features * features;
  if (numbers > OptionModels::kMostNumbers) {
    throw InputError(
        fmt::format("the models of {} options over {} features would hold {:.3g} numbers, and the "
                    "limit is {:.3g}; use fewer features, or learn option values instead",
                    options, features, numbers, OptionModels::kMostNumbers));
  }
}

bool codes_each_state_alone(const FeatureMap& map) {
  if (map.input() == FeatureMap::Input::features) return true;
  if (map.input() != FeatureMap::Input::state || map.size() != map.inputs()) return false;
  FeatureBuffer buffer = map.buffer();
  std::vector<float> dense(map.size());
  for (std::int32_t state = 0; state < map.inputs(); ++state) {
    std::ranges::fill(dense, 0.0F);
    spread(map.encode(std::array{state}, {}, buffer), dense.data());
    if (dense[state] != 1 || std::ranges::count(dense, 0.0F) != map.size() - 1) return false;
  }
  return true;
}

void check_goal_state(const FeatureMap& map, int state) {
  if (!codes_each_state_alone(map)) {
    throw InputError(
        fmt::format("a terminal state needs one-hot features, and these are {}; give a reward over "
                    "them instead",
                    to_string(map)));
  }
  if (state < 0 || state >= map.size()) {
    throw InputError(fmt::format("state is {}; it must lie in [0, {}]", state, map.size() - 1));
  }
}

/// Takes out of each row what the option would still gain after it first passed through `state`.
void cut_model_at(OptionModel& model, std::size_t state, double discount) {
  const auto visits = [&](std::size_t from) {
    const double going_on = discount * model.arrivals(from, state) - model.transition(from, state);
    return (from == state ? 1 : 0) + going_on;
  };
  // Every visit but the first is one that a start in `state` would count too.
  const double repeats = visits(state);
  const auto cut = [&](std::size_t from) {
    const double passes = visits(from) / repeats;
    model.reward[from] -= passes * model.reward[state];
    for (Matrix<double>* table : {&model.transition, &model.arrivals}) {
      for (std::size_t to = 0; to < table->columns; ++to) {
        (*table)(from, to) -= passes * (*table)(state, to);
      }
    }
  };
  for (std::size_t from = 0; from < model.reward.size(); ++from) {
    if (from != state) cut(from);
  }
  cut(state);
  for (std::size_t from = 0; from < model.reward.size(); ++from) model.transition(from, state) = 0;
}

}  // namespace

std::vector<questions::Option> primitive_options(int actions) {
  if (actions < 1) throw InputError(fmt::format("actions is {}; it must be at least 1", actions));
  std::vector<questions::Option> options;
  options.reserve(actions);
  for (int chosen = 0; chosen < actions; ++chosen) {
    options.push_back({fmt::format("action {}", chosen), one_hot(chosen, actions), 1});
  }
  return options;
}

void OptionModels::check() const {
  if (options.empty()) throw InputError("options is empty; models need at least one");
  const std::size_t size = features.size();
  const auto fits = [&](const Matrix<double>& table) {
    return table.rows == size && table.columns == size && table.data.size() == size * size;
  };
  for (const OptionModel& model : options) {
    if (model.reward.size() != size || !fits(model.transition) || !fits(model.arrivals)) {
      throw InputError(
          fmt::format("the model of {0} must hold {1} rewards and two tables of {1} x "
                      "{1}, one row and column for each feature",
                      model.name, size));
    }
  }
}

OptionModels OptionModels::with_reward(std::span<const double> weights) const {
  check();
  if (std::ssize(weights) != features.size() ||
      !std::ranges::all_of(weights, [](double weight) { return std::isfinite(weight); })) {
    throw InputError(fmt::format("a reward needs {} finite weights, one for each feature; got {}",
                                 features.size(), weights.size()));
  }
  OptionModels changed = *this;
  for (OptionModel& model : changed.options) {
    for (std::size_t from = 0; from < weights.size(); ++from) {
      model.reward[from] =
          std::inner_product(weights.begin(), weights.end(), model.arrivals.row(from).begin(), 0.0);
    }
  }
  return changed;
}

OptionModels OptionModels::with_terminal(int state) const {
  check();
  check_goal_state(features, state);
  OptionModels changed = *this;
  for (OptionModel& model : changed.options) cut_model_at(model, state, discount);
  return changed;
}

OptionModels OptionModels::with_goal(int state) const {
  check_goal_state(features, state);
  std::vector<double> weights(features.size());
  weights[state] = 1;
  return with_reward(weights).with_terminal(state);
}

std::vector<Gvf> option_model_questions(const std::vector<questions::Option>& options,
                                        const Signal& reward, double discount, const Signal& of) {
  if (options.empty()) throw InputError("options is empty; models need at least one");
  // Features do not show that a state is terminal, but every answer there is exactly zero.
  const Gvf alive{"option_models.alive", 1, 0};
  const Signal while_alive = of * (value(alive.name) != 0);
  std::vector<Gvf> gvfs;
  for (const questions::Option& option : options) {
    gvfs.insert(
        gvfs.end(),
        {questions::option_reward(option.name + ".reward", option, reward, discount),
         questions::option_transition(option.name + ".transition", option, discount, while_alive),
         questions::option_reward(option.name + ".arrivals", option, next(of), discount)});
  }
  gvfs.push_back(alive);
  return gvfs;
}

Horde make_option_horde(const std::vector<questions::Option>& options, const Space& space,
                        std::optional<Rule> rule) {
  check_model_size(options.size(), features_of(space).size());
  return make_horde(option_model_questions(options, signal(0), space.discount), space, rule,
                    /*fixed_behaviour=*/true);
}

OptionModels learned_models(const Horde& horde, const std::vector<questions::Option>& options,
                            double discount) {
  check_model_size(options.size(), horde.features().size());
  const auto read = [&](const std::string& name) {
    const Matrix<float> weights = horde.weights(name);
    return Matrix<double>{
        weights.rows, weights.columns, {weights.data.begin(), weights.data.end()}};
  };
  OptionModels models{horde.features(), discount, {}};
  for (const questions::Option& option : options) {
    models.options.push_back({option.name, read(option.name + ".reward").data,
                              read(option.name + ".transition"), read(option.name + ".arrivals")});
  }
  models.check();
  return models;
}

OptionModels exact_models(const FiniteMdp& mdp, const std::vector<questions::Option>& options,
                          const Signal& reward, double discount) {
  check_model_size(options.size(), mdp.states());
  std::vector<Answer> answers =
      solve(mdp, option_model_questions(options, reward, discount, observation()));
  OptionModels models{OneHot{mdp.states()}, discount, {}};
  for (std::size_t i = 0; i < options.size(); ++i) {
    models.options.push_back({options[i].name, std::move(answers[3 * i].v.data),
                              std::move(answers[3 * i + 1].v), std::move(answers[3 * i + 2].v)});
  }
  models.check();
  return models;
}

}  // namespace erelong
