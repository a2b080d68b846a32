#include "erelong/gvf/questions.h"

#include <gmock/gmock.h>

#include <cmath>

#include "erelong/base/error.h"
#include "erelong/gvf/plan.h"

// What the questions are worth is tested with the exact solver, in tests/exact.

namespace erelong {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

const Schema kSchema{{"reward"}, 5, 3, 2};

questions::Option walk(const char* name) { return {name, constant({0.5, 0.5}), state() == 4}; }

TEST(Questions, AnOptionsModelsAndValueShareOneTrace) {
  std::vector<Gvf> gvfs = questions::option_values({walk("walk")}, signal("reward"), 0.9);
  gvfs.push_back(questions::option_reward("r", walk("walk"), signal("reward"), 0.9));
  gvfs.push_back(questions::option_transition("p", walk("walk"), 0.9));
  const Plan plan(gvfs, kSchema);
  EXPECT_EQ(plan.banks(), 1);
  EXPECT_EQ(plan.columns(), 1 + 1 + kSchema.features);
}

TEST(Questions, OptionValuesFormOneCycle) {
  const Plan plan(questions::option_values({walk("a"), walk("b")}, signal("reward"), 0.9), kSchema);
  EXPECT_THAT(plan.stages(), ElementsAre(ElementsAre(0, 1)));
}

TEST(Questions, AGoalValueIsGreedyInItsActionValues) {
  const Plan plan({questions::goal_value("goal", state() == 4, 0.9)}, kSchema);
  EXPECT_TRUE(plan.questions()[0].greedy);
  EXPECT_EQ(plan.columns(), kSchema.actions);
}

TEST(Questions, RefuseNumbersOutOfRange) {
  EXPECT_THAT([] { questions::fading_average("heat", signal(0), 0.5); },
              ThrowsMessage<InputError>(HasSubstr("heat: horizon is 0.5")));
  EXPECT_THAT([] { questions::goal_value("goal", state() == 0, NAN); },
              ThrowsMessage<InputError>(HasSubstr("goal: discount is nan")));
  EXPECT_THROW(questions::value("v", signal(0), 1.2), InputError);
  EXPECT_THROW(questions::option_values({}, signal(0), 0.9), InputError);
}

}  // namespace
}  // namespace erelong
