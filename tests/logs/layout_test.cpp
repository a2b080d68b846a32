#include "logs/read.h"

namespace erelong {
namespace {

using testing::HasSubstr;

TEST(Layout, TabsSeparateEvenWhereBlanksWouldFindMoreValues) {
  const ReadLog log = read_log(
      "Stamp\tFlow (L/s)\tTemp\tMode\n2024-03-15 10:00:00\t1.5\t3\trun\n"
      "2024-03-15 10:01:00\t1.25\t2\trun\n");
  EXPECT_EQ(log.names, (Names{"Flow (L/s)", "Temp"}));
}

TEST(Layout, EverySpellingOfATableGivesTheSameNumbers) {
  const std::vector<std::string> spellings{
      "time,a,b\n0,1.5,-2\n1,2.25,4\n2,0.5,3\n",
      "time;a;b\n0;1,5;-2\n1;2,25;4\n2;0,5;3",
      "time\ta\tb\r\n0\t1,5\t-2\r\n1\t2,25\t4\r\n2\t0,5\t3\r\n",
      "time|a|b\r0|1.5|-2\r1|2.25|4\r2|0.5|3\r",
      "  time   a     b\n  0   1.5  -2\n  1 2.25\t4 \n  2   .5  +3\n",
      "# time a b\n0 1,5 -2\n1 2,25 4\n2 0,5 3\n",
      "\xEF\xBB\xBFtime, a , b\n0, 15e-1, \u22122\n1, 2.25, 4\n2, 0.5, 3\n",
      "\"time\",\"a\",\"b\"\n\"0\",\"1,5\",\"(2)\"\n\"1\",\"2,25\",\"4\"\n\"2\",\"0,5\",\"3\"\n",
      "time,a,b,,\n0,1.5,2-,,\n\n,,,,\n1,2.25,4,,\n  \n2,0.5,3,,\n,,,,\n",
      "time,a,b;;\n0,1.5,-2;;\n1,2.25,4;\n2,0.5,3\n",
      "time,a,b\n0,1.5,-2,\n1,2.25,4,\n2,0.5,3,\n",
      "sep=;\ntime;a;b\n0;1.5;-2\n1;2.25;4\n2;0.5;3\n",
      "Pump test,,\nRate,100,\n,,\ntime,a,b\ns,degC,bar\n0,1.5,-2\n1,2.25,4\n2,0.5,3\n",
      ",Tank,\ntime,a,b\n----,--,--\n0,1.5,-2\n1,2.25,4\n2,0.5,3\n",
      std::string(
          "\"TOA5\",\"x\",\"y\"\n\"time\",\"a\",\"b\"\n\"TS\",\"C\",\"C\"\n\"\",\"Avg\",\"Smp\"\n"
          "0,1.5,-2\n1,2.25,4\n2,0.5,3\n"),
      "time,a,b\n\"1\",0,1.5,-2\n\"2\",1,2.25,4\n\"3\",2,0.5,3\n",
      ",time,a,b\n0,0,1.5,-2\n1,1,2.25,4\n2,2,0.5,3\n",
      "time,a,b\n0,1.5,-2\ntime,a,b\n1,2.25,4\n# restarted\n\"time\", \"a\", \"b\"\n2,0.5,3\n",
      std::string("date a b\n2024-01-31 00:00:00 1.5 -2\n2024-01-31 00:00:01 2.25 4\n"
                  "2024-01-31 00:00:02 0.5 3\n"),
  };
  for (const std::string& text : spellings) {
    SCOPED_TRACE(text);
    const ReadLog log = read_log(text);
    EXPECT_EQ(log.names, (Names{"a", "b"}));
    EXPECT_EQ(log.rows, (std::vector<Numbers>{{1.5, -2}, {2.25, 4}, {0.5, 3}}));
    EXPECT_EQ(log.elapsed, (Numbers{0, 1, 1}));
    EXPECT_NE(log.description.clock, "none");
  }
}

TEST(Layout, ColumnsWithoutDistinctNamesGetThem) {
  EXPECT_EQ(read_log("1.5,2\n0.5,7\n").names, (Names{"c1", "c2"}));
  EXPECT_EQ(read_log("a,,a,a.1\n1.5,2,3,4\n").names, (Names{"a", "c2", "a.2", "a.1"}));
  EXPECT_EQ(read_log("\"x, \"\"y\"\"\",b\n1.5,2\n").names, (Names{"x, \"y\"", "b"}));
  EXPECT_EQ(read_log("time,400,500\n0,1.5,2\n1,2.5,3\n").names, (Names{"400", "500"}));
  EXPECT_EQ(read_log("Flow (L/s) Level (m)\n1.5 2\n").names, (Names{"Flow (L/s)", "Level (m)"}));
}

TEST(Layout, OneColumnMayHaveDecimalCommas) {
  EXPECT_EQ(read_log("level\n1,5\n2,25\n").rows, (std::vector<Numbers>{{1.5}, {2.25}}));
}

TEST(Layout, ALongBlockOfSettingsIsNotTheTable) {
  const ReadLog log =
      read_log(lines(0, 40, [](int i) { return "Setting " + std::to_string(i) + ",5"; }) +
               "a,b,c\n" + lines(0, 30, [](int i) { return reading(i) + ",2,3"; }));
  EXPECT_EQ(log.names, (Names{"a", "b", "c"}));
  EXPECT_EQ(log.rows.size(), 30);
}

TEST(Layout, ThousandsAreReadOnlyWhenTheMarkIsKnown) {
  EXPECT_EQ(read_log("a;b\n1.234,5;1 234\n").rows.front(), (Numbers{1234.5, 1234}));
  EXPECT_EQ(read_log("a,b\n\"1,234.5\",\"2,000\"\n").rows.front(), (Numbers{1234.5, 2000}));
  const std::string open = "a\tb\n1,234\t7\n";
  expect_refused(open, "line 2: the comma in \"1,234\"");
  EXPECT_EQ(read_log(open, {.decimal = "comma"}).rows.front().front(), 1.234);
  EXPECT_EQ(read_log(open, {.decimal = "point"}).rows.front().front(), 1234);
}

TEST(Layout, PointsBetweenSemicolonsAreNotTakenSilently) {
  const std::string text = "a;b\n1.250;7\n";
  EXPECT_THAT(read_log(text).description.decimal, HasSubstr("give --decimal comma"));
  EXPECT_EQ(read_log(text, {.decimal = "comma"}).rows.front().front(), 1250);
  EXPECT_EQ(read_log(text + "0.5;7\n").description.decimal, "point");
}

TEST(Layout, ARowOfTotalsHoldsNoReadings) {
  const ReadLog log = read_log("time,a\n0,1.5\n1,2\n2,1\nTotal,4.5\n");
  EXPECT_EQ(log.rows.back(), Numbers{kNone});
  EXPECT_THAT(log.notes, HasSubstr("rows of totals: 1, on line 5"));
}

TEST(Layout, TheFirstFractionSettlesTheDecimalMark) {
  const ReadLog log = read_log("a;b\n" + lines(0, 30, [](int) { return "1;2"; }) + "1,5;2\n");
  EXPECT_EQ(log.rows.back(), (Numbers{1.5, 2}));
  EXPECT_EQ(log.description.decimal, "comma");
}

TEST(Layout, OptionsOverrideEachGuess) {
  const std::string text = "7:8\n9:9\n1.5:2.5\n";
  const ReadLog log = read_log(text, {.separator = ":", .header = "1", .first_row = 3});
  EXPECT_EQ(log.names, (Names{"7", "8"}));
  EXPECT_EQ(log.rows, (std::vector<Numbers>{{1.5, 2.5}}));
  EXPECT_EQ(read_log("a,b\n1.5,2\n", {.header = "none"}).names, (Names{"c1", "c2"}));
  EXPECT_EQ(read_log("a,b\n1.5,2\n", {.names = "x,\"y,z\""}).names, (Names{"x", "y,z"}));
  expect_refused(text, "one of comma, semicolon", {.separator = "colons"});
}

TEST(Layout, OtherEncodingsAreNamedAndNeverGuessed) {
  const std::string latin = "T \xB0\x43,b\n1.5,2\n";
  expect_refused(latin, "line 1 is not UTF-8; name the encoding");
  EXPECT_EQ(read_log(latin, {.encoding = "latin1"}).names.front(), "T \u00B0C");

  std::string wide = "\xFF\xFE";
  for (const char letter : std::string("a,b\r\n1.5,2\r\n")) wide += {letter, '\0'};
  expect_refused(wide, "--encoding");
  EXPECT_EQ(read_log(wide, {.encoding = "utf-16"}).rows, (std::vector<Numbers>{{1.5, 2}}));
  expect_refused(latin, "is not known", {.encoding = "no-such"});
  expect_refused(latin, "is not ascii text", {.encoding = "ascii"});
}

TEST(Layout, WhatIsNoLogIsRefusedWithItsCause) {
  expect_refused("", "the text: it is empty");
  expect_refused("a,b\n", "no numeric rows");
  expect_refused("a,b\nx,y\nz,w\n", "no numeric rows");
  expect_refused("a,b\n1,5,2,5\n1,6,2,7\n", "line 1 has 2 names, but the rows have 4 cells");
  expect_refused("a\n1\n" + std::string(LogReader::kMaxLineBytes + 1, '1'), "line 3 is longer");
  std::string wide;
  for (std::size_t i = 0; i <= LogReader::kMaxColumns; ++i) wide += "1,";
  expect_refused(wide + "1\n", "more than 20000 columns", {.separator = "comma"});
}

TEST(Layout, RowsOfAnotherWidthAreKeptAndCounted) {
  const ReadLog log = read_log("a,b,c\n1.5,2,3\n1.5,2\n1.5,2,3\n1.5,2,3,4\n1.5,2,3\n");
  EXPECT_EQ(log.rows[1], (Numbers{1.5, 2, kNone}));
  EXPECT_THAT(log.notes, HasSubstr("too few cells: 1, on line 3"));
  EXPECT_THAT(log.notes, HasSubstr("which is which: 1, on line 5"));
}

TEST(Layout, CellsThatMayHaveShiftedAreMissing) {
  for (const char* text : {"time,a,b\n0,1.5,2\n1,2.5,3\n2,1,004.2,3\n3,1.5,2,,\n",
                           "time a b\n0 1.5 2\n1 2.5 3\n2     3\n3 1.5 2 ;\n"}) {
    SCOPED_TRACE(text);
    const ReadLog log = read_log(text);
    EXPECT_EQ(log.rows, (std::vector<Numbers>{{1.5, 2}, {2.5, 3}, {kNone, kNone}, {1.5, 2}}));
    EXPECT_EQ(log.times, (Numbers{0, 1, 2, 3}));
    EXPECT_THAT(log.notes, HasSubstr("on line 4; their signals are read as missing"));
  }
  expect_refused("1.5 2\n", "--names has 3 names", {.names = "a,b,c"});
}

TEST(Layout, ARemarkAtTheEndOfALineShiftsNoNumber) {
  const std::string start = "a b remark\n" + lines(0, 30, [](int) { return "1.5 2 fine"; });
  const auto last = [&](const char* line) { return read_log(start + line).rows.back(); };
  EXPECT_EQ(last("2.5 3 door is open"), (Numbers{2.5, 3}));
  EXPECT_EQ(last("2.5 3"), (Numbers{2.5, 3}));
  EXPECT_EQ(last("3 fine"), (Numbers{kNone, kNone}));
  EXPECT_EQ(last("1 004.2 3 fine"), (Numbers{kNone, kNone}));
}

TEST(Layout, ADecimalCommaAfterPointsThatMayGroupStopsTheRun) {
  for (const std::string gap : {";", "\t"}) {
    const std::string start =
        "a" + gap + "b\n" + lines(0, 30, [&](int) { return "1.250" + gap + "7"; });
    expect_refused(start + "12,9\n", "line 32: \"12,9\" has a comma");
    EXPECT_EQ(read_log(start + "12,9\n", {.decimal = "comma"}).rows.back().front(), 12.9);
    EXPECT_THAT(read_log(start + "0.5\n12,9\n").notes, HasSubstr("bad cells"));
  }
}

TEST(Layout, ColumnNumbersAreAHeaderUnlessTheyCouldBeARow) {
  for (const char* text : {"0,1\n1.5,2\n0.5,7\n", ",0,1\n0,1.5,2\n1,0.5,7\n2,1,3\n"}) {
    const ReadLog log = read_log(text);
    EXPECT_EQ(log.names, (Names{"0", "1"})) << text;
    EXPECT_EQ(log.rows.front(), (Numbers{1.5, 2})) << text;
  }
  EXPECT_EQ(read_log("0,1,2\n5,1,7\n3,0,2\n").rows.size(), 3);
  EXPECT_EQ(read_log("0,1\n1.5,2\n0.5,7\n", {.header = "none"}).rows.size(), 3);
}

TEST(Layout, CommasMayPartTheNamesAboveRowsWithBlanks) {
  const std::string rows = "1.5  2  3  4\n0.5  7  1  2\n";
  EXPECT_EQ(read_log("CO (ppm), gas flow, x, y\n" + rows).names,
            (Names{"CO (ppm)", "gas flow", "x", "y"}));
  EXPECT_EQ(read_log("p,q,x,y\n" + rows).names, (Names{"p", "q", "x", "y"}));
  expect_refused("CO conc (ppm), sensor readings (3 channels)\n" + rows,
                 "line 1 has 2 names, but the rows have 4 cells");
}

TEST(Layout, ALaterHeaderWithOtherColumnsStopsTheRun) {
  const std::string start = "a,b,c\n" + lines(0, 30, [](int i) { return reading(i) + ",2,3"; });
  expect_refused(start + "a,b,d\n1,2,3\n", "it lacks \"c\"; it adds \"d\"");
  expect_refused(start + "b,a,c\n1,2,3\n", "line 32 names other columns");
  expect_refused(start + "x,y,z\n1,2,3\n", "line 32 names other columns");
  expect_refused("ts,a,b\n0,1.5,2\n1,2.5,3\n2,1,1\nts,y\n3,1\n", "it adds \"y\"");
  for (const char* row : {"NA,null,-", "ERR,Fault,timeout", "off,off,off", "restarted"}) {
    EXPECT_EQ(read_log(start + row + "\n1,2,3\n").rows.size(), 32) << row;
  }
}

}  // namespace
}  // namespace erelong
