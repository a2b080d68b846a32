#include "erelong/logs/scores.h"

#include <cmath>
#include <functional>

#include "base/helpers.h"
#include "erelong/base/error.h"
#include "erelong/base/random.h"

namespace erelong::scores_test {

using Stream = std::vector<Forecast>;

/// c' = 0.8 c + noise, with a prediction that is right for a fading average at `horizon` rows.
Stream averages(int rows, double horizon, const std::function<double(int)>& noise) {
  const double gamma = 1 - 1 / horizon;
  Stream stream;
  double value = 0;
  for (int t = 0; t < rows; ++t) {
    value = 0.8 * value + noise(t);
    stream.push_back({.cumulant = value / horizon,
                      .continuation = gamma,
                      .prediction = (1 - gamma) * 0.8 / (1 - gamma * 0.8) * value,
                      .persistence = value,
                      .baseline = 0.1});
  }
  return stream;
}

Stream normal_averages(int rows, double horizon) {
  Random random(1);
  return averages(rows, horizon, [&](int) { return random.normal(); });
}

std::vector<double> returns_of(const Stream& stream) {
  std::vector<double> returns(stream.size());
  for (std::size_t t = stream.size() - 1; t-- > 0;) {
    returns[t] = stream[t + 1].cumulant + stream[t + 1].continuation * returns[t + 1];
  }
  return returns;
}

std::vector<Band> feed(Scores& scores, std::span<const Forecast> stream) {
  std::vector<Band> bands;
  for (const Forecast& forecast : stream) {
    scores.add({&forecast, 1});
    bands.push_back(scores.bands().front());
  }
  return bands;
}

Score score_of(const Stream& stream) {
  Scores scores(1);
  feed(scores, stream);
  return scores.results().front();
}

/// The coverage that Scores reports, and that of its bands against returns summed backwards.
std::pair<double, double> coverages(Stream stream) {
  stream.back().continuation = 0;
  Scores scores(1);
  const std::vector<Band> bands = feed(scores, stream);
  const std::vector<double> returns = returns_of(stream);
  double inside = 0;
  for (std::size_t t = 100; t + 1 < stream.size(); ++t) {
    inside += bands[t].low <= returns[t] && returns[t] <= bands[t].high ? 1 : 0;
  }
  return {scores.results().front().coverage, inside / static_cast<double>(stream.size() - 101)};
}

TEST(Scores, EqualTheErrorsAgainstWholeReturnsWhateverTheContinuation) {
  Random random(2);
  Stream stream = normal_averages(3000, 8);
  for (Forecast& forecast : stream) {
    forecast.continuation = random.below(40) == 0 ? 0 : std::min(1.0, random.uniform(0.7, 1.2));
  }
  stream.back().continuation = 0;
  const std::vector<double> returns = returns_of(stream);
  const auto error_of = [&](double Forecast::*answer) {
    double sum = 0;
    for (int t = 100; t < 2999; ++t) sum += std::pow(stream[t].*answer - returns[t], 2);
    return std::sqrt(sum / 2899);
  };
  const Score score = score_of(stream);
  EXPECT_EQ(score.rows, 2899);
  EXPECT_NEAR(score.error, error_of(&Forecast::prediction), 1e-12);
  EXPECT_NEAR(score.persistence_error, error_of(&Forecast::persistence), 1e-12);
  EXPECT_NEAR(score.baseline_error, error_of(&Forecast::baseline), 1e-12);
}

TEST(Scores, BandsCoverNineInTenOfHeavyTailsBurstsAndSteps) {
  Random random(3);
  const std::vector<std::function<double(int)>> noises = {
      [&](int) { return random.normal(); },
      [&](int) { return random.normal() / std::sqrt(random.uniform(1e-4, 1)); },
      [&](int t) { return random.normal() * (t / 700 % 3 == 0 ? 20 : 1); },
      [&, level = 0.0](int) mutable { return level = random.below(50) == 0 ? 1 - level : level; }};
  for (const auto& noise : noises) {
    for (const double horizon : {1, 4, 64}) {
      const auto [reported, counted] = coverages(averages(20'000, horizon, noise));
      EXPECT_NEAR(counted, 0.9, 0.02) << horizon;
      // At long horizons a quarter of the bands are checked: 0.4% is one standard error.
      EXPECT_NEAR(reported, counted, 0.012) << horizon;
    }
  }
}

TEST(Scores, ABandIsAboutAsNarrowAsTheTrueOne) {
  Scores scores(1);
  const std::vector<Band> bands = feed(scores, normal_averages(20'000, 4));
  double width = 0;
  for (std::size_t t = 1000; t < bands.size(); ++t)
    width += (bands[t].high - bands[t].low) / 19'000;
  // Each TD error is the noise times (1 - γ) / (1 - 0.8 γ).
  const double best = 2 * 1.645 * 0.25 / 0.4 / std::sqrt(1 - 0.75 * 0.75);
  EXPECT_NEAR(width / best, 1.05, 0.1);
}

TEST(Scores, BandsOfTimesToAnEventCoverAndStayPossible) {
  Random random(4);
  Stream stream(40'000);
  for (Forecast& forecast : stream) {
    forecast = {.cumulant = 1,
                .continuation = random.below(100) == 0 ? 0.0 : 1.0,
                .prediction = 100,
                .persistence = 90,
                .lowest = 1};
  }
  const auto [reported, counted] = coverages(stream);
  EXPECT_NEAR(counted, 0.9, 0.03);
  EXPECT_NEAR(reported, counted, 0.012);
  Scores scores(1);
  for (const Band& band : feed(scores, stream)) ASSERT_FALSE(band.low < 1);
}

TEST(Scores, OneWildValueDoesNotWidenTheBandForLong) {
  Stream stream = normal_averages(3000, 4);
  Scores clean(1);
  const Band expected = feed(clean, stream).back();
  stream[2500].cumulant = 1e9;
  Scores spoiled(1);
  const Band found = feed(spoiled, stream).back();
  EXPECT_NEAR((found.high - found.low) / (expected.high - expected.low), 1, 0.2);
}

TEST(Scores, NoReturnReachesAcrossACutOrALongGap) {
  Stream stream(1000, {.cumulant = 0.1 / 7, .continuation = 1 - 1.0 / 7, .prediction = 0.1});
  for (int t = 0; t < 1000; ++t) {
    if (t >= 500) stream[t] = {.cumulant = 5.0 / 7, .continuation = 1 - 1.0 / 7, .prediction = 5};
    stream[t].persistence = std::nextafter(stream[t].prediction, 9);
  }
  EXPECT_GT(score_of(stream).error, 0.1);
  Stream cut = stream;
  cut[500].cut = true;
  Stream gap = stream;
  for (int t = 490; t < 510; ++t) gap[t].cumulant = Forecast::kNone;
  gap[700].cumulant = Forecast::kNone;
  for (const Score& score : {score_of(cut), score_of(gap)}) {
    EXPECT_GT(score.rows, 750);
    EXPECT_EQ(score.error, 0);
    EXPECT_TRUE(std::isnan(score.coverage));
    EXPECT_TRUE(std::isnan(score.ratio()));
  }
}

TEST(Scores, AMissingPredictionCountsAsPersistenceAndHasNoBand) {
  Stream stream = normal_averages(1000, 4);
  for (Forecast& forecast : stream) forecast.prediction = Forecast::kNone;
  const Score score = score_of(stream);
  EXPECT_EQ(score.ratio(), 1);
  EXPECT_TRUE(std::isnan(score.coverage));
  EXPECT_THAT([&] { Scores(2).add(stream); }, throws<InputError>("2 questions"));
}

TEST(Scores, ResumeWithTheSameBitsFromASmallCheckpoint) {
  const Stream stream = normal_averages(30'000, 1000);
  const auto saved = [](const Scores& scores) {
    Checkpoint checkpoint("scores");
    scores.save(checkpoint, "");
    return checkpoint;
  };
  Scores whole(1);
  feed(whole, std::span(stream).first(17'001));
  Scores resumed(1);
  resumed.restore(saved(whole), "");
  EXPECT_THROW(Scores(2).restore(saved(whole), ""), CheckpointError);
  for (Scores* scores : {&whole, &resumed}) feed(*scores, std::span(stream).subspan(17'001));
  EXPECT_EQ(saved(resumed).to_bytes(), saved(whole).to_bytes());
  EXPECT_LT(saved(whole).to_bytes().size(), 5000);
}

}  // namespace erelong::scores_test
