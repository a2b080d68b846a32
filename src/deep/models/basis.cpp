#include "deep/models/basis.h"

#include <fmt/format.h>

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <limits>

#include "erelong/base/error.h"
#include "erelong/envs/space.h"

namespace erelong::deep::models {
namespace {

/// ε, as a share of the points' radius.
constexpr float kBluntness = 0.3F;

using Floats = Eigen::Map<Eigen::ArrayXf>;
using FixedFloats = Eigen::Map<const Eigen::ArrayXf>;

struct RidgeFit {
  double error = std::numeric_limits<double>::infinity();
  double intercept = 0;
  Eigen::VectorXd weights{};
};

/// One decomposition serves every ridge, and each sample's leverage gives the error that it would
/// have had if left out.
RidgeFit best_ridge_fit(Eigen::MatrixXd features, Eigen::VectorXd rewards) {
  const Eigen::RowVectorXd means = features.colwise().mean();
  const double level = rewards.mean();
  features.rowwise() -= means;
  rewards.array() -= level;
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> axes(features.transpose() * features);
  const Eigen::ArrayXd spectrum = axes.eigenvalues();
  RidgeFit best{.intercept = level, .weights = Eigen::VectorXd::Zero(features.cols())};
  if (!(spectrum.maxCoeff() > 0)) return best;

  const Eigen::MatrixXd turned = features * axes.eigenvectors();
  const Eigen::MatrixXd squares = turned.cwiseAbs2();
  const Eigen::ArrayXd products = turned.transpose() * rewards;
  for (int power = -18; power <= 0; ++power) {
    const Eigen::ArrayXd gains = 1 / (spectrum + spectrum.maxCoeff() * std::pow(10, power / 2.0));
    const Eigen::VectorXd weights = gains * products;
    const Eigen::ArrayXd leverages =
        (squares * gains.matrix()).array() + 1 / static_cast<double>(rewards.size());
    const double error = ((rewards - turned * weights).array() / (1 - leverages)).square().mean();
    if (!(error < best.error)) continue;
    best.error = error;
    best.weights = axes.eigenvectors() * weights;
  }
  best.intercept = level - means.dot(best.weights);
  return best;
}

}  // namespace

Basis::Bank::Bank(std::span<const float> points, std::size_t stride, std::size_t width,
                  std::size_t centres)
    : width_(width), centres_(Matrix<float>::zeros(width, centres)), means_(width + centres) {
  const auto count = static_cast<Eigen::Index>(points.size() / stride);
  if (count == 0) return;
  // A column for each coordinate, so that distances are taken in vectors.
  const Eigen::ArrayXXf cloud =
      Eigen::Map<const Eigen::MatrixXf>(points.data(), static_cast<Eigen::Index>(stride), count)
          .topRows(width)
          .transpose();
  const auto squares_from = [&](const auto& point) {
    Eigen::ArrayXf squares = Eigen::ArrayXf::Zero(count);
    for (Eigen::Index i = 0; i < cloud.cols(); ++i) squares += (cloud.col(i) - point(i)).square();
    return squares;
  };
  Eigen::ArrayXf gaps = squares_from(cloud.colwise().mean());
  scale_ = 1 / std::sqrt(std::max(gaps.mean(), 1e-20F));
  // Each centre is the point farthest from those before, so they cover the cloud evenly.
  for (std::size_t centre = 0; centre < centres; ++centre) {
    Eigen::Index far = 0;
    gaps.maxCoeff(&far);
    for (std::size_t i = 0; i < width; ++i) centres_(i, centre) = scale_ * points[far * stride + i];
    gaps = gaps.min(squares_from(cloud.row(far)));
  }
  Eigen::ArrayXf row(size());
  Eigen::ArrayXf sums = Eigen::ArrayXf::Zero(size());
  for (Eigen::Index i = 0; i < count; ++i) {
    write(&points[i * stride], row.data());
    sums += row;
  }
  Floats(means_.data(), size()) = sums / static_cast<float>(count);
}

void Basis::Bank::write(const float* point, float* out) const {
  const auto count = static_cast<Eigen::Index>(centres_.columns);
  Floats radial(out + width_, count);
  radial = kBluntness * kBluntness;
  for (std::size_t i = 0; i < width_; ++i) {
    out[i] = scale_ * point[i];
    radial += (FixedFloats(centres_.row(i).data(), count) - out[i]).square();
  }
  // Eigen's own root is approximate in vector lanes only, so its bits would depend on alignment.
  for (float& value : std::span(out + width_, count)) value = std::sqrt(value);
  Floats(out, size()) -= FixedFloats(means_.data(), size());
}

Basis::Basis(std::span<const float> states, int state_width, std::span<const float> readings,
             int rewards, int centres)
    : state_width_(state_width),
      reading_width_(rewards + 1),
      banks_{centres > 0 ? Bank(readings, reading_width_, rewards, centres) : Bank(),
             Bank(states, state_width_, state_width_, centres)} {}

Matrix<float> Basis::features(std::span<const float> states,
                              std::span<const float> readings) const {
  auto rows = Matrix<float>::zeros(states.size() / state_width_, size());
  for (std::size_t i = 0; i < rows.rows; ++i) {
    rows(i, 0) = 1;
    banks_[0].write(&readings[i * reading_width_], &rows(i, 1));
    banks_[1].write(&states[i * state_width_], &rows(i, 1 + banks_[0].size()));
  }
  return rows;
}

std::vector<double> Basis::fit(const Matrix<float>& features,
                               std::span<const double> rewards) const {
  const Eigen::Map<const Eigen::MatrixXf> columns(features.data.data(), size(),
                                                  std::ssize(rewards));
  const Eigen::Map<const Eigen::VectorXd> labels(rewards.data(), std::ssize(rewards));
  const int second = 1 + banks_[0].size();
  std::vector<Space::Slice> choices = {{second, banks_[1].width()}};
  if (banks_[0].size() > 0) {
    choices.insert(choices.end(), {{1, banks_[0].size()}, {second, banks_[1].size()}});
  }
  std::vector<double> task;
  double least = 0;
  for (const auto [start, width] : choices) {
    const RidgeFit found =
        best_ridge_fit(columns.middleRows(start, width).transpose().cast<double>(), labels);
    if (!task.empty() && !(found.error < least)) continue;
    least = found.error;
    task.assign(size(), 0);
    task[0] = found.intercept;
    std::copy_n(found.weights.data(), width, &task[start]);
  }
  return task;
}

Basis::Reward::Reward(const Basis& basis, std::span<const double> task)
    : basis_(&basis), weights_(task.begin(), task.end()), row_(task.size()) {
  if (std::ssize(task) != basis.size()) {
    throw InputError(fmt::format(
        "the task has {} weights, but this agent learned {} features of its own; get a task from "
        "fit_task",
        task.size(), basis.size()));
  }
  if (!std::ranges::all_of(weights_, [](float weight) { return std::isfinite(weight); })) {
    throw InputError("the task's weights must be finite");
  }
  const auto second = weights_.begin() + 1 + basis.banks_[0].size();
  const auto counts = [](float weight) { return weight != 0; };
  used_ = {std::any_of(weights_.begin() + 1, second, counts),
           std::any_of(second, weights_.end(), counts)};
}

float Basis::Reward::operator()(const float* state, const float* readings) {
  float sum = weights_[0];
  const float* weights = &weights_[1];
  for (std::size_t i = 0; i < used_.size(); ++i) {
    const Bank& bank = basis_->banks_[i];
    if (used_[i]) {
      bank.write(i == 0 ? readings : state, row_.data());
      sum += (FixedFloats(weights, bank.size()) * FixedFloats(row_.data(), bank.size())).sum();
    }
    weights += bank.size();
  }
  return sum;
}

}  // namespace erelong::deep::models
