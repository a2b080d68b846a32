#include "erelong/exact/solve.h"

#include <cmath>

#include "erelong/gvf/questions.h"
#include "exact/problems.h"

namespace erelong {
namespace {

using testing::DoubleNear;
using testing::Each;

Signal reward() { return signal("reward"); }
Answer answer(const FiniteMdp& mdp, Gvf gvf) { return solve(mdp, {std::move(gvf)})[0]; }

/// The largest error in q = E[reward + γ v(S')].
double bellman_error(const FiniteMdp& mdp, const Answer& found, double discount) {
  std::vector<double> errors = found.q.data;
  std::vector<double> signals(mdp.signals());
  for (std::size_t i = 0; i < mdp.outcomes().size(); ++i) {
    const auto [s, a, s_next, probability] = mdp.outcomes()[i];
    mdp.read_signals(i, signals);
    errors[s * mdp.actions() + a] -= probability * (signals[0] + discount * found.v(s_next, 0));
  }
  return std::max(std::ranges::max(errors), -std::ranges::min(errors));
}

TEST(Solve, PropositionOneValuesAreLinearInTheCumulant) {
  const FiniteMdp mdp = random_mdp(7);
  const Signal phi = concat({reward(), state() * action(), next(state() < 3)});
  const Signal w = constant({2, -0.5, 3});
  const Signal policy = constant({0.2, 0.1, 0.7});
  const Signal discount = 1 - state() / 8;
  const auto answers = solve(mdp, {questions::successor_features("psi", discount, policy, phi),
                                   {"transferred", dot(value("psi"), w), 0.0},
                                   questions::value("direct", dot(phi, w), discount, policy)});
  EXPECT_THAT(answers[1].v.data, near(answers[2].v.data, 1e-12));
}

TEST(Solve, AFadingAverageKeepsTheSignalsUnits) {
  EXPECT_THAT(answer(random_mdp(7), questions::fading_average("level", 3.5, 64)).v.data,
              Each(DoubleNear(3.5, 1e-13)));
}

TEST(Solve, APolicyMayGiveOnlyTheProbabilityOfTheActionTaken) {
  const FiniteMdp mdp = random_mdp(7);
  const Signal policy = constant({0.2, 0.1, 0.7});
  EXPECT_THAT(answer(mdp, {"v", reward(), 0.9, lookup(policy, action())}).v.data,
              near(answer(mdp, {"v", reward(), 0.9, policy}).v.data, 1e-13));
  EXPECT_THAT(
      [&] {
        answer(mdp, {"v", reward(), 0.9, 0.5});
      },
      refuses<InputError>("gvfs.v.policy in state 0 sums to 1.5"));
}

TEST(Solve, ALongRandomWalkTakesItsKnownTime) {
  constexpr int kLast = 20'000;
  const Answer steps = answer(corridor(kLast + 1, 0.2, {.terminal = {0, kLast}}), {"t", 1.0, 1.0});
  for (int s = 0; s <= kLast; ++s) {
    ASSERT_NEAR(steps.v(s, 0), 1.0 * s * (kLast - s), 1e-13 * kLast * kLast);
  }
}

TEST(Solve, LargeRandomGraphsMeetTheirBellmanEquations) {
  const FiniteMdp mdp = random_mdp(2'000);
  const auto answers = solve(mdp, {{"v", reward(), 0.9999}, {"best", reward(), 0.9999, greedy()}});
  for (int s = 0; s < mdp.states(); ++s) {
    const auto q = [&](int gvf) { return std::span(&answers[gvf].q(3 * s, 0), 3); };
    ASSERT_NEAR(answers[0].v(s, 0), (q(0)[0] + q(0)[1] + q(0)[2]) / 3, 1e-10);
    ASSERT_NEAR(answers[1].v(s, 0), std::ranges::max(q(1)), 1e-10);
  }
  for (const Answer& each : answers) EXPECT_LT(bellman_error(mdp, each, 0.9999), 1e-10);
}

TEST(Solve, ManyRowsOfASparseSuccessorRepresentationEqualItsGvf) {
  const FiniteMdp mdp = corridor(250, 0.2, {.terminal = {100}});
  const Signal policy = constant({0.4, 0.6});
  EXPECT_THAT(successor_representation(mdp, 0.99, policy).data,
              near(answer(mdp, questions::successor_features("m", 0.99, policy)).v.data));
}

TEST(Optimal, ShortestPathsNeedNoDiscount) {
  const Answer cost = answer(corridor(500, 0, {.terminal = {499}}), {"cost", -1.0, 1.0, greedy()});
  for (int s = 0; s < 500; ++s) ASSERT_EQ(cost.v(s, 0), s - 499);
}

TEST(Optimal, ALoopThatGainsNothingIsNotChosen) {
  const FiniteMdp mdp = corridor(300, 0.1, {.terminal = {299}});
  const Answer reach = answer(mdp, questions::goal_value("reach", state() == 299, 1));
  EXPECT_THAT(std::span(reach.v.data).first(299), Each(DoubleNear(1, 1e-12)));
}

TEST(Optimal, EveryWayOfWritingAMaximumAgrees) {
  const FiniteMdp mdp = random_mdp(30);
  const Signal own = next(action_values("by_hand"));
  const auto answers = solve(
      mdp, {{"plain", reward(), 0.999, greedy()},
            {"named", reward(), 0.999, greedy(action_values("named")), true},
            {"by_hand", reward() + 0.999 * maximum(own[0], maximum(own[1], own[2])), 0.0, {}, true},
            {"mean", reward() + 0.999 * next(value("mean")), 0.0, greedy()}});
  for (const Answer& each : answers) EXPECT_THAT(each.q.data, near(answers[0].q.data));
}

TEST(Optimal, AHandWrittenMaximumFindsShortestPaths) {
  const Signal own = next(action_values("cost"));
  const Answer cost = answer(corridor(12, 0, {.terminal = {11}}),
                             {"cost", maximum(own[0], own[1]) - 1, 0.0, {}, true});
  for (int s = 0; s < 11; ++s) EXPECT_NEAR(cost.q(2 * s + 1, 0), s - 11, 1e-12);
}

TEST(Optimal, SoftPoliciesAreConsistentWithTheirOwnValues) {
  const FiniteMdp mdp = random_mdp(30);
  for (const Signal& policy : {0.9 * greedy() + 0.1 / 3, softmax(4 * action_values("q"))}) {
    const Answer soft = answer(mdp, {"q", reward(), 0.99, policy, true});
    const auto again =
        solve(mdp, {{"q", lookup(by_state(soft.q.data, 3), action()), 0.0, policy, true}});
    EXPECT_THAT(soft.policy.data, near(again[0].policy.data));
    EXPECT_THAT(soft.v.data, near(again[0].v.data));
    EXPECT_LT(bellman_error(mdp, soft, 0.99), 1e-12);
  }
}

TEST(Cycles, OptionValuesMeetTheirModelsNearDiscountOne) {
  const FiniteMdp mdp = random_mdp(12);
  const std::vector<questions::Option> options{{"a", constant({0.8, 0.1, 0.1}), state() / 11},
                                               {"b", constant({0, 0.5, 0.5}), 0.3}};
  const Signal both = concat({value("a"), value("b")});
  for (const auto& choice : {std::optional(constant({0.3, 0.7})), std::optional<Signal>()}) {
    std::vector<Gvf> gvfs = questions::option_values(options, reward(), 0.999, choice);
    gvfs.push_back({"v", dot(choice.value_or(greedy(both)), both), 0.0});
    gvfs.push_back(questions::option_reward("r", options[0], reward(), 0.999));
    gvfs.push_back(questions::option_transition("p", options[0], 0.999));
    const auto answers = solve(mdp, gvfs);
    for (int s = 0; s < 12; ++s) {
      double expected = answers[3].v(s, 0);
      for (int x = 0; x < 12; ++x) expected += answers[4].v(s, x) * answers[2].v(x, 0);
      // An error in this identity is at most a thousandth of the error in the values.
      EXPECT_NEAR(answers[0].v(s, 0), expected, 5e-13);
    }
  }
}

TEST(Cycles, AVectorMayBootstrapThroughItsCumulant) {
  const FiniteMdp mdp = random_mdp(9, {.terminal = {4}});
  const Signal both = concat({reward(), state()});
  const auto answers =
      solve(mdp, {{"a", both + 0.5 * next(value("a")), 0.499}, {"b", both, 0.999}});
  EXPECT_THAT(answers[0].v.data, near(answers[1].v.data));
  EXPECT_THAT(answers[0].q.data, near(answers[1].q.data));
}

TEST(Cycles, SmoothAndNegativeFeedbackSettle) {
  const auto answers = solve(random_mdp(5), {{"root", value("root") * value("root") + 0.16, 0.0},
                                             {"damped", 1 - 3 * value("damped"), 0.9},
                                             {"x", 1 - 2 * value("y"), 0.0},
                                             {"y", 2 * value("x"), 0.0}});
  EXPECT_THAT(answers[0].v.data, Each(DoubleNear(0.2, 1e-13)));
  EXPECT_THAT(answers[1].v.data, Each(DoubleNear(1 / 3.1, 1e-13)));
  EXPECT_THAT(answers[2].v.data, Each(DoubleNear(0.2, 1e-13)));
}

TEST(NoAnswer, AClosedClassIsNamed) {
  const FiniteMdp mdp = corridor(6, 0);
  const Signal right = constant({0, 1});
  EXPECT_THAT(
      [&] {
        answer(mdp, {"far", 1.0, state() > 1, right});
      },
      refuses("gvfs.far", "state 5"));
  EXPECT_THAT([&] { answer(mdp, {"best", 0.0, 1.0, greedy()}); }, refuses("gvfs.best", "state 0"));
  EXPECT_THAT([&] { successor_representation(mdp, 1.0); }, refuses("for ever"));
}

TEST(NoAnswer, APolicyThatGainsForEverIsNamed) {
  const FiniteMdp mdp = corridor(6, 0, {.terminal = {5}});
  EXPECT_THAT(
      [&] {
        answer(mdp, {"loiter", next(state() == 0), 1.0, greedy()});
      },
      refuses("gvfs.loiter", "state 0"));
}

TEST(NoAnswer, DivergingCyclesAreNamed) {
  const Signal own = next(value("loop"));
  for (const Signal& cumulant :
       {1 + 2 * own, 1 + 0.5 * own, 1 + abs(own), exp(own), 1 + 3 * value("loop") - own}) {
    EXPECT_THAT(
        [&] {
          answer(random_mdp(7), {"loop", cumulant, 0.5});
        },
        refuses("gvfs.loop", "state"))
        << to_string(cumulant);
  }
}

TEST(NoAnswer, ACumulantThatIsNotFiniteIsNamed) {
  const FiniteMdp mdp = corridor(6, 0);
  EXPECT_THAT(
      [&] {
        solve(mdp, {{"fine", 1.0, 0.9}, {"bad", 1 / (state() - 3), 0.9}});
      },
      refuses("gvfs.bad", "state 3"));
  EXPECT_NEAR(answer(mdp, {"unused", 1 / action(), 0.9, constant({0, 1})}).v(0, 0), 10, 1e-13);
}

TEST(NoAnswer, ATimeBeyondDoublePrecisionIsRefusedAndNotGuessed) {
  const Gvf upstream{"upstream", 1.0, 1.0, constant({1, 0})};
  for (const int states : {100, 400}) {
    EXPECT_THAT([&] { answer(corridor(states, 0.3, {.terminal = {states - 1}}), upstream); },
                refuses("gvfs.upstream", "double precision"));
  }
}

TEST(Solve, RefusesBadQuestions) {
  const FiniteMdp mdp = corridor(50'000, 0);
  EXPECT_THAT(
      [&] {
        answer(mdp, {"v", 1.0, state() / 2});
      },
      refuses<InputError>("gvfs.v.continuation", "to state 3"));
  EXPECT_THAT([&] { answer(mdp, {"v", signal(0), 0.9}); }, refuses<InputError>("no signals"));
  EXPECT_THAT([&] { answer(mdp, {"m", features(), 0.9}); }, refuses<InputError>("the limit"));
  EXPECT_THAT([&] { successor_representation(mdp, 0.9); }, refuses<InputError>("a few states"));
}

}  // namespace
}  // namespace erelong
