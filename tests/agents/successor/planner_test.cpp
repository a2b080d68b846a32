#include "erelong/agents/planner.h"

#include <array>
#include <cmath>
#include <numeric>

#include "agents/successor/worlds.h"
#include "base/allocations.h"
#include "base/helpers.h"
#include "erelong/base/error.h"
#include "erelong/envs/axes.h"

namespace erelong::successor {
namespace {

using testing::FloatNear;
using testing::Pointwise;

constexpr int kLive = SmallWorld::kStates - 1;
constexpr int kActions = SmallWorld::kActions;
constexpr int kFeatures = SmallWorld::kFeatures;
constexpr double kDiscount = SmallWorld::kDiscount;
/// Sums of some tens of floats near 1.
constexpr float kRounding = 2e-5F;

/// The solver's ψ of some policies.
class ExactLibrary final : public SuccessorLibrary {
 public:
  ExactLibrary(const SmallWorld& world, const Matrix<double>& tasks)
      : SuccessorLibrary(sizes_of(world.space)), answers(world.exact(tasks)) {
    psi_.reserve(1 << 16);
  }

  [[nodiscard]] int policies() const override { return static_cast<int>(answers.size() / 2); }
  std::span<const float> psi(std::span<const float> states) override {
    psi_.clear();
    for (const float state : states) {
      for (int j = 0; j < policies(); ++j) {
        const double* row = &answers[2 * j + 1].q(static_cast<std::size_t>(state) * kActions, 0);
        psi_.insert(psi_.end(), row, row + std::ptrdiff_t{kActions} * kFeatures);
      }
    }
    return psi_;
  }

  std::vector<Answer> answers;

 private:
  std::vector<float> psi_;
};

std::vector<float> floats(std::span<const double> numbers, std::size_t count) {
  return {numbers.begin(), numbers.begin() + static_cast<std::ptrdiff_t>(count)};
}

class Planning : public testing::Test {
 public:
  Planning() { std::iota(roots.begin(), roots.end(), 0); }

  struct Result {
    std::vector<float> psi;
    std::vector<float> values;
  };
  Result plan(Query query) {
    query.discount = kDiscount;
    if (query.tasks.empty()) query.tasks = task;
    const Lookahead found = planner.plan(*model, roots, query, random);
    return {{found.psi.begin(), found.psi.end()}, {found.values.begin(), found.values.end()}};
  }

  /// The reward of one action, read from the MDP's tables, and where it leads.
  [[nodiscard]] std::pair<double, int> move(int state, int action) const {
    const FiniteMdp& mdp = *world.environment->mdp();
    std::vector<double> signals(mdp.signals());
    mdp.read_signals(mdp.first(state, action), signals);
    return {std::inner_product(task.begin(), task.end(), signals.begin() + 1, 0.0),
            mdp.outcomes()[mdp.first(state, action)].state_next};
  }

  /// By plain recursion: the best of all paths, or the path that is greedy in the next reward.
  [[nodiscard]] double by_recursion(int state, int action, int depth, bool greedily) const {
    const auto [reward, reached] = move(state, action);
    if (depth == 1 || reached == kLive) return reward;
    std::pair<double, double> best{-1e9, 0};
    for (int after = 0; after < kActions; ++after) {
      const double rest = by_recursion(reached, after, depth - 1, greedily);
      best = std::max(best, {greedily ? move(reached, after).first : rest, rest});
    }
    return reward + kDiscount * best.second;
  }

  [[nodiscard]] std::vector<float> by_recursion(int depth, bool greedily) const {
    std::vector<float> values(std::size_t{kLive} * kActions);
    for (int row = 0; row < kLive * kActions; ++row) {
      values[row] =
          static_cast<float>(by_recursion(row / kActions, row % kActions, depth, greedily));
    }
    return values;
  }

  SmallWorld world;
  std::unique_ptr<Model> model = true_model(world.space);
  std::vector<float> roots = std::vector<float>(kLive);
  std::vector<float> task = floats(world.space.test_tasks.data, kFeatures);
  /// The optimal policy of the first training task.
  ExactLibrary one{world, {1, kFeatures, {1, 0, 0}}};
  std::vector<float> exact_psi =
      floats(one.answers[1].q.data, std::size_t{kLive} * kActions * kFeatures);
  Planner planner;
  Random random{1};
};

TEST_F(Planning, RolloutOfAPolicyPlusItsTailIsItsPsiAtEveryDepth) {
  for (const int depth : {0, 1, 2, 5, 20}) {
    const Result found =
        plan({.search = {.depth = depth}, .policy = follow_gpi(one, {1, 0, 0}), .tail = &one});
    EXPECT_THAT(found.psi, Pointwise(FloatNear(kRounding), exact_psi)) << depth;
  }
}

TEST_F(Planning, WithoutATailTheGapFallsAsTheDiscountToTheDepth) {
  for (const int depth : {1, 4, 16}) {
    const Result found = plan({.search = {.depth = depth}, .policy = follow_gpi(one, {1, 0, 0})});
    const auto bound = static_cast<float>(std::pow(kDiscount, depth) / (1 - kDiscount));
    EXPECT_THAT(found.psi, Pointwise(FloatNear(bound), exact_psi));
    EXPECT_THAT(found.psi, testing::Not(Pointwise(FloatNear(bound / 100), exact_psi)));
  }
}

TEST_F(Planning, DepthZeroIsGpi) {
  ExactLibrary library(world, world.space.training_tasks);
  const Result found = plan({.search = {.depth = 0}, .tail = &library});
  for (int row = 0; row < kLive * kActions; ++row) {
    const auto value = [&](int answer) {
      return std::inner_product(task.begin(), task.end(), &library.answers[answer].q(row, 0), 0.0);
    };
    EXPECT_NEAR(found.values[row], std::max(value(1), value(3)), kRounding);
  }
}

TEST_F(Planning, ABeamOfOneIsTheGreedyRollout) {
  EXPECT_THAT(plan({.search = {.depth = 6, .beam = 1}}).values,
              Pointwise(FloatNear(kRounding), by_recursion(6, true)));
}

TEST_F(Planning, ExactSearchFindsTheBestOfAllPaths) {
  const std::vector<float> best = by_recursion(6, false);
  ASSERT_THAT(best, testing::Not(Pointwise(FloatNear(0.01F), by_recursion(6, true))));
  EXPECT_THAT(plan({.search = {.depth = 6, .beam = 0}}).values,
              Pointwise(FloatNear(kRounding), best));

  const std::vector<float> shared =
      plan({.search = {.depth = 6, .beam = 0, .shared_beam = 1}}).values;
  for (std::size_t row = 0; row < best.size(); row += kActions) {
    EXPECT_NEAR(std::ranges::max(std::span(shared).subspan(row, kActions)),
                std::ranges::max(std::span(best).subspan(row, kActions)), kRounding);
  }
}

TEST_F(Planning, MergingLetsABeamAsWideAsTheWorldFindTheOptimalValues) {
  const Answer optimal = world.exact(world.space.test_tasks)[0];
  // Paths that end take a place in the beam, but do not merge.
  EXPECT_THAT(plan({.search = {.depth = 70, .beam = 2 * kLive}}).values,
              Pointwise(FloatNear(kRounding), floats(optimal.q.data, roots.size() * kActions)));
}

TEST_F(Planning, ValuesArePsiTimesTheTaskAndDeeperHybridsAreNoWorse) {
  std::vector<float> before(roots.size() * kActions, -1e9F);
  for (const int depth : {0, 1, 3, 8}) {
    const Result found = plan({.search = {.depth = depth, .beam = 0}, .tail = &one});
    for (std::size_t row = 0; row < before.size(); ++row) {
      const float* psi = &found.psi[row * kFeatures];
      EXPECT_NEAR(found.values[row], std::inner_product(task.begin(), task.end(), psi, 0.0),
                  kRounding);
      EXPECT_GE(found.values[row], before[row] - kRounding);
    }
    before = found.values;
  }
}

TEST_F(Planning, EachRootMayHaveItsOwnTask) {
  std::vector<float> tasks(roots.size() * kFeatures);
  for (float& weight : tasks) weight = static_cast<float>(random.normal());
  const std::vector<float> together = plan({.tasks = tasks, .tail = &one}).values;
  for (std::size_t root = 0; root < roots.size(); ++root) {
    const Result alone = plan({.tasks = {&tasks[root * kFeatures], kFeatures}, .tail = &one});
    for (std::size_t row = root * kActions; row < (root + 1) * kActions; ++row) {
      EXPECT_EQ(together[row], alone.values[row]);
    }
  }
}

TEST_F(Planning, AContinuationOfZeroLeavesTheFirstReward) {
  const auto none = [](std::span<const float>, std::span<float> out) { std::ranges::fill(out, 0); };
  EXPECT_THAT(plan({.tail = &one, .continuation = none}).values,
              Pointwise(FloatNear(kRounding), by_recursion(1, false)));
}

TEST_F(Planning, RolloutsOfAStochasticModelAverageToPsi) {
  const SmallWorld chancy(2);
  ExactLibrary library(chancy, {1, kFeatures, {1, 0, 0}});
  model = true_model(chancy.space);
  const Result found = plan({.search = {.depth = 3, .rollouts = 150},
                             .policy = follow_gpi(library, {1, 0, 0}),
                             .tail = &library});
  // One rollout's standard deviation is below 1, so this is over three standard errors.
  EXPECT_THAT(found.psi,
              Pointwise(FloatNear(0.25F), floats(library.answers[1].q.data, found.psi.size())));
}

/// One state, where every action pays a coin's toss or 1, and then stops with some probability.
class Coin final : public Model {
 public:
  Coin(bool tossed, float stop) : Model({4, 1, 1}), tossed_(tossed), stop_(stop) {}
  void step(std::span<const float> /*states*/, std::span<const std::int32_t> /*actions*/,
            const Arrivals& out, Random& random) override {
    std::ranges::fill(out.states, 0);
    std::ranges::fill(out.stop, stop_);
    for (float& paid : out.phi) paid = tossed_ ? static_cast<float>(random.below(2)) : 1;
  }
  [[nodiscard]] bool stochastic() const override { return tossed_; }

 private:
  bool tossed_;
  float stop_;
};

TEST_F(Planning, NothingAccruesAfterAStop) {
  roots = {0};
  task = {1};
  for (const float stop : {1.0F, 0.5F}) {
    model = std::make_unique<Coin>(false, stop);
    EXPECT_NEAR(plan({.search = {.depth = 40}, .policy = repeat_first_action()}).values[0],
                1 / (1 - kDiscount * (1 - stop)), kRounding);
  }
}

TEST_F(Planning, AGreedyRolloutDoesNotKeepItsLuck) {
  roots = {0};
  task = {1};
  model = std::make_unique<Coin>(true, 0);
  // Keeping the best of four tosses would give 1.25. The standard error is 0.014.
  EXPECT_NEAR(plan({.search = {.depth = 2, .beam = 1, .rollouts = 2000}}).values[0], 0.9, 0.06);
}

TEST_F(Planning, AWarmPlannerAllocatesNothing) {
  const Query query{.tasks = task, .tail = &one};
  for (int i = 0; i < 2; ++i) planner.plan(*model, roots, query, random);
  const std::int64_t before = allocations;
  planner.plan(*model, roots, query, random);
  EXPECT_EQ(allocations, before);
}

TEST_F(Planning, BadQueriesAreRefused) {
  EXPECT_THAT([&] { plan({.search = {.depth = 0}}); }, throws<InputError>("with a tail"));
  EXPECT_THAT([&] { plan({.tasks = std::span(task).first(2)}); }, throws<InputError>("give 3"));
  const auto wild = [](const Paths&, std::span<std::int32_t> out, Random&) { out[0] = kActions; };
  EXPECT_THAT([&] { plan({.policy = wild}); }, throws<InputError>("chose action 3"));
  model = std::make_unique<Coin>(true, 0);
  task = {1};
  roots.resize(1000);
  EXPECT_THAT([&] { plan({.search = {.rollouts = 10'000}}); }, throws<InputError>("too many"));
}

/// Five states in a row, where a move goes the wrong way one time in five.
class Chain final : public Model {
 public:
  Chain() : Model({2, 1, 2}) {}
  void step(std::span<const float> states, std::span<const std::int32_t> actions,
            const Arrivals& out, Random& random) override {
    for (std::size_t i = 0; i < actions.size(); ++i) {
      const bool right = (actions[i] == 1) == (random.uniform() < 0.8);
      out.states[i] = std::clamp(states[i] + (right ? 1.0F : -1.0F), 0.0F, 4.0F);
      out.phi[2 * i] = out.states[i] == 4 ? 1 : 0;
      out.phi[2 * i + 1] = out.states[i] - states[i] + 0.5F * static_cast<float>(actions[i]);
      out.stop[i] = 0;
    }
  }
  [[nodiscard]] bool stochastic() const override { return true; }
};

TEST_F(Planning, RolloutsAnswerAGvfAsADenseSolveInNumpyDoes) {
  model = std::make_unique<Chain>();
  roots = {0, 1, 2, 3, 4};
  task = {2, -0.5};
  const auto policy = [](const Paths& paths, std::span<std::int32_t> actions, Random& chance) {
    constexpr std::array kRight = {0.5, 0.6, 0.7, 0.4, 0.75};
    for (std::size_t i = 0; i < actions.size(); ++i) {
      actions[i] = chance.uniform() < kRight[static_cast<std::size_t>(paths.states[i])] ? 1 : 0;
    }
  };
  const auto continuation = [](std::span<const float> states, std::span<float> out) {
    constexpr std::array kByState = {0.9F, 0.5F, 1.0F, 0.8F, 0.0F};
    for (std::size_t i = 0; i < out.size(); ++i) {
      out[i] = kByState[static_cast<std::size_t>(states[i])];
    }
  };
  const std::vector<float> solved = {0.1075, 2.1017, 0.1212, 2.5828,  0.1560, 1.3741, 0.3153,
                                     2.6722, 0.2040, 0.4028, 0.4388,  1.8819, 0.4947, 0.5506,
                                     0.8737, 1.3876, 0.6136, -0.2333, 0.9034, 0.4417};
  const Result found = plan(
      {.search = {.depth = 30, .rollouts = 2000}, .policy = policy, .continuation = continuation});
  // One rollout's standard deviation is about 1, so this is over four standard errors.
  EXPECT_THAT(found.psi, Pointwise(FloatNear(0.1F), solved));
}

TEST(OpenAxes, OneStepOfLookaheadIsOptimal) {
  const std::unique_ptr<Environment> axes = Axes().make(6);
  const std::unique_ptr<Model> model = true_model(axes->space());
  std::vector<float> roots(12);
  model->encode(axes->observations(), roots);
  const std::vector<float> task = floats(axes->space().test_tasks.row(4), 12);
  Planner planner;
  Random random(0);
  const auto best = [&](int beam) {
    const Query query{.search = {.depth = 25, .beam = beam, .shared_beam = 1}, .tasks = task};
    const std::span<const float> values = planner.plan(*model, roots, query, random).values;
    std::vector<float> each(6);
    for (std::size_t i = 0; i < 6; ++i) each[i] = std::ranges::max(values.subspan(4 * i, 4));
    return each;
  };
  EXPECT_THAT(best(1), Pointwise(FloatNear(kRounding), best(0)));
}

TEST(BestAction, SharesTiesAndIgnoresNan) {
  Random random(0);
  std::vector<int> counts(4);
  const std::vector<float> values = {std::nanf(""), 2, 1, 2};
  for (int i = 0; i < 1000; ++i) ++counts[best_action(values, random)];
  EXPECT_EQ(counts[1] + counts[3], 1000);
  EXPECT_NEAR(counts[1], 500, 64);
}

TEST(FitReward, RecoversWeightsAndIntercept) {
  Random random(0);
  std::vector<float> phi(60);
  for (float& entry : phi) entry = static_cast<float>(random.normal());
  std::vector<double> rewards(30);
  for (std::size_t i = 0; i < 30; ++i) rewards[i] = 2.0 * phi[2 * i] - phi[2 * i + 1] + 5;
  EXPECT_THAT(fit_reward(phi, rewards, 0, true),
              Pointwise(testing::DoubleNear(1e-12), std::vector<double>{2, -1, 5}));
  // Σ φ r / (Σ φ² + ridge), and nothing for a feature that never showed.
  EXPECT_THAT(fit_reward(std::vector<float>{2, 0}, std::vector<double>{3}, 1),
              Pointwise(testing::DoubleNear(1e-12), std::vector<double>{1.2, 0}));
  rewards[3] = std::nan("");
  EXPECT_THAT([&] { fit_reward(phi, rewards); }, throws<InputError>("finite"));
  EXPECT_THAT([&] { fit_reward(phi, {}); }, throws<InputError>("0 rewards"));
}

}  // namespace
}  // namespace erelong::successor
