#include "logs/averages.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "erelong/base/error.h"
#include "erelong/base/random.h"
#include "logs/numbers.h"

namespace erelong::logs::averages_test {

using Column = std::vector<double>;

/// A simulated log. Each signal is asked about once.
struct Log {
  std::vector<Column> signals;
  std::vector<Moment> moments;
  Horizon horizon{"16", 16};

  explicit Log(std::vector<Column> columns, double period = 1) : signals(std::move(columns)) {
    for (std::size_t row = 0; row < signals[0].size(); ++row) {
      moments.push_back({1.7e9 + period * static_cast<double>(row), row > 0 ? period : 0});
    }
  }

  [[nodiscard]] Averages learner() const {
    std::vector<Average> asked(signals.size(), {0, horizon});
    for (int signal = 0; Average & average : asked) average.signal = signal++;
    return {static_cast<int>(signals.size()), asked};
  }

  void feed(Averages& averages, std::size_t row, bool learning = true) const {
    Column values(signals.size());
    std::ranges::transform(signals, values.begin(), [&](const Column& all) { return all[row]; });
    averages.step(values, moments[row], learning);
  }

  [[nodiscard]] Column answers(int signal, bool baseline = false) const {
    Averages averages = learner();
    Column result;
    for (std::size_t row = 0; row < moments.size(); ++row) {
      feed(averages, row);
      result.push_back((baseline ? averages.baselines() : averages.predictions())[signal]);
    }
    EXPECT_THAT(averages.diverged(), testing::IsEmpty());
    return result;
  }

  /// The error of `given` over that of persistence, against the realised averages.
  [[nodiscard]] double score(int signal, const Column& given, std::size_t from = 100) const {
    const Column& values = signals[signal];
    double average = values.back();
    double error = 0;
    double persistence = 0;
    for (std::size_t row = values.size() - 1; row-- > from;) {
      average = std::lerp(values[row + 1], average, horizon.continuation(moments[row + 1].elapsed));
      if (row + 64 >= values.size()) continue;
      error += std::pow(given[row] - average, 2);
      persistence += std::pow(values[row] - average, 2);
    }
    return std::sqrt(error / persistence);
  }
  [[nodiscard]] double score(int signal) const { return score(signal, answers(signal)); }
};

Column generate(int rows, const std::function<double(int)>& value) {
  Column column;
  while (std::ssize(column) < rows) column.push_back(value(static_cast<int>(column.size())));
  return column;
}

/// c ← pole · c + noise.
Column wander(int rows, double pole, Random& random) {
  double level = 0;
  return generate(rows, [&](int) { return level = pole * level + random.normal(); });
}

Column noisy(Column column, double size, Random& random) {
  for (double& value : column) value += size * random.normal();
  return column;
}

/// The exact answers for `wander`.
Column best_for(Column column, double pole, double continuation) {
  for (double& value : column) value *= (1 - continuation) * pole / (1 - continuation * pole);
  return column;
}

Log plant(int rows, int signals, double period = 1) {
  Random random(1);
  std::vector<Column> columns;
  while (std::ssize(columns) < signals)
    columns.push_back(noisy(wander(rows, 0.95, random), 1, random));
  return Log(columns, period);
}

std::string bytes_of(const Averages& averages) {
  Checkpoint checkpoint("test");
  averages.save(checkpoint, "a.");
  return checkpoint.to_bytes();
}

TEST(Averages, ComeNearTheExactAnswerOfAnAutoregression) {
  Random random(1);
  for (const double pole : {0.0, 0.8, 0.97}) {
    const Log log({wander(5000, pole, random)});
    const double best = log.score(0, best_for(log.signals[0], pole, 1 - 1.0 / 16));
    EXPECT_LT(log.score(0), 1.06 * best) << pole;
  }
}

TEST(Averages, LoseLittleWhereNothingCanBeLearned) {
  Random random(2);
  const int rows = 2000;
  double level = 0;
  const Log log({
      wander(rows, 1, random),
      generate(rows, [](int row) { return row > 1200 ? 1 : 0; }),
      noisy(generate(rows, [](int row) { return row > 1200 ? 500 : 0; }), 1, random),
      generate(rows, [&](int row) { return row % 300 == 0 ? level = random.normal() : level; }),
      generate(rows, [&](int row) { return row > 1500 ? level += random.normal() : level = 7; }),
  });
  for (int signal = 0; signal < std::ssize(log.signals); ++signal) {
    EXPECT_LT(log.score(signal), 1.05) << signal;
  }
}

TEST(Averages, UseASignalThatLeads) {
  Random random(3);
  const Column load = wander(4000, 0.98, random);
  double heat = 0;
  const Column lagged = generate(4000, [&](int row) { return heat += (load[row] - heat) / 20; });
  const Column sensor = noisy(lagged, 0.5, random);
  EXPECT_LT(Log({sensor, load}).score(0), 0.9 * Log({sensor}).score(0));
}

TEST(Averages, LearnDaysAndWeeksFromTheClock) {
  Random random(4);
  const auto at_work = [](int row) { return row / 24 % 7 < 5 && row % 24 / 8 == 1 ? 1 : 0; };
  Log log({noisy(generate(4000, at_work), 0.05, random)}, 3600);
  const double with_clock = log.score(0, log.answers(0), 2000);
  for (Moment& moment : log.moments) moment = {};
  EXPECT_LT(with_clock, 0.5 * log.score(0, log.answers(0), 2000));
}

TEST(Averages, TheBaselineSmoothsButSeesNoTrend) {
  Random random(5);
  const Log log({wander(2000, 0, random), generate(2000, [](int row) { return row; })});
  EXPECT_LT(log.score(0, log.answers(0, true)), 0.25);
  EXPECT_NEAR(log.score(1, log.answers(1, true)), 1, 0.03);
  EXPECT_LT(log.score(1), 0.2);
}

TEST(Averages, AHorizonInSecondsFollowsTheElapsedTime) {
  // A ramp of one a second has a fading average one horizon above it, however it is sampled.
  Random random(6);
  Log log({Column(6000)});
  log.horizon = {"20s", 20, true};
  for (std::size_t row = 1; row < log.moments.size(); ++row) {
    const double elapsed = random.uniform(0.05, row / 500 % 2 == 0 ? 0.3 : 2);
    log.moments[row] = {log.moments[row - 1].time + elapsed, elapsed};
    log.signals[0][row] = log.signals[0][row - 1] + elapsed;
  }
  const Column answers = log.answers(0);
  // Rows come six times faster at the first than at the second.
  for (const int row : {5400, 5900}) EXPECT_NEAR(answers[row] - log.signals[0][row], 20, 4) << row;
}

TEST(Averages, OneWildValueCostsUnderTwoPercentAfterwards) {
  const Log clean = plant(1200, 2);
  const std::vector<Column> answers{clean.answers(0), clean.answers(1)};
  for (const double wild : {9999.0, -1e30, 1e200}) {
    for (const std::size_t row : {0, 1, 2, 3, 20, 600}) {
      Log spoiled = clean;
      spoiled.signals[0][row] = wild;
      const std::size_t from = std::max<std::size_t>(100, row + 1);
      for (const int signal : {0, 1}) {
        EXPECT_LT(clean.score(signal, spoiled.answers(signal), from),
                  1.02 * clean.score(signal, answers[signal], from))
            << wild << " in row " << row;
      }
    }
  }
}

TEST(Averages, ARunOfWildValuesCostsUnderTwoPercentAfterwards) {
  const Log clean = plant(1200, 1);
  const double expected = clean.score(0, clean.answers(0), 620);
  for (const Column& run : {Column(2, 65535), Column(8, -9999), Column{65535, 9999, -1e30}}) {
    Log spoiled = clean;
    std::ranges::copy(run, spoiled.signals[0].begin() + 600);
    EXPECT_LT(clean.score(0, spoiled.answers(0), 620), 1.02 * expected) << run.size();
  }
}

TEST(Averages, AHugeStepIsAnsweredAtOnceAndThenLetIn) {
  Log log = plant(700, 1);
  for (std::size_t row = 600; row < 700; ++row) log.signals[0][row] += 1e5;
  Averages averages = log.learner();
  for (std::size_t row = 0; row < 700; ++row) {
    log.feed(averages, row);
    if (row < 600) continue;
    EXPECT_NEAR(averages.predictions()[0], 1e5, row < 608 ? 20 : 5000) << row;
    EXPECT_EQ(averages.cleaned(0) == log.signals[0][row], row >= 608) << row;
  }
}

TEST(Averages, SpikesThatKeepComingAreLearned) {
  Random random(7);
  const Log log({generate(4000, [&](int) { return random.below(40) == 0 ? 100 : 0; })});
  EXPECT_LT(log.score(0, log.answers(0), 1000), 0.25);
}

TEST(Averages, MissingValuesAreAnsweredOnceThereHasBeenOne) {
  const Log whole = plant(3000, 2);
  Log holed = whole;
  for (std::size_t row = 0; row < 3000; ++row) {
    if (row < 5 || row % 20 == 7) holed.signals[0][row] = kMissing;
  }
  const Column answers = holed.answers(0);
  EXPECT_THAT(std::span(answers).first(5).back(), testing::IsNan());
  EXPECT_EQ(answers[5], whole.signals[0][5]);
  EXPECT_LT(whole.score(0, answers), 1.03 * whole.score(0));
}

TEST(Averages, NothingIsLearnedAcrossACut) {
  // Each run climbs, and the fall to the next one happens in a gap.
  Log log({generate(3000, [](int row) { return row % 50; })});
  const double falling = log.answers(0)[2990] - 40;
  for (std::size_t row = 50; row < 3000; row += 50)
    log.moments[row] = {log.moments[row].time, 0, true};
  EXPECT_LT(falling, -5);
  EXPECT_GT(log.answers(0)[2990] - 40, 2);
}

TEST(Averages, StayWithinThePossibleRange) {
  Random random(8);
  const auto wave = [](int row) { return std::sin(row / 20.0); };
  Log log(
      {generate(3000, [&](int row) { return std::max(0.0, wave(row) + 0.1 * random.normal()); }),
       generate(3000, [&](int row) { return wave(row) > 0.5 ? 1 : 0; }),
       generate(3000, [](int row) { return std::max(0, 2000 - row); })});
  EXPECT_GE(std::ranges::min(log.answers(0)), 0);
  EXPECT_THAT(log.answers(1), testing::Each(testing::AllOf(testing::Ge(0), testing::Le(1))));
  EXPECT_GE(std::ranges::min(log.answers(2)), 0);
}

TEST(Averages, DoNotDependOnUnitsOrOffsets) {
  Log log = plant(1000, 2, 3600);
  for (double& value : log.signals[0]) value += 100;
  const Column expected = log.answers(0);
  for (const auto& [factor, offset] : {std::pair(1e-40, 0.0), {-1e40, 0.0}, {1.8, 1e6}}) {
    Log other = log;
    for (double& value : other.signals[0]) value = factor * value + offset;
    for (double& value : other.signals[1]) value /= factor;
    Column answers = other.answers(0);
    for (double& answer : answers) answer = (answer - offset) / factor;
    // The features are rounded to single precision, and the signal's spread is 3.
    EXPECT_THAT(answers, testing::Pointwise(testing::DoubleNear(1e-3), expected)) << factor;
  }
}

TEST(Averages, ResumingAndThreadsChangeNoBit) {
  Log log = plant(300, 26, 3600);
  log.signals[3][99] = 9999;
  log.signals[25][199] = kMissing;
  log.moments[200].cut = true;
  Averages whole = log.learner();
  Averages pieces = log.learner();
  for (std::size_t row = 0; row < 300; ++row) {
    if (row % 100 == 0) {
      const Checkpoint checkpoint = Checkpoint::from_bytes(bytes_of(pieces));
      pieces = log.learner();
      pieces.load(checkpoint, "a.");
      pieces.set_threads(2);
    }
    log.feed(whole, row);
    log.feed(pieces, row);
    ASSERT_TRUE(std::ranges::equal(whole.predictions(), pieces.predictions())) << row;
  }
  EXPECT_TRUE(bytes_of(whole) == bytes_of(pieces));
  Averages other = plant(1, 25).learner();
  EXPECT_THROW(other.load(Checkpoint::from_bytes(bytes_of(whole)), "a."), CheckpointError);
}

TEST(Averages, FrozenWeightsAnswerTheSameStreamTheSameWay) {
  const Log log = plant(1000, 2, 3600);
  Averages averages = log.learner();
  const auto run = [&](bool learning) {
    averages.restart();
    Column answers;
    for (std::size_t row = 0; row < 1000; ++row) {
      log.feed(averages, row, learning);
      answers.push_back(averages.predictions()[0]);
    }
    return answers;
  };
  const Column online = run(true);
  const Column frozen = run(false);
  EXPECT_EQ(run(false), frozen);
  EXPECT_LT(log.score(0, frozen), log.score(0, online));
}

TEST(Averages, DescribeSignalsThatNobodyAsksAbout) {
  Averages averages(1, {});
  EXPECT_THAT(averages.cleaned(0), testing::IsNan());
  for (const double value : {1.0, 1.0, 3.0, 3.0, 1.0, 3.0, 1e9})
    averages.step({&value, 1}, {}, true);
  EXPECT_EQ(averages.cleaned(0), 3);
  EXPECT_GT(averages.features(0)[0], 0);
  EXPECT_THAT(averages.features(0)[0], testing::Lt(3));
  EXPECT_THROW(averages.step({}, {}, true), InputError);
  EXPECT_THROW(Averages(1, {{1, {"4", 4}}}), InputError);
}

}  // namespace erelong::logs::averages_test
