#include "erelong/exact/fixed_point.h"

#include <cmath>

#include "exact/problems.h"

namespace erelong {
namespace {

TEST(StateDistribution, RestartsAtTheEndOfAnEpisode) {
  const FiniteMdp mdp = corridor(5, 0, {.terminal = {0, 4}, .start = {0, 0, 1, 0, 0}});
  EXPECT_THAT(state_distribution(mdp), near({0, 0.25, 0.5, 0.25, 0}, 1e-13));
}

TEST(StateDistribution, SharesItselfAmongClosedAndPeriodicClasses) {
  const std::vector<Outcome> outcomes{
      {0, 0, 1, 0.25}, {0, 0, 2, 0.75}, {1, 0, 1, 1}, {2, 0, 3, 1}, {3, 0, 2, 1}};
  EXPECT_THAT(state_distribution({4, 1, outcomes, {.start = {1, 0, 0, 0}}}),
              near({0, 0.25, 0.375, 0.375}, 1e-9));
}

TEST(StateDistribution, CopesWithStatesThatAreAlmostNeverSeen) {
  auto behaviour = Matrix<double>::zeros(1'000, 2);
  for (int s = 0; s < 1'000; ++s) behaviour(s, 1) = 1;
  const std::vector<double> shares =
      state_distribution(corridor(1'000, 0.2, {.behaviour = behaviour}));
  for (int s = 0; s < 1'000; ++s) ASSERT_NEAR(shares[s], 0.75 * std::pow(0.25, 999 - s), 1e-13);
}

TEST(FixedPoint, OneHotFeaturesGiveTheTrueAnswers) {
  const FiniteMdp mdp = random_mdp(6, {.terminal = {2}});
  const Signal both = concat({signal("reward"), state()});
  const Signal policy = constant({0.6, 0.3, 0.1});
  const std::vector<Gvf> gvfs{{"v", both, 1 - state() / 7, policy},
                              {"q", both + next(value("v")), 0.9, policy, true},
                              {"best", signal("reward"), 0.9, greedy()},
                              {"loop", 1 + 0.4 * next(value("loop")), 0.5}};
  const auto truth = solve(mdp, gvfs);
  for (const bool retrace : {false, true}) {
    const auto points = td_fixed_point(mdp, gvfs, {.trace_decay = 0.7, .retrace = retrace});
    for (std::size_t i = 0; i < gvfs.size(); ++i) {
      EXPECT_THAT(points[i].v.data, near(truth[i].v.data));
      EXPECT_THAT(points[i].q.data, near(truth[i].q.data));
    }
    EXPECT_THAT(points[1].weights.data, near(truth[1].q.data));
  }
}

TEST(FixedPoint, AtLambdaOneAConstantFeatureLearnsTheMeanValue) {
  const FiniteMdp mdp = random_mdp(6, {.features = {6, 1, {1, 1, 1, 1, 1, 1}}});
  const Gvf gvf{"v", signal("reward"), 0.9, constant({0.6, 0.3, 0.1})};
  const std::vector<double> shares = state_distribution(mdp);
  const Answer truth = solve(mdp, {gvf})[0];
  double mean = 0;
  for (int s = 0; s < 6; ++s) mean += shares[s] * truth.v(s, 0);
  EXPECT_NEAR(td_fixed_point(mdp, {gvf}, {.trace_decay = 1})[0].weights(0, 0), mean, 1e-13);
}

TEST(FixedPoint, DependentFeaturesShareTheirWeight) {
  const Gvf gvf{"v", state(), 0.9};
  const FiniteMdp lean = corridor(3, 0.2, {.features = {3, 2, {1, 0, 1, 1e-8, 0, 3e-8}}});
  const FiniteMdp doubled =
      corridor(3, 0.2, {.features = {3, 4, {1, 2, 0, 0, 1, 2, 1e-8, 0, 0, 0, 3e-8, 0}}});
  const FixedPoint few = td_fixed_point(lean, {gvf})[0];
  const FixedPoint many = td_fixed_point(doubled, {gvf})[0];
  EXPECT_THAT(many.v.data, near(few.v.data));
  EXPECT_NEAR(many.weights(2, 0) / few.weights(1, 0), 1, 1e-10);
  EXPECT_EQ(many.weights(3, 0), 0);

  const FixedPoint split =
      td_fixed_point(corridor(3, 0.2, {.features = {3, 2, {1, 2, 1, 2, 1, 2}}}), {gvf})[0];
  EXPECT_THAT(split.weights.data, near({2, 4}));
}

TEST(FixedPoint, RefusesEquationsWithNoSolution) {
  // The classic w → 2w, where a discount of a half makes the update cancel itself.
  const std::vector<Outcome> outcomes{{0, 0, 1, 1}, {1, 0, 1, 1}};
  const FiniteMdp mdp(2, 1, outcomes, {.features = {2, 1, {1, 2}}});
  EXPECT_THAT(
      [&] {
        td_fixed_point(mdp, {{"v", 1.0, 0.5}}, {.state_weights = {1, 0}});
      },
      refuses("gvfs.v", "singular"));
  const FiniteMdp timid = corridor(2, 0.2, {.behaviour = {2, 2, {1, 0, 1, 0}}});
  EXPECT_THAT(
      [&] {
        td_fixed_point(timid, {{"bold", 1.0, 0.5, constant({0, 1})}});
      },
      refuses("gvfs.bold", "never"));
}

}  // namespace
}  // namespace erelong
