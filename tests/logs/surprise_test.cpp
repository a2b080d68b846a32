#include "erelong/logs/surprise.h"

#include <cmath>
#include <functional>

#include "base/helpers.h"
#include "erelong/base/error.h"
#include "erelong/base/random.h"

namespace erelong::surprise_test {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Fault = std::function<void(int row, std::span<double> values)>;

const std::vector<std::string> kNames = {"noise", "cycle", "pump", "constant"};

/// Rows `first` to `last` of a healthy plant, after `fault` has had its way with each.
void watch(Surprise& surprise, int first, int last, const Fault& fault = {}) {
  for (int row = first; row <= last; ++row) {
    Random random(row);
    std::array values = {random.normal(), std::sin(row / 15.0) + 0.1 * random.normal(),
                         row % 90 < 30 ? 1.0 : 0.0, 7.0};
    if (fault) fault(row, values);
    surprise.add(values, {.time = 10.0 * row, .elapsed = 10});
  }
}

std::vector<Alarm> alarms_of(const Fault& fault, Alarm::Kind kind, SurpriseOptions options = {}) {
  Surprise surprise(4, options);
  watch(surprise, 1, 3000, fault);
  std::vector<Alarm> alarms = surprise.alarms();
  std::erase_if(alarms, [&](const Alarm& alarm) { return alarm.kind != kind; });
  return alarms;
}

TEST(Surprise, IsQuietOnNoiseCyclesSwitchingAndMissingValues) {
  Surprise surprise(4);
  watch(surprise, 1, 300);
  EXPECT_THAT(surprise.warnings(kNames), ElementsAre(HasSubstr("takes 400 rows")));
  watch(surprise, 301, 50'000, [](int row, auto values) {
    if (row % 11 == 0) values[row % 4] = std::nan("");
  });
  EXPECT_THAT(surprise.alarms(), IsEmpty());
  EXPECT_THAT(surprise.warnings(kNames), IsEmpty());
}

TEST(Surprise, AShiftIsSuddenAtItsStartAndUnlikeTheReferenceWhileItLasts) {
  const Fault shift = [](int row, auto values) { values[0] += row >= 1000 && row < 1500 ? 12 : 0; };
  const Alarm sudden = alarms_of(shift, Alarm::Kind::changed).at(0);
  EXPECT_EQ(sudden.first_row, 1000);
  EXPECT_EQ(sudden.first_time, 10'000);
  EXPECT_LT(sudden.last_row, 1016);
  const std::vector<Alarm> lasting = alarms_of(shift, Alarm::Kind::unlike);
  ASSERT_EQ(lasting.size(), 1);
  EXPECT_NEAR(lasting[0].first_row, 1005, 5);
  // The moving average over 16 rows takes three times that to come back.
  EXPECT_NEAR(lasting[0].last_row, 1530, 30);
  EXPECT_EQ(name_signals(lasting[0], kNames), "noise");
}

TEST(Surprise, FindsASmallShiftMoreNoiseAndAConstantThatMoves) {
  const std::vector<std::pair<std::string, Fault>> faults = {
      {"noise", [](int row, auto values) { values[0] += row >= 2000 ? 2.5 : 0; }},
      {"noise", [](int row, auto values) { values[0] *= row >= 2000 ? 5 : 1; }},
      {"constant", [](int row, auto values) { values[3] += row >= 2000 ? 0.01 : 0; }}};
  for (const auto& [name, fault] : faults) {
    const Alarm alarm = alarms_of(fault, Alarm::Kind::unlike).at(0);
    EXPECT_NEAR(alarm.first_row, 2025, 25) << name;
    EXPECT_GT(alarm.last_row, 2900) << name;
    EXPECT_EQ(name_signals(alarm, kNames), name);
  }
}

TEST(Surprise, AWildValueIsSuddenOnlyAndHidesNoLaterFault) {
  const Fault fault = [](int row, auto values) {
    if (row == 200) values[0] = 9999;
    if (row == 2500) values[0] = 15;
  };
  EXPECT_THAT(alarms_of(fault, Alarm::Kind::unlike), IsEmpty());
  const std::vector<Alarm> sudden = alarms_of(fault, Alarm::Kind::changed);
  ASSERT_EQ(sudden.size(), 2);
  EXPECT_EQ(sudden[1].first_row, 2500);
}

TEST(Surprise, OnlyAFrozenReferenceFindsASlowDriftAndThenGoesStale) {
  const Fault drift = [](int row, auto values) { values[0] += row / 1000.0; };
  EXPECT_THAT(alarms_of(drift, Alarm::Kind::unlike), IsEmpty());
  Surprise frozen(4, {.reference_memory = 0});
  watch(frozen, 1, 2000, drift);
  EXPECT_GT(frozen.alarm_count(), 0);
  EXPECT_FALSE(frozen.stale());
  watch(frozen, 2001, 4000, drift);
  EXPECT_TRUE(frozen.stale());
  EXPECT_THAT(frozen.warnings(kNames), ElementsAre(AllOf(HasSubstr("stale"), HasSubstr("noise"))));
}

TEST(Surprise, NamesTheStrongestSignalsAndKeepsTheStrongestAlarms) {
  const std::vector<std::string> names = {"a", "b", "c", "d", "e", "f", "g"};
  Surprise surprise(7, {.reference = 1'000'000});
  Random random(1);
  std::vector<double> values(7);
  for (int row = 1; row <= 510 * 1500; ++row) {
    for (double& value : values) value = random.uniform(-1, 1);
    if (row % 1500 == 0) values[0] = 1000;
    if (row == 510 * 1500) values = {1000, 300, 900, 400, 200, 600, 100};
    surprise.add(values, {});
  }
  const std::vector<Alarm> alarms = surprise.alarms();
  EXPECT_EQ(surprise.alarm_count(), 510);
  EXPECT_EQ(alarms.size(), Surprise::kMaxAlarms + 1);
  EXPECT_THAT(surprise.warnings(names), testing::Contains(HasSubstr("of 510 alarms")));
  EXPECT_EQ(name_signals(alarms.back(), names), "c, f, d, b, e and 2 more");
}

TEST(Surprise, AJumpAcrossACutIsNotSudden) {
  Surprise surprise(4);
  watch(surprise, 1, 1000);
  surprise.add(std::array{50.0, 0.0, 0.0, 7.0}, {.cut = true});
  EXPECT_EQ(surprise.scores().changed, 0);
  EXPECT_THAT([&] { surprise.add({}, {}); }, throws<InputError>("4 signals"));
  EXPECT_THAT([] { Surprise(1, {.reference = 3}); }, throws<InputError>("reference"));
}

TEST(Surprise, ResumesInAnAlarmWithTheSameBits) {
  const Fault shift = [](int row, auto values) { values[0] += row % 900 > 700 ? 12 : 0; };
  const auto saved = [](const Surprise& surprise) {
    Checkpoint checkpoint("surprise");
    surprise.save(checkpoint, "");
    return checkpoint;
  };
  Surprise whole(4, {.reference = 200});
  watch(whole, 1, 1700, shift);
  Surprise resumed(4);
  resumed.restore(saved(whole), "");
  EXPECT_THROW(Surprise(3).restore(saved(whole), ""), CheckpointError);
  for (Surprise* surprise : {&whole, &resumed}) watch(*surprise, 1701, 3000, shift);
  EXPECT_GT(whole.alarm_count(), 2);
  EXPECT_EQ(saved(resumed).to_bytes(), saved(whole).to_bytes());
}

}  // namespace erelong::surprise_test
