#include <gmock/gmock.h>

#include <cmath>
#include <thread>

#include "erelong/agents/behaviour.h"
#include "erelong/deep/catalog.h"
#include "erelong/deep/reacher.h"
#include "erelong/deep/sfdqn.h"
#include "erelong/envs/axes.h"
#include "erelong/envs/simulation.h"
#include "studies/conformance.h"
#include "studies/deep/entries.h"

namespace erelong {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr double kDiscount = 0.8;

/// States 0 to 4 in a row. Either end terminates, and φ says which was reached.
class Corridor final : public Dynamics {
 public:
  [[nodiscard]] int state_size() const override { return 1; }
  void start(std::span<double> state, Random& random) const override {
    state[0] = 1 + random.below(3);
  }
  bool step(std::span<double> state, int action, std::span<float> signals,
            Random& /*random*/) const override {
    state[0] += 2 * action - 1;
    signals[1] = state[0] == 0 ? 1 : 0;
    signals[2] = signals[0] = state[0] == 4 ? 1 : 0;
    return signals[1] + signals[2] > 0;
  }
};

Space corridor() {
  Space space;
  space.actions = 2;
  space.states = 5;
  space.signals.emplace_back("phi", 2);
  space.discount = kDiscount;
  space.training_tasks = {2, 2, {1, 0, 0, 1}};
  space.test_tasks = {1, 2, {-1, -2}};
  space.dynamics = std::make_shared<Corridor>();
  return space;
}

/// Random actions. Half of the episodes are truncated, and must still bootstrap.
Tape random_tape(const Space& space, int steps) {
  Simulation environment(space, 2);
  Behaviour behaviour(space.actions, 1);
  Tape tape(space);
  Run run(behaviour, environment, 1);
  run.on_steps = [&](std::span<const Step> taken) { tape.push(taken[0].transition); };
  run.until(steps);
  return tape;
}

template <class Settings>
std::unique_ptr<ReplayAgent> trained_on(const Space& space, const Tape& tape,
                                        std::string_view changes = "") {
  Settings settings;
  parse_options("", settings.options(),
                "width=16, step_size=0.01, decay_updates=1000, target_interval=25, weight_decay=0");
  parse_options("", settings.options(), changes);
  auto agent = settings.make(space, 1);
  agent->learn_from(tape, settings.decay_updates);
  return agent;
}

/// The world is deterministic, so only Adam's last small steps are left as error.
constexpr float kConverged = 0.01F;

TEST(Sfdqn, LearnsTheExactSuccessorFeaturesOfEachTasksBestPolicy) {
  const Space space = corridor();
  // For state 1: policies × actions × features.
  const std::vector<float> exact = {1, 0, 0.64F, 0, 1, 0, 0, 0.64F};
  for (const char* changes : {"", "next_action=gpi", "standardize=0, clip=0, shared_head=0"}) {
    const auto library = trained_on<Sfdqn>(space, random_tape(space, 200), changes);
    const auto reader = library->library();
    const std::span<const float> psi = reader->psi(std::vector{1.0F});
    EXPECT_THAT(std::vector(psi.begin(), psi.end()),
                testing::Pointwise(testing::FloatNear(kConverged), exact))
        << changes;
  }
}

int action_in(const Agent& agent, int state, std::vector<double> task) {
  const std::vector<Observation> xs = {std::span(&state, 1)};
  Choice choice;
  agent.policy({.task = std::move(task)})->act(xs, {&choice, 1});
  return choice.action;
}

TEST(Sfdqn, GpiTakesTheBetterEndForANewTask) {
  const auto agent = trained_on<Sfdqn>(corridor(), random_tape(corridor(), 200));
  EXPECT_EQ(action_in(*agent, 1, {1, 1.2}), 0);
  EXPECT_EQ(action_in(*agent, 1, {1, 2}), 1);
  EXPECT_EQ(action_in(*agent, 3, {2, 1}), 0);
  EXPECT_EQ(trained_on<Sfdqn>(corridor(), Tape(corridor()), "single=1")->library()->policies(), 1);
}

TEST(Sfdqn, ANewTaskStartsFromTheLastOnesNetwork) {
  Sfdqn settings;
  settings.practice.task_steps = 50;
  const auto agent = settings.make(corridor(), 1);
  agent->learn_from(random_tape(corridor(), 49), 20);
  const auto library = agent->library();
  EXPECT_EQ(library->policies(), 1);
  agent->learn_from(random_tape(corridor(), 1), 0);
  const std::span<const float> psi = library->psi(std::vector{2.0F});
  ASSERT_EQ(psi.size(), 8);
  EXPECT_TRUE(std::ranges::equal(psi.first(4), psi.last(4)));
}

TEST(Sfdqn, LearnsOnFeaturesThatAFunctionGives) {
  const Dataset data = with_features(corridor(), random_tape(corridor(), 200), {1, 1, {1}},
                                     [](const Transition& transition, std::span<float> phi) {
                                       phi[0] = transition.x_next.indexes[0] == 0 ? 3 : 0;
                                     });
  const auto agent = trained_on<Sfdqn>(data.space, data.tape);
  EXPECT_NEAR(agent->library()->psi(std::vector{3.0F})[0], 3 * kDiscount * kDiscount,
              3 * kConverged);
}

TEST(Sfdqn, RefusesBadInputAndReportsDivergence) {
  const Space arm = Reacher().make(1)->space();
  const auto agent = Sfdqn().make(arm, 1);
  EXPECT_THROW(agent->learn_from(random_tape(corridor(), 5), 1), InputError);
  for (const char* bad :
       {"next_action=best", "activation=sine", "device=tpu", "width=16384, layers=8"}) {
    EXPECT_THROW(AgentRecipe(Sfdqn()).parse(bad).make(arm, 1), InputError) << bad;
  }
  const auto wild = trained_on<Sfdqn>(arm, random_tape(arm, 50), "step_size=1e30");
  EXPECT_TRUE(wild->diverged());
  Simulation environment(arm, 5);
  EXPECT_EQ(evaluate(*wild, environment, {.episodes = 1}).size(), 1);
}

TEST(RelabelledDqn, LearnsTheTestTasksThatItWasToldAndNoOthers) {
  const auto agent = trained_on<RelabelledDqn>(corridor(), random_tape(corridor(), 200));
  const auto library = agent->library();
  // In state 1, for each action: two training tasks, the test task, and the environment's reward.
  // The test task is best solved by never ending.
  const std::vector<float> exact = {1, 0, -1, 0, 0.64F, 0.64F, 0, 0.64F};
  const std::span<const float> values = library->psi(std::vector{1.0F});
  EXPECT_THAT(std::vector(values.begin(), values.end()),
              testing::Pointwise(testing::FloatNear(kConverged), exact));
  EXPECT_EQ(action_in(*agent, 3, {-1, -2}), 0);
  EXPECT_THAT(
      [&] {
        action_in(*agent, 1, {1, 1});
      },
      ThrowsMessage<InputError>(HasSubstr("sfdqn takes any task")));
}

Catalog whole_catalog() {
  Catalog catalog = Catalog::built_in();
  add_deep(catalog);
  return catalog;
}

TEST(ReplayAgents, ConformOnVectorsAndImages) {
  Catalog catalog = whole_catalog();
  for (const char* name : {"sfdqn", "relabelled-dqn"}) {
    SCOPED_TRACE(name);
    const AgentRecipe agent =
        catalog.agent(name).parse("width=8, channels=2, batch=4, target_interval=20, replay=60");
    const conformance::Trial arm{agent, Reacher(), 100};
    const conformance::Trial pixels{agent, catalog.environment("axes").set("observation", "pixels"),
                                    50};
    conformance::expect_same_bits_after_resuming(arm, catalog, 3);
    conformance::expect_same_bits_after_resuming(pixels, catalog, 1);
    conformance::expect_sound_choices_with_idle_copies(arm);
    // Unscaled outputs start near 0, which is above every sum of the arm's features.
    conformance::Trial unscaled = arm;
    unscaled.agent.set("standardize", "0");
    EXPECT_THAT(conformance::idle_settings(unscaled), testing::ElementsAre("channels"));
    EXPECT_THAT(conformance::idle_settings(pixels, {"channels"}), testing::IsEmpty());
  }
}

TEST(ReplayAgents, ThreadsDoNotChangeTheBits) {
  const auto state = [] {
    Training training(Sfdqn(), Reacher(), 1, 1);
    training.until(150);
    return conformance::state_of(training);
  };
  std::string other;
  std::thread thread([&] { other = state(); });
  const std::string own = state();
  thread.join();
  EXPECT_TRUE(own == other);
}

TEST(Reacher, FeaturesAreTheFingertipsDistancesOnArrival) {
  const Space space = Reacher().make(1)->space();
  std::vector<double> state(4);
  std::vector<float> signals(13);
  std::vector<float> seen(6);
  std::vector<double> recovered(4);
  Random random(1);
  space.dynamics->start(state, random);
  for (int t = 0; t < 300; ++t) {
    space.dynamics->step(state, t / 20 % 9, signals, random);
    const double x = 0.12 * (std::cos(state[0]) + std::cos(state[0] + state[1]));
    const double y = 0.12 * (std::sin(state[0]) + std::sin(state[0] + state[1]));
    for (int i = 0; i < 12; ++i) {
      ASSERT_NEAR(-signals[1 + i],
                  std::hypot(x - Reacher::kTargets[i][0], y - Reacher::kTargets[i][1]), 1e-7);
    }
    space.dynamics->observe(state, seen);
    ASSERT_TRUE(space.dynamics->recover(seen, recovered));
    ASSERT_NEAR(std::sin((recovered[0] - state[0]) / 2), 0, 1e-6);
    for (int i = 1; i < 4; ++i) ASSERT_NEAR(recovered[i], state[i], 1e-6);
    for (int i = 0; i < 6; ++i) ASSERT_LE(std::abs(seen[i]), space.high[i]);
  }
}

TEST(Reacher, StopsAtItsGoalOnlyWhenAsked) {
  for (const int stops : {0, 1}) {
    const Space space = Reacher{.goal = 4, .stop_at_goal = stops}.make(1)->space();
    // At rest, with the fingertip on (0.22, 0).
    const double angle = std::acos(0.11 / 0.12);
    std::vector<double> state = {-angle, 2 * angle, 0, 0};
    std::vector<float> signals(13);
    Random random(1);
    EXPECT_EQ(space.dynamics->step(state, 4, signals, random), stops == 1);
    EXPECT_NEAR(signals[0], 0, 1e-7);
  }
}

TEST(DeepCatalog, TheCoreNamesTheInstallCommandForExactlyItsEntries) {
  Catalog deep;
  add_deep(deep);
  Catalog core = Catalog::built_in();
  const auto says_so = ThrowsMessage<InputError>(HasSubstr("pip install . ./deep"));
  for (const auto& entry : deep.environments)
    EXPECT_THAT([&] { core.environment(entry.name()); }, says_so);
  for (const auto& entry : deep.agents) EXPECT_THAT([&] { core.agent(entry.name()); }, says_so);
  for (const auto& entry : deep.studies) EXPECT_THAT([&] { core.study(entry.name()); }, says_so);
  EXPECT_EQ(std::size(kDeepEntries),
            deep.environments.size() + deep.agents.size() + deep.studies.size());
}

}  // namespace
}  // namespace erelong
