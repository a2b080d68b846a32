#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "deep/batch.h"
#include "deep/convolution.h"
#include "deep/mlp.h"
#include "erelong/base/error.h"

namespace erelong::deep {
namespace {

/// Sums of a few hundred float products agree to about this, relative to the largest entry.
constexpr double kRounding = 1e-5;

double gap(const Tensor& left, const Tensor& right) {
  if (left.sizes() != right.sizes()) return 1;
  if (left.numel() == 0) return 0;
  return (left - right).abs().max().item<double>() / (1 + right.abs().max().item<double>());
}

std::vector<int> random_picks(int count, int heads, Random& random) {
  std::vector<int> picks(count);
  for (int& pick : picks) pick = random.below(heads);
  return picks;
}

/// Widths fall under, on and over those of the registers and tiles.
MlpShape random_shape(Random& random) {
  const auto width = [&] { return std::array{1, 7, 8, 9, 16, 33, 72, 130}[random.below(8)]; };
  MlpShape shape{.inputs = width(),
                 .outputs = width(),
                 .activation = random.below(2) == 0 ? Activation::relu : Activation::tanh,
                 .groups = 1 + random.below(3),
                 .heads = 1 + random.below(2) * random.below(10),
                 .shared_head = random.below(2) == 0};
  for (int depth = random.below(4); depth > 0; --depth) shape.hidden.push_back(width());
  return shape;
}

TEST(Mlp, TheFusedOperatorAndItsGradientsEqualThePlainOnes) {
  const TorchScope scope;
  Random random(1);
  for (int trial = 0; trial < 100; ++trial) {
    SCOPED_TRACE(trial);
    Parameters parameters;
    const MlpShape shape = random_shape(random);
    const Mlp mlp(parameters, shape, random);
    const int rows = trial % 20 + 1;
    const auto picks =
        random_picks(std::array{0, rows, rows * shape.groups}[trial % 3], shape.heads, random);
    Tensor x = normal_noise({shape.groups, rows, shape.inputs}, random, at::kCPU);
    if (random.below(2) == 0) x = x[0].clone();
    x.set_requires_grad(random.below(2) == 0);

    const Tensor plain = mlp.plain(parameters, x, picks);
    const Tensor direction = normal_noise(plain.sizes(), random, at::kCPU);
    backward(plain, direction);
    const Tensor once = parameters.gradients().clone();
    const Tensor x_once = x.requires_grad() ? x.grad().clone() : Tensor();
    const Tensor fused = mlp(parameters, x, picks);
    backward(fused, direction);

    EXPECT_LT(gap(fused, plain), kRounding);
    EXPECT_LT(gap(parameters.gradients(), 2 * once), kRounding);
    EXPECT_LT(x.requires_grad() ? gap(x.grad(), 2 * x_once) : 0, kRounding);
  }
}

TEST(Mlp, InferenceGivesEachRowTheBitsOfTheOperator) {
  const TorchScope scope;
  Random random(2);
  for (int trial = 0; trial < 20; ++trial) {
    SCOPED_TRACE(trial);
    Parameters parameters;
    const MlpShape shape = random_shape(random);
    const Mlp mlp(parameters, shape, random);
    const int rows = 1 + 11 * trial;
    const auto picks = random_picks(trial % 2 * rows * shape.groups, shape.heads, random);
    const Tensor x = normal_noise({rows, shape.inputs}, random, at::kCPU);
    const std::span<const float> numbers(x.data_ptr<float>(), x.numel());

    const Tensor expected = mlp(parameters, x, picks);
    std::vector<float> y(expected.numel());
    mlp.infer(parameters, numbers, y, picks);
    EXPECT_EQ(gap(tensor_of(y, expected.sizes(), at::kCPU), expected), 0);

    const Tensor weights =
        normal_noise({trial % 3 == 0 ? 1 : shape.groups, shape.outputs, 1}, random, at::kCPU);
    const Tensor dots =
        mlp.plain(parameters, x).view({shape.groups, -1, shape.outputs}).matmul(weights);
    y.resize(dots.numel());
    mlp.infer_dots(parameters, numbers, std::span(weights.data_ptr<float>(), weights.numel()), y);
    EXPECT_LT(gap(tensor_of(y, dots.sizes(), at::kCPU), dots), kRounding);
  }
}

TEST(Mlp, CountsItsWeightsAndRefusesTooMany) {
  Random random(3);
  Parameters parameters;
  const Mlp mlp(parameters, {.inputs = 3, .hidden = {5}, .outputs = 2, .groups = 2, .heads = 4},
                random);
  EXPECT_EQ(parameters.count(), 2 * (4 * 5 + 4 * 6 * 2));
  EXPECT_EQ(parameters.values().ne(0).sum().item<std::int64_t>(), parameters.count());
  EXPECT_THROW(Mlp(parameters, {.inputs = 1 << 30, .hidden = {1 << 30}, .outputs = 1}, random),
               InputError);
}

TEST(Parameters, AFrozenCopyPassesGradientsOnAndFollowsItsSource) {
  const TorchScope scope;
  Random random(4);
  Parameters parameters;
  const Mlp mlp(parameters, {.inputs = 3, .hidden = {8}, .outputs = 2}, random);
  Parameters target = parameters.frozen();
  const Tensor x = normal_noise({5, 3}, random, at::kCPU).set_requires_grad(true);
  backward(mlp(target, x).sum());
  EXPECT_GT(x.grad().abs().sum().item<double>(), 0);
  EXPECT_EQ(parameters.gradients().abs().sum().item<double>(), 0);

  const Tensor first = parameters.values().clone();
  parameters.values().mul_(3);
  target.follow(parameters, 0.5);
  EXPECT_LT(gap(target.values(), 2 * first), kRounding);
  target.follow(parameters);
  EXPECT_EQ(gap(mlp(target, x), mlp(parameters, x)), 0);
}

TEST(Convolutions, TheGradientMatchesCentralDifferences) {
  const TorchScope scope;
  Random random(5);
  Parameters parameters;
  const std::vector<int> image = {2, 9, 7};
  const Convolutions convolutions(parameters, image, halving_layers(image, 4), random);
  const Mlp mlp(parameters, {.inputs = convolutions.outputs(), .outputs = 1}, random);
  const Tensor x = normal_noise({3, 2 * 9 * 7}, random, at::kCPU);
  const auto loss = [&] { return mlp(parameters, convolutions(parameters, x)).square().sum(); };
  backward(loss());

  // Along the gradient itself, the slope is its squared length. Floats leave about three digits.
  const Tensor gradient = parameters.gradients().clone();
  const auto slope = gradient.dot(gradient).item<double>();
  const double step = 1e-3 / std::sqrt(slope);
  parameters.values().add_(gradient, step);
  const auto above = loss().item<double>();
  parameters.values().add_(gradient, -2 * step);
  EXPECT_NEAR((above - loss().item<double>()) / (2 * step), slope, 0.01 * slope);
}

TEST(Adam, BothStepsFollowThePublishedRule) {
  const AdamSettings settings{
      .step_size = 0.1, .weight_decay = 0.5, .decay_steps = 8, .final_share = 0.2, .max_norm = 1.5};
  for (const auto step : {&Adam::step, &Adam::plain_step}) {
    Parameters parameters;
    parameters.add(std::vector{2.0F}, {1});
    Adam adam(parameters, settings);
    double value = 2;
    double mean = 0;
    double square = 0;
    for (int t = 1; t <= 12; ++t) {
      parameters.gradients()[0] = 2 * std::sin(t);
      ASSERT_TRUE((adam.*step)(parameters));
      const double gradient = std::clamp(2 * std::sin(t), -1.5, 1.5);
      const double size = 0.1 * (1 - 0.8 * std::min(t - 1, 8) / 8);
      mean = 0.9 * mean + 0.1 * gradient;
      square = 0.999 * square + 0.001 * gradient * gradient;
      value -= size * (0.5 * value + mean / (1 - std::pow(0.9, t)) /
                                         (std::sqrt(square / (1 - std::pow(0.999, t))) + 1e-8));
      EXPECT_NEAR(parameters.values()[0].item<double>(), value, kRounding);
    }
    parameters.gradients()[0] = std::numeric_limits<double>::quiet_NaN();
    EXPECT_FALSE((adam.*step)(parameters));
    EXPECT_NEAR(parameters.values()[0].item<double>(), value, kRounding);
    EXPECT_EQ(parameters.gradients().abs().sum().item<double>(), 0);
  }
}

TEST(Device, AnUnknownOrMissingOneIsRefused) {
  EXPECT_TRUE(device_named("net", "cpu").is_cpu());
  for (const char* name : {"gpu", "cuda:", "cuda:-1", "cuda:0x", "cuda:1000"}) {
    EXPECT_THAT([&] { device_named("net", name); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr("net.device is")));
  }
}

TEST(InputMap, ScalesWhatIsBoundedAndSpreadsAState) {
  std::vector<float> row(3);
  InputMap({.actions = 1, .shape = {3}, .low = {2, -3e38, 5}, .high = {6, 3e38, 5}})
      .write(std::vector{3.0F, 7.0F, 5.0F}, row);
  EXPECT_THAT(row, testing::ElementsAre(-0.5, 7, 5));
  InputMap({.actions = 1, .states = 3}).write(std::vector{1}, row);
  EXPECT_THAT(row, testing::ElementsAre(0, 1, 0));
}

}  // namespace
}  // namespace erelong::deep
