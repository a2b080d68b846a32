#include "erelong/logs/forecaster.h"

#include <limits>

#include "erelong/base/random.h"
#include "erelong/logs/feed.h"
#include "logs/read.h"

namespace erelong {
namespace {

constexpr double kNoValue = std::numeric_limits<double>::quiet_NaN();

struct TimedRow {
  Numbers values;
  Moment moment;
};

/// Two drifting signals and a category, with gaps, uneven and repeated times, and missing values.
std::vector<TimedRow> rough_stream(int rows) {
  Random random(1);
  std::vector<TimedRow> stream;
  double a = 0;
  double b = 5;
  double mode = 0;
  for (int t = 0; t < rows; ++t) {
    a = 0.8 * a + 0.5 * mode + random.normal();
    b = 0.5 * b + 0.3 * a + random.normal();
    if (random.uniform() < 0.2) mode = 1 - mode;
    TimedRow& row = stream.emplace_back(
        TimedRow{{a, b, mode}, {.time = 0, .elapsed = 1.0 * random.below(3), .cut = t % 211 == 0}});
    for (double& value : row.values) value = random.uniform() < 0.05 ? kNoValue : value;
  }
  return stream;
}

Forecaster of_every_kind() {
  Forecaster forecaster({{"A", "B"}, {"Mode"}, true},
                        {"avg * over 4, 8s", "total A + B over 5s", "time until A > 2 within 9s",
                         "chance A > 2 before B < -1", "avg A, B over 4 if Mode == on",
                         "raw: cumulant next(A) * B, continuation 0.5 * (B < 100)"});
  forecaster.label("Mode", "off");
  return forecaster;
}

std::string state_of(const Forecaster& forecaster) {
  Checkpoint checkpoint("forecaster");
  forecaster.save(checkpoint, "");
  return checkpoint.to_bytes();
}

Forecaster copy_of(const Forecaster& forecaster) {
  return Forecaster::load(Checkpoint::from_bytes(state_of(forecaster)), "");
}

/// Every answer and the top of its band, with kNone for NaN.
Numbers answers_to(Forecaster& forecaster, std::span<const TimedRow> rows, bool learning = true) {
  Numbers all;
  for (const auto& [values, moment] : rows) {
    learning ? forecaster.learn(values, moment) : forecaster.predict(values, moment);
    for (const double answer : forecaster.predictions()) all.push_back(answer);
    for (const Band& band : forecaster.bands()) all.push_back(band.high);
  }
  std::ranges::replace_if(
      all, [](double number) { return std::isnan(number); }, kNone);
  return all;
}

TEST(Forecaster, SavingAndLoadingEqualsNeverStopping) {
  const std::vector<TimedRow> stream = rough_stream(700);
  Forecaster whole = of_every_kind();
  const Numbers expected = answers_to(whole, stream);
  for (const double answer : whole.predictions()) EXPECT_FALSE(std::isnan(answer));
  for (const std::size_t cut : {0, 1, 40, 333}) {
    Forecaster first = of_every_kind();
    Numbers found = answers_to(first, std::span(stream).first(cut));
    Forecaster second = copy_of(first);
    for (const double answer : answers_to(second, std::span(stream).subspan(cut))) {
      found.push_back(answer);
    }
    EXPECT_TRUE(found == expected) << cut;
    EXPECT_TRUE(state_of(second) == state_of(whole)) << cut;
  }
}

TEST(Forecaster, ARefusedRowChangesNothing) {
  Forecaster forecaster({{"A", "B"}, {"Mode"}, true},
                        {"avg * over 2s", "time until A > 1 within 5", "avg A over 3 if Mode == on",
                         "cumulant A, continuation maximum(B / 100, 0.5)",
                         "p: cumulant A, continuation 0.5, policy 1 - (next(A) > 50) / 2"});
  forecaster.label("Mode", "off");
  answers_to(forecaster, rough_stream(200));
  const std::string before = state_of(forecaster);
  const auto expect_refusal = [&](const Numbers& row, Moment moment, const std::string& message) {
    EXPECT_THAT([&] { forecaster.learn(row, moment); }, throws<InputError>(message));
    EXPECT_TRUE(state_of(forecaster) == before) << message;
  };
  expect_refusal({1, 2}, {.elapsed = 1}, "2 numbers");
  expect_refusal({1, 2, 2}, {.elapsed = 1}, "`label`");
  expect_refusal({1, 2, 0.5}, {.elapsed = 1}, "`label`");
  expect_refusal({1, 2, 0}, {.elapsed = -1}, "a cut");
  expect_refusal({1, 2, 0}, {}, "needs its time");
  expect_refusal({1, 200, 0}, {.elapsed = 1}, "continuation is 2");
  expect_refusal({60, 2, 0}, {.elapsed = 1}, "must be 0 or 1");
}

TEST(Forecaster, FrozenRowsTeachNothing) {
  const std::vector<TimedRow> stream = rough_stream(900);
  const auto answers_after = [&](const std::function<void(Forecaster&)>& event) {
    Forecaster forecaster = of_every_kind();
    answers_to(forecaster, std::span(stream).first(500));
    event(forecaster);
    forecaster.restart();
    answers_to(forecaster, std::span(stream).last(100), false);
    return Numbers(forecaster.predictions().begin(), forecaster.predictions().end());
  };
  const auto more = std::span(stream).subspan(500, 300);
  const Numbers untouched = answers_after([](Forecaster&) {});
  EXPECT_EQ(answers_after([&](Forecaster& f) { answers_to(f, more, false); }), untouched);
  EXPECT_NE(answers_after([&](Forecaster& f) { answers_to(f, more); }), untouched);
}

TEST(Forecaster, WildValuesLeaveTheAnswersFinite) {
  std::vector<TimedRow> stream = rough_stream(1000);
  stream[300].values[0] = 9e37;
  stream[400].values[1] = -1e99;
  stream[500].values[0] = std::numeric_limits<double>::infinity();
  Forecaster forecaster = of_every_kind();
  for (const double answer : answers_to(forecaster, stream)) ASSERT_TRUE(std::isfinite(answer));
  for (const double answer : forecaster.predictions().first(9)) EXPECT_LT(std::abs(answer), 100);
  // A raw cumulant is taken as it comes.
  ASSERT_EQ(forecaster.diverged().size(), 1);
  EXPECT_EQ(forecaster.diverged()[0].gvf, "raw");
}

TEST(Forecaster, DroppedWildValuesSpoilNeitherScoreNorBand) {
  const auto outcome = [](int first_wild, int count) {
    Forecaster forecaster({{"A"}}, {"avg A over 16"});
    Random random(2);
    for (int t = 0; t < 1500; ++t) {
      const double value = 20 + random.normal();
      forecaster.learn(Numbers{t >= first_wild && t < first_wild + count ? 65535 : value});
    }
    const Band band = forecaster.bands()[0];
    return std::pair(forecaster.scores()[0].error, band.high - band.low);
  };
  const auto [error, width] = outcome(0, 0);
  for (const auto& [first, count] : {std::pair(0, 1), {1000, 1}, {1000, 3}}) {
    const auto [found_error, found_width] = outcome(first, count);
    EXPECT_NEAR(found_error / error, 1, 0.03) << first << " " << count;
    EXPECT_NEAR(found_width / width, 1, 0.2) << first << " " << count;
  }
}

TEST(Forecaster, TheRoundingOfLargeTimesIsNotScored) {
  Forecaster forecaster({.signals = {"One"}, .clock = true}, {"total One over 5s"});
  for (int t = 0; t < 1000; ++t) forecaster.learn(Numbers{1}, {.time = 1.7e9 + t / 10.0});
  EXPECT_NEAR(forecaster.predictions()[0], 50, 1e-3);
  EXPECT_GT(forecaster.scores()[0].rows, 0);
  EXPECT_EQ(forecaster.scores()[0].error, 0);
  EXPECT_THAT(forecaster.scores()[0].ratio(), testing::IsNan());
}

TEST(Forecaster, TakesAGvfAndRefusesAVector) {
  const Gvf rise{"a rise", next(signal("A")) - signal("A"), 0.5};
  Forecaster forecaster({{"A"}}, {rise});
  EXPECT_EQ(forecaster.names(), Names{"a rise"});
  for (int t = 0; t < 200; ++t) forecaster.learn(Numbers{3.0 * t});
  EXPECT_NEAR(forecaster.predictions()[0], 6, 1e-3);
  const Gvf pair{"pair", concat({signal("A"), 1}), 0.5};
  EXPECT_THAT([&] { Forecaster({{"A"}}, {pair}); }, throws<InputError>("one number"));
}

TEST(Forecaster, ALinearMixOfLearnedCumulantsIsAnsweredAtOnce) {
  const std::vector<TimedRow> stream = rough_stream(600);
  Forecaster learned = of_every_kind();
  answers_to(learned, std::span(stream).first(500));
  Forecaster asked = copy_of(learned);
  asked.ask({"avg 2*A - B/4 + 3 over 4", "avg A - B over 8000ms", "total 2*(B + A) over 5s",
             "avg A - B over 4 if Mode == 'on'", "time until A > 2 within 9000ms",
             "cumulant next(A) + 1, continuation 0.75"});
  asked = copy_of(asked);
  for (const auto& [values, moment] : std::span(stream).subspan(500)) {
    const auto p = learned.predict(values, moment);
    const Numbers expected{
        2 * p[0] - p[2] / 4 + 3, p[1] - p[3], 2 * p[4], p[7] - p[8], 1000 * p[5], 4 * p[0] + 4};
    ASSERT_THAT(asked.predict(values, moment),
                testing::Pointwise(testing::NanSensitiveDoubleNear(1e-9), expected));
  }
  for (const char* words :
       {"avg A over 5", "avg A*B over 4", "avg A over 4 if Mode == off", "total A over 8s",
        "total A over 5s", "total B over 4", "time until A > 3 within 9s"}) {
    EXPECT_THAT([&] { asked.ask({words}); }, throws<InputError>(R"(It learned "A@4", "A@8s")"));
  }
  EXPECT_EQ(asked.questions().size(), 6);
}

TEST(Forecaster, MixesAreSolvedForAndTotalsFollowOnAnEvenClock) {
  Forecaster forecaster({.signals = {"A", "B"}, .clock = true}, {"avg A + B + 1, A - B over 1min"});
  for (int t = 0; t < 10; ++t) forecaster.learn(Numbers{3, 1}, {.time = 10.0 * t});
  forecaster.ask({"avg A, B, A - A over 60s", "total A over 1min"});
  EXPECT_THAT(forecaster.predict(Numbers{3, 1}, {.time = 100}),
              testing::Pointwise(testing::DoubleNear(1e-12), Numbers{3, 1, 0, 18}));
}

TEST(Forecaster, ATotalFollowsFromAnAverageOnlyWithoutEmptyCells) {
  Forecaster forecaster({.signals = {"A", "B"}, .clock = true}, {"avg * over 4, 1min"});
  for (int t = 0; t < 20; ++t) {
    forecaster.learn(Numbers{3, t % 2 == 0 ? 1 : kNoValue}, {.time = 10.0 * t});
  }
  for (const char* words : {"total B over 4", "total A + B over 1min"}) {
    EXPECT_THAT([&] { forecaster.ask({words}); }, throws<InputError>("Ask it when learning"));
  }
  forecaster.ask({"total A over 4"});
  EXPECT_NEAR(copy_of(forecaster).predict(Numbers{3, 1}, {.time = 200})[0], 12, 1e-12);
}

TEST(LogFeed, MatchesColumnsAndLabelsByNameHoweverLateTheyTurnUp) {
  // The gear is first empty, and "high" does not turn up until row 100.
  const auto gear = [](int t) { return t < 40 ? "" : t >= 100 && t / 7 % 2 == 1 ? "high" : "low"; };
  const auto speed = [&](int t) { return gear(t - 1) == std::string("high") ? "9." : "2."; };
  LogReader reader(LogSource::text("Speed,Gear,Late\n" + lines(0, 1500, [&](int t) {
                                     return speed(t) + std::to_string(t % 3) + "," + gear(t) + "," +
                                            (t < 500 ? "" : reading(t));
                                   })));
  Forecaster forecaster(columns_of(reader),
                        {"avg Speed over 4 if Gear == 'high'", "avg Late over 4"});
  LogFeed feed(reader, forecaster);
  for (int t = 0; const LogRow* row = reader.next(); ++t) {
    ASSERT_EQ(std::isnan(feed.learn(*row)[1]), t < 500);
  }
  EXPECT_NEAR(forecaster.predictions()[0], 9.1, 0.1);

  LogReader later(LogSource::text("Speed,Gear,Late\n2.1,low,20.5\n2.3,high,20.7\n"),
                  {.required = required_signals(forecaster.columns())});
  LogFeed frozen(later, forecaster);
  frozen.predict(*later.next());
  EXPECT_EQ(frozen.values()[3], forecaster.label("Gear", "low"));

  Forecaster labelled({{"Speed"}, {"Gear"}}, {"avg Gear == high over 1"});
  LogReader other(LogSource::text("Gear,Speed\nlow,1.5\nhigh,2.5\n"));
  LogFeed swapped(other, labelled);
  swapped.learn(*other.next());
  EXPECT_THAT(swapped.values(), testing::ElementsAre(1.5, labelled.label("Gear", "low")));
  EXPECT_EQ(labelled.label("Gear", "high"), 0);
}

TEST(LogFeed, RefusesALogThatLacksWhatAQuestionReads) {
  const auto expect_lack = [](const std::string& log, const std::string& message) {
    Forecaster forecaster({{"A"}, {"Mode"}, true}, {"avg A over 2s if Mode == 1"});
    const LogReader reader(LogSource::text(log));
    EXPECT_THAT([&] { LogFeed(reader, forecaster); }, throws<InputError>(message));
  };
  expect_lack("time,B,Mode\n0.5,3.1,x\n1.0,2.2,y\n1.5,2.7,x\n", "needs: \"A\"");
  expect_lack("time,A\n0.5,3.1\n1.0,2.2\n1.5,2.7\n", "needs: \"Mode\"");
  expect_lack("time,A,Mode\n0.5,3.1,1\n1.0,2.2,0\n1.5,2.7,1\n", "--categories");
  expect_lack("A,Mode\n3.1,x\n2.2,y\n2.7,x\n", "--period");
}

}  // namespace
}  // namespace erelong
