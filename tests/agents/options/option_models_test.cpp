#include "erelong/agents/option_models.h"

#include <array>
#include <cmath>

#include "erelong/agents/behaviour.h"
#include "erelong/agents/evaluate.h"
#include "erelong/agents/horde_feed.h"
#include "erelong/agents/option_planning.h"
#include "erelong/envs/finite.h"
#include "erelong/envs/grid_world.h"
#include "erelong/envs/hallway_options.h"
#include "erelong/exact/solve.h"
#include "erelong/linear/features.h"
#include "exact/problems.h"

namespace erelong {
namespace {

constexpr int kStates = 6;
constexpr double kDiscount = 0.9;

/// For `random_mdp`: policies and terminations that are neither uniform nor certain.
std::vector<questions::Option> wandering_options() {
  return {
      {"first", constant({0.6, 0.3, 0.1}), by_state({0.1, 0.5, 0, 1, 0.3, 0.2})},
      {"second", softmax(constant({0, 0.2, 0.4}) * state()), by_state({1, 0, 0.4, 0.2, 0.6, 0})}};
}

OptionModels wandering_models(const FiniteMdp& mdp, const Signal& reward = signal(0)) {
  return exact_models(mdp, wandering_options(), reward, kDiscount);
}

Horde walk(const FiniteMdp& mdp, const std::vector<Gvf>& gvfs, const Rule& rule, int steps) {
  FiniteEnvironment environment(mdp, {.discount = kDiscount, .time_limit = 20});
  Horde horde = make_horde(gvfs, environment.space(), rule);
  HordeFeed feed(horde, environment.space());
  Behaviour behaviour(environment, 1);
  Run run(behaviour, environment, 1);
  run.on_steps = std::ref(feed);
  run.until(steps);
  return horde;
}

OptionModels learn_models(const FiniteMdp& mdp) {
  const auto gvfs = option_model_questions(wandering_options(), signal(0), kDiscount);
  const Horde horde = walk(mdp, gvfs, Lstd{.trace_decay = 0, .ridge = 1e-3}, 40'000);
  return learned_models(horde, wandering_options(), kDiscount);
}

void expect_same_models(const OptionModels& found, const OptionModels& expected, double tolerance) {
  for (std::size_t i = 0; i < expected.options.size(); ++i) {
    EXPECT_THAT(found.options[i].reward, near(expected.options[i].reward, tolerance));
    EXPECT_THAT(found.options[i].arrivals.data, near(expected.options[i].arrivals.data, tolerance));
    EXPECT_THAT(found.options[i].transition.data,
                near(expected.options[i].transition.data, tolerance));
  }
}

GridWorld two_rooms(const std::string& goal) {
  return {.map = "...#...\n.......\n...#...\n", .slip = 0.2, .goal = goal, .discount = kDiscount};
}

std::vector<questions::Option> with_actions(std::vector<questions::Option> options) {
  for (const questions::Option& each : primitive_options(4)) options.push_back(each);
  return options;
}

// Each state is left about 8,000 times, so a sum of a few rewards of unit variance is good to 0.03.
constexpr double kSamplingError = 0.08;

TEST(OptionModels, OneHordeLearnsThemAllOffPolicy) {
  const FiniteMdp mdp = random_mdp(kStates, {.terminal = {3}});
  expect_same_models(learn_models(mdp), wandering_models(mdp), kSamplingError);
}

TEST(OptionModels, TheHordeLearnsOptionValuesByProposition2) {
  const FiniteMdp mdp = random_mdp(kStates, {.terminal = {3}});
  const auto gvfs = questions::option_values(wandering_options(), signal(0), kDiscount);
  const Horde horde = walk(mdp, gvfs, Td{.step_size = 0.002, .trace_decay = 0}, 100'000);
  const std::vector<Answer> exact = solve(mdp, gvfs);
  for (std::size_t i = 0; i < gvfs.size(); ++i) {
    const std::vector<float> learned = horde.weights(gvfs[i].name).data;
    EXPECT_THAT(std::vector<double>(learned.begin(), learned.end()), near(exact[i].v.data, 0.15));
  }
}

TEST(OptionModels, PlanningFindsTheValuesOfProposition2) {
  const FiniteMdp mdp = random_mdp(kStates, {.terminal = {3}});
  const OptionPlan plan = plan_with(wandering_models(mdp), {.tolerance = 1e-12});
  const auto exact =
      solve(mdp, questions::option_values(wandering_options(), signal(0), kDiscount));
  EXPECT_TRUE(plan.settled);
  for (int s = 0; s < kStates; ++s) {
    for (int i = 0; i < 2; ++i) EXPECT_NEAR(plan.option_values(s, i), exact[i].v(s, 0), 1e-8);
  }
}

TEST(OptionModels, ANewRewardNeedsNoNewModel) {
  const FiniteMdp mdp = random_mdp(kStates, {.terminal = {3}});
  const std::vector<double> pay = {1, -2, 0.5, 3, 0, -1};
  expect_same_models(wandering_models(mdp).with_reward(pay),
                     wandering_models(mdp, next(by_state(pay))), 1e-10);
}

TEST(OptionModels, NewTerminalStatesNeedNoNewModel) {
  const OptionModels open = wandering_models(random_mdp(kStates));
  const OptionModels ended = wandering_models(random_mdp(kStates, {.terminal = {1, 4}}));
  const OptionModels cut = open.with_terminal(4).with_terminal(1);
  EXPECT_THAT(plan_with(cut).option_values.data, near(plan_with(ended).option_values.data, 1e-7));
  expect_same_models(cut, ended, 1e-10);
}

TEST(OptionModels, PlanningOverLinearFeaturesGivesTerminalStatesNoValue) {
  // Five features span the five states that go on, and the terminal one looks like two of them.
  const Matrix<double> features{kStates, 5, {1, 1, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 1, 0,
                                             1, 1, 1, 1, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 2}};
  const FiniteMdp mdp = random_mdp(kStates, {.terminal = {3}, .features = features});
  const std::array<std::int32_t, 5> states{0, 1, 2, 4, 5};
  std::vector<Observation> anchors;
  for (const std::int32_t& each : states) anchors.emplace_back(std::span(&each, 1));
  const OptionPlan plan = plan_with(learn_models(mdp), {.anchors = anchors});
  const OptionPlan truth = plan_with(wandering_models(mdp));
  EXPECT_TRUE(plan.settled);
  for (const int s : states) {
    double found = 0;
    for (int k = 0; k < 5; ++k) found += features(s, k) * plan.values[k];
    EXPECT_NEAR(found, truth.values[s], 2 * kSamplingError) << s;
  }
}

TEST(OptionModels, PlanningSaysWhenItDoesNotSettle) {
  const OptionModels growing{OneHot{1}, 1, {{"double", {1}, {1, 1, {2}}, {1, 1, {1}}}}};
  const OptionPlan plan = plan_with(growing);
  EXPECT_FALSE(plan.settled);
  EXPECT_LT(plan.sweeps, PlanningOptions{}.most_sweeps);
}

TEST(HallwayOptions, EachEndsAtItsHallwayFromAllOfItsRoom) {
  FourRooms rooms;
  rooms.goal = "none";
  rooms.slip = 0;
  const GridMap map = rooms.grid_map();
  const OptionModels models = exact_models(rooms.mdp(), hallway_options(map), 0, kDiscount);
  ASSERT_EQ(models.options.size(), 8);
  EXPECT_EQ(models.options.front().name, "room 0 to 2:5");
  auto model = models.options.begin();
  for (const GridMap::Room& room : map.rooms()) {
    for (const int hallway : room.hallways) {
      const int target = map.hallways()[hallway].states.front();
      const GridMap::Cell to = map.cell(target);
      for (const int from : room.states) {
        const GridMap::Cell at = map.cell(from);
        const int moves = std::abs(at.row - to.row) + std::abs(at.column - to.column);
        EXPECT_NEAR(model->transition(from, target), std::pow(kDiscount, moves), 1e-10);
      }
      ++model;
    }
  }
}

TEST(HallwayOptions, SaveSweepsAndKeepTheOptimalValues) {
  const GridMap map = two_rooms("none").grid_map();
  const auto plan_over = [&](const std::vector<questions::Option>& options, int sweeps) {
    const OptionModels models = exact_models(two_rooms("none").mdp(), options, 0, kDiscount);
    return plan_with(models.with_goal(map.state({0, 4})), {.most_sweeps = sweeps}).values;
  };
  const auto optimal = solve(two_rooms("0:4").mdp(), {{"best", signal(0), kDiscount, greedy()}});
  EXPECT_THAT(plan_over(with_actions(hallway_options(map)), 1000), near(optimal[0].v.data, 1e-6));
  EXPECT_GT(plan_over(with_actions(hallway_options(map)), 3)[0], 0.5 * optimal[0].v(0, 0));
  EXPECT_EQ(plan_over(primitive_options(4), 3)[0], 0);
}

TEST(OptionPlanner, LearnsAGoodPolicyAndResumes) {
  const GridWorld world = two_rooms("0:6");
  const OptionPlanner settings{.repertoire = with_actions(hallway_options(world.grid_map()))};
  const auto environment = world.make(2);
  const auto agent = settings.make(environment->space(), 0);
  erelong::Run run(*agent, *environment, 0);
  run.until(8'000);

  std::vector<double> policy(4 * environment->space().states);
  for (std::int32_t s = 0; s < environment->space().states; ++s) {
    ASSERT_TRUE(agent->probabilities(std::array{s}, std::span(policy).subspan(4 * s, 4)));
  }
  const auto answers = solve(world.mdp(), {{"ours", signal(0), kDiscount, by_state(policy, 4)},
                                           {"best", signal(0), kDiscount, greedy()}});
  EXPECT_GT(answers[0].v(0, 0), 0.8 * answers[1].v(0, 0));

  Checkpoint checkpoint("agent");
  agent->carry(Fields::writing(checkpoint));
  const auto twin = settings.make(environment->space(), 5);
  twin->carry(Fields::reading(checkpoint));
  for (Agent* each : {agent.get(), twin.get()}) erelong::Run(*each, *environment, 1).until(1'000);
  EXPECT_EQ(twin->beliefs(std::array{0})[0].value, agent->beliefs(std::array{0})[0].value);
}

TEST(OptionModels, BadInputIsRefused) {
  const OptionModels models = wandering_models(random_mdp(kStates));
  EXPECT_THAT([&] { (void)models.with_goal(kStates); }, refuses<InputError>("[0, 5]"));
  EXPECT_THAT([&] { (void)models.with_reward(std::array{1.0}); }, refuses<InputError>("6 finite"));
  EXPECT_THAT([] { hallway_options(GridMap("...\n...")); }, refuses<InputError>("no hallway"));

  OptionModels coarse = models;
  coarse.features = TileCoding{.low = {0}, .high = {1}, .tilings = 1, .tiles = {kStates}};
  EXPECT_THAT([&] { (void)coarse.with_goal(0); }, refuses<InputError>("one-hot"));

  const Space large{.actions = 4, .states = 100'000};
  EXPECT_THAT([&] { make_option_horde(primitive_options(4), large); },
              refuses<InputError>("limit"));

  const auto environment = two_rooms("0:6").make();
  const auto act_on = [&](const Signal& policy) {
    const auto agent = OptionPlanner{{{"odd", policy, 1}}}.make(environment->space(), 0);
    erelong::Run(*agent, *environment, 0).step();
  };
  EXPECT_THAT([&] { act_on(0.25); }, refuses<InputError>("each action"));
  EXPECT_THAT([&] { act_on(softmax(signal(0, 4))); }, refuses<InputError>("signals"));
}

}  // namespace
}  // namespace erelong
