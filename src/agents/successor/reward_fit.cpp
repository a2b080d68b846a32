#include <fmt/core.h>

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "agents/successor/rows.h"
#include "erelong/agents/successor.h"
#include "erelong/base/error.h"

namespace erelong::successor {

RewardFit::RewardFit(int features, bool intercept) : features_(features) {
  if (features < 1 || features > kMostFeatures) {
    throw InputError(fmt::format("phi has {} entries; rewards can be fitted to between 1 and {}",
                                 features, kMostFeatures));
  }
  targets_.resize(features + (intercept ? 1 : 0));
  products_ = Matrix<double>::zeros(targets_.size(), targets_.size());
}

void RewardFit::add(std::span<const float> phi, double reward) {
  ++samples_;
  for (std::size_t i = 0; i < targets_.size(); ++i) {
    const double entry = i < phi.size() ? phi[i] : 1;
    if (entry == 0) continue;
    targets_[i] += entry * reward;
    for (std::size_t k = 0; k < i; ++k) products_(i, k) += entry * phi[k];
    products_(i, i) += entry * entry;
  }
}

std::vector<double> RewardFit::weights(double ridge) const {
  const auto size = std::ssize(targets_);
  // Read by columns, the lower triangle is the upper one.
  Eigen::MatrixXd products = Eigen::Map<const Eigen::MatrixXd>(products_.data.data(), size, size);
  // A whole ridge would swamp a feature in small units.
  for (int i = 0; i < features_; ++i) {
    products(i, i) += products(i, i) > 0 ? ridge * std::min(products(i, i), 1.0) : ridge;
  }
  std::vector<double> weights = targets_;
  Eigen::Map<Eigen::VectorXd> solution(weights.data(), size);
  Eigen::LDLT<Eigen::MatrixXd, Eigen::Upper>(products).solveInPlace(solution);
  return weights;
}

void RewardFit::carry(const Fields& fields) {
  fields.bounded("samples", samples_);
  fields("products", products_);
  fields("targets", targets_);
}

std::vector<double> fit_reward(std::span<const float> phi, std::span<const double> rewards,
                               double ridge, bool intercept) {
  if (rewards.empty() || phi.size() % rewards.size() != 0) {
    throw InputError(fmt::format(
        "there are {} rewards and {} numbers of phi; give one reward or more, each with its phi",
        rewards.size(), phi.size()));
  }
  const auto finite = [](double number) { return std::isfinite(number); };
  if (!std::ranges::all_of(phi, finite) || !std::ranges::all_of(rewards, finite)) {
    throw InputError("the rewards and phi must be finite");
  }
  if (!(ridge >= 0 && finite(ridge))) {
    throw InputError(fmt::format("ridge is {}; it must be finite and not negative", ridge));
  }
  const std::size_t features = phi.size() / rewards.size();
  RewardFit fit(static_cast<int>(features), intercept);
  for (std::size_t i = 0; i < rewards.size(); ++i) fit.add(row_of(phi, i, features), rewards[i]);
  return fit.weights(ridge);
}

}  // namespace erelong::successor
