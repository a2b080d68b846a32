#include <numeric>

#include "linear/random_stream.h"

namespace erelong {
namespace {

using Policy = Subject::Policy;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr int kFeatures = 7;
constexpr std::size_t kSteps = 400;
// Predictions are single precision.
constexpr double kRounding = 1e-5;

using Vector = std::vector<double>;

double inner(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// Gauss and Seidel's iteration, which shares nothing with the rule's elimination.
Vector solve(const std::vector<Vector>& matrix, const Vector& right) {
  Vector x(right.size());
  for (int sweep = 0; sweep < 500; ++sweep) {
    for (std::size_t i = 0; i < x.size(); ++i)
      x[i] += (right[i] - inner(matrix[i], x)) / matrix[i][i];
  }
  return x;
}

Vector features_of(const Observation& observation) {
  std::vector<float> x(kFeatures);
  spread(observation, x.data());
  return {x.begin(), x.end()};
}

/// Regresses the returns of a recording, each summed forwards, and predicts for `query`.
double regress(const Recording& seen, const Subject& subject, const LeastSquares& rule,
               const Vector& query) {
  std::vector<Vector> matrix(kFeatures, Vector(kFeatures));
  Vector right(kFeatures);
  for (std::size_t start = 0; start < seen.size(); ++start) {
    double sum = 0;
    double discount = 1;
    for (std::size_t step = start; step < seen.size(); ++step) {
      sum += discount * seen[step].signals[subject.cumulant()];
      discount *= subject.discount() * seen[step].signals[kContinuation];
      if (seen[step].ending != Ending::continues) break;
    }
    const Vector x = features_of(seen[start].x);
    for (int i = 0; i < kFeatures; ++i) {
      right[i] += x[i] * sum;
      for (int j = 0; j < kFeatures; ++j) matrix[i][j] += x[i] * x[j];
    }
  }
  for (int i = 0; i < kFeatures; ++i) {
    matrix[i][i] *= 1 + rule.ridge / static_cast<double>(seen.size());
    for (int j = 0; j < kFeatures; ++j) matrix[i][j] += rule.caution * query[i] * query[j];
  }
  return inner(solve(matrix, right), query);
}

/// Expects the Horde, which has learned `seen`, to answer as the regression does.
void expect_regression(Horde& horde, const Recording& seen, std::span<const Subject> asked,
                       const LeastSquares& rule, double tolerance = kRounding) {
  const Observation query = seen[seen.size() - 1].x_next;
  const std::span<const float> predictions = horde.predict(query);
  for (const Subject& subject : asked) {
    EXPECT_NEAR(predictions[horde.plan().index(subject.gvf().name)],
                regress(seen, subject, rule, features_of(query)), tolerance)
        << subject.number << " after " << seen.size();
  }
}

TEST(LeastSquares, EqualsARegressionOnTheReturnsSoFar) {
  for (const Kind kind : {Kind::dense, Kind::valued}) {
    for (const double caution : {0.0, 0.3, 1.0}) {
      const RandomStream stream(kind, kFeatures, kSteps);
      const std::vector<Subject> asked = subjects({3, 1, 2}, Policy::behaviour);
      const LeastSquares rule{.ridge = 1e-7, .caution = caution};
      Horde horde(gvfs_of(asked), kFeatures, rule);
      for (std::size_t done = 0; done < kSteps; done += 50) {
        horde.replay(stream.part(done, done + 50));
        expect_regression(horde, stream.part(0, done + 50), asked, rule);
      }
    }
  }
}

TEST(LeastSquares, TheRidgeIsInStepsOfTypicalFeatures) {
  const RandomStream stream(Kind::dense, kFeatures, kSteps);
  const std::vector<Subject> asked = subjects({2, 2}, Policy::behaviour);
  const LeastSquares rule{.ridge = 30};
  Horde horde(gvfs_of(asked), kFeatures, rule);
  // At first R is renewed at every step.
  horde.replay(stream.part(0, 4));
  expect_regression(horde, stream.part(0, 4), asked, rule);
  // Later it lags: the mean squares differ by about a tenth, and R is a tenth of the diagonal.
  horde.replay(stream.part(4, kSteps));
  expect_regression(horde, stream.all(), asked, rule, 0.005);
}

TEST(LeastSquares, AGvfLearnsFromItsOwnStartThroughRemovalAndReloading) {
  const RandomStream stream(Kind::dense, kFeatures, kSteps);
  const std::vector<Subject> early = subjects({3, 3}, Policy::behaviour);
  const std::vector<Subject> late = subjects({1, 1}, Policy::behaviour, 10);
  const LeastSquares rule{.ridge = 1e-7};
  Horde horde(gvfs_of(early), kFeatures, rule);
  horde.replay(stream.part(0, 130));
  horde.add(gvfs_of(late));
  horde.replay(stream.part(130, 250));
  horde.remove(std::vector<std::string>{"0", "1"});
  horde = reloaded(horde);
  horde.replay(stream.part(250, kSteps));
  expect_regression(horde, stream.all(), std::span(early).subspan(2), rule);
  expect_regression(horde, stream.part(130, kSteps), late, rule);
}

TEST(LeastSquares, ScalingAFeatureOrAddingOneThatIsZeroChangesNothing) {
  const std::vector<Gvf> gvfs{{"g", signal(0), 0.8}};
  const LeastSquares rule{.forgetting = 0.01, .caution = 1};
  Horde plain(gvfs, 2, rule);
  Horde scaled(gvfs, 9, rule);
  Random random(1);
  for (int step = 0; step < 500; ++step) {
    const auto draw = [&] { return static_cast<float>(random.normal()); };
    const std::array x{draw(), step < 100 ? 0 : draw()};
    const std::array<float, 9> y{0, 1e-12F * x[0], 0, 0, 0, 1e9F * x[1]};
    const std::array cumulant{x[0] - x[1] + draw()};
    ASSERT_NEAR(plain.learn(x, cumulant, x)[0], scaled.learn(y, cumulant, y)[0], kRounding);
  }
}

TEST(LeastSquares, ARunOfFeaturesIsLearnedAsIfItWereAll) {
  const std::vector<Gvf> gvfs = gvfs_of(subjects({1}, Policy::behaviour));
  for (const Kind kind : {Kind::dense, Kind::valued}) {
    const RandomStream stream(kind, kFeatures, kSteps);
    Horde part(gvfs, kFeatures, LeastSquares{.first_feature = 2, .feature_count = 3});
    Horde whole(gvfs, 3, LeastSquares{});
    for (std::size_t step = 0; step < kSteps; ++step) {
      Transition transition = stream.all()[step];
      const float answer = part.learn(transition)[0];
      const Vector all = features_of(transition.x);
      const std::vector<float> run(all.begin() + 2, all.begin() + 5);
      transition.x = transition.x_next = run;
      ASSERT_EQ(answer, whole.learn(transition)[0]) << step;
    }
    const std::vector<float> weights = whole.weights("0").data;
    EXPECT_THAT(reloaded(part).weights("0").data,
                testing::ElementsAre(0, 0, weights[0], weights[1], weights[2], 0, 0));
  }
}

TEST(LeastSquares, ForgettingFollowsAChangeAndOutlastsALongSilence) {
  Horde horde({{"g", signal(0), 0}}, 1, LeastSquares{.ridge = 1e-3, .forgetting = 0.05});
  const auto feed = [&](float x, float cumulant, int steps) {
    while (steps-- > 0) horde.learn(std::array{x}, std::array{cumulant}, std::array{x});
    return horde.predict(std::array{1.0F})[0];
  };
  EXPECT_NEAR(feed(1, 2, 1000), 2, 1e-3);
  EXPECT_NEAR(feed(1, -3, 200), -3, 1e-3);
  EXPECT_EQ(feed(0, 0, 20'000), 0);
  EXPECT_NEAR(feed(1, 5, 20), 5, 1e-3);
}

TEST(LeastSquares, RefusesPoliciesAndTooManyFeatures) {
  for (const Policy policy : {Policy::fixed, Policy::fixed_actions, Policy::greedy}) {
    EXPECT_THAT(
        [&] {
          Horde(gvfs_of(subjects({1}, policy)), kFeatures, LeastSquares{}, {.actions = kActions});
        },
        ThrowsMessage<InputError>(HasSubstr("on-policy only")));
  }
  EXPECT_THAT(
      [] {
        Horde({{"g", signal(0), 0.5}}, 1025, LeastSquares{});
      },
      ThrowsMessage<InputError>(HasSubstr("limit of least_squares")));
  for (const int count : {0, 2}) {
    const LeastSquares rule{.first_feature = kFeatures - count / 2, .feature_count = count};
    EXPECT_THAT(
        [&] {
          Horde({{"g", signal(0), 0.5}}, kFeatures, rule);
        },
        ThrowsMessage<InputError>(HasSubstr("reach beyond")));
  }
}

}  // namespace
}  // namespace erelong
