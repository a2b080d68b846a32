#include "erelong/envs/files.h"

#include <gmock/gmock.h>

#include "base/helpers.h"
#include "erelong/base/error.h"
#include "erelong/envs/finite.h"
#include "erelong/exact/solve.h"

namespace erelong {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;

EnvironmentRecipe recipe_of(const std::string& bytes) {
  const TemporaryFolder folder;
  write_file(folder / "mine.txt", bytes);
  return read_environment(folder / "mine.txt");
}

std::vector<double> best_values(const std::string& bytes, const std::string& settings = "") {
  const auto environment = recipe_of(bytes).parse(settings).make(1);
  return solve(*environment->mdp(), {{"v", signal("reward"), 0.5, greedy()}}).front().v.data;
}

void expect_values(const std::string& bytes, const std::vector<double>& values,
                   const std::string& settings = "") {
  EXPECT_THAT(best_values(bytes, settings), Pointwise(DoubleNear(1e-9), values)) << bytes;
}

void expect_refusal(const std::string& bytes, const std::string& message,
                    const std::string& settings = "") {
  EXPECT_THAT([&] { best_values(bytes, settings); }, throws<InputError>(message)) << bytes;
}

TEST(MapFile, ReadsAsItIsTypedOrSaved) {
  for (const char* bytes : {
           "#####\n#S..#\n#.#G#\n#####\n",
           "\xEF\xBB\xBF#####\r\n#S..#\r\n#.#G#\r\n#####",
           "#####\r#S..#\r#.#G#\r#####\r",
           "\n  #####  \n  #S..#\t\n\n  #.#G#\n  #####\n\n",
           "# My first maze\n#####\n#S..#\n#.#G#\n#####\nS = start, G = goal\n",
           "wwwww\nws  w\nw wgw\nwwwww\n",
           "# # # # #\n# S . . #\n# . # G #\n# # # # #\n",
           "# # # # #\n# S     #\n#   # G #\n# # # # #\n",
           "#;#;#;#;#;\n#;S;.;.;#;\n#;.;#;G;#;\n#;#;#;#;#;\n;;;;;\n",
           "[\"XXXXX\",\n \"XSFFX\",\n \"XFXGX\",\n \"XXXXX\"]\n",
       }) {
    expect_values(bytes, {0.25, 0.5, 1, 0.125, 0});
    EXPECT_EQ(recipe_of(bytes).make(1)->grid().columns, 5) << bytes;
  }
}

TEST(MapFile, SpacesAreFloorsAlsoAtTheEndsOfRowsAndInWholeRows) {
  expect_values("S  #\n    \n#  G\n", best_values("S..#\n....\n#..G\n"));
  expect_values("Top floor\nS   \n ## \n    \n   G\n", best_values("S...\n.##.\n....\n...G\n"));
}

TEST(TableFile, NothingThatCouldBeDataIsDropped) {
  expect_values("state,next,reward\n# a note\n#1,#2,1\n#2,#1,1\n", {2, 2});
  expect_values("state,next,reward\n#b,a,5\na,a,1\n", {2});
  expect_values("state,next,reward,dones\na,a,1,True\n", {1, 0});
  expect_refusal("state,next,reward,over\na,a,1,True\n", "name it \"terminal\"");
}

TEST(MapFile, AFaultIsNamedWithItsLine) {
  expect_refusal("S...G\n.....\n.KEY.\n", "line 3, character 2");
  expect_refusal("S..\n..\n..G\n", "mine.txt: line 2 has 2 cells, but line 1 has 3");
  expect_refusal("S.o\n..G\n", "line 1, character 3");
  expect_refusal("S..\nsecond floor\n..G\n", "line 2, character 2");
  expect_refusal("#,S,,#\n#,,G,#\n", "line 1 has a tab or an empty cell");
  expect_refusal("\n", "is empty");
  expect_refusal("##\n#G\n", "no floor");
  expect_refusal(std::string("\xFF\xFES\0.\0G\0", 8), "line 1 is not UTF-8");
  EXPECT_THAT([] { return GridMap(std::string(GridMap::kMostCells + 1, '.')); },
              throws<InputError>("the limit is 1048576 cells"));
}

TEST(TableFile, ReadsAsItIsTypedOrSaved) {
  for (const char* bytes : {
           "state,action,next,probability,reward\n0,0,1,0.25,0\n0,0,2,0.75,2\n1,0,2,1,4\n",
           "\xEF\xBB\xBFState;Action;Next "
           "state;Probability;Reward\r\n0;0;1;0,25;0\r\n0;0;2;0,75;2\r\n1;0;2;1;4\r\n;;;;",
           "From state to "
           "state\n\nr\tp\ts'\ts\n0\t1/4\tmid\ttop\n2\t75%\tend\ttop\n4\t1\tend\tmid\n",
           ",state,next_state,prob,reward,note\n0,0.0,1.0,.25,0,slips\n1,0.0,2.0,.75,2,\n2,1.0,2.0,"
           "1,4,\n",
           "from   to  p     reward\n# the first state\nA   B  0.25  0\nA   C  0.75  2 \n\nB   C  "
           "1     4\n",
           "| state | next | p | reward |\n|--|--|--|--|\n| 0,0 | 0,1 | .25 | 0 |\n| 0,0 | 1,1 | "
           ".75 | 2 |\n| 0,1 | 1,1 | 1 | 4 |\n",
           "s,next,p,r,done\na,b,0.25,0,FALSE\na,,0.75,2,TRUE\nb,,1,4,TRUE\n",
           "s,next,p,r,done\n0,1,0.25,0,0\n0,2,0.75,2,1\n1,2,1,4,1\n2,2,1,0,1\n",
       }) {
    expect_values(bytes, {2, 4, 0});
  }
}

TEST(TableFile, ATerminalRowEndsTheEpisodeEvenWhereItsNextStateGoesOn) {
  expect_values("s,next,r,terminal\na,b,1,no\nb,a,2,yes\n", {2, 2, 0});
}

TEST(TableFile, NamesThatDifferInWhereTheirDigitsPartAreNotOneName) {
  expect_values("s,next,r\n1 10,11 0,1\n", {1, 0});
}

TEST(TableFile, KeepsNamesAndOtherSignals) {
  const auto environment =
      recipe_of("s,a,to,r,fuel\nhome,go,work,1,3\nwork,go,home,0,5\n").set("start", "work").make(1);
  EXPECT_THAT(dynamic_cast<FiniteEnvironment&>(*environment).options().state_names,
              ElementsAre("home", "work"));
  EXPECT_EQ(environment->space().channel("fuel").start, 1);
  EXPECT_THAT(environment->step(std::vector<Choice>(1)).front().transition.signals,
              ElementsAre(0, 5));
}

TEST(TableFile, AMissingActionIsRefusedOrChangesNoOptimalValue) {
  const std::string bytes = "s,a,next,r\nx,walk,y,-1\nx,fly,z,-3\ny,fly,z,-2\n";
  expect_refusal(bytes, R"(line 4: the state "y" has no row for the action "walk")");
  expect_values(bytes, {-2, -2, 0}, "missing_actions=first");
}

TEST(TableFile, AFaultIsNamedWithItsLine) {
  expect_refusal("0,0,1,1,0\n", "no line is a header");
  expect_refusal("state,next,payoff\n0,1,1\n", "line 1 has no column for reward");
  expect_refusal("s,next,r\n", "no transitions follow");
  expect_refusal("s,next,p,r\n0,1,0,5,1\n", "line 2 has 5 cells");
  expect_refusal("s,next,p,r\n0,1,1,\n", "line 2: r is empty");
  expect_refusal("s,next,p,r\n0,1,50,1\n", R"(line 2: p is "50")");
  expect_refusal("s,next,p,r\n0,1,.5,1\n0,2,.49,1\n", "sum to 0.99");
  expect_refusal("s\tnext\tr\n0\t1\t1,500\n", R"(line 2: the comma in "1,500")");
  expect_refusal("s,next,r\nhome,work,0\nwork,Home,1\n", R"(line 3: the state "Home" has no rows)");
  expect_refusal("s,next,r,done\nhome,wrok,0,0\nwork,,1,1\n",
                 R"(line 2: the state "wrok" has no rows)");
  expect_refusal("s,next,r\nhome,work,0\n", R"(did you mean "home")", "start=hom");
}

TEST(EnvironmentFile, ItsSettingsAloneMakeItAgain) {
  const EnvironmentRecipe map = recipe_of("S.\r\n#G\r\n");
  EXPECT_EQ(EnvironmentRecipe(TypedMap()).parse(map.settings()).make(1)->grid(),
            map.make(1)->grid());
  const EnvironmentRecipe table = recipe_of("s,next,r\n\"a, b\",c,1\nc,d,1\nd,e,1\n");
  EXPECT_EQ(EnvironmentRecipe(TransitionTable()).parse(table.settings()).make(1)->space().states,
            4);
}

}  // namespace
}  // namespace erelong
