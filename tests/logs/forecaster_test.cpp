#include "erelong/logs/forecaster.h"

#include <limits>

#include "erelong/base/random.h"
#include "logs/read.h"

namespace erelong {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// c' = 0.8 c + noise.
Numbers drifting(int rows, int seed) {
  Random random(seed);
  Numbers values(rows);
  for (int t = 1; t < rows; ++t) values[t] = 0.8 * values[t - 1] + random.normal();
  return values;
}

Numbers learn(Forecaster& forecaster, std::span<const double> values) {
  Numbers all;
  for (const double& value : values) {
    const std::span<const double> predictions = forecaster.learn({&value, 1});
    all.insert(all.end(), predictions.begin(), predictions.end());
  }
  return all;
}

Forecaster one_signal() { return {{"a"}, parse_horizons("4,16")}; }

std::string bytes_of(const Forecaster& forecaster) {
  Checkpoint checkpoint("forecaster");
  forecaster.save(checkpoint, "");
  return checkpoint.to_bytes();
}

TEST(Horizons, KeepTheirSpellingAndRefuseWhatIsNoNumberOfRows) {
  EXPECT_EQ(parse_horizons("4, 2.50"), (std::vector<Horizon>{{"4", 4}, {"2.50", 2.5}}));
  for (const char* list : {"", "0", "-4", "4,,8", "4,4.0", "2x", "nan", "1e9", "5%"}) {
    EXPECT_THAT([&] { parse_horizons(list); }, throws<InputError>("horizons")) << list;
  }
}

TEST(Forecaster, ComesCloseToTheBestPossibleOnAKnownProcess) {
  const Numbers values = drifting(20'000, 2);
  Forecaster forecaster = one_signal();
  learn(forecaster, values);
  Scores best(2);
  for (const double& value : values) {
    // The fading average of the expected values 0.8^k c.
    const auto exact = [&](double gamma) {
      return Forecast{(1 - gamma) * value, gamma, (1 - gamma) * 0.8 / (1 - gamma * 0.8) * value,
                      value};
    };
    best.add(std::array{exact(0.75), exact(0.9375)});
  }
  for (std::size_t i = 0; i < 2; ++i) {
    // Learning four weights, and bounding the prediction, each cost a few percent at most.
    EXPECT_LT(forecaster.scores()[i].error, 1.05 * best.results()[i].error);
    EXPECT_LT(forecaster.scores()[i].ratio(), 0.9);
  }
}

TEST(Forecaster, AnswersDoNotDependOnTheUnitOrTheOffset) {
  Numbers values = drifting(500, 3);
  Forecaster plain = one_signal();
  const Numbers expected = learn(plain, values);
  for (double& value : values) value = 1e6 + 1e-3 * value;
  Forecaster shifted = one_signal();
  const Numbers found = learn(shifted, values);
  // The offset leaves the values seven digits, as many as the learner has.
  for (std::size_t i = 0; i < found.size(); ++i)
    ASSERT_NEAR((found[i] - 1e6) * 1e3, expected[i], 1e-3);
}

TEST(Forecaster, AConstantIsItsOwnPredictionAndAMissingValueIsHeld) {
  Forecaster forecaster = one_signal();
  EXPECT_TRUE(std::isnan(forecaster.learn(Numbers{kNan}).front()));
  EXPECT_EQ(learn(forecaster, Numbers(300, 0.1)), Numbers(600, 0.1));
  EXPECT_TRUE(std::isnan(forecaster.scores().front().ratio()));
  const double last = learn(forecaster, drifting(100, 4)).back();
  EXPECT_EQ(forecaster.learn(Numbers{kNan}).back(), last);
  EXPECT_THAT([&] { forecaster.learn(Numbers{1, 2}); }, throws<InputError>("2 numbers"));
}

TEST(Forecaster, WildValuesLeaveTheAnswersFinite) {
  Numbers values = drifting(1000, 5);
  values[200] = 9e37;
  values[300] = -1e99;
  values[400] = std::numeric_limits<double>::infinity();
  Forecaster forecaster = one_signal();
  for (const double prediction : learn(forecaster, values)) ASSERT_TRUE(std::isfinite(prediction));
}

TEST(Forecaster, ACutOrAFrozenRowTeachesNothing) {
  const auto answers_after = [](const std::function<void(Forecaster&)>& event) {
    Forecaster forecaster = one_signal();
    learn(forecaster, drifting(200, 6));
    event(forecaster);
    forecaster.restart();
    Numbers answers;
    for (const double& value : drifting(50, 7))
      answers.push_back(forecaster.predict({&value, 1})[0]);
    return answers;
  };
  const Numbers untouched = answers_after([](Forecaster&) {});
  EXPECT_EQ(answers_after([](Forecaster& f) { f.learn(Numbers{50}, true); }), untouched);
  EXPECT_EQ(answers_after([](Forecaster& f) { f.predict(Numbers{50}); }), untouched);
  EXPECT_NE(answers_after([](Forecaster& f) { f.learn(Numbers{50}); }), untouched);
}

TEST(Forecaster, SavingAndLoadingEqualsNeverStopping) {
  const Numbers values = drifting(700, 8);
  Forecaster whole = one_signal();
  const Numbers expected = learn(whole, values);
  for (const std::size_t cut : {0, 1, 30, 333}) {
    Forecaster first = one_signal();
    Numbers found = learn(first, std::span(values).first(cut));
    Forecaster second = Forecaster::load(Checkpoint::from_bytes(bytes_of(first)), "");
    for (const double answer : learn(second, std::span(values).subspan(cut)))
      found.push_back(answer);
    EXPECT_EQ(found, expected);
    EXPECT_TRUE(bytes_of(second) == bytes_of(whole));
  }
}

TEST(Forecaster, ThreadsChangeNoBit) {
  const Numbers values = drifting(100, 9);
  const auto learned_with = [&](int threads) {
    Forecaster forecaster(Names(64, "a"), parse_horizons("4"));
    forecaster.set_threads(threads);
    for (std::size_t t = 0; t < 30; ++t) forecaster.learn(std::span(values).subspan(t, 64));
    return bytes_of(forecaster);
  };
  EXPECT_TRUE(learned_with(2) == learned_with(1));
}

}  // namespace
}  // namespace erelong
