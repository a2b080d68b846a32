#include "erelong/gvf/signal.h"

#include <gmock/gmock.h>

#include <cmath>
#include <string>

#include "erelong/base/random.h"
#include "gvf/evaluate.h"

namespace erelong {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;
using testing::IsNan;
using testing::NanSensitiveDoubleEq;
using testing::Pointwise;

TEST(Signal, EachOperationGivesItsWorkedValue) {
  const double e = std::exp(1.0);
  const std::vector<std::pair<std::string, std::vector<double>>> cases{
      {"1 + 2 * 3 - 8 / 4 / 2", {6}},
      {"-a - -1", {-1}},
      {"pair * a + [1, 2]", {-5, 3}},
      {"signal(1, 3)[1:3]", {0.5, 7}},
      {"next(level) - 'level'", {1}},
      {"concat(state(), next(state()), action())", {1, 2, 1}},
      {"observation() + 2 * next(features())", {0, 1, 2}},
      {"lookup([1, 2, 3, 4, 5, 6], state(), 2)", {3, 4}},
      {"one_hot(action(), 3)", {0, 1, 0}},
      {"dot(pair, [2, 4])", {-4}},
      {"dot(pair, [1, 2, 3, 4])", {-1.5, -4}},
      {"dot([1, 2, 3, 4], pair)", {-2, -7}},
      {"softmax([1000, 1001])", {1 / (1 + e), e / (1 + e)}},
      {"greedy([3, 1, 3])", {0.5, 0, 0.5}},
      {"concat(abs(pair), exp(1), log(exp(a)))", {3, 0.5, e, 2}},
      {"concat(minimum(pair, 0), maximum(pair, 0))", {-3, 0, 0, 0.5}},
      {"concat(a < 2, a <= 2, a > 2, a >= 2, a == 2, a != 2)", {0, 1, 0, 1, 1, 0}},
  };
  for (const auto& [text, expected] : cases) {
    const Signal parsed = Signal::parse(text);
    EXPECT_THAT(evaluate(parsed), Pointwise(DoubleEq(), expected)) << text;
    EXPECT_EQ(evaluate(Signal::parse(to_string(parsed))), evaluate(parsed)) << text;
  }
}

TEST(Signal, AMissingNumberIsNeverTakenForFalse) {
  for (const char* text : {"log(-a) > 0", "log(-a) != 0", "minimum(1, log(-a))",
                           "maximum(log(-a), 1)", "greedy(concat(1, log(-a)))[0]"}) {
    EXPECT_THAT(evaluate(Signal::parse(text)), ElementsAre(IsNan())) << text;
  }
}

TEST(Signal, PrintsOnlyTheBracketsThatItNeeds) {
  const Signal x = signal(0);
  EXPECT_EQ(to_string((1 - (x - 0.1)) * x + x / (x * 2)),
            "(1 - (signal(0) - 0.1)) * signal(0) + signal(0) / (signal(0) * 2)");
  EXPECT_EQ(to_string(next(value(R"(a "b" \)"))[2]), R"(next(value("a \"b\" \\"))[2])");
}

struct Sample {
  Signal expression;
  double expected;
};

Sample random_sample(Random& random, int depth) {
  if (depth == 0) {
    const double number = random.normal();
    return random.below(2) == 0 ? Sample{number, number} : Sample{signal(1), -3};
  }
  const auto [a, x] = random_sample(random, static_cast<int>(random.below(depth)));
  const auto [b, y] = random_sample(random, depth - 1);
  switch (random.below(6)) {
    case 0:
      return {a + b, x + y};
    case 1:
      return {a - b, x - y};
    case 2:
      return {a * -b, x * -y};
    case 3:
      return {a / (abs(b) + 1), x / (std::abs(y) + 1)};
    case 4:
      return {a < b, x < y ? 1.0 : 0.0};
    default:
      return {concat({a, b})[1], y};
  }
}

// One plan holds them all, so this also checks that merging like operations changes nothing.
TEST(Signal, RandomExpressionsSurviveTextAndEvaluateTogether) {
  Random random(1);
  std::vector<Gvf> gvfs;
  std::vector<double> expected;
  for (int i = 0; i < 500; ++i) {
    const Sample sample = random_sample(random, 5);
    const std::string text = to_string(sample.expression);
    gvfs.push_back({std::to_string(i), Signal::parse(text), 0});
    ASSERT_EQ(to_string(gvfs.back().cumulant), text);
    expected.push_back(sample.expected);
  }
  const std::vector<double> signals{2, -3};
  EXPECT_THAT(cumulants(Plan(gvfs, {}), {{}, signals, {}, Ending::continues}),
              Pointwise(NanSensitiveDoubleEq(), expected));
}

TEST(Signal, BadTextIsRefusedWithItsPlace) {
  const std::vector<std::pair<std::string, const char*>> cases{
      {"", "at its end"},
      {"1 + * 2", "character 5"},
      {"sofmax(a)", "softmax"},
      {"value(q)", "name in quotes"},
      {"'open", "not closed"},
      {"1 < a < 2", "do not chain"},
      {"a b", "expected an operator"},
      {"dot(a)", "expected ','"},
      {"a[-1]", "count from 0"},
      {"a[2:2]", "at least 1"},
      {"1e999", "expected a number"},
      {"[1, nan]", "finite"},
      {std::string(100'000, '('), "deep"},
      {std::string(100'000, '-') + "a", "deep"},
  };
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { Signal::parse(bad.first); }, refused(bad.second)) << bad.first.substr(0, 20);
  }
}

TEST(Signal, TheDeepestOneWorksAndAHugeOneIsRefused) {
  Signal sum = signal(0);
  for (int i = 1; i < Signal::kMaxDepth; ++i) sum = 1 + sum;
  EXPECT_THAT(evaluate(Signal::parse(to_string(sum))), ElementsAre(Signal::kMaxDepth + 1));
  EXPECT_THAT([&] { return sum + 1; }, refused("deep"));

  const auto keep_doubling = [] {
    Signal doubled = signal(0);
    for (int i = 0; i < 60; ++i) doubled = doubled + doubled;
  };
  EXPECT_THAT(keep_doubling, refused("operations"));
}

}  // namespace
}  // namespace erelong
