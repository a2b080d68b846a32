#include <algorithm>
#include <cmath>
#include <map>
#include <string>

#include "base/helpers.h"
#include "erelong/agents/policy_gradient.h"
#include "erelong/base/error.h"
#include "studies/gradient/contest.h"
#include "studies/gradient/studies.h"

namespace erelong::gradient {
namespace {

std::map<std::string, double> figures_in(const Findings& findings) {
  std::map<std::string, double> figures;
  for (const Metric& figure : findings.figures) figures[figure.name] = figure.value;
  return figures;
}

Standing standing_of(std::vector<double> steps) {
  return {{"learner", ActorCritic{}}, "", {0.8, 100, 1000}, std::move(steps)};
}

TEST(Arena, HasTheReferenceScaleInRooms) {
  const Arena arena{Rooms()};
  EXPECT_NEAR(arena.uniform_sum(), 2.846, 1e-3);
  EXPECT_NEAR(arena.best_sum(), 13.31, 0.02);
}

TEST(Arena, FinishesWhereTheScoreCrossesTheThresholdToStay) {
  const Arena arena{Rooms()};
  const AgentRecipe agent = AcLambda{};
  const double steps = arena.run(agent, {0.5, 100, 1e5}, 3).steps;
  ASSERT_LT(steps, 1e5);
  // The checks, four to a doubling, from the last one before the finish.
  std::vector<double> times;
  for (int i = 0; i < 6; ++i)
    times.push_back(100 * std::exp2((std::floor(4 * std::log2(steps / 100)) + i) / 4));
  const std::vector<double> sums = arena.sums(agent, times, Arena::Clock::steps, 3);
  for (std::size_t i = 0; i < sums.size(); ++i) EXPECT_EQ(arena.score(sums[i]) >= 0.5, i > 0) << i;
  EXPECT_EQ(arena.run(agent, {0.5, 100, 0.9 * steps}, 3).steps, HUGE_VAL);
}

TEST(Speedup, IsABoundWhereALearnerDidNotFinish) {
  const Standing fast = standing_of({100, 100, 100});
  const Standing never = standing_of({HUGE_VAL, HUGE_VAL, HUGE_VAL});
  EXPECT_EQ(Speedup(never, fast).text, "at least 10");
  EXPECT_EQ(Speedup(never, fast).verdict(), "holds");
  EXPECT_EQ(Speedup(fast, never).verdict(), "does not hold: it is slower");
  EXPECT_EQ(Speedup(never, never).verdict(), "undecided");
  EXPECT_EQ(Speedup(standing_of({110, 110, 110}), fast).verdict(), "does not hold: a tie");
}

TEST(PolicyGradientStudy, QuickRunJudgesBothFormsWithAndWithoutABaseline) {
  const Findings findings = PolicyGradientStudy{.part = "best"}.make({.quick = true, .threads = 1});
  const auto figures = figures_in(findings);
  for (const std::string name : {"gradient_gvf_speedup", "successor_speedup"}) {
    EXPECT_GT(figures.at(name), 0);
    EXPECT_GT(figures.at(name + "_with_baseline"), 0);
  }
  EXPECT_EQ(findings.claims.size(), 4);
}

TEST(ActorCriticStudy, QuickRunShowsTheCountedModelAheadOfAcLambda) {
  const Laboratory quick{.quick = true, .threads = 1};
  EXPECT_GT(figures_in(ActorCriticStudy{.part = "faster-rooms"}.make(quick))
                .at("rooms_model_based_speedup"),
            2);
  EXPECT_THAT([&] { return ActorCriticStudy{.part = "mase"}.make(quick); },
              throws<InputError>("maze"));
}

TEST(Contest, SearchesWithinTheKnobsWhenAsked) {
  const Laboratory quick{.quick = true, .threads = 1};
  const Arena arena{Rooms()};
  const Contender contender{"learner", ActorCritic{}, {{"step_size", 2, 2.9}}, {0.5}};
  EXPECT_EQ(Contest(quick, false).race(arena, contender, {0.5, 100, 1e3}, 2).settings,
            "step_size=0.5");
  EXPECT_THAT(Contest(quick, true).race(arena, contender, {0.5, 100, 1e3}, 2).settings,
              testing::StartsWith("step_size=2"));
}

}  // namespace
}  // namespace erelong::gradient
