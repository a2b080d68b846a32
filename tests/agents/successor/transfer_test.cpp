#include <cmath>
#include <map>
#include <numeric>

#include "agents/successor/worlds.h"
#include "base/helpers.h"
#include "erelong/agents/behaviour.h"
#include "erelong/agents/evaluate.h"
#include "erelong/agents/horde_feed.h"
#include "erelong/agents/transfer_agents.h"
#include "erelong/base/error.h"
#include "erelong/envs/axes.h"
#include "erelong/envs/object_rooms.h"
#include "erelong/studies/exam.h"
#include "studies/successor/solved_rooms.h"
#include "studies/successor/transfer.h"

namespace erelong::successor {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

constexpr int kLive = SmallWorld::kStates - 1;
constexpr int kActions = SmallWorld::kActions;

std::unique_ptr<Agent> trained(AgentRecipe recipe, const std::string& settings, const Space& space,
                               Environment& environment, int steps) {
  std::unique_ptr<Agent> agent = recipe.parse(settings).make(space, 1);
  Run(*agent, environment, 1).until(steps);
  return agent;
}

std::vector<double> row(const Matrix<double>& tasks, std::size_t index) {
  return {tasks.row(index).begin(), tasks.row(index).end()};
}

/// The action of a policy in each state of the small world.
std::vector<int> actions_of(const Agent& agent, const std::vector<double>& task) {
  const std::unique_ptr<Actor> policy = agent.policy({.task = task});
  std::vector<int> actions;
  for (std::int32_t state = 0; state < kLive; ++state) {
    const Observation x = std::span(&state, 1);
    Choice choice;
    policy->act({&x, 1}, {&choice, 1});
    actions.push_back(choice.action);
  }
  return actions;
}

std::vector<int> optimal_actions(const SmallWorld& world, const std::vector<double>& task) {
  const Answer answer = world.exact({1, task.size(), task})[0];
  std::vector<int> actions;
  for (int state = 0; state < kLive; ++state) {
    const std::span<const double> shares = answer.policy.row(state);
    actions.push_back(static_cast<int>(std::ranges::max_element(shares) - shares.begin()));
  }
  return actions;
}

TEST(StoredPsi, TheSolverTheHordeAndSfqlAgree) {
  const SmallWorld world;
  const Matrix<double>& tasks = world.space.training_tasks;
  const std::vector<Answer> exact = world.exact(tasks);
  Horde horde = make_horde(library_gvfs(tasks, signal("phi"), SmallWorld::kDiscount), world.space,
                           Td{.step_size = 1, .trace_decay = 0});
  const std::unique_ptr<Agent> sfql =
      AgentRecipe(Sfql()).parse("epsilon=1, step_size=1, replay=0").make(world.space, 1);
  HordeFeed feed(horde, world.space);
  erelong::Run run(*sfql, *world.environment, 1);
  run.on_steps = std::ref(feed);
  run.until(8000);

  Checkpoint saved("agent");
  sfql->carry(Fields::writing(saved));
  const std::span<const std::int64_t> states = saved.tensor<std::int64_t>("features.keys");
  ASSERT_EQ(states.size(), kLive);
  for (int j = 0; j < 2; ++j) {
    const Matrix<float> learned = horde.weights("psi" + std::to_string(j));
    const std::span<const float> table = saved.tensor<float>("weights" + std::to_string(j));
    for (std::size_t i = 0; i < table.size(); ++i) {
      const std::size_t at = states[i / learned.columns] * learned.columns + i % learned.columns;
      EXPECT_NEAR(learned.data[at], exact[2 * j + 1].q.data[at], 1e-4);
      EXPECT_NEAR(table[i], exact[2 * j + 1].q.data[at], 1e-4);
    }
    for (int pair = 0; pair < kLive * kActions; ++pair) {
      const double* psi = &exact[2 * j + 1].q(pair, 0);
      EXPECT_NEAR(std::inner_product(psi, psi + 3, &tasks(j, 0), 0.0), exact[2 * j].q(pair, 0),
                  1e-9);
    }
  }
}

TEST(Sfql, IsOptimalOnItsTrainingTasksHoweverItIsSet) {
  const SmallWorld world;
  for (const std::string settings :
       {"replay=4", "fit_tasks=1", "gpi_targets=1", "task_steps=1000", "store=features"}) {
    const auto agent =
        trained(Sfql(), settings + ", epsilon=1", world.space, *world.environment, 2000);
    for (int j = 0; j < 2; ++j) {
      const std::vector<double> task = row(world.space.training_tasks, j);
      EXPECT_EQ(actions_of(*agent, task), optimal_actions(world, task)) << settings;
    }
  }
}

TEST(TransferAgents, PlannersAndRelabellingSolveATaskThatGpiAloneDoesNot) {
  const SmallWorld world;
  const std::vector<double> task = row(world.space.test_tasks, 0);
  const auto actions = [&](const AgentRecipe& recipe, const std::string& settings) {
    return actions_of(*trained(recipe, settings, world.space, *world.environment, 1500), task);
  };
  const std::vector<int> optimal = optimal_actions(world, task);
  EXPECT_NE(actions(Sfql(), "epsilon=1"), optimal);
  EXPECT_EQ(actions(RelabelledQ(), "epsilon=1"), optimal);
  for (const std::string method : {"search", "hybrid", "iterate"}) {
    EXPECT_EQ(actions(CountedSf(), "depth=40, method=" + method), optimal) << method;
  }
  const auto planner =
      trained(TrueModelSf(), "tail=0, depth=40, beam=0", world.space, *world.environment, 0);
  EXPECT_EQ(actions_of(*planner, task), optimal);
}

TEST(CountedSf, AtDepthZeroIsGpiOverTheExactLibrary) {
  const SmallWorld world;
  const std::vector<double> task = row(world.space.test_tasks, 0);
  const auto counted =
      trained(CountedSf(), "depth=0, imagined_policies=0", world.space, *world.environment, 1500);
  const auto sfql = trained(Sfql(), "epsilon=1", world.space, *world.environment, 1500);
  EXPECT_EQ(actions_of(*counted, task), actions_of(*sfql, task));
}

TEST(CountedSf, IsNearlyOptimalWhereChancePlaysAPart) {
  const SmallWorld world(2);
  const std::vector<double> task = row(world.space.test_tasks, 0);
  const auto agent = trained(CountedSf(), "epsilon=1", world.space, *world.environment, 10'000);
  const Answer optimal = world.exact(world.space.test_tasks)[0];
  const std::vector<int> actions = actions_of(*agent, task);
  for (int state = 0; state < kLive; ++state) {
    // Each share is counted from about 300 tries.
    EXPECT_GT(optimal.q(state * kActions + actions[state], 0), optimal.v(state, 0) - 0.1);
  }
}

TEST(CountedSf, OptimismFindsMoreThanRandomActionsDo) {
  const std::unique_ptr<Environment> rooms = ObjectRooms{.objects = 0}.make();
  const auto tried = [&](const std::string& settings) {
    return trained(CountedSf(), settings, rooms->space(), *rooms, 2500)->metrics()[1].value;
  };
  EXPECT_EQ(tried("optimism=5"), 4 * (ObjectRooms::kCells - 1));
  EXPECT_LT(tried("epsilon=1"), 500);
}

TEST(TransferAgents, WithNoTasksOrNoPhiTheyLearnTheEnvironmentsReward) {
  const SmallWorld world;
  const std::vector<int> optimal = optimal_actions(world, {1, 0, 0});
  Space no_tasks = world.environment->space();
  Space no_phi = no_tasks;
  no_phi.signals[1].name = "other";
  for (const Space* space : {&no_tasks, &no_phi}) {
    for (const AgentRecipe& recipe :
         std::vector<AgentRecipe>{Sfql(), QLearning(), RelabelledQ(), CountedSf()}) {
      const auto agent = trained(recipe, "epsilon=1", *space, *world.environment, 1200);
      EXPECT_EQ(actions_of(*agent, {}), optimal) << recipe.name();
    }
  }
  EXPECT_EQ(actions_of(*trained(FrozenSf(), "epsilon=1", no_phi, *world.environment, 1200), {}),
            optimal);
}

TEST(TransferAgents, FitATaskFromRewardsAndRefuseTasksThatTheyCannotTake) {
  const SmallWorld world;
  const std::vector<double> task = row(world.space.test_tasks, 0);
  Tape samples(world.space);
  std::vector<double> rewards;
  Behaviour random(kActions, 0);
  erelong::Run run(random, *world.environment, 0);
  run.on_steps = [&](std::span<const Step> steps) {
    samples.push(steps[0].transition);
    rewards.push_back(
        std::inner_product(task.begin(), task.end(), &steps[0].transition.signals[1], 0.0));
  };
  run.until(20);
  EXPECT_THAT(Sfql().make(world.space, 0)->fit_task(samples, rewards),
              Pointwise(DoubleNear(1e-5), task));

  const auto ask = [&](const AgentRecipe& recipe, const std::vector<double>& weights) {
    return [&world, recipe, weights] { actions_of(*recipe.make(world.space, 0), weights); };
  };
  EXPECT_THAT(ask(Sfql(), {1, 2}), throws<InputError>("2 weights"));
  EXPECT_THAT(ask(CountedSf{.method = "iterate"}, {1, 2}), throws<InputError>("2 weights"));
  EXPECT_THAT(ask(RelabelledQ(), {1, 2, 3}), throws<InputError>("neither"));
  EXPECT_THAT(ask(QLearning(), task), throws<InputError>("sfql"));
}

TEST(TransferAgents, AWeightThatNoRewardShowsIsTheOneOnWhichTheTrainingTasksAgree) {
  const std::unique_ptr<Environment> rooms = ObjectRooms().make();
  Tape samples(rooms->space());
  std::vector<double> rewards;
  // Up to an object of the third class, and nowhere near the goal.
  for (const int action : {2, 2, 1, 1, 1, 1, 1, 1}) {
    const Choice choice{action};
    const Transition& transition = rooms->step({&choice, 1})[0].transition;
    samples.push(transition);
    rewards.push_back(-0.5 * transition.signals[3]);
  }
  EXPECT_THAT(Sfql().make(rooms->space(), 0)->fit_task(samples, rewards),
              Pointwise(DoubleNear(1e-5), std::vector<double>{0, 0, -0.5, 1}));
}

TEST(Sfql, StartsANewTaskFromTheBestWeightsSoFarAndThenFitsIt) {
  SmallWorld world;
  world.space.training_tasks = {3, 3, {1, 0, 0, 0, 1, -0.5, -1, 0, 2}};
  const auto last_fitted = [&](int steps) {
    Checkpoint saved("agent");
    trained(Sfql(), "fit_tasks=1, task_steps=200, epsilon=1", world.space, *world.environment,
            steps)
        ->carry(Fields::writing(saved));
    const std::span<const float> last = saved.tensor<float>("fitted").last(3);
    return std::vector<double>(last.begin(), last.end());
  };
  EXPECT_THAT(last_fitted(400), Pointwise(DoubleNear(2e-3), std::vector<double>{1, 1, 0}));
  EXPECT_THAT(last_fitted(500), Pointwise(DoubleNear(2e-3), std::vector<double>{-1, 0, 2}));
}

TEST(Sfql, KeepsATableForWholeNumbersAndTilesForFractions) {
  const auto seen = [](const std::string& observation) {
    const auto rooms = ObjectRooms{.observation = observation}.make();
    return trained(Sfql(), "replay=0", rooms->space(), *rooms, 1000)->metrics()[1].value;
  };
  EXPECT_EQ(seen("vector"), seen("state"));

  const std::unique_ptr<Environment> axes = Axes().make();
  const Exam exam(axes->space(), axes->space().training_tasks, {.starts = 2, .beam = 1});
  EXPECT_GT(exam.grade(*trained(Sfql(), "replay=2", axes->space(), *axes, 16000)).score, 0.8);
}

TEST(Axes, EveryObservationTellsThePositionAndWallsHold) {
  for (const std::string observation : {"position", "distances", "pixels"}) {
    AxesWalls settings;
    settings.observation = observation;
    settings.noise = 0.1;
    const Space space = settings.make()->space();
    Random random(0);
    std::vector<double> state(2);
    std::vector<double> found(2);
    std::vector<float> x(space.inputs());
    std::vector<float> signals(space.signal_count());
    for (int i = 0; i < 300; ++i) {
      state = {0.46, random.uniform(0.4, 0.46)};
      space.dynamics->step(state, 2, signals, random);
      ASSERT_TRUE(state[0] <= 0.47 && state[1] <= 0.47);
      EXPECT_NEAR(signals[5], -std::hypot(state[0] - 0.4, state[1] - 0.4), 1e-6);
      space.dynamics->start(state, random);
      space.dynamics->observe(state, x);
      ASSERT_TRUE(space.dynamics->recover(x, found));
      EXPECT_THAT(found, Pointwise(DoubleNear(1e-6), state)) << observation;
    }
  }
}

TEST(Axes, StopsAtItsGoalOnlyWhenAsked) {
  for (const int stop : {0, 1}) {
    const std::unique_ptr<Environment> axes = Axes{.goal = 6, .stop_at_goal = stop}.make();
    const auto agent = trained(TrueModelSf(), "tail=0, depth=1", axes->space(), *axes, 200);
    for (const Episode& episode : evaluate(*agent, *axes, {.episodes = 5})) {
      EXPECT_EQ(episode.terminated, stop == 1);
    }
  }
}

TEST(ObjectRooms, ObjectsPayOnceAndTheGoalEnds) {
  for (const int variant : {0, 1}) {
    const std::unique_ptr<Environment> rooms = ObjectRooms{.mo_gymnasium = variant}.make();
    std::vector<float> sum(rooms->space().signal_count() - 1);
    Ending ending = Ending::continues;
    // Through the west door twice, to the north door, and on to the corner.
    for (const char move : std::string_view("LRRUUUUUUDUUUUURRRRRRRRRRUU")) {
      ASSERT_EQ(ending, Ending::continues);
      const Choice choice{static_cast<int>(std::string_view("LURD").find(move))};
      const Transition& transition = rooms->step({&choice, 1})[0].transition;
      for (std::size_t k = 0; k < sum.size(); ++k) sum[k] += transition.signals[1 + k];
      ending = transition.ending;
    }
    EXPECT_EQ(ending, Ending::terminates);
    EXPECT_EQ(sum, (variant == 0 ? std::vector<float>{1, 0, 1, 1} : std::vector<float>{2, 1, 2}));
  }
}

TEST(Exam, ScoresTheOptimalPolicyOneAndARandomOneZero) {
  const std::unique_ptr<Environment> rooms = ObjectRooms{.objects = 3, .test_tasks = 3}.make();
  const Space& space = rooms->space();
  const SolvedRooms solved(space);
  const Exam exam(space, space.test_tasks, {.starts = 1, .steps = 70, .beam = 0});
  const std::vector<Answer> exact =
      solve(*rooms->mdp(), library_gvfs(space.test_tasks, signal("phi"), space.discount));
  double best = 0;
  for (std::size_t j = 0; j < 3; ++j) {
    const std::vector<float> values = solved.values(space.test_tasks.row(j));
    for (int state = 0; state < space.states; ++state) {
      if (rooms->mdp()->terminal(state)) continue;
      ASSERT_NEAR(values[state], exact[2 * j].v(state, 0), 1e-5);
    }
    best += solved.best(space.test_tasks.row(j)) / 3;
  }
  EXPECT_NEAR(exam.best_return(), best, 1e-5);

  const auto optimal =
      greedy_actor(Evaluator(solved.library(space.test_tasks)), exam.policy_options());
  const Grade grade = exam.grade(*optimal);
  EXPECT_NEAR(grade.score, 1, 1e-5);
  EXPECT_NEAR(grade.success, 1, 1e-12);
  Behaviour random(space.actions, 5);
  EXPECT_NEAR(exam.grade(random).score, 0, 0.3);
}

TEST(Exam, StoppingAtSuccessCutsBothTheEpisodesAndTheBest) {
  const std::unique_ptr<Environment> axes = Axes().make();
  const Space& space = axes->space();
  const auto agent = trained(TrueModelSf(), "tail=0, depth=1", space, *axes, 0);
  ExamOptions options{.starts = 2, .success_reward = -Axes::kRadius, .beam = 4};
  const Exam going_on(space, space.test_tasks, options);
  options.stop_at_success = true;
  const Exam stopping(space, space.test_tasks, options);
  EXPECT_GT(stopping.best_return(), going_on.best_return() + 0.1);
  for (const Exam* exam : {&going_on, &stopping}) {
    EXPECT_NEAR(exam->grade(*agent).score, 1, 1e-4);
    EXPECT_NEAR(exam->grade(*agent->policy(exam->policy_options())).success, 1, 1e-12);
  }
}

TEST(TransferStudy, GpiBeatsQLearningAndSearchBeatsGpi) {
  std::map<std::string, double> figures;
  for (const Metric& figure : TransferStudy().make({.quick = true, .threads = 1}).figures) {
    figures[figure.name] = figure.value;
  }
  EXPECT_GT(figures.at("gpi_over_q_learning"), 1);
  EXPECT_GT(figures.at("hybrid_exact_score"), figures.at("gpi_exact_score"));
  // Nothing beats value iteration.
  EXPECT_LT(figures.at("hybrid_exact_score"), 1 + 1e-5);
  EXPECT_GT(figures.at("hybrid_learned_score"), figures.at("sfql_score"));
}

}  // namespace
}  // namespace erelong::successor
