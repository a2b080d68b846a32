#include "erelong/linear/td_learner.h"

#include <gmock/gmock.h>

#include <array>

#include "erelong/base/error.h"
#include "erelong/linear/horde.h"

namespace erelong {
namespace {

constexpr int kFeatures = 12;
constexpr int kActions = 3;
constexpr std::array kTarget{0.5, 0.3, 0.2};

struct Features {
  std::vector<std::int32_t> indexes;
  std::vector<float> values;

  Features(bool dense, Random& random) {
    for (int k = 0; k < kFeatures; ++k) {
      if (dense) values.push_back(static_cast<float>(random.uniform(-0.5, 0.5)));
      if (!dense && k % 4 == 0) indexes.push_back(k + random.below(4));
    }
  }
  [[nodiscard]] Observation view() const {
    return values.empty() ? Observation(indexes) : Observation(values);
  }
};

using Case = std::tuple<bool, bool, int, double>;
class TdLearnerCase : public testing::TestWithParam<Case> {};

TEST_P(TdLearnerCase, EqualsTheHordesTdOnTheSameGvf) {
  const auto [dense, action_values, width, trace_decay] = GetParam();
  const int heads = action_values ? kActions : 1;
  const Gvf gvf{"q", signal(1, width), signal(0), constant({kTarget.begin(), kTarget.end()}),
                action_values};
  Horde horde({gvf}, kFeatures, Td{0.05, trace_decay}, {.actions = kActions});
  TdLearner learner(kFeatures, heads, width);
  Trace trace(kFeatures, heads, 1e-9);

  Random random(1);
  Features now(dense, random);
  for (int t = 0; t < 400; ++t) {
    const Features next(dense, random);
    std::vector<float> signals(1 + width);
    for (float& each : signals) each = static_cast<float>(random.uniform());
    const auto ending = static_cast<Ending>(std::max(random.below(20) - 17, 0));
    const int action = random.below(kActions);
    horde.learn({now.view(), signals, next.view(), ending, action, 1.0F / kActions});

    const Observation x = now.view();
    const Observation x_next = next.view();
    TdStep step{x, x_next, ending, signals[0], 0.05, trace_decay};
    step.ratio = kTarget[action] * kActions;
    if (action_values) {
      step.head = action;
      step.policy_next = kTarget;
    }
    if (width == 1) {
      learner.learn(step, signals[1], &trace);
    } else {
      learner.learn(step, std::span<const float>(signals).subspan(1), &trace);
    }
    now = ending == Ending::continues ? next : Features(dense, random);
  }
  // The Horde works in single precision.
  EXPECT_THAT(learner.weights().data,
              testing::Pointwise(testing::DoubleNear(1e-5), horde.weights("q").data));
  EXPECT_GT(std::abs(learner.weights()(0, 0)), 1e-3);
}

INSTANTIATE_TEST_SUITE_P(All, TdLearnerCase,
                         testing::Combine(testing::Bool(), testing::Bool(), testing::Values(1, 5),
                                          testing::Values(0.0, 0.8)));

TEST(Trace, HoldsOnlyRecentFeaturesAndSurvivesACheckpoint) {
  Trace trace(1000, 1, 1e-3);
  for (std::int32_t k = 0; k < 1000; ++k) {
    trace.add(std::span(&k, 1));
    trace.decay(0.5);
  }
  Checkpoint checkpoint("trace");
  trace.carry(Fields::writing(checkpoint));
  Trace loaded(1000);
  loaded.carry(Fields::reading(checkpoint));
  int count = 0;
  loaded.for_each([&](std::size_t k, const double* number) {
    EXPECT_EQ(*number, std::pow(0.5, 1000 - static_cast<int>(k)));
    ++count;
  });
  EXPECT_EQ(count, 9);
  EXPECT_THROW(Trace(10).carry(Fields::reading(checkpoint)), CheckpointError);
}

}  // namespace
}  // namespace erelong
