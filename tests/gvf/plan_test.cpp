#include "erelong/gvf/plan.h"

#include <gmock/gmock.h>

#include <cmath>
#include <string>

#include "gvf/evaluate.h"

namespace erelong {
namespace {

using testing::ElementsAre;
using testing::IsNan;

TEST(Plan, GvfsWithEqualContinuationAndPolicyShareABank) {
  const Signal policy = constant({0.2, 0.8});
  const Plan plan({{"a", signal(0), 0.9},
                   {"b", signal(1), 0.5},
                   {"c", signal(2), 0.9},
                   {"d", signal(0), 0.9, policy},
                   {"e", signal(1), 0.9, Signal::parse("[0.2, 0.8]")},
                   {"f", signal(1), 0.9, policy, true},
                   {"g", signal(0), 0.9, greedy()},
                   {"h", signal(0), 0.9, greedy()}},
                  {});
  std::vector<int> banks;
  for (const Plan::Question& question : plan.questions()) banks.push_back(question.bank);
  EXPECT_THAT(banks, ElementsAre(0, 1, 0, 2, 2, 3, 4, 5));
  EXPECT_EQ(plan.schema().actions, 2);
  EXPECT_EQ(plan.signals(), 3);
}

TEST(Plan, ColumnsGoByActionAndThenByEntry) {
  const Plan plan({{"v", 1, 0}, {"psi", signal(0, 2), 0, constant({1, 0}), true}}, {});
  EXPECT_THAT(plan.column_names(),
              ElementsAre("v", "psi[0][0]", "psi[0][1]", "psi[1][0]", "psi[1][1]"));
}

TEST(Plan, StagesPutCyclesTogetherAndAfterWhatTheyRead) {
  const Plan plan({{"top", value("odd")[2], 0},
                   {"odd", value("even") + value("even")[1], 0},
                   {"even", value("base") + next(value("odd")), 0},
                   {"base", signal(0, 3), 0}},
                  {});
  EXPECT_THAT(plan.stages(), ElementsAre(ElementsAre(3), ElementsAre(1, 2), ElementsAre(0)));
  EXPECT_EQ(plan.columns(), 10);
}

TEST(Plan, ALongChainOfGvfsNeedsNoDeepStack) {
  constexpr int kLength = 20'000;
  std::vector<Gvf> gvfs;
  gvfs.reserve(kLength);
  for (int i = 0; i < kLength; ++i) {
    gvfs.push_back({std::to_string(i), i + 1 < kLength ? value(std::to_string(i + 1)) : 1, 0});
  }
  EXPECT_THAT(Plan(gvfs, {}).stages().front(), ElementsAre(kLength - 1));
}

TEST(Plan, ABadQuestionIsRefusedByName) {
  const std::vector<std::pair<Gvf, const char*>> cases{
      {{"heat", 1, 1.2}, "gvfs.heat.continuation is 1.2; it must lie in [0, 1]"},
      {{"heat", 1, Signal(0.9) * 2}, "gvfs.heat.continuation is 1.8"},
      {{"heat", 1, signal(0, 2)}, "must be one number"},
      {{"heat", signal("temperatur"), 0}, "temperature"},
      {{"heat", signal(2), 0}, "only 2 signals"},
      {{"heat", value("othr"), 0}, "other"},
      {{"other", 1, 0}, "two GVFs"},
      {{"heat", signal(0, 2) + constant({1, 2, 3}), 0}, "combines 2 entries with 3"},
      {{"heat", observation()[4], 0}, "entry 4 of a vector of 4"},
      {{"heat", next(next(state())), 0}, "two states ahead"},
      {{"heat", next(action()), 0}, "next action"},
      {{"heat", next(signal("speed")), 0}, "speed_next"},
      {{"heat", action_values("other"), 0}, "has state values"},
      {{"heat", concat({value("heat"), 1}), 0}, "keeps growing"},
      {{"heat", 1, 0, constant({0.5, 0.6})}, "sum to 1"},
      {{"heat", 1, 0, constant({0.5, 0.25, 0.25})}, "each of the 2 actions"},
      {{"heat", 1, 0, signal(0), true}, "each of the 2 actions"},
      {{"heat", signal(0, 2), 0, greedy()}, "greedy in a vector"},
      {{"heat", 1, 0, softmax(value("heat") * constant({1, 2})), true}, "its own mean value"},
  };
  for (const auto& bad : cases) {
    const auto make = [&] {
      Plan({{"other", 1, 0}, bad.first}, {{"temperature", "speed"}, 4, 4, 2});
    };
    EXPECT_THAT(make, refused(bad.second)) << to_string(bad.first);
  }
}

class ProgramTest : public testing::Test {
 protected:
  static double run(Program<double>& program, double input, Ending ending = Ending::continues) {
    const std::vector<int> from{0};
    const std::vector<int> to{1};
    const std::vector<double> signals{input};
    double result = 0;
    program.run({from, signals, to, ending, 0}, from, to, &result);
    return result;
  }
};

TEST_F(ProgramTest, AContinuationReadsTheArrivalState) {
  const Plan plan({{"q", 1, lookup(constant({0.1, 0.7}), state())}}, {.observation = 2});
  Program<double> program(plan, std::vector<TermEntry>{{plan.questions()[0].continuation}});
  EXPECT_EQ(run(program, 0), 0.7);
}

TEST(Plan, AContinuationReadsTheNextTwinOfAChannel) {
  const Plan plan({{"a", 1, signal("level")}, {"b", 1, signal(1)}}, {{"level", "level_next"}});
  EXPECT_EQ(plan.questions()[0].continuation, plan.questions()[1].continuation);
}

TEST_F(ProgramTest, TheNextValueOfAnActionIsTheMeanUnderItsPolicyAndZeroAtTheEnd) {
  const Plan plan({{"q", 1, 0, constant({0.25, 0.75}), true}, {"r", next(value("q")), 0}}, {});
  Program<double> program(plan, std::vector<TermEntry>{{plan.questions()[1].cumulant}});
  ASSERT_EQ(program.reads().size(), 1);
  std::ranges::copy(std::vector{4, 8}, program.reads()[0].values.begin());
  EXPECT_EQ(run(program, 0, Ending::truncated), 7);
  EXPECT_EQ(run(program, 0, Ending::terminates), 0);
}

TEST_F(ProgramTest, TheGuardNamesTheGvfWhoseInputIsOutOfRange) {
  const Plan plan({{"slow", 1, signal(0) / 4},
                   {"fast", 1, signal(0) / 2},
                   {"table", lookup(constant({5, 6, 7, 8}), signal(0)), 0}},
                  {});
  Program<double> guard = Program<double>::guard(plan);
  EXPECT_NO_THROW(run(guard, 2));
  EXPECT_NO_THROW(run(guard, NAN));
  EXPECT_THAT([&] { run(guard, 3); }, refused("gvfs.fast.continuation is 1.5"));
  EXPECT_THAT([&] { run(guard, 0.5); }, refused("gvfs.table.cumulant has the index 0.5"));
}

TEST_F(ProgramTest, ALearnedContinuationOutOfRangeIsNan) {
  const Plan plan({{"q", 1, value("q")}}, {});
  Program<double> program(plan, std::vector<TermEntry>{{plan.questions()[0].continuation}});
  program.reads()[0].values[0] = 2;
  EXPECT_THAT(run(program, 0), IsNan());
}

}  // namespace
}  // namespace erelong
