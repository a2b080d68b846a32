#include "erelong/gvf/returns.h"

#include <gmock/gmock.h>

#include <cmath>
#include <vector>

#include "erelong/base/error.h"
#include "erelong/base/random.h"

namespace erelong {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;
using testing::ThrowsMessage;

constexpr std::size_t kSteps = 61;
constexpr std::size_t kWidth = 3;

/// Random numbers everywhere, with both kinds of ending and some continuations of zero.
template <class T>
struct Stream {
  Stream() {
    Random random(1);
    for (std::size_t i = 0; i < kSteps * kWidth; ++i) {
      for (auto* array : {&cumulants, &values, &values_next}) array->push_back(random.normal());
    }
    for (std::size_t t = 0; t < kSteps; ++t) {
      continuations.push_back(t % 17 == 9 ? 0 : random.uniform(0.6, 1));
      ratios.push_back(random.uniform(0, 2));
      endings.push_back(Ending::continues);
    }
    endings[13] = endings[40] = Ending::terminates;
    endings[14] = endings[31] = Ending::truncated;
  }

  [[nodiscard]] Trajectory<T> view() const {
    return {cumulants, continuations, kWidth, values, values_next, endings, ratios};
  }

  /// The definition, which looks forward from each step.
  [[nodiscard]] double forward(std::size_t t, std::size_t entry, const ReturnOptions& options,
                               int steps) const {
    const std::size_t i = t * kWidth + entry;
    if (endings[t] == Ending::terminates) return cumulants[i];
    double rest = values_next[i];
    if (endings[t] == Ending::continues && t + 1 < kSteps && steps > 1) {
      rest += options.trace_decay * std::min<double>(options.max_ratio, ratios[t + 1]) *
              (forward(t + 1, entry, options, steps - 1) - values[i + kWidth]);
    }
    return cumulants[i] + continuations[t] * rest;
  }

  std::vector<T> cumulants, continuations, values, values_next, ratios;
  std::vector<Ending> endings;
};

template <class T>
void expect_forward_view(double tolerance) {
  const Stream<T> stream;
  for (const std::optional<int> steps : {std::optional<int>(), {1}, {2}, {7}, {60}, {61}, {99}}) {
    for (const auto& [decay, cut] :
         {std::pair{1.0, 1.0}, {0.8, 1.0}, {0.9, HUGE_VAL}, {0.0, 1.0}}) {
      const ReturnOptions options{decay, steps, cut};
      const Matrix<T> found = returns(stream.view(), options);
      for (std::size_t i = 0; i < found.data.size(); ++i) {
        const double expected =
            stream.forward(i / kWidth, i % kWidth, options, steps.value_or(999));
        ASSERT_NEAR(found.data[i], expected, tolerance * (1 + std::abs(expected)));
      }
    }
  }
}

TEST(Returns, EqualTheForwardViewInDouble) { expect_forward_view<double>(1e-14); }
// Only the result is rounded to single precision.
TEST(Returns, EqualTheForwardViewInFloat) { expect_forward_view<float>(6e-8); }

TEST(Returns, MonteCarloNeedsNoValues) {
  const std::vector<double> cumulants{1, 2, 4};
  const std::vector<double> half{0.5};
  EXPECT_THAT(returns<double>({cumulants, half}).data, ElementsAre(3, 4, 4));
}

TEST(Returns, TruncationBootstrapsAndTerminationDoesNot) {
  const std::vector<double> ones{1, 1, 1};
  const std::vector<double> values_next{10, NAN, 30};
  const std::vector endings{Ending::truncated, Ending::terminates, Ending::continues};
  EXPECT_THAT(returns<double>({ones, ones, 1, ones, values_next, endings}).data,
              ElementsAre(11, 1, 31));
}

TEST(Returns, LambdaReturnIsAMixOfStepReturns) {
  constexpr double kDecay = 0.7;
  const Stream<double> stream;
  std::vector<double> mix(kSteps * kWidth);
  for (int n = 1; n <= static_cast<int>(kSteps); ++n) {
    const double share = std::pow(kDecay, n - 1) * (n == kSteps ? 1 : 1 - kDecay);
    const Matrix<double> cut = returns(stream.view(), {.steps = n});
    for (std::size_t i = 0; i < mix.size(); ++i) mix[i] += share * cut.data[i];
  }
  EXPECT_THAT(returns(stream.view(), {kDecay}).data, Pointwise(DoubleNear(1e-13), mix));
}

TEST(Returns, AdvantagesAreReturnsLessValues) {
  const Stream<double> stream;
  std::vector<double> expected = returns(stream.view(), {0.9}).data;
  for (std::size_t i = 0; i < expected.size(); ++i) expected[i] -= stream.values[i];
  EXPECT_THAT(returns(stream.view(), {.trace_decay = 0.9, .advantages = true}).data,
              Pointwise(DoubleNear(1e-14), expected));
}

TEST(Returns, AHugeCumulantLeavesNoTraceOutsideItsWindows) {
  std::vector<double> cumulants(20, 1);
  cumulants[10] = 1e300;
  const std::vector<double> one{1};
  const Matrix<double> sums = returns<double>({cumulants, one}, {.steps = 3});
  for (std::size_t t = 0; t < 18; ++t) EXPECT_EQ(sums(t, 0), t >= 8 && t <= 10 ? 1e300 : 3);
}

TEST(Returns, NoStepsGiveNoRows) { EXPECT_EQ(returns<float>({}, {.steps = 4}).rows, 0); }

TEST(Returns, RefuseBadInput) {
  const std::vector<double> two{1, 1};
  const std::vector<double> three{1, 1, 1};
  const std::vector<double> large{1, 1.5};
  const std::vector<double> broken{1, NAN};
  const std::vector cut{Ending::truncated, Ending::continues};
  const auto refused = [](Trajectory<double> trajectory, ReturnOptions options, const char* text) {
    EXPECT_THAT([&] { returns(trajectory, options); }, ThrowsMessage<InputError>(HasSubstr(text)));
  };
  refused({two, three}, {}, "continuations has 3");
  refused({two, large}, {}, "continuations[1] is 1.5");
  refused({broken, two}, {}, "step 1 has cumulant nan");
  refused({two, two, 1, two}, {}, "add the value of the last state");
  refused({two, two, 1, three, {}, cut}, {}, "give values_next");
  refused({.cumulants = two, .continuations = two, .ratios = broken}, {}, "ratios[1]");
  refused({two, two}, {.trace_decay = 2}, "trace_decay is 2");
  refused({two, two}, {.steps = 0}, "steps is 0");
}

}  // namespace
}  // namespace erelong
