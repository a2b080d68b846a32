#include <algorithm>

#include "cli/command_fixture.h"
#include "erelong/linear/horde.h"

namespace erelong {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

TEST_F(Command, LearnPrintsScoresAndWritesARowForEachRow) {
  ASSERT_EQ(run({"learn", log("log", 0, 300), "--horizons", "4,2.50", "--out", path("p")}), 0);
  EXPECT_THAT(err_, HasSubstr("clock: \"time\""));
  EXPECT_THAT(out_, HasSubstr("less error than persistence"));
  const std::string predictions = read_file(path("p"));
  EXPECT_THAT(predictions, StartsWith("a@4,a@2.50,b@4,b@2.50\n20.1,20.1,20.1,20.1\n"));
  EXPECT_EQ(std::ranges::count(predictions, '\n'), 301);

  ASSERT_EQ(run({"learn", path("log"), "--horizons", "4,2.50", "--out", "-", "--json"}), 0);
  EXPECT_EQ(out_, predictions);
}

TEST_F(Command, TheVerdictBlamesAClockThatCutsMostRows) {
  ASSERT_EQ(run({"learn", log("log", 0, 300), "--gap", "0.5"}), 0);
  EXPECT_THAT(out_, HasSubstr("scored yet; the clock jumps or steps back at 299 of 300 rows"));
}

TEST_F(Command, TheReportNamesTheLogButNotItsFolder) {
  ASSERT_EQ(run({"learn", log("pump7.csv", 0, 50), "--report", path("r")}), 0);
  EXPECT_THAT(read_file(path("r")), HasSubstr("pump7.csv"));
  const std::string folder = std::filesystem::path(path("r")).parent_path().filename();
  EXPECT_THAT(read_file(path("r")), testing::Not(HasSubstr(folder)));
}

TEST_F(Command, NamesStayTextAndNumbersKeepTheirDigits) {
  const std::string odd = file("log", "=1+1,-x,\"a,b\",Flow (L/s),late\n1,2,3,1000000000.0001,\n");
  ASSERT_EQ(run({"learn", odd, "--horizons", "4", "--out", "-"}), 0);
  EXPECT_EQ(out_, "'=1+1@4,'-x@4,\"a,b@4\",Flow (L/s)@4,late@4\n1,2,3,1000000000.0001,NaN\n");
}

TEST_F(Command, ResumingGivesTheSameBytesAsOneRun) {
  ASSERT_EQ(run({"learn", log("all", 0, 400), "--out", "-", "--save", path("whole")}), 0);
  const std::string expected = out_;
  ASSERT_EQ(run({"learn", log("start", 0, 170), "--out", "-", "--save", path("m")}), 0);
  const std::string start = out_;
  const std::string rest = log("rest", 170, 400);
  expect_bad_usage({"learn", rest, "--resume", path("m"), "--horizons", "5"}, "4,16,64");
  ASSERT_EQ(run({"learn", rest, "--out", "-", "--resume", path("m"), "--save", path("m")}), 0);
  EXPECT_TRUE(start + out_.substr(out_.find('\n') + 1) == expected);
  EXPECT_TRUE(read_file(path("m")) == read_file(path("whole")));
}

TEST_F(Command, PredictMatchesColumnsByName) {
  ASSERT_EQ(run({"learn", log("log", 0, 200), "--save", path("m")}), 0);
  ASSERT_EQ(run({"predict", path("m"), file("x", "a,b\n1.5,7\n2,3\n1,9\n"), "--out", "-"}), 0);
  const std::string expected = out_;
  ASSERT_EQ(run({"predict", path("m"), file("y", "b;z;a\n7;0;1,5\n3;0;2\n9;0;1\n"), "--out", "-"}),
            0);
  EXPECT_EQ(out_, expected);
  expect_bad_usage({"predict", path("m"), file("z", "a,c\n1.5,2\n")}, "needs: \"b\"");
}

TEST_F(Command, QuestionsComeFromFlagsOrTheConfigAndFollowTheHorizons) {
  const std::string input = log("log", 0, 5);
  const std::string config =
      file("c.toml", "out = '-'\nask = ['avg a over 2, 3s', 'avg b over 5']");
  ASSERT_EQ(run({"learn", input, "--config", config}), 0);
  EXPECT_THAT(out_, StartsWith("a@2,a@3s,b@5\n"));
  ASSERT_EQ(run({"learn", "--ask", "avg a over 7, 8", "--ask", "avg b over 9", input, "--config",
                 config, "--horizons", "1min"}),
            0);
  EXPECT_THAT(out_, StartsWith("a@1min,b@1min,a@7,a@8,b@9\n"));
}

TEST_F(Command, ExtraColumnsFollowThePredictions) {
  const std::string input = log("log", 0, 5);
  ASSERT_EQ(
      run({"learn", input, "--ask", "avg a over 2", "--out", "-", "--extra", "surprise,bands"}), 0);
  EXPECT_THAT(out_, StartsWith("a@2,a@2 low,a@2 high,surprise changed,surprise unlike\n20.1,"));
  expect_bad_usage({"learn", input, "--out", "-", "--extra", "band"}, "bands");
  expect_bad_usage({"learn", input, "--extra", "bands"}, "--out");
}

TEST_F(Command, TheSummarySaysWhyAQuestionIsDeclined) {
  ASSERT_EQ(run({"learn", log("log", 0, 200), "--ask", "never: time until a > 99 within 9"}), 0);
  EXPECT_THAT(out_, HasSubstr("declined:\n  never"));
}

TEST_F(Command, ManyQuestionsShareLinesAndJsonHasThemAll) {
  Names arguments{"learn", "plant", "--steps", "50", "--horizons", "2,3,4,5,6"};
  ASSERT_EQ(run(arguments), 0);
  EXPECT_THAT(out_, HasSubstr("Outflow (L/s)@2,3,4,5 "));
  arguments.emplace_back("--json");
  ASSERT_EQ(run(arguments), 0);
  EXPECT_THAT(out_, HasSubstr(R"("question": "Outflow (L/s)@3")"));
}

TEST_F(Command, PredictAnswersOnlyWhatFollowsFromTheModel) {
  const std::string input = log("log", 0, 50);
  ASSERT_EQ(run({"learn", input, "--save", path("m"), "--reference", "60"}), 0);
  EXPECT_EQ(run({"predict", path("m"), input, "--ask", "avg a - b over 4"}), 0);
  expect_bad_usage({"predict", path("m"), input, "--ask", "avg a over 5"}, "learned");
  expect_bad_usage({"learn", input, "--resume", path("m"), "--reference", "70"}, "has 60");
}

TEST_F(Command, AFailedRunLeavesOldFilesAsTheyWere) {
  const std::string predictions = file("p", "old");
  const std::string model = file("m", "older");
  const std::string bad = file("bad", read_file(log("bad", 0, 50)) + "time,b,a\n");
  expect_bad_usage({"learn", bad, "--out", predictions, "--save", model, "--report", path("r")},
                   "line 52");
  EXPECT_EQ(read_file(predictions), "old");
  EXPECT_EQ(read_file(model), "older");
  EXPECT_EQ(folder_.entries(), 3);
}

TEST_F(Command, AFullDiskIsAFailureAndKeepsTheOldModel) {
  const std::string model = file("m", "old");
  EXPECT_EQ(run({"learn", log("log", 0, 50), "--out", "/dev/full", "--save", model}), 1);
  EXPECT_EQ(read_file(model), "old");
}

TEST_F(Command, OutputsMayNotReplaceInputsOrEachOther) {
  const std::string input = log("log", 0, 50);
  std::filesystem::create_symlink(input, path("link"));
  expect_bad_usage({"learn", input, "--out", path("link")}, "would overwrite the log");
  expect_bad_usage({"learn", input, "--save", input}, "would overwrite the log");
  expect_bad_usage({"learn", input, "--out", path("x"), "--save", path("./x")}, "the model");
  expect_bad_usage({"learn", input, "--report", input}, "would overwrite the log");
  expect_bad_usage({"learn", input, "--report", path("x"), "--out", path("x")}, "the predictions");
  expect_bad_usage({"learn", path("absent"), "--report", path("no/r")}, "cannot write");
  // The path is refused before the log is so much as opened.
  expect_bad_usage({"learn", path("absent"), "--save", path("no/m")}, "cannot write");
}

TEST_F(Command, BadUsageAndInputExitWithTwoAndNameTheCause) {
  expect_bad_usage({}, "learn");
  expect_bad_usage({"lern", "x"}, "did you mean \"learn\"");
  expect_bad_usage({"learn"}, "LOG");
  expect_bad_usage({"learn", "plant", "--horizon", "4"}, "did you mean \"--horizons\"");
  expect_bad_usage({"learn", "plant", "more"}, "\"more\" was not expected");
  expect_bad_usage({"learn", "plant", "--set", "sed=1"}, "did you mean \"seed\"");
  expect_bad_usage({"learn", "plant", "--threads", "-1"}, "must lie in");
  expect_bad_usage({"learn", path("absent")}, "absent");
  expect_bad_usage({"learn", file("words", "a,b\nx,y\n")}, "no numeric rows");
  expect_bad_usage({"learn", file("times", "time,a\n0,\n1,\n")}, "no numeric rows");
  expect_bad_usage({"inspect", path("words")}, "words");
}

TEST_F(Command, FlagsOverrideTheConfigAndSetOverridesFlags) {
  const std::string input = log("log", 0, 5);
  const std::string config = file(
      "c.toml", "horizons = [2, 3.5]\nout = '-'\n[learn]\nexclude = ['b']\n[bench]\ngvfs = 1\n");
  ASSERT_EQ(run({"learn", input, "--config", config}), 0);
  EXPECT_THAT(out_, StartsWith("a@2,a@3.5\n"));
  ASSERT_EQ(run({"learn", input, "--config", config, "--horizons", "7", "--missing", "-1,-2"}), 0);
  EXPECT_THAT(out_, StartsWith("a@7\n"));
  ASSERT_EQ(run({"learn", "--set", "horizons=8", input, "--horizons", "7", "--set", "out=-"}), 0);
  EXPECT_THAT(out_, StartsWith("a@8,b@8\n"));
  expect_bad_usage({"learn", input, "--config", file("d.toml", "\nhorizon = 2")}, "line 2");
  expect_bad_usage({"learn", input, "--config", file("e.toml", "= 2")}, "e.toml: line 1");
}

TEST_F(Command, ThePlantFollowsItsSeed) {
  const auto simulated = [&](const char* seed) {
    EXPECT_EQ(run({"learn", "plant", "--steps", "50", "--seed", seed, "--out", "-"}), 0);
    return out_;
  };
  EXPECT_TRUE(simulated("1") == simulated("1"));
  EXPECT_FALSE(simulated("1") == simulated("2"));
}

TEST_F(Command, InspectShowsForecastersAndHordes) {
  ASSERT_EQ(run({"learn", log("log", 0, 200), "--save", path("m")}), 0);
  ASSERT_EQ(run({"inspect", path("m")}), 0);
  EXPECT_THAT(out_, HasSubstr("rows: 200"));
  EXPECT_THAT(out_, HasSubstr("b@16"));

  Horde({{"heat", signal(0), 0.75}}, 3, Td{}).save(path("h"));
  ASSERT_EQ(run({"inspect", path("h")}), 0);
  EXPECT_THAT(out_, testing::ContainsRegex("heat .* 0.75 .* td\\("));
  expect_bad_usage({"predict", path("h"), "plant"}, "horde");
}

TEST_F(Command, ListAndHelpShowEveryOption) {
  ASSERT_EQ(run({"list"}), 0);
  for (Rule& rule : all_rules()) {
    for (const Option& option : options(rule))
      EXPECT_THAT(out_, HasSubstr(std::string(option.help)));
  }
  ASSERT_EQ(run({"learn", "--help"}), 0);
  EXPECT_THAT(out_, HasSubstr("--date-order"));
}

TEST_F(Command, DivergenceExitsWithThreeAfterTheResults) {
  EXPECT_EQ(run({"bench", "--gvfs", "4", "--steps", "100"}), 0);
  EXPECT_EQ(run({"bench", "--gvfs", "4", "--steps", "100", "--rule", "td(step_size=100)"}), 3);
  EXPECT_THAT(out_, HasSubstr(std::string(instruction_set())));
}

}  // namespace
}  // namespace erelong
