#include "logs/read.h"

namespace erelong {
namespace {

using testing::HasSubstr;

/// 2024-01-31 13:05:00 UTC.
constexpr double kMoment = 1'706'706'300;

std::string two(int number) { return (number < 10 ? "0" : "") + std::to_string(number); }

TEST(Clock, EverySpellingOfAMomentGivesTheSameTime) {
  const std::vector<std::pair<std::string, std::string>> spellings{
      {"when", "2024-01-31 13:05:00"},
      {"when", "2024-01-31T13:05:00.000Z"},
      {"when", "2024-01-31T15:35:00+02:30"},
      {"when", "2024/01/31 13:05"},
      {"when", "31.01.2024 13:05:00,0"},
      {"when", "1/31/24 1:05 PM"},
      {"when", "31-Jan-2024 13:05:00"},
      {"when", "January 31, 2024 1:05:00 pm"},
      {"when", "Wed, 31 Jan 2024 08:05:00 -0500"},
      {"when", "Wed Jan 31 13:05:00 UTC 2024"},
      {"when", "20240131T130500"},
      {"TIMESTAMP_START", "202401311305"},
      {"time", "1706706300"},
      {"LocalTime", "1706706300000"},
      {"stamp_ns", "1706706300000000000"},
      {"date", "45322.545138888889"},
      {"Date;Time", "31/01/2024;13.05.00"},
      {"Time;Date", "13:05:00;2024-01-31"},
      {"day;hr;min", "2024-01-31;13;5"},
      {"year;month;day;hour;minute", "2024;1;31;13;5"},
      {"#YY;MM;DD;hh;mm", "24;01;31;13;05"},
      {"Year;DOY;time", "2024;31;13:05"},
      {"year;doy;hhmm", "2024;031;1305"},
      {"YYYYMMDD;HH;MM", "20240131;13;5"},
      {"when", "31 01 2024 13:05"},
  };
  for (const auto& [names, cells] : spellings) {
    SCOPED_TRACE(cells);
    std::string text = names;
    const ReadLog log = read_log(text.append(";a\n").append(cells).append(";1.5\n"));
    EXPECT_EQ(log.names, Names{"a"});
    EXPECT_NEAR(log.times.front(), kMoment, 1e-5);  // The rounding of a day's fraction.
  }
}

TEST(Clock, OptionsNameTheColumnTheUnitAndTheFormat) {
  EXPECT_EQ(read_log("x,a\n2,1.5\n5,1\n", {.clock = "x", .time_unit = "min"}).elapsed[1], 180);
  EXPECT_EQ(read_log("t (ms),a\n0,1.5\n500,1\n").elapsed[1], 0.5);
  EXPECT_EQ(read_log("time,a\nms,V\n0,1.5\n500,1\n").elapsed[1], 0.5);
  EXPECT_EQ(read_log("x,a\n2024-031 13h05,1.5\n", {.time_format = "%Y-%j %Hh%M"}).times[0],
            kMoment);
  const ReadLog none = read_log("time,a\n0.5,1\n0.75,1\n", {.clock = "none", .period = 2});
  EXPECT_EQ(none.names, (Names{"time", "a"}));
  EXPECT_EQ(none.times, (Numbers{0, 2}));
  expect_refused("x,a\nnoon,1.5\n", "no time can be read from \"noon\"", {.clock = "x"});
  expect_refused("time,a\n0,1.5\n", "did you mean \"time\"", {.clock = "tme"});
}

TEST(Clock, ARisingTemperatureOrADurationIsNoClock) {
  const ReadLog log = read_log("T,CycleTime\n" + lines(0, 30, [](int i) {
                                 return "20." + two(i) + "," + std::to_string(8 + i % 3);
                               }));
  EXPECT_EQ(log.names, (Names{"T", "CycleTime"}));
}

TEST(Clock, ASmallTOrADurationThatRisesAtFirstIsASignalWithANote) {
  const auto warming = [](int i) { return "20." + two(3 * i + i % 3) + ",1.5"; };
  for (const std::string name : {"t", "response time"}) {
    const std::string text = name + ",a\n" + lines(0, 30, warming);
    const ReadLog log = read_log(text);
    EXPECT_EQ(log.description.clock, "none");
    EXPECT_EQ(log.names, (Names{name, "a"}));
    EXPECT_THAT(log.notes, HasSubstr("give --clock"));
    EXPECT_EQ(read_log(text, {.clock = name}).names, Names{"a"});
  }
  const auto steady = [](int i) { return "20." + two(2 * i) + ",1.5"; };
  EXPECT_EQ(read_log("t,a\n" + lines(0, 30, steady)).names, Names{"a"});
}

/// A log of 200 rows, at these seconds after kMoment.
std::string log_at(const std::function<double(int)>& seconds) {
  return "time,a\n" + lines(0, 200, [&](int i) {
           return std::to_string(kMoment + seconds(i)) + "," + reading(i);
         });
}

TEST(Clock, AStepBackOfLessThanAPeriodTakesNoTimeAndCutsNothing) {
  const ReadLog log = read_log(log_at([](int i) { return 30 * (i - i % 2) - i % 2; }));
  EXPECT_EQ(log.names, Names{"a"});
  EXPECT_EQ(log.description.period, 60);
  EXPECT_TRUE(log.cuts.empty());
  EXPECT_EQ(Numbers(log.elapsed.begin(), log.elapsed.begin() + 5), (Numbers{0, 0, 60, 0, 60}));
}

TEST(Clock, PausesBetweenShortBurstsSoonStopBeingGaps) {
  const auto bursts = [](int i) { return (i - i % 8) / 8.0 + i % 8 * 0.001 + (i < 100 ? 0 : 60); };
  const std::vector<std::size_t> cuts = read_log(log_at(bursts)).cuts;
  EXPECT_EQ(cuts, (std::vector<std::size_t>{8, 16, 100, 104, 112}));
  EXPECT_THAT(read_log(log_at(bursts), {.gap = 0.5}).notes,
              HasSubstr("at 25 of 200 rows, so little can be learned; give a longer --gap"));
}

TEST(Clock, ALogWhoseNewestRowComesFirstIsRefused) {
  const std::string numbers = log_at([](int i) { return -60 * i; });
  const std::string dates =
      "x,a\n" + lines(0, 9, [](int i) { return "2024-01-" + two(20 - i) + "," + reading(i); });
  for (const std::string& text : {numbers, dates}) {
    expect_refused(text, "the newest row comes first");
    EXPECT_TRUE(read_log(text, {.clock = "none"}).cuts.empty());
  }
}

TEST(Clock, GapsAndStepsBackCutTheStream) {
  const auto at = [](int i) { return std::to_string(i) + "," + reading(i); };
  const std::string text = "time,a\n" + lines(0, 30, at) + lines(32, 40, at) + lines(900, 910, at) +
                           lines(5, 10, at) + "?,1\n" + at(11) + "\n";
  const ReadLog log = read_log(text);
  EXPECT_EQ(log.description.period, 1);
  EXPECT_EQ(log.elapsed[30], 3);
  EXPECT_EQ(log.cuts, (std::vector<std::size_t>{38, 48}));
  EXPECT_EQ(log.elapsed.back(), 2);
  EXPECT_THAT(log.notes, HasSubstr("gaps in the clock: 1, on line 40"));
  EXPECT_THAT(log.notes, HasSubstr("steps back in the clock: 1, on line 50"));
  EXPECT_THAT(log.notes, HasSubstr("could not be read: 1, on line 55"));
  EXPECT_EQ(read_log(text, {.gap = 1000}).cuts, std::vector<std::size_t>{48});
}

TEST(Clock, ASlowerRateSoonStopsBeingGaps) {
  const ReadLog log = read_log("time,a\n" + lines(0, 200, [](int i) {
                                 return std::to_string(i < 30 ? i : 60 * i) + "," + reading(i);
                               }));
  ASSERT_FALSE(log.cuts.empty());
  EXPECT_LT(log.cuts.back(), 36);
}

TEST(Clock, ATimeOfDayRunsOnPastMidnight) {
  const ReadLog log = read_log("x,a\n23:59:58,1.5\n23:59:59,1\n00:00:00,2\n00:00:01,1\n");
  EXPECT_EQ(log.elapsed, (Numbers{0, 1, 1, 1}));
}

TEST(Clock, AnOrderOfDatesIsRuledOutByAJumpWhereTheOtherRunsOn) {
  for (const bool day_first : {true, false}) {
    const auto hourly = [&](int i) {
      const std::string day = two(3 + i / 24);
      return (day_first ? day + "/04" : "04/" + day) + "/2024 " + two(i % 24) + ":00,1.5";
    };
    EXPECT_THAT(read_log("x,a\n" + lines(0, 24, hourly)).description.clock,
                HasSubstr("day or month first"));
    const ReadLog log = read_log("x,a\n" + lines(0, 60, hourly));
    EXPECT_EQ(log.description.clock, day_first ? "\"x\", day first" : "\"x\", month first");
    EXPECT_EQ(Numbers(log.elapsed.begin() + 1, log.elapsed.end()), Numbers(59, 3600));
  }
}

TEST(Clock, DatesThatRunOnEvenlyInTwoOrdersStopTheRun) {
  const auto daily = [](int i) { return two(i) + "/03/2024,1.5"; };
  const std::string text = "x,a\n" + lines(1, 10, daily);
  expect_refused(text, "line 3: dates such as \"02/03/2024\"");
  EXPECT_EQ(read_log(text, {.date_order = "dmy"}).elapsed[1], 86'400);
  EXPECT_EQ(read_log(text, {.date_order = "mdy"}).elapsed[1], 31 * 86'400);
  EXPECT_EQ(read_log("x,a\n" + lines(1, 14, daily)).elapsed[1], 86'400);
}

TEST(Clock, NightsAreNotTakenForMonths) {
  const ReadLog log = read_log("x,a\n" + lines(0, 200, [](int i) {
                                 const std::string minute = two(i % 30);
                                 return two(1 + i / 30) + "/02/2024 08:" + minute + ",1.5";
                               }));
  EXPECT_EQ(log.description.clock, "\"x\", day first");
  EXPECT_EQ(log.elapsed[180], 86'400 - 29 * 60);
}

TEST(Clock, DaysAreNotTakenForYears) {
  for (const bool year_first : {true, false}) {
    const ReadLog log =
        read_log("x,a\n" + lines(5, 25, [&](int i) {
                   return (year_first ? "23/03/" + two(i) : two(i) + "/03/23") + ",1";
                 }));
    EXPECT_EQ(log.elapsed[1], 86'400);
  }
}

}  // namespace
}  // namespace erelong
