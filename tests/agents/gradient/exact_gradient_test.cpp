#include "erelong/exact/gradient.h"

#include <functional>
#include <numeric>

#include "agents/gradient/chain.h"
#include "erelong/envs/grid_world.h"
#include "erelong/exact/fixed_point.h"
#include "erelong/gvf/questions.h"
#include "erelong/linear/features.h"
#include "erelong/linear/horde.h"

// Reference values are from dense solves in double precision, independent of this library.

namespace erelong {
namespace {

/// Central differences with this step are good to about 1e-9.
constexpr double kNudge = 1e-5;

Matrix<double> random_table(std::size_t rows, std::size_t columns, std::uint64_t seed) {
  Random random(seed);
  auto table = Matrix<double>::zeros(rows, columns);
  for (double& each : table.data) each = 0.5 * random.normal();
  return table;
}

/// A row for each value and a column for each parameter.
std::vector<double> differences(
    const Matrix<double>& parameters,
    const std::function<std::vector<double>(const Matrix<double>&)>& values) {
  auto slopes = Matrix<double>::zeros(values(parameters).size(), parameters.data.size());
  for (std::size_t p = 0; p < slopes.columns; ++p) {
    for (const double sign : {1, -1}) {
      Matrix<double> moved = parameters;
      moved.data[p] += sign * kNudge;
      const std::vector<double> found = values(moved);
      for (std::size_t s = 0; s < slopes.rows; ++s) slopes(s, p) += sign * found[s] / (2 * kNudge);
    }
  }
  return slopes.data;
}

/// The action values "q", and the gradient that reads them.
std::vector<Gvf> theorem1(const Matrix<double>& parameters, const Signal& reward,
                          const Signal& discount) {
  const auto [policy, score] = questions::linear_softmax(parameters);
  return {{"q", reward, discount, policy, true},
          questions::policy_gradient("gradient", value("q"), score, discount, policy)};
}

Signal chain_discount() { return by_state({0.9, 0.5, 1, 0.8, 0}); }

TEST(PolicyGradient, EqualsTheReferenceOnTheChain) {
  const auto answers =
      solve(featured_chain(), theorem1(chain_parameters(), signal("last_next"), chain_discount()));
  EXPECT_THAT(answers[0].policy.data,
              near({0.574442516812, 0.425557483188, 0.5, 0.5, 0.425557483188, 0.574442516812,
                    0.231475216501, 0.768524783499, 0.289050497375, 0.710949502625}));
  EXPECT_THAT(answers[0].v.data, near({0.113401237022, 0.253932306716, 0.405803500112,
                                       0.798635641949, 0.86515749846}));
  EXPECT_THAT(
      answers[0].q.data,
      near({0.107042121327, 0.12198514535, 0.162809590678, 0.345055022754, 0.229354625398,
            0.536520041519, 0.52464280009, 0.881160700022, 0.711126810847, 0.927781702712}));
  EXPECT_THAT(answers[1].v.data,
              near({-0.039903702563,   0.039903702563,   -0.071012927209,   0.071012927209,
                    -0.0108788899196,  0.0108788899196,  -0.0733087567436,  0.0733087567436,
                    -0.15901481224,    0.15901481224,    -0.0243604186721,  0.0243604186721,
                    -0.0195814651428,  0.0195814651428,  -0.162995273955,   0.162995273955,
                    -0.0389298364166,  0.0389298364166,  -0.00663586735856, 0.00663586735856,
                    -0.118659226976,   0.118659226976,   -0.0766152950602,  0.0766152950602,
                    -0.00198242714241, 0.00198242714241, -0.0354487604326,  0.0354487604326,
                    -0.0674110248639,  0.0674110248639}));
}

TEST(PolicyGradient, FixedPointsEqualTheReferenceWhicheverWayTheyAreReached) {
  const FiniteMdp mdp = featured_chain();
  const auto [policy, score] = questions::linear_softmax(chain_parameters());
  const Answer exact = solve(mdp, {{"v", signal("last_next"), chain_discount(), policy}})[0];
  const Signal q = lookup(constant(exact.q.data), 2 * state() + action());
  EXPECT_THAT(solve(mdp, {questions::policy_gradient("once", q, score, 0, policy)})[0].v.data,
              near({-0.00365294642423,
                    0.00365294642423,
                    0,
                    0,
                    0,
                    0,
                    -0.0455613580189,
                    0.0455613580189,
                    -0.0455613580189,
                    0.0455613580189,
                    0,
                    0,
                    0,
                    0,
                    -0.0750891390347,
                    0.0750891390347,
                    0,
                    0,
                    0,
                    0,
                    -0.0634225523891,
                    0.0634225523891,
                    -0.0634225523891,
                    0.0634225523891,
                    0,
                    0,
                    0,
                    0,
                    -0.0445226468654,
                    0.0445226468654}));
  const auto points =
      td_fixed_point(mdp,
                     {questions::value("critic", signal("last_next"), chain_discount(), policy),
                      questions::policy_gradient("gradient", q, score, chain_discount(), policy),
                      questions::successor_features("successors", chain_discount(), policy),
                      questions::policy_gradient("regression", q, score, 0, policy)},
                     {.state_weights = std::vector(5, 0.2)});
  const std::vector<double> eta{
      -0.0523249039137, 0.0523249039137,  -0.0173466946213, 0.0173466946213,   0.0071059964285,
      -0.0071059964285, -0.0208310730929, 0.0208310730929,  -0.114296156447,   0.114296156447,
      -0.0217129216837, 0.0217129216837,  0.00443705719061, -0.00443705719061, -0.0129345525325,
      0.0129345525325,  -0.058825413788,  0.058825413788};
  EXPECT_THAT(points[0].weights.data, near({-0.060208721014, 0.183972403759, 0.717715938647}));
  EXPECT_THAT(points[1].weights.data, near(eta));
  EXPECT_THAT(points[2].weights.data,
              near({2.34549779804, 0.61488078109, -0.0866125381861, 0.177106914231, 1.79316263843,
                    0.264651309269, -0.0377241010961, 0.205854128789, 1.11923097122}));
  EXPECT_THAT(points[3].weights.data,
              near({-0.0193686007722, 0.0193686007722, 0.00961459455022, -0.00961459455022,
                    0.00236248819047, -0.00236248819047, -0.0104771028987, 0.0104771028987,
                    -0.0647905471193, 0.0647905471193, -0.00472497638094, 0.00472497638094,
                    0.00523855144933, -0.00523855144933, 0.000683997365114, -0.000683997365114,
                    -0.0516101114368, 0.0516101114368}));

  // The adjoint gives each state one weight, which turns the mean cumulant into the gradient.
  const std::vector<double> adjoint{1.81895200083, 1.50896413491, 0.675113329481};
  const Answer cumulants = solve(mdp, {questions::policy_gradient("once", q, score, 0, policy)})[0];
  auto product = Matrix<double>::zeros(3, 6);
  std::vector<double> forward(6);
  std::vector<double> backward(6);
  for (std::size_t p = 0; p < 6; ++p) {
    for (std::size_t k = 0; k < 3; ++k) {
      for (std::size_t j = 0; j < 3; ++j)
        product(k, p) += points[2].weights(k, j) * points[3].weights(j, p);
      for (std::size_t s = 0; s < 5; ++s) {
        forward[p] += 0.2 * mdp.features()(s, k) * points[1].weights(k, p);
        backward[p] += 0.2 * mdp.features()(s, k) * adjoint[k] * cumulants.v(s, p);
      }
    }
  }
  EXPECT_THAT(product.data, near(eta));
  EXPECT_THAT(forward, near({-0.031653782545, 0.031653782545, -0.08069019273, 0.08069019273,
                             -0.033715519954, 0.033715519954}));
  EXPECT_THAT(backward, near(forward));
}

TEST(PolicyGradient, EqualsFiniteDifferencesInEveryState) {
  const FiniteMdp mdp = random_mdp(7, {.terminal = {6}, .features = random_table(7, 4, 1)});
  const Signal discount = by_state({0.9, 0.3, 0.99, 0.8, 0, 0.7, 1});
  const Matrix<double> parameters = random_table(4, 3, 2);
  const auto values = [&](const Matrix<double>& moved) {
    return solve(mdp, {theorem1(moved, signal("reward"), discount)[0]})[0].v.data;
  };
  EXPECT_THAT(solve(mdp, theorem1(parameters, signal("reward"), discount))[1].v.data,
              near(differences(parameters, values), 1e-7));
}

TEST(PolicyGradient, IsLearnedByAHordeOffPolicy) {
  const FiniteMdp mdp = corridor(3, 0.2, {.signals = {{"last", Per::state, {3, 1, {0, 0, 1}}}}});
  const std::vector<Gvf> gvfs = theorem1(chain_parameters(), signal("last_next"), 0.7);
  Horde horde(gvfs, OneHot{3}, Td{0.002, 0}, {.signals = mdp.schema().signals, .actions = 2});
  const Experience seen = mdp.sample(60'000, 1);
  for (std::size_t t = 0; t < seen.states.size(); ++t) {
    horde.learn({std::span(&seen.states[t], 1), seen.signals.row(t),
                 std::span(&seen.states_next[t], 1), seen.endings[t], seen.actions[t],
                 seen.behaviour[t]});
  }
  const std::vector<double> expected = solve(mdp, gvfs)[1].v.data;
  // TD's noise is about the root of half the step size, times the cumulant's size of 1.
  EXPECT_THAT(horde.weights("gradient").data, near(expected, 0.08));
  EXPECT_GT(std::ranges::max(expected), 0.2);
}

TEST(PolicyGradient, RefusesParametersThatDoNotFit) {
  EXPECT_THROW(solve(featured_chain(), theorem1(random_table(6, 2, 0), 1, 0.5)), InputError);
  EXPECT_THAT([] { questions::linear_softmax({1, 2, {0, NAN}}); }, refuses<InputError>("finite"));
  const FiniteMdp mdp = featured_chain();
  EXPECT_THAT([&] { return PolicyEvaluator(mdp, 1, 0.5).gradient(random_table(2, 2, 0)); },
              refuses<InputError>("3 features x 2 actions"));
  EXPECT_THROW((void)PolicyEvaluator(mdp, 1, 1).gradient(chain_parameters()), NoAnswerError);
}

TEST(PolicyEvaluator, AdjointEqualsTheGradientGvfWithEitherSolver) {
  const FiniteMdp mdp = random_mdp(30, {.terminal = {3}, .features = random_table(30, 4, 1)});
  const Matrix<double> parameters = random_table(4, 3, 2);
  for (const double discount : {0.9, 1.0}) {
    const auto answers = solve(mdp, theorem1(parameters, signal("reward"), discount));
    std::vector<double> expected(parameters.data.size());
    for (std::size_t i = 0; i < answers[1].v.data.size(); ++i) {
      expected[i % expected.size()] += mdp.start()[i / expected.size()] * answers[1].v.data[i];
    }
    const PolicyEvaluator evaluator(mdp, signal("reward"), discount);
    EXPECT_THAT(evaluator.gradient(parameters).gradient.data, near(expected, 1e-9));
    EXPECT_THAT(evaluator.values(answers[0].policy), near(answers[0].v.data));
  }
}

TEST(PolicyEvaluator, AdjointEqualsFiniteDifferencesInTheMaze) {
  const FiniteMdp mdp = Maze().mdp();
  const PolicyEvaluator evaluator(mdp, signal("reward"), 0.99);
  const std::vector<double> ones(mdp.states(), 1);
  const Matrix<double> parameters = random_table(91, 4, 0);
  const Matrix<double> gradient = evaluator.gradient(parameters, ones).gradient;
  for (const std::uint64_t seed : {1, 2}) {
    const Matrix<double> direction = random_table(91, 4, seed);
    const auto along = [&](const Matrix<double>& distance) {
      Matrix<double> moved = parameters;
      for (std::size_t p = 0; p < moved.data.size(); ++p)
        moved.data[p] += distance.data[0] * direction.data[p];
      const std::vector<double> values = evaluator.values(evaluator.softmax_policy(moved));
      return std::vector{std::accumulate(values.begin(), values.end(), 0.0)};
    };
    const double slope =
        std::inner_product(gradient.data.begin(), gradient.data.end(), direction.data.begin(), 0.0);
    EXPECT_GT(std::abs(slope), 0.1);
    EXPECT_THAT(differences({1, 1, {0}}, along), near({slope}, 1e-6));
  }
}

TEST(TwoLevelGradients, EqualFiniteDifferencesAtBothLevels) {
  const FiniteMdp plain = random_mdp(6, {.terminal = {5}, .features = random_table(6, 3, 1)});
  const FiniteMdp mdp = with_latents(plain, 2);
  // The second latent has a cost.
  const Signal reward = signal("reward") - 0.3 * (action() >= 3);
  const auto ask = [&](const Matrix<double>& upper, const Matrix<double>& lower) {
    return solve(mdp, questions::two_level_gradients("q", reward, 0.9, upper, lower));
  };
  const Matrix<double> manager = random_table(3, 2, 2);
  const Matrix<double> worker = random_table(3, 6, 3);
  const std::vector<Answer> answers = ask(manager, worker);
  EXPECT_THAT(
      answers[1].v.data,
      near(differences(manager, [&](const auto& moved) { return ask(moved, worker)[0].v.data; }),
           1e-7));
  EXPECT_THAT(
      answers[2].v.data,
      near(differences(worker, [&](const auto& moved) { return ask(manager, moved)[0].v.data; }),
           1e-7));
  EXPECT_GT(std::ranges::max(answers[1].v.data), 0.01);

  const Gvf behaviours{"v", signal("reward"), 0.9};
  EXPECT_THAT(solve(mdp, {behaviours})[0].v.data, near(solve(plain, {behaviours})[0].v.data));
}

}  // namespace
}  // namespace erelong
