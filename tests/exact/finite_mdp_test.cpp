#include "erelong/exact/finite_mdp.h"

#include <cmath>

#include "erelong/exact/fixed_point.h"
#include "exact/problems.h"

namespace erelong {
namespace {

TEST(FiniteMdp, SignalsFollowTheirOutcomesWhateverTheOrder) {
  const std::vector<Outcome> outcomes{{1, 0, 0, 1}, {0, 0, 0, 0}, {0, 0, 1, 1}};
  const FiniteMdp mdp(2, 1, outcomes,
                      {.signals = {{"place", Per::state, {2, 2, {1, 2, 3, 4}}},
                                   {"cost", Per::action, {2, 1, {5, 6}}},
                                   {"reward", Per::transition, {3, 1, {7, NAN, 9}}}}});
  const auto answers = solve(mdp, {{"all", signal(0, 6), 0.0}, {"to", next(signal("place")), 0.0}});
  EXPECT_THAT(answers[0].v.data, testing::ElementsAre(1, 2, 5, 9, 3, 4, 3, 4, 6, 7, 1, 2));
  EXPECT_THAT(answers[1].v.data, testing::ElementsAre(3, 4, 1, 2));
}

TEST(FiniteMdp, SamplesVisitStatesAsTheDistributionSays) {
  constexpr int kSteps = 100'000;
  const FiniteMdp mdp = random_mdp(6, {.terminal = {2}});
  const Experience drawn = mdp.sample(kSteps, 1);
  std::vector<double> shares(6);
  for (const int s : drawn.states) shares[s] += 1.0 / kSteps;
  // The standard error of a share is about 0.0015.
  EXPECT_THAT(shares, near(state_distribution(mdp), 0.008));
  EXPECT_EQ(mdp.sample(kSteps, 1).signals, drawn.signals);
  EXPECT_NE(mdp.sample(kSteps, 2).signals, drawn.signals);
}

TEST(FiniteMdp, SampledEpisodesEndAndStartAgain) {
  const FiniteMdp mdp = corridor(5, 0.2, {.terminal = {4}, .start = {0, 0, 1, 0, 0}});
  const Experience drawn = mdp.sample(500, 0, 4);
  int age = 0;
  for (std::size_t t = 0; t < 500; ++t) {
    EXPECT_EQ(drawn.states[t], age == 0 ? 2 : drawn.states_next[t - 1]);
    const Ending by_time = ++age == 4 ? Ending::truncated : Ending::continues;
    EXPECT_EQ(drawn.endings[t], drawn.states_next[t] == 4 ? Ending::terminates : by_time);
    if (drawn.endings[t] != Ending::continues) age = 0;
  }
}

TEST(FiniteMdp, RefusesBadTables) {
  const auto refused = [](const std::vector<double>& table, MdpOptions options, const char* text) {
    EXPECT_THAT([&] { FiniteMdp::dense(2, 1, table, options); }, refuses<InputError>(text));
  };
  const std::vector<double> swap{0, 1, 1, 0};
  refused({0, 1, 1}, {}, "transitions has 3 numbers");
  refused({0, 1, 0.5, 0.4}, {}, "state 1, action 0) sums to 0.9");
  refused({0, 1, -1, 2}, {}, "the probability -1");
  refused({0, 1, NAN, 1}, {}, "the probability nan");
  refused({0, 1, 0, 0}, {}, "state 1 has no transition for action 0");
  refused(swap, {.terminal = {2}}, "terminal has the state 2");
  refused(swap, {.terminal = {0, 1}}, "every state is terminal");
  refused(swap, {.terminal = {1}, .start = {0, 1}}, "start[1]");
  refused(swap, {.behaviour = {2, 1, {1, 0.5}}}, "behaviour[1] sums to 0.5");
  refused(swap, {.features = {2, 1, {1, NAN}}}, "features[1, 0]");
  refused(swap, {.signals = {{"r", Per::transition, {2, 1, {1, 1}}}}}, "signals.r has 2 rows");
  const std::vector<Outcome> astray{{0, 0, 7, 1}};
  EXPECT_THAT([&] { FiniteMdp(1, 1, astray); }, refuses<InputError>("to state 7"));
}

}  // namespace
}  // namespace erelong
