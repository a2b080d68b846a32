#include "erelong/base/random.h"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "erelong/base/checkpoint.h"
#include "erelong/base/error.h"

namespace erelong {
namespace {

/// Expects `event` to happen with `probability`, to within five standard errors.
template <class Event>
void expect_frequency(double probability, Event event) {
  constexpr int kDraws = 50'000;
  Random random(1);
  double hits = 0;
  for (int i = 0; i < kDraws; ++i) hits += event(random) ? 1 : 0;
  EXPECT_NEAR(hits / kDraws, probability, 5 * std::sqrt(probability * (1 - probability) / kDraws));
}

Random with_state(std::vector<std::int64_t> state) {
  Checkpoint checkpoint("random");
  checkpoint.put_tensor("state", std::move(state));
  return Random::load(checkpoint, "");
}

TEST(Random, BitsFollowTheDefinition) {
  // By hand: the state goes from (1, 2, 3, 4) to (7, 0, 2 + 2^18, 6 * 2^45).
  Random random = with_state({1, 2, 3, 4});
  EXPECT_EQ(random.bits(), (5U << 23) + 1);
  EXPECT_EQ(random.bits(), (7U << 23) + (6U << 4) + 7);
}

TEST(Random, TheSeedDecidesTheStream) {
  EXPECT_EQ(Random(5).bits(), Random(5).bits());
  EXPECT_NE(Random(5).bits(), Random(6).bits());
}

TEST(Random, ALoadedGeneratorGoesOnWhereItStopped) {
  Random random(3);
  random.normal();
  Checkpoint checkpoint("random");
  random.save(checkpoint, "r.");
  EXPECT_EQ(Random::load(checkpoint, "r.").normal(), random.normal());
  EXPECT_THROW(with_state({0, 0, 0, 0}), CheckpointError);
}

TEST(Random, UniformAndNormalHaveTheirDistributions) {
  for (const double x : {-3.0, -1.0, 0.0, 0.5, 2.0}) {
    expect_frequency((x + 3) / 5, [&](Random& random) { return random.uniform(-3, 2) < x; });
    expect_frequency(std::erfc(-x / std::sqrt(2)) / 2,
                     [&](Random& random) { return random.normal() < x; });
  }
}

TEST(Random, IntegersAreUnbiased) {
  expect_frequency(1.0 / 7, [](Random& random) { return random.below(7) == 6; });
  // Scaling 32 bits without drawing again would give 1/4 here.
  expect_frequency(1.0 / 3, [](Random& random) { return random.below(3 << 29) % 3 == 2; });
  EXPECT_THROW(Random(0).below(0), InputError);
}

TEST(Random, ChoiceFollowsTheWeights) {
  const std::vector<double> weights = {0, 1, 0, 3, 0};
  for (int i = 0; i < 5; ++i) {
    expect_frequency(weights[i] / 4, [&](Random& random) { return random.choice(weights) == i; });
  }
  for (const auto& bad : {std::vector<double>{}, {0, 0}, {2, -1}, {1, std::nan("")}}) {
    EXPECT_THROW(Random(0).choice(bad), InputError);
  }
}

}  // namespace
}  // namespace erelong
