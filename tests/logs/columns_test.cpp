#include "logs/read.h"

namespace erelong {
namespace {

using testing::HasSubstr;

/// What a lone column gives for `last`, after 100 rows of `cell`.
double after(const std::function<std::string(int)>& cell, const std::string& last,
             const LogOptions& options = {}) {
  return read_log("a\n" + lines(0, 100, cell) + last + "\n", options).rows.back().front();
}

TEST(Columns, BadCellsAreMissingAndCountedFromTheirFirstLine) {
  const ReadLog log =
      read_log("time,a\n0,ERR\n1,NA\n2,\"NAN\"\n3,1.5\n4,\n5,inf\n6,1e200\n7,2\n8,3\n");
  const std::vector<Numbers> expected{{kNone}, {kNone}, {kNone}, {1.5}, {kNone},
                                      {kNone}, {kNone}, {2},     {3}};
  EXPECT_EQ(log.rows, expected);
  EXPECT_THAT(log.notes, HasSubstr("bad cells in \"a\": 3, first on line 2 (\"ERR\")"));
}

TEST(Columns, ACodeFarOutsideAVaryingColumnIsMissing) {
  for (const char* code : {"-200", "-99", "999", "-999.0", "9999", "-9999", "7999"}) {
    EXPECT_EQ(after(reading, code), kNone) << code;
  }
  EXPECT_EQ(after(reading, "998"), 998);
  const auto wide = [](int i) { return std::to_string(i * 37 % 89 * 11); };
  EXPECT_EQ(after(wide, "999"), 999);
  EXPECT_EQ(after(wide, "-200"), kNone);
}

TEST(Columns, ACodeIsKnownInTheFirstRows) {
  const ReadLog log = read_log("a\n-200\n" + lines(0, 30, reading));
  EXPECT_EQ(log.rows.front().front(), kNone);
  EXPECT_THAT(log.notes, HasSubstr("missing-value codes in \"a\": 1, on line 2 (\"-200\")"));
  EXPECT_EQ(after([](int) { return "-9999"; }, "-9999"), kNone);
}

TEST(Columns, TheLevelsOfAFlagOrSetPointAreNeverCodes) {
  EXPECT_EQ(after([](int i) { return i % 2 == 0 ? "0" : "999"; }, "999"), 999);
  EXPECT_EQ(after([](int i) { return std::to_string(i / 15 * 10); }, "-200"), -200);
}

TEST(Columns, AFarNegativeCodeIsMissingWhereNothingHasBeenNegative) {
  EXPECT_EQ(after([](int i) { return i % 50 < 3 ? "0.2" : "0"; }, "-9999"), kNone);
  EXPECT_EQ(after([](int) { return "0"; }, "-999"), kNone);
  EXPECT_EQ(after([](int i) { return i < 50 ? "-500" : "500"; }, "-999"), -999);
}

TEST(Columns, ANegativeCodeIsMissingUntilTheColumnShowsAnotherLevel) {
  const std::string dead = "a\n" + lines(0, 100, [](int) { return "-200"; });
  const ReadLog sensor = read_log(dead + "932\n948\n-200\n");
  EXPECT_EQ(sensor.rows[0], Numbers{kNone});
  EXPECT_EQ(sensor.rows[101], Numbers{948});
  EXPECT_EQ(sensor.rows[102], Numbers{kNone});
  for (const char* levels : {"0\n0\n200\n200\n", "999\n"}) {
    EXPECT_EQ(read_log(dead + levels + "-200\n").rows.back(), Numbers{-200}) << levels;
  }
}

TEST(Columns, TheOptionMissingReplacesTheConventionalCodes) {
  EXPECT_EQ(after(reading, "-9999", {.missing = "none"}), -9999);
  EXPECT_EQ(after(reading, "-9999", {.missing = "-1,off"}), -9999);
  EXPECT_EQ(after(reading, "-1", {.missing = "-1,off"}), kNone);
  EXPECT_EQ(read_log("a\n1.5\noff\n2\n", {.missing = "-1,off"}).notes, "");
}

std::string mixed_log() {
  return "RECORD,a,mode,remark,late,flat,ramp,\n" + lines(0, 40, [](int i) {
           return std::to_string(800 + i) + "," + reading(i) + (i % 3 == 0 ? ",on" : ",off") +
                  ",note " + std::to_string(i) + (i < 30 ? ",,5," : ",1.5,6,") +
                  std::to_string(2 * std::min(i, 35)) + ",";
         });
}

TEST(Columns, EachColumnLeftOutHasItsReason) {
  LogReader reader(LogSource::text(mixed_log()));
  ReadLog log;
  log.description = reader.describe();
  EXPECT_EQ(reader.signal_names(), (Names{"a", "late", "flat", "ramp"}));
  EXPECT_EQ(log.reason("RECORD"), "a counter");
  EXPECT_EQ(log.reason("mode"), "labels: not predicted, but usable in questions");
  EXPECT_EQ(log.reason("remark"), "free text");
  EXPECT_EQ(log.reason("late"), "empty so far");
  EXPECT_EQ(log.reason("ramp"), "a counter so far");

  EXPECT_EQ(reader.next()->cells[2], 0);
  EXPECT_EQ(reader.next()->cells[2], 1);
  EXPECT_EQ(reader.columns()[2].labels, (Names{"on", "off"}));
}

TEST(Columns, WhatTurnsUpLaterAppliesFromThatRow) {
  const ReadLog log = read_log(mixed_log());
  const auto tail = [&](int row) {
    return Numbers(log.rows[row].begin() + 1, log.rows[row].end());
  };
  EXPECT_EQ(tail(29), (Numbers{kNone, 5, kNone}));
  EXPECT_EQ(tail(30), (Numbers{1.5, 6, kNone}));
  EXPECT_EQ(tail(36), (Numbers{1.5, 6, 70}));
  EXPECT_THAT(log.notes, HasSubstr("\"late\" is read as a signal from line 32"));
}

TEST(Columns, ACountGoesOnThroughARowThatCannotBePlaced) {
  const ReadLog log = read_log("a b\n" + lines(0, 40, [](int i) {
                                 return reading(i) + (i == 30 ? "" : " " + std::to_string(i));
                               }));
  EXPECT_EQ(log.reason("b"), "a counter so far");
}

TEST(Columns, ASensorThatComplainsAtFirstBecomesASignal) {
  const ReadLog log = read_log(
      "a,b\n" + lines(0, 40, [](int i) { return reading(i) + (i < 30 ? ",ERR" : ",1.5"); }));
  ASSERT_EQ(log.names, (Names{"a", "b"}));
  EXPECT_EQ(log.rows[29].back(), kNone);
  EXPECT_EQ(log.rows[30].back(), 1.5);
}

/// A log whose column "b" says `first` for 30 rows, and then `later`.
std::string changing_log(const std::string& first, const std::string& later) {
  return "a,b\n" + lines(0, 40, [&](int i) { return reading(i) + "," + (i < 30 ? first : later); });
}

TEST(Columns, AStandInGivesWayToTheFirstNumber) {
  for (const char* word : {"<0.5", ">= 100", "Calm", "Warm-up"}) {
    const ReadLog log = read_log(changing_log(word, "1.5"));
    ASSERT_EQ(log.names, (Names{"a", "b"})) << word;
    EXPECT_EQ(log.rows[29].back(), kNone);
    EXPECT_EQ(log.rows[30].back(), 1.5);
  }
  EXPECT_THAT(read_log(changing_log("Init", "Run") + "20.5,3\n").reason("b"), HasSubstr("labels"));
  EXPECT_THAT(read_log(changing_log("north", "1.5")).notes, HasSubstr("left out (--keep)"));
}

TEST(Columns, TrueAndFalseAreASignalAndOtherSwitchesAreWhenKept) {
  const auto ends = [](const std::string& text, const LogOptions& options = {}) {
    const ReadLog log = read_log(text, options);
    return Numbers{log.rows.front().at(1), log.rows.back().at(1)};
  };
  EXPECT_EQ(ends(changing_log("True", "FALSE")), (Numbers{1, 0}));
  EXPECT_EQ(ends(changing_log("", "true")), (Numbers{kNone, 1}));
  EXPECT_EQ(ends(changing_log("off", "on"), {.keep = "b"}), (Numbers{0, 1}));
  EXPECT_EQ(ends(changing_log("Yes", "No"), {.keep = "b"}), (Numbers{1, 0}));
  EXPECT_EQ(ends(changing_log("1.5", "off"), {.keep = "b"}), (Numbers{1.5, kNone}));
  EXPECT_EQ(read_log(changing_log("True", "False"), {.categories = "b"}).names, Names{"a"});
}

TEST(Columns, OptionsKeepAndExcludeByNameOrPattern) {
  const LogOptions options{.exclude = "?a*", .keep = "RECORD", .categories = "flat"};
  const ReadLog log = read_log(mixed_log(), options);
  EXPECT_EQ(log.names, (Names{"RECORD", "a"}));
  EXPECT_EQ(log.reason("ramp"), "excluded");
  EXPECT_EQ(read_log("a[0],a0\n1.5,2\n", {.exclude = "a[0]"}).names, Names{"a0"});
  expect_refused(mixed_log(), "did you mean \"flat\"", {.exclude = "flot"});
  expect_refused(mixed_log(), "needs: \"x\", \"y\"", {.required = {"a", "x", "y"}});
}

}  // namespace
}  // namespace erelong
