#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "erelong/base/error.h"
#include "erelong/studies/training.h"

// What every agent must do, as functions that the core's tests and the deep part's both call.

namespace erelong::conformance {

/// An agent in an environment, and how long it must run there to have learned something.
struct Trial {
  AgentRecipe agent;
  EnvironmentRecipe environment;
  int steps;

  [[nodiscard]] Training start(int copies = 1, std::uint64_t seed = 1) const {
    return {agent, environment, copies, seed};
  }
};

/// All that an agent has learned, and nothing of the settings that made it.
inline std::string state_of(const Training& training) {
  Checkpoint state("state");
  training.agent().agent->carry(Fields::writing(state));
  return state.to_bytes();
}

inline std::vector<double> rewards_of(Training& training, const EvaluationOptions& options) {
  std::vector<double> rewards;
  for (const Episode& episode : training.evaluate(options)) {
    rewards.insert(rewards.end(), {episode.discounted_reward, static_cast<double>(episode.length)});
  }
  return rewards;
}

/// A run that is saved, loaded and evaluated on the way ends with the bits of one that is not.
inline void expect_same_bits_after_resuming(const Trial& trial, Catalog& catalog, int copies) {
  Training whole = trial.start(copies);
  const std::string untrained = state_of(whole);
  whole.until(trial.steps);
  EXPECT_FALSE(whole.agent().agent->diverged());
  EXPECT_TRUE(state_of(whole) != untrained);

  Training cut = trial.start(copies);
  for (const int stop : {0, 7, trial.steps * 2 / 3 + 1}) {
    cut.until(stop);
    cut = Training::load(Checkpoint::from_bytes(cut.checkpoint().to_bytes()), catalog);
  }
  const EvaluationOptions brief{.episodes = 2, .longest_episode = 10};
  EXPECT_EQ(rewards_of(cut, brief), rewards_of(cut, brief));
  cut.until(trial.steps);
  EXPECT_TRUE(cut.checkpoint().to_bytes() == whole.checkpoint().to_bytes());
}

/// Spends a step on each restart, as Gymnasium's vector environments do by default.
class SlowToRestart final : public Environment {
 public:
  explicit SlowToRestart(const EnvironmentRecipe& recipe) : Environment(recipe.make(2)->space()) {
    for (int copy = 0; copy < 2; ++copy) copies_.push_back({recipe.make(1)});
  }
  void reset(std::uint64_t seed) override {
    xs_.clear();
    for (Copy& copy : copies_) {
      copy.environment->reset(seed++);
      xs_.push_back(copy.environment->observations()[0]);
    }
  }
  [[nodiscard]] std::span<const Observation> observations() const override { return xs_; }
  std::span<const Step> step(std::span<const Choice> choices) override {
    steps_.clear();
    for (int i = 0; i < 2; ++i) {
      Copy& copy = copies_[i];
      xs_[i] = copy.environment->observations()[0];
      if (std::exchange(copy.ended, false)) continue;
      const Transition& taken = copy.environment->step(choices.subspan(i, 1))[0].transition;
      steps_.push_back({i, taken});
      copy.ended = taken.ending != Ending::continues;
      xs_[i] = taken.x_next;
    }
    return steps_;
  }

 private:
  struct Copy {
    std::unique_ptr<Environment> environment;
    bool ended = false;
  };
  std::vector<Copy> copies_;
  std::vector<Observation> xs_;
  std::vector<Step> steps_;
};

inline void expect_sound_choices_with_idle_copies(const Trial& trial) {
  Training training(trial.agent, std::make_shared<SlowToRestart>(trial.environment), "slow", 1);
  int unsound = 0;
  training.run().on_steps = [&](std::span<const Step> steps) {
    for (const Step& step : steps) {
      unsound +=
          static_cast<int>(!(step.transition.behaviour > 0 && step.transition.behaviour <= 1));
    }
  };
  training.until(trial.steps);
  EXPECT_GT(training.run().episodes(), 1);
  EXPECT_GE(training.run().steps(), trial.steps);
  EXPECT_EQ(unsound, 0);
}

/// Other values for a number, within its range.
inline std::vector<double> other_values(const Option& option) {
  const std::string text = to_string(option);
  const bool whole = std::holds_alternative<int*>(option.field);
  const double value = text == "auto" ? 0.25 : std::stod(text);
  std::vector<double> others;
  for (const double other : {value / 2, value + (whole ? 1 : 0.1), value / 100, 1.0, value * 1e4}) {
    const double near = whole ? std::floor(other) : other;
    const bool fits =
        near > option.range.low || (near == option.range.low && !option.range.excludes_low);
    if (fits && near != value && near <= option.range.high && !(whole && near > 1e4))
      others.push_back(near);
  }
  return others;
}

/// What its policy does on its own task, and on two held-out ones if it takes them.
inline std::vector<float> choices_of(const Training& training) {
  const Agent& agent = *training.agent().agent;
  const Matrix<double>& tasks = agent.space().test_tasks;
  std::vector<float> choices;
  const auto play = [&](const PolicyOptions& options) {
    const std::unique_ptr<Actor> policy = agent.policy(options);
    Run run(*policy, training.environment(), 0);
    run.on_steps = [&](std::span<const Step> steps) {
      const Transition& taken = steps[0].transition;
      choices.insert(choices.end(), {static_cast<float>(taken.action), taken.behaviour});
    };
    run.until(30);
  };
  play({});
  try {
    for (std::size_t i = 0; i < std::min<std::size_t>(tasks.rows, 2); ++i) {
      play({.task = {tasks.row(i).begin(), tasks.row(i).end()}});
    }
  } catch (const InputError&) {
    // It keeps to its own.
  }
  return choices;
}

/// The settings of the agent that hold a number, and for which no other value changes what it
/// learns or does.
inline std::vector<std::string> idle_settings(Trial trial,
                                              const std::vector<std::string>& only = {}) {
  const auto outcome = [](const Trial& tried) {
    Training training = tried.start();
    training.until(tried.steps);
    return std::pair(state_of(training), choices_of(training));
  };
  const auto usual = outcome(trial);
  std::vector<std::string> idle;
  for (const Option& option : trial.agent.options()) {
    const bool wanted = only.empty() || std::ranges::count(only, option.name) > 0;
    if (!wanted || std::holds_alternative<std::string*>(option.field)) continue;
    const auto matters = [&](double value) {
      Trial changed = trial;
      changed.agent.set(option.name, to_string(Option{{}, &value, {}, {}}));
      return outcome(changed) != usual;
    };
    if (!std::ranges::any_of(other_values(option), matters)) idle.emplace_back(option.name);
  }
  return idle;
}

}  // namespace erelong::conformance
