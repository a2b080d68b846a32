#include "studies/conformance.h"

#include <gmock/gmock.h>

namespace erelong::conformance {
namespace {

/// Short episodes: discrete states, vectors, and both again with reward features.
std::vector<Trial> trials_of(const std::string& agent) {
  Catalog catalog = Catalog::built_in();
  std::vector<Trial> trials;
  for (const char* name : {"rooms", "mountain-car", "object-rooms", "axes"}) {
    const Trial trial{catalog.agent(agent), catalog.environment(name).set("time_limit", "25"), 400};
    try {
      std::ignore = trial.start();
      trials.push_back(trial);
    } catch (const InputError&) {
      // An agent may refuse a space, but not all of them.
    }
  }
  EXPECT_FALSE(trials.empty());
  return trials;
}

std::vector<std::string> agent_names() {
  std::vector<std::string> names;
  for (const AgentRecipe& agent : Catalog::built_in().agents) names.push_back(agent.name());
  return names;
}

class EveryAgent : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Catalog, EveryAgent, testing::ValuesIn(agent_names()));

TEST_P(EveryAgent, ResumesToTheBit) {
  Catalog catalog = Catalog::built_in();
  int copies = 1;
  for (const Trial& trial : trials_of(GetParam())) {
    SCOPED_TRACE(trial.environment.name());
    expect_same_bits_after_resuming(trial, catalog, copies);
    copies = 4 - copies;
  }
}

TEST_P(EveryAgent, CopesWithCopiesThatRestartSlowly) {
  expect_sound_choices_with_idle_copies(trials_of(GetParam()).front());
}

TEST_P(EveryAgent, UsesEverySetting) {
  std::vector<std::string> idle;
  // Some settings act only together with another.
  for (const auto& [key, value] :
       {std::pair("", ""), {"task_steps", "200"}, {"depth", "1"}, {"method", "hybrid"}}) {
    for (Trial trial : trials_of(GetParam())) {
      trial.steps = 2000;
      if (std::ranges::count(trial.agent.options(), key, &Option::name) > 0)
        trial.agent.set(key, value);
      idle = idle_settings(trial, idle);
      if (idle.empty()) return;
    }
  }
  EXPECT_THAT(idle, testing::IsEmpty());
}

TEST(EveryEnvironment, ResumesToTheBitAndRefusesABadAction) {
  Catalog catalog = Catalog::built_in();
  for (const EnvironmentRecipe& environment : catalog.environments) {
    SCOPED_TRACE(environment.name());
    const std::unique_ptr<Environment> made = environment.make(1);
    EXPECT_THROW(made->step(std::vector<Choice>{{made->space().actions}}), InputError);
    expect_same_bits_after_resuming({catalog.agent("actor-critic"), environment, 300}, catalog, 2);
  }
}

}  // namespace
}  // namespace erelong::conformance
