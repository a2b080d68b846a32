#include "agents/gradient/second_order.h"

#include <fmt/core.h>

#include <Eigen/LU>
#include <bit>
#include <numeric>
#include <utility>

#include "erelong/base/error.h"

namespace erelong::gradient {
namespace {

constexpr int kConjugateSteps = 12;
constexpr double kLeastVisits = 1e-3;

int lstd_rows(std::string_view agent, int features) {
  if (features <= LstdSums::kMostFeatures) return features;
  throw InputError(fmt::format(
      "{} solves for all {} features at once, and the limit is {}; use fewer, or the default agent",
      agent, features, LstdSums::kMostFeatures));
}

Eigen::Map<Eigen::VectorXd> as_vector(std::vector<double>& numbers) {
  return {numbers.data(), std::ssize(numbers)};
}

}  // namespace

LstdSums::LstdSums(std::string_view agent, int features)
    : products_(Matrix<double>::zeros(lstd_rows(agent, features), features)),
      rewards_(features),
      trace_(features) {}

void LstdSums::add(const TdStep& step, double reward, double weight) {
  trace_.add(step.x, weight);
  const double bootstrap = step.bootstrap();
  trace_.use_and_decay(step.decay(), [&](std::size_t k, const double* numbers, auto) {
    const double eligibility = numbers[0];
    double* row = products_.row(k).data();
    for_each_feature(step.x, [&](std::size_t j, double value) { row[j] += eligibility * value; });
    for_each_feature(step.x_next, [&](std::size_t j, double value) {
      row[j] -= eligibility * bootstrap * value;
    });
    rewards_[k] += eligibility * reward;
  });
}

void LstdSums::scale(double factor) {
  // Subnormal numbers are slow, and the sums of a feature that is never seen again would reach
  // them.
  for (std::vector<double>* sums : {&products_.data, &rewards_}) {
    for (double& sum : *sums) sum = std::abs(sum) > 1e-100 ? factor * sum : 0;
  }
}

void LstdSums::solve(double ridge, LinearFunction<>& critic) const {
  std::vector<std::size_t> seen;
  for (std::size_t k = 0; k < rewards_.size(); ++k) {
    if (products_(k, k) != 0 || rewards_[k] != 0) seen.push_back(k);
  }
  const Eigen::Index size = std::ssize(seen);
  Eigen::MatrixXd matrix(size, size);
  Eigen::VectorXd side(size);
  for (Eigen::Index i = 0; i < size; ++i) {
    for (Eigen::Index j = 0; j < size; ++j) matrix(i, j) = products_(seen[i], seen[j]);
    matrix(i, i) += ridge;
    side[i] = rewards_[seen[i]];
  }
  std::ranges::fill(critic.weights().data, 0.0);
  if (size == 0) return;
  const Eigen::VectorXd solution = matrix.partialPivLu().solve(side);
  for (Eigen::Index i = 0; i < size; ++i) critic.weights().data[seen[i]] = solution[i];
}

void LstdSums::carry(const Fields& fields) {
  fields("products", products_);
  fields("rewards", rewards_);
}

void Fisher::add(const Observation& x, double weight) {
  std::uint64_t hash = 0;
  for_each_feature(x, [&](std::size_t k, float value) {
    hash = (std::rotl(hash, 29) ^ (k << 32 | std::bit_cast<std::uint32_t>(value))) *
           0x9e3779b97f4a7c15;
    hash ^= hash >> 32;
  });
  const auto [place, is_new] = places_.try_emplace(hash, weights_.size());
  if (is_new) {
    rows_.push(x);
    weights_.push_back(0);
  }
  weights_[place->second] += weight;
}

void Fisher::scale(double factor) {
  for (double& weight : weights_) weight *= factor;
  if (std::ranges::any_of(weights_, [](double weight) { return weight <= kLeastVisits; })) {
    keep_above(kLeastVisits);
  }
}

void Fisher::keep_above(double least) {
  const Fisher old = std::exchange(*this, {});
  for (std::size_t i = 0; i < old.weights_.size(); ++i) {
    if (old.weights_[i] > least) add(old.rows_[i], old.weights_[i]);
  }
}

void Fisher::step(const Matrix<double>& gradient, double length, double damping,
                  SoftmaxPolicy& policy) const {
  std::vector<double> slope = gradient.data;
  const double largest = as_vector(slope).lpNorm<Eigen::Infinity>();
  if (!(largest > 1e-200)) return;
  as_vector(slope) /= largest;

  const std::size_t actions = gradient.columns;
  auto chances = Matrix<double>::zeros(weights_.size(), actions);
  for (std::size_t i = 0; i < chances.rows; ++i) policy.probabilities(rows_[i], chances.row(i));
  const double share = 1 / std::accumulate(weights_.begin(), weights_.end(), 0.0);

  LinearFunction<> search(static_cast<int>(gradient.rows), static_cast<int>(actions));
  LinearFunction<> product = search;
  std::vector<double> change(actions);
  auto p = as_vector(search.weights().data);
  auto fp = as_vector(product.weights().data);
  Eigen::VectorXd residual = p = as_vector(slope);
  Eigen::VectorXd x = Eigen::VectorXd::Zero(p.size());
  double squares = residual.squaredNorm();
  for (int step = 0; step < kConjugateSteps && squares > 1e-20; ++step) {
    fp = damping * p;
    for (std::size_t i = 0; i < chances.rows; ++i) {
      search.predict(rows_[i], change);
      const double mean = std::inner_product(change.begin(), change.end(), &chances(i, 0), 0.0);
      for (std::size_t a = 0; a < actions; ++a) change[a] = chances(i, a) * (change[a] - mean);
      product.add(rows_[i], share * weights_[i], change);
    }
    const double stride = squares / p.dot(fp);
    x += stride * p;
    residual -= stride * fp;
    const double before = std::exchange(squares, residual.squaredNorm());
    p = residual + (squares / before) * p;
  }
  const double gain = x.dot(as_vector(slope));
  if (gain > 0 && std::isfinite(gain))
    as_vector(policy.weights().data) += length / std::sqrt(gain) * x;
}

void Fisher::carry(const Fields& fields, int features) {
  rows_.carry(fields, features);
  fields.resizable("weights", weights_);
  fields.expect(weights_.size() == rows_.size(), "weights");
  if (fields.is_reading()) keep_above(0);
}

}  // namespace erelong::gradient
