// Answers to questions in words, against exact values on simulated processes.

#include <array>

#include "erelong/base/random.h"
#include "erelong/exact/solve.h"
#include "erelong/logs/forecaster.h"
#include "logs/read.h"

namespace erelong {
namespace {

constexpr int kLevels = 9;
constexpr int kFill = 1;
constexpr std::size_t kSteps = 30'000;

/// A tank whose level mostly follows its valve. The operator tends to fill it when it is low, so
/// the rows with the valve open are no fair sample of the levels.
FiniteMdp tank() {
  std::vector<Outcome> outcomes;
  auto behaviour = Matrix<double>::zeros(kLevels, 2);
  auto level = Matrix<double>::zeros(kLevels, 1);
  auto filling = Matrix<double>::zeros(std::size_t{2} * kLevels, 1);
  for (int state = 0; state < kLevels; ++state) {
    for (const int action : {0, kFill}) {
      const int step = action == kFill ? 1 : -1;
      for (const auto& [move, chance] : {std::pair(step, 0.7), {0, 0.2}, {-step, 0.1}}) {
        outcomes.push_back({state, action, std::clamp(state + move, 0, kLevels - 1), chance});
      }
    }
    behaviour(state, kFill) = 0.7 - 0.05 * state;
    behaviour(state, 0) = 1 - behaviour(state, kFill);
    level(state, 0) = state;
    filling(2 * state + kFill, 0) = 1;
  }
  return {kLevels,
          2,
          outcomes,
          {.signals = {{"Level", Per::state, level}, {"Valve=fill", Per::action, filling}},
           .behaviour = behaviour}};
}

/// The root mean square distance from `truth`, over the last third of a run of the tank.
double error_on_tank(const std::string& words, const std::function<double(int, int)>& truth) {
  static const Experience experience = tank().sample(kSteps, 1);
  Forecaster forecaster({{"Level"}, {"Valve"}}, {words});
  const std::array<int, 2> labels{forecaster.label("Valve", "drain"),
                                  forecaster.label("Valve", "fill")};
  double squares = 0;
  for (std::size_t t = 0; t < kSteps; ++t) {
    const int state = experience.states[t];
    const int action = experience.actions[t];
    const double answer = forecaster.learn(Numbers{1.0 * state, 1.0 * labels[action]})[0];
    if (t >= kSteps / 3 * 2) squares += 3 * std::pow(answer - truth(state, action), 2) / kSteps;
  }
  return std::sqrt(squares);
}

/// Checks that the words compile to a GVF with the values of `gvf`, and gives those.
Answer exact(const std::string& words, const Gvf& gvf) {
  const Gvf compiled = parse_questions({words}, {{"Level"}, {"Valve"}}).front().gvf;
  const std::vector<Answer> answers = solve(tank(), {gvf, compiled});
  EXPECT_THAT(answers[1].v.data, testing::Pointwise(testing::DoubleNear(1e-9), answers[0].v.data));
  return answers[0];
}

Signal always_fill() { return constant({0, 1}); }

// The tolerances are about 3% of the largest answer. A return's spread is up to half of that
// answer, so this is three standard errors of its mean over 2,000 episodes or horizons.

TEST(Answers, TimeUntilAnEventIsExactOnAFiniteProcess) {
  const std::string words = "time until Level >= 7 within 40 given Level";
  const Matrix<double> v = exact(words, {"exact", 1, 0.975 * (state() < 7)}).v;
  EXPECT_LT(error_on_tank(words, [&](int s, int) { return s >= 7 ? 0 : v(s, 0); }), 1.0);
  EXPECT_GT(v(0, 0) - v(6, 0), 10);
}

TEST(Answers, TheChanceOfOneEventBeforeAnotherIsExactOnAFiniteProcess) {
  const std::string words = "chance Level > 6 before Level < 2";
  // A row shows the valve too, so the answer is the action value.
  const Matrix<double> q =
      exact(words, {"exact", next(state()) > 6, (state() <= 6) * (state() >= 2)}).q;
  EXPECT_LT(
      error_on_tank(words, [&](int s, int a) { return s > 6   ? 1
                                                      : s < 2 ? 0
                                                              : q(2 * s + a, 0); }),
      0.03);
}

TEST(Answers, AWhatIfAverageIsThatOfTheTargetPolicyAndNotOfTheRowsUnderIt) {
  const std::string words = "avg Level over 8 if Valve == fill";
  const Matrix<double> v = exact(words, {"exact", next(state()) / 8, 0.875, always_fill()}).v;
  const Matrix<double> plain = exact("avg Level over 8", {"exact", next(state()) / 8, 0.875}).v;
  EXPECT_LT(error_on_tank(words, [&](int s, int) { return v(s, 0); }), 0.25);
  EXPECT_GT(error_on_tank(words, [&](int s, int) { return plain(s, 0); }), 2);
}

TEST(Answers, WhatIfEventsAndTotalsAreExactOnAFiniteProcess) {
  const std::string time = "time until Level >= 7 within 40 if Valve == fill";
  const Matrix<double> rows = exact(time, {"exact", 1, 0.975 * (state() < 7), always_fill()}).v;
  EXPECT_LT(error_on_tank(time, [&](int s, int) { return s >= 7 ? 0 : rows(s, 0); }), 0.4);

  const std::string total = "total Level over 4 if Valve != fill";
  const Matrix<double> sum = exact(total, {"exact", next(state()), 0.75, constant({1, 0})}).v;
  EXPECT_LT(error_on_tank(total, [&](int s, int) { return sum(s, 0); }), 0.6);
}

TEST(Answers, ARawQuestionIsLearnedAsItIsWritten) {
  const std::string words =
      R"(cumulant next(Level) - Level, continuation 0.9 * (Level < 8), policy "Valve=fill")";
  const Matrix<double> v =
      exact(words, {"exact", next(state()) - state(), 0.9 * (state() < 8), always_fill()}).v;
  EXPECT_LT(error_on_tank(words, [&](int s, int) { return v(s, 0); }), 0.15);
}

TEST(Answers, ALoggedConfounderDoesNotPassForAnEffect) {
  // A high load heats the motor and also makes the fan run. The fan cools.
  Forecaster forecaster({{"Heat", "Load", "Fan"}}, {"avg Heat over 1 if Fan == 1"});
  Random random(2);
  double heat = 0;
  double squares = 0;
  for (int t = 0; t < 6000; ++t) {
    const double load = random.normal();
    const double fan = load + random.normal() > 0 ? 1 : 0;
    const double answer = forecaster.learn(Numbers{heat, load, fan})[0];
    if (t >= 5000 && !std::isnan(answer)) squares += std::pow(answer - (2 * load - 1), 2) / 1000;
    heat = 2 * load - fan + 0.3 * random.normal();
  }
  // The mean heat after rows with the fan on is 1.13 too high. The noise is 0.3, over 3000 rows.
  EXPECT_LT(std::sqrt(squares), 0.15);
}

/// The error over the last quarter of a drive, whose action is drawn anew with the chance
/// `switching` in each row. The truth averages 1.45.
double error_on_drive(double switching, int rows) {
  Forecaster forecaster({.signals = {"Speed", "Drive"}, .clock = true},
                        {"avg Speed over 1s if Drive == 1"});
  Random random(8);
  const double fading = std::exp(-0.1);
  double speed = 0;
  double drive = 0;
  double squares = 0;
  for (int t = 0; t < rows; ++t) {
    if (random.uniform() < switching) drive = random.below(3) - 1;
    const double answer = forecaster.learn(Numbers{speed, drive}, {.elapsed = 0.1})[0];
    const double truth = 2 + (speed - 2) * (1 - fading) * 0.8 / (1 - 0.8 * fading);
    if (4 * t >= 3 * rows && !std::isnan(answer)) squares += 4 * std::pow(answer - truth, 2) / rows;
    speed = 0.8 * speed + 0.4 * drive + 0.05 * random.normal();
  }
  EXPECT_FALSE(std::isnan(forecaster.predictions()[0]));
  return std::sqrt(squares);
}

TEST(Answers, AWhatIfReachesSpeedsThatTheLogNeverDid) {
  // The speed after rows under the condition averages 0.4, and never nears the top speed of 2.
  EXPECT_LT(error_on_drive(1, 4000), 0.08);
}

TEST(Answers, AWhatIfIsRightFarFromTheRowsUnderItsCondition) {
  // The driver keeps to an action for long, so those rows are nearly all at the top speed.
  EXPECT_LT(error_on_drive(0.05, 4000), 0.08);
}

TEST(Answers, NextPutsTheActionInTheRowThatItBroughtAbout) {
  Forecaster forecaster({{"Speed", "Drive"}}, {"avg Speed over 4 if next(Drive) == 1"});
  Random random(3);
  double answer = 0;
  for (int t = 0; t < 4000; ++t) {
    const double drive = random.below(2);
    answer = forecaster.learn(Numbers{5 * drive + 0.3 * random.normal(), drive})[0];
  }
  EXPECT_NEAR(answer, 5, 0.1);
}

TEST(Answers, ASteadyAmountTotalsToTheHorizonOnAnyClock) {
  for (const bool even : {true, false}) {
    Forecaster forecaster({.signals = {"Rain"}, .clock = true},
                          {"total Rain over 6h", "avg Rain over 6h", "total Rain over 6"});
    Random random(4);
    double time = 0;
    for (int t = 0; t < 500; ++t) {
      const double hours = even ? 1 : random.uniform(0.25, 2);
      time += 3600 * hours;
      forecaster.learn(Numbers{hours}, {.time = time});
    }
    EXPECT_NEAR(forecaster.predictions()[0], 6, 1e-6);
    if (!even) continue;
    EXPECT_THAT(forecaster.predictions().subspan(1), testing::ElementsAre(1, 6));
  }
}

TEST(Answers, ATotalCountsEachAmountOnce) {
  // One amount in so many rows, evenly or at random, beside a column that is never empty.
  for (const auto& [spacing, even] : {std::pair(2, true), {10, true}, {60, true}, {10, false}}) {
    Forecaster forecaster(
        {.signals = {"Rain", "Tap"}, .clock = true},
        {"total Rain over 6h, 360", "total (4 * Rain - 2 * Tap) / 2, Rain * Tap over 6h"});
    Random random(5);
    Numbers means(4);
    for (int t = 0; t < 6000; ++t) {
      const bool rains = even ? t % spacing == 0 : random.below(spacing) == 0;
      const auto answers =
          forecaster.learn(Numbers{rains ? 1 : std::nan(""), 1}, {.time = 60.0 * t});
      for (int i = 0; i < 4 && t >= 3000; ++i) means[i] += answers[i] / 3000;
    }
    const double total = 360.0 / spacing;
    for (const int i : {0, 1, 3}) EXPECT_NEAR(means[i], total, 0.1 * total) << spacing;
    EXPECT_NEAR(means[2], 2 * total - 360, 0.2 * total) << spacing;
    if (!even) continue;
    EXPECT_NEAR(forecaster.predictions()[0], total, 1e-9) << spacing;
    EXPECT_LT(forecaster.scores()[0].error, 1e-9) << spacing;
  }
}

TEST(Answers, AValueIsHeldForAsLongAsItsColumnIsUsuallyEmpty) {
  Forecaster forecaster({{"Y"}}, {"time until Y > 4 within 360"});
  const Numbers empty{std::nan("")};
  for (int t = 0; t <= 2400; ++t) {
    forecaster.learn(t % 60 != 0 ? empty : Numbers{t % 240 == 60 ? 6.0 : 1.0});
    if (t != 100) continue;
    EXPECT_EQ(forecaster.evidence()[0].declined,
              "the event has come 1 time, but 1 of those came after a start, a cut or a missing "
              "value, and it takes 3");
  }
  EXPECT_EQ(forecaster.evidence()[0].events, 9);
  for (int t = 1; t < 200; ++t) EXPECT_EQ(std::isnan(forecaster.learn(empty)[0]), t > 180) << t;
}

TEST(Answers, TimeUntilIsInTheHorizonsUnitAndFadesTowardsItsBound) {
  // A ramp passes 4 after 20 rows of 6 minutes, and starts again.
  Forecaster forecaster({.signals = {"P"}, .clock = true},
                        {"time until P > 4 within 2h, 120min, 20"});
  for (int t = 0; t < 8000; ++t) {
    const int rows_left = 20 - t % 23;
    const auto answers = forecaster.learn(Numbers{4.1 - 0.2 * rows_left}, {.elapsed = 360});
    ASSERT_FALSE(answers[0] > 2 || answers[1] > 120 || answers[2] > 20 || answers[0] < 0);
    if (t < 7900) continue;
    const double hours = 2 * (1 - std::exp(-0.1 * std::max(rows_left, 0) / 2));
    // The answer is smooth, and hinges follow it to within a few percent of the bound.
    EXPECT_NEAR(answers[0], hours, 0.04);
    EXPECT_NEAR(answers[1], 60 * answers[0], 1e-3);
    EXPECT_NEAR(answers[2], 20 * (1 - std::pow(0.95, std::max(rows_left, 0))), 0.4);
  }
  EXPECT_EQ(forecaster.evidence()[0].text, "347 episodes in 6958 rows");
}

TEST(Answers, StayWithinWhatIsPossibleFromTheFirstRow) {
  Forecaster forecaster({{"X", "U"}}, {"chance X > 3 before X < -1", "chance X > 3 within 10",
                                       "avg abs(X) over 16 if U > 0", "avg X > 0 over 4 if U > 0"});
  Random random(5);
  double x = 0;
  for (int t = 0; t < 3000; ++t) {
    x = 0.9 * x + random.normal() + (t == 1500 ? 30 : 0);
    const auto answers = forecaster.learn(Numbers{x, random.normal()});
    ASSERT_FALSE(answers[0] < 0 || answers[0] > 1 || answers[1] < 0 || answers[1] > 1) << t;
    ASSERT_FALSE(answers[2] < 0 || answers[3] < 0 || answers[3] > 1) << t;
  }
  EXPECT_LT(forecaster.scores()[0].ratio(), 1);
  EXPECT_LT(forecaster.scores()[1].ratio(), 1);
}

TEST(Answers, AreDeclinedWithTheReasonWhereTheLogHasNoEvidence) {
  Forecaster forecaster({{"X", "Pump"}, {"Mode"}},
                        {"time until X > 100 within 50", "avg X over 4 if Mode == forwrad",
                         "avg X over 4 if Pump == 1", "avg X over 1000 if Mode == forward"});
  const double forward = forecaster.label("Mode", "forward");
  Random random(6);
  for (int t = 0; t < 1000; ++t) {
    const bool pumping = t >= 200 && t < 600;
    const auto answers = forecaster.learn(Numbers{random.normal(), pumping ? 1.0 : 0.0, forward});
    ASSERT_TRUE(std::isnan(answers[0]) && std::isnan(answers[1]) && std::isnan(answers[3]));
    ASSERT_EQ(std::isnan(answers[2]), !pumping || t < 250) << t;
  }
  const std::vector<Evidence> evidence = forecaster.evidence();
  EXPECT_EQ(evidence[0].declined, "the event has come 0 times, and it takes 3");
  EXPECT_THAT(evidence[1].declined, testing::EndsWith(R"(did you mean "forward"?)"));
  EXPECT_EQ(evidence[2].text, "400 rows under the condition, in 1 stretch");
  EXPECT_THAT(evidence[2].declined, testing::StartsWith("where the condition does not hold"));
  EXPECT_THAT(evidence[3].declined, testing::HasSubstr("span 3 horizons"));
}

TEST(Answers, AWhatIfIsDeclinedFarFromWhereItsConditionHasHeld) {
  // The heater only ever runs in the cold.
  Forecaster forecaster({{"T", "Heater"}}, {"avg T over 4 if Heater == 1"});
  Random random(7);
  for (int t = 0; t < 1000; ++t) {
    forecaster.learn(Numbers{random.uniform(), 1.0 * random.below(2)});
  }
  EXPECT_FALSE(std::isnan(forecaster.learn(Numbers{0.5, 0})[0]));
  EXPECT_TRUE(std::isnan(forecaster.learn(Numbers{2, 0})[0]));
  EXPECT_EQ(forecaster.evidence()[0].declined,
            "in 1 row unlike any in which the condition had held");
}

}  // namespace
}  // namespace erelong
