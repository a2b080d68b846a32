// Every rule, panel width and kind of feature against a plain loop. CTest runs this once for each
// instruction set.

#include "linear/plain_rules.h"

namespace erelong {
namespace {

using Policy = Subject::Policy;

constexpr double kStepSize = 0.02;
constexpr double kTraceDecay = 0.8;
// Values are about 1. Each step rounds by about 1e-7, and old errors fade within a few hundred.
constexpr double kRounding = 5e-5;

void expect_plain(const Rule& rule, const std::vector<Subject>& all, Kind kind, int features) {
  SCOPED_TRACE(testing::Message() << to_string(rule) << ", " << all.size() << " GVFs, kind "
                                  << static_cast<int>(kind) << ", " << features << " features");
  const RandomStream stream(kind, features, 200);
  Horde horde(gvfs_of(all), features, rule, {.actions = kActions});
  const Matrix<float> predictions = horde.replay(stream.all());
  // The first and last GVFs, and a few that fall in different lanes and panels.
  for (std::size_t i = 0; i < all.size();
       i += i + 3 >= all.size() ? 1 : std::min<std::size_t>(23, all.size() - i - 3)) {
    const Matrix<float> expected = PlainLearner(all[i], features).run(rule, stream.all());
    ASSERT_GT(std::ranges::max(expected.data), 0.01);
    for (std::size_t head = 0; head < expected.columns; ++head) {
      ASSERT_LT(gap(predictions, i * expected.columns + head, expected, head), kRounding)
          << "GVF " << i;
    }
  }
}

/// Lone banks either side of each width, then mixtures that are shared, pooled and both.
const std::vector<std::vector<int>> kLayouts{{1},
                                             {2},
                                             {7},
                                             {8},
                                             {15},
                                             {17},
                                             {32},
                                             {63},
                                             {65},
                                             {1, 1},
                                             {3, 2, 1},
                                             {4, 4, 4, 4},
                                             std::vector(33, 1),
                                             {70, 20, 5, 3}};

void expect_plain_everywhere(const Rule& rule, std::initializer_list<Policy> policies) {
  const std::array kinds{Kind::dense, Kind::binary, Kind::valued};
  const std::array sizes{5, 37, 131, 64};
  std::size_t turn = 0;
  for (const Policy policy : policies) {
    for (const std::vector<int>& banks : kLayouts) {
      const Kind kind = kinds[turn % kinds.size()];
      // Few sparse features would repeat so often that the step size is too large.
      const int features = sizes[turn++ % sizes.size()] + (kind == Kind::dense ? 0 : 20);
      expect_plain(rule, subjects(banks, policy), kind, features);
    }
  }
}

constexpr auto kAllPolicies = {Policy::behaviour, Policy::fixed, Policy::fixed_actions};

TEST(Kernels, Td) { expect_plain_everywhere(Td{kStepSize, kTraceDecay}, kAllPolicies); }

TEST(Kernels, TrueOnlineTd) {
  expect_plain_everywhere(TrueOnlineTd{kStepSize, kTraceDecay}, kAllPolicies);
}

TEST(Kernels, EmphaticTd) {
  expect_plain_everywhere(EmphaticTd{kStepSize / 2, kTraceDecay}, kAllPolicies);
}

TEST(Kernels, Retrace) { expect_plain_everywhere(Retrace{kStepSize, kTraceDecay}, kAllPolicies); }

TEST(Kernels, Gtd) { expect_plain_everywhere(Gtd{kStepSize, 0.5, 0.03}, kAllPolicies); }

TEST(Kernels, Tdrc) { expect_plain_everywhere(Tdrc{kStepSize, 0.5}, kAllPolicies); }

TEST(Kernels, TdrcWhenTheSecondWeightsDecayAtOnce) {
  for (const double regularisation : {0.5 / kStepSize, 1 / kStepSize}) {
    expect_plain(Tdrc{kStepSize, 0.5, regularisation}, subjects({20}, Policy::fixed), Kind::binary,
                 150);
  }
}

TEST(Kernels, SwiftTdWithAndWithoutItsBound) {
  for (const double max_rate : {0.1, 1.0}) {
    expect_plain_everywhere(SwiftTd{kStepSize, kTraceDecay, 1e-4, max_rate, 0.99, 1e-3, 0},
                            {Policy::behaviour});
  }
}

// Dense features leave no near ties, which rounding could break either way.
TEST(Kernels, GreedyPolicies) {
  for (const Rule& rule : std::vector<Rule>{Td{kStepSize, 0}, Retrace{kStepSize, kTraceDecay},
                                            TrueOnlineTd{kStepSize, 0.3}, Tdrc{kStepSize, 0.3}}) {
    for (const int count : {1, 7, 16, 40}) {
      expect_plain(rule, subjects({count}, Policy::greedy), Kind::dense, 19);
    }
  }
}

}  // namespace
}  // namespace erelong
