#include <array>
#include <numeric>

#include "agents/gradient/chain.h"
#include "agents/gradient/gradient_ascent.h"
#include "agents/gradient/second_order.h"
#include "erelong/agents/evaluate.h"
#include "erelong/agents/policy_gradient.h"
#include "erelong/envs/finite.h"
#include "erelong/envs/grid_world.h"
#include "erelong/envs/mountain_car.h"
#include "erelong/exact/gradient.h"
#include "erelong/linear/features.h"
#include "erelong/linear/horde.h"

namespace erelong {
namespace {

std::vector<AgentRecipe> every_agent() {
  return {AdaptiveActorCritic{},
          ActorCritic{},
          AcLambda{},
          Algorithm1{},
          BatchGradient{.form = "critic"},
          BatchGradient{.form = "gvf"},
          BatchGradient{.form = "successor"},
          BatchGradient{.form = "adjoint"},
          AdamActorCritic{},
          NaturalActorCritic{},
          CountedModel{},
          CountedLstd{}};
}

Checkpoint state_of(Agent& agent) {
  Checkpoint checkpoint("agent");
  agent.carry(Fields::writing(checkpoint));
  return checkpoint;
}

std::vector<double> numbers_of(Agent& agent, const std::string& name) {
  const Checkpoint checkpoint = state_of(agent);
  const std::span<const double> numbers = checkpoint.tensor<double>(name + ".weights");
  return {numbers.begin(), numbers.end()};
}

std::unique_ptr<Agent> trained(const AgentRecipe& recipe, Environment& environment, int steps) {
  std::unique_ptr<Agent> agent = recipe.make(environment.space(), 1);
  Run(*agent, environment, 1).until(steps);
  return agent;
}

/// An agent in the chain with given weights, after it has moved right from state 1 to the end.
std::unique_ptr<Agent> walked(const AgentRecipe& recipe, const std::vector<float>& eta = {}) {
  const Space space{
      .actions = 2, .states = 5, .discount = 0.9, .features = features_of(featured_chain())};
  std::unique_ptr<Agent> agent = recipe.make(space, 0);
  Checkpoint start = state_of(*agent);
  start.put_tensor<double>("actor.weights", chain_parameters().data);
  start.put_tensor("critic.weights", std::vector{0.1, 0.2, 0.3});
  start.put_tensor<float>("gradient.weights", eta);
  agent->carry(Fields::reading(start));
  for (std::int32_t state = 1; state < 4; ++state) {
    const std::int32_t next = state + 1;
    const std::array<Observation, 1> xs{std::span(&state, 1)};
    const std::array reward{next == 4 ? 1.0F : 0.0F};
    std::array<Choice, 1> choices;
    agent->act(xs, choices);
    agent->learn(std::array{Step{0,
                                 {xs[0], reward, std::span(&next, 1),
                                  next == 4 ? Ending::terminates : Ending::continues, 1}}});
  }
  return agent;
}

// The reference is an independent calculation with steps of half these, as φᵀφ reaches 2.
TEST(Algorithm1, FollowsTheReferenceTrace) {
  std::vector<float> eta(18);
  for (std::size_t i = 0; i < eta.size(); ++i) eta[i] = 0.01F * static_cast<float>(i);
  const auto agent = walked(Algorithm1{.step_size = 1,
                                       .critic_step_size = 0.2,
                                       .gradient_step_size = 0.4,
                                       .printed_weighting = 1},
                            eta);
  EXPECT_THAT(numbers_of(*agent, "critic"), near({0.088, 0.250248752, 0.339640752}));
  // The gradient GVF's weights are in single precision.
  const Checkpoint state = state_of(*agent);
  const std::span<const float> learned = state.tensor<float>("gradient.weights");
  EXPECT_THAT(
      std::vector(learned.begin(), learned.end()),
      near({0.0108, -0.0054, 0.0264, 0.0102, 0.03, 0.0378, 0.0551131728, 0.0415194936,
            0.0329188874118, 0.0883389981882, 0.0516315418084, 0.0942515629916, 0.0861475728,
            0.0968422936, 0.084815372372, 0.125681313228, 0.0973315418084, 0.140671962992},
           1e-7));
  EXPECT_THAT(numbers_of(*agent, "actor"), near({0.2559131728, -0.0688805064, 0.159318887412,
                                                 0.503538998188, -0.208368458192, 0.747051562992},
                                                1e-7));
}

TEST(GradientAscent, EqualsTheTdLearnerWhetherOrNotItWaits) {
  const Matrix<float> rows{4, 3, {1, 1, 0, 0, 1, 1, 0.5, 0, 1, 1, 1, 1}};
  for (const bool may_wait : {false, true}) {
    gradient::GradientAscent ascent(3, 2, may_wait);
    TdLearner<> plain(3, 1, 6);
    LinearFunction<> policy(3, 2);
    std::vector<double> expected(6);
    Random random(0);
    for (int t = 0, row = 0; t < 300; ++t) {
      const Observation x = rows.row(row);
      if (random.uniform() < 0.3) row = random.below(4);
      const Observation x_next = rows.row(row);
      const Ending ending = t % 23 == 0   ? Ending::terminates
                            : t % 17 == 0 ? Ending::truncated
                                          : Ending::continues;
      if (ending != Ending::continues) row = random.below(4);
      const TdStep step{x, x_next, ending, 0.9, random.uniform(0, 0.2)};
      const std::array push{random.normal(), random.normal()};
      LinearFunction<> cumulant(3, 2);
      cumulant.add(x, 1, push);
      plain.learn(step, std::span<const double>(cumulant.weights().data));
      plain.accumulate(x, 0.01, expected);
      ascent.step(step, push, 0.01, policy);
      // Single precision, over 300 steps.
      ASSERT_THAT(policy.weights().data, near(expected, 1e-5)) << t;
    }
  }
}

TEST(ActorCritic, MovesByEachErrorTimesTheTraceOfScores) {
  const std::array<std::array<double, 3>, 3> phi{{{1, 1, 0}, {0, 1, 0}, {0, 1, 1}}};
  // The critic is all but frozen, and the steps too small to change the scores.
  const std::array deltas{0.9 * 0.2 - 0.3, 0.9 * 0.5 - 0.2, 1 - 0.5};
  const std::array left{0.5, 0.425557483188, 0.231475216501};
  for (const double trace_decay : {0.0, 0.6}) {
    const auto agent = walked(
        ActorCritic{.step_size = 2e-6, .critic_step_size = 1e-12, .trace_decay = trace_decay});
    std::vector<double> expected = chain_parameters().data;
    for (int t = 0; t < 3; ++t) {
      for (int later = t; later < 3; ++later) {
        const double push = 1e-6 * std::pow(0.9 * trace_decay, later - t) * deltas[later] * left[t];
        for (std::size_t k = 0; k < 3; ++k) {
          expected[2 * k] -= push * phi[t][k];
          expected[2 * k + 1] += push * phi[t][k];
        }
      }
    }
    EXPECT_THAT(numbers_of(*agent, "actor"), near(expected, 1e-11));
  }
}

TEST(BatchGradient, AdjointEqualsTheHordesGradientGvfWithinItsWindow) {
  std::vector<std::vector<double>> parameters;
  for (const char* form : {"gvf", "adjoint"}) {
    const auto agent = trained(BatchGradient{.form = form, .step_size = 3, .trace_decay = 0},
                               *Rooms().make(), 1200);
    parameters.push_back(numbers_of(*agent, "actor"));
  }
  // The Horde works in single precision.
  EXPECT_THAT(parameters[0], near(parameters[1], 1e-5));
  EXPECT_GT(std::ranges::max(parameters[0]), 0.01);
}

TEST(LstdSums, EqualTheHordesLstd) {
  const FiniteMdp mdp = featured_chain();
  const FeatureMap map = features_of(mdp);
  Horde horde({{"v", signal(1), 0.8}}, map, Lstd{.trace_decay = 0.7, .ridge = 2});
  gradient::LstdSums sums("lstd", 3);
  std::array buffers{map.buffer(), map.buffer()};
  const Experience seen = mdp.sample(300, 0, 20);
  for (std::size_t t = 0; t < seen.states.size(); ++t) {
    const Transition step(std::span(&seen.states[t], 1), seen.signals.row(t),
                          std::span(&seen.states_next[t], 1), seen.endings[t]);
    horde.learn(step);
    sums.add({map.encode(step.x, {}, buffers[0]), map.encode(step.x_next, {}, buffers[1]),
              step.ending, 0.8, 0, 0.7},
             step.signals[1]);
  }
  LinearFunction<> critic(3);
  sums.solve(2, critic);
  EXPECT_THAT(horde.weights("v").data, near(critic.weights().data, 1e-4));
}

TEST(Fisher, StepChangesThePolicyByTheDivergenceAskedFor) {
  const Matrix<float> rows{3, 3, {1, 0, 0, 1, 1, 0, 0, 0.5, 1}};
  SoftmaxPolicy before(3, 2);
  before.weights() = chain_parameters();
  gradient::Fisher fisher;
  for (const int row : {0, 1, 2, 2}) fisher.add(rows.row(row));
  SoftmaxPolicy after = before;
  fisher.step({3, 2, {5, -5, -2, 2, 1, -1}}, 1e-3, 1e-9, after);
  double divergence = 0;
  for (const int row : {0, 1, 2, 2}) {
    std::array<double, 2> p{};
    std::array<double, 2> q{};
    before.probabilities(rows.row(row), p);
    after.probabilities(rows.row(row), q);
    divergence += (p[0] * std::log(p[0] / q[0]) + p[1] * std::log(p[1] / q[1])) / 4;
  }
  // The next term of the expansion is a thousandth of this one.
  EXPECT_NEAR(std::sqrt(2 * divergence), 1e-3, 1e-5);
}

TEST(GradientAgents, ImproveInRoomsWithDefaultSettingsAndSeveralCopies) {
  const auto rooms = Rooms().make(3);
  const PolicyEvaluator evaluator(*rooms->mdp(), signal("reward"), 0.9);
  for (const AgentRecipe& recipe : every_agent()) {
    const auto agent = trained(recipe, *rooms, 30'000);
    const std::vector<double> values =
        evaluator.values(evaluator.softmax_policy({15, 4, numbers_of(*agent, "actor")}));
    // The uniform policy has 2.85, and the best that these features allow has 13.3.
    EXPECT_GT(std::accumulate(values.begin(), values.end(), 0.0), 6)
        << recipe.name() << recipe.settings();
  }
}

TEST(GradientAgents, LearnTheSameAtAnyScaleOfRewardAndAfterACheckpoint) {
  const auto world = [](double prize) {
    return FiniteEnvironment(
        corridor(5, 0.2,
                 {.signals = {{"reward", Per::state, {5, 1, {0, 0, 0, 0, prize}}}},
                  .features = featured_chain().features()}),
        {.time_limit = 17});
  };
  for (const AgentRecipe& recipe : every_agent()) {
    FiniteEnvironment small = world(0x1p-20);
    FiniteEnvironment large = world(0x1p20);
    const auto first = recipe.make(large.space(), 1);
    erelong::Run run(*first, large, 1);
    run.until(333);
    Checkpoint saved = state_of(*first);
    run.carry(Fields::writing(saved, "run."));
    const auto second = recipe.make(large.space(), 2);
    erelong::Run resumed(*second, large, 2);
    second->carry(Fields::reading(saved));
    resumed.carry(Fields::reading(saved, "run."));
    resumed.until(600);
    EXPECT_THAT(numbers_of(*second, "actor"),
                near(numbers_of(*trained(recipe, small, 600), "actor"), 1e-9))
        << recipe.name() << recipe.settings();
  }
}

TEST(GradientAgents, StopWhenTheyDivergeAndStillAct) {
  const auto rooms = Rooms().make();
  for (const AgentRecipe& recipe : std::vector<AgentRecipe>{
           ActorCritic{.critic_step_size = 50}, Algorithm1{.gradient_step_size = 50},
           BatchGradient{.form = "gvf", .td_step_size = 50},
           AdamActorCritic{.critic_step_size = 50}}) {
    const auto agent = trained(recipe, *rooms, 20'000);
    EXPECT_TRUE(agent->diverged()) << recipe.name();
    EXPECT_EQ(evaluate(*agent, *rooms, {.episodes = 2}).size(), 2);
  }
}

TEST(GradientAgents, RefuseSpacesTheyCannotWorkIn) {
  const Space huge{.actions = 4, .states = 1'000'000};
  EXPECT_THAT([&] { return Algorithm1().make(huge, 0); }, refuses<InputError>("form=adjoint"));
  EXPECT_THAT([&] { return BatchGradient().make(huge, 0); }, refuses<InputError>("form=adjoint"));
  EXPECT_THAT([&] { return NaturalActorCritic().make(huge, 0); }, refuses<InputError>("2048"));
  EXPECT_THAT([] { return CountedModel().make(MountainCar().make()->space(), 0); },
              refuses<InputError>("discrete states"));
  EXPECT_THAT([] { return BatchGradient{.form = "gfv"}.make({.actions = 2, .states = 2}, 0); },
              refuses<InputError>("no form"));
}

TEST(Softmax, AgreesWithTheStandardExponential) {
  Random random(0);
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<double> numbers(1 + trial % 7);
    for (double& number : numbers) number = random.uniform(-25, 25);
    const std::vector<double> preferences = numbers;
    make_softmax(numbers);
    double sum = 0;
    for (const double preference : preferences) sum += std::exp(preference);
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      // Rounding an exponent near 50 changes its power by a few parts in 10¹⁵.
      ASSERT_NEAR(numbers[i] * sum / std::exp(preferences[i]), 1, 3e-14);
    }
  }
}

TEST(Softmax, HasAFloorAndIsUniformWhenAPreferenceIsNotFinite) {
  std::vector<double> apart{0, 1e300, -HUGE_VAL};
  make_softmax(apart);
  EXPECT_THAT(apart, near({std::exp(-60.0), 1.0, std::exp(-60.0)}, 1e-39));
  for (const double wild : {HUGE_VAL, std::nan("")}) {
    for (std::size_t place = 0; place < 4; ++place) {
      std::vector<double> numbers{1, 2, 3, 4};
      numbers[place] = wild;
      make_softmax(numbers);
      EXPECT_THAT(numbers, testing::Each(0.25));
    }
  }
}

TEST(FeatureReader, FollowsAMapThatRemembersThroughEpisodes) {
  const auto car = MountainCar{.time_limit = 7}.make();
  Space space = car->space();
  space.features = MemoryTraces{.inputs = 2};
  const FeatureMap& map = *space.features;
  FeatureReader reader(space, 1);
  FeatureBuffer buffer = map.buffer();
  std::vector<double> memory(map.memory_size());
  const auto values = [](const Observation& x) {
    return std::vector(x.values.begin(), x.values.end());
  };
  std::vector<float> expected;
  for (int t = 0; t < 20; ++t) {
    if (t % 7 == 0) {
      std::ranges::fill(memory, 0.0);
      expected = values(map.encode(car->observations()[0], memory, buffer));
    }
    reader.read(0, car->observations()[0]);
    const Step& step = car->step(std::array{Choice{2}})[0];
    const Observation& next = reader.read_next(step);
    EXPECT_EQ(values(reader.now(0)), expected);
    expected = values(map.encode(step.transition.x_next, memory, buffer));
    EXPECT_EQ(values(next), expected);
  }
}

}  // namespace
}  // namespace erelong
