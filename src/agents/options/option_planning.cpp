#include "erelong/agents/option_planning.h"

#include <fmt/format.h>

#include <Eigen/SparseCholesky>
#include <array>
#include <limits>

#include "erelong/base/error.h"

namespace erelong {
namespace {

using OptionTable = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// A row of features for each anchor.
Eigen::SparseMatrix<double> anchor_features(const FeatureMap& map,
                                            std::span<const Observation> anchors) {
  if (map.memory_size() > 0) throw InputError("planning needs features without memory");
  if (anchors.empty() && map.input() == FeatureMap::Input::values) {
    throw InputError("anchors is empty; these features read vectors, so give some to plan at");
  }
  const int count = anchors.empty() ? map.inputs() : static_cast<int>(anchors.size());
  FeatureBuffer buffer = map.buffer();
  std::vector<Eigen::Triplet<double>> entries;
  for (std::int32_t row = 0; row < count; ++row) {
    const std::array state{row};
    const Observation anchor = anchors.empty() ? Observation(state) : anchors[row];
    map.check(anchor, "an anchor");
    const Observation x = map.encode(anchor, {}, buffer);
    for (std::size_t i = 0; i < (x.sparse ? x.indexes.size() : x.values.size()); ++i) {
      const int feature = x.sparse ? x.indexes[i] : static_cast<int>(i);
      if (x.entry(i) != 0) entries.emplace_back(row, feature, x.entry(i));
    }
  }
  Eigen::SparseMatrix<double> rows(count, map.size());
  rows.setFromTriplets(entries.begin(), entries.end());
  return rows;
}

void check_planning(const OptionModels& models, const PlanningOptions& options) {
  models.check();
  if (!options.start.empty() && std::ssize(options.start) != models.features.size()) {
    throw InputError(fmt::format("start has {} weights, but there are {} features",
                                 options.start.size(), models.features.size()));
  }
  if (!(options.tolerance >= 0) || options.most_sweeps < 1) {
    throw InputError("planning needs a tolerance of at least 0, and at least 1 sweep");
  }
}

}  // namespace

OptionPlan plan_with(const OptionModels& models, const PlanningOptions& options) {
  check_planning(models, options);
  const Eigen::Index size = models.features.size();
  const Eigen::Index count = std::ssize(models.options);
  const Eigen::SparseMatrix<double> anchors = anchor_features(models.features, options.anchors);

  // Tilings are linearly dependent and anchors may miss a feature, so the fit needs a slight ridge.
  const Eigen::SparseMatrix<double> products = anchors.transpose() * anchors;
  Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>> fit;
  fit.setShift(1e-11 * products.diagonal().maxCoeff() + std::numeric_limits<float>::min());
  fit.compute(products);

  OptionPlan plan{.values = {options.start.begin(), options.start.end()},
                  .option_values = Matrix<double>::zeros(size, count)};
  plan.values.resize(size);
  Eigen::Map<Eigen::VectorXd> values(plan.values.data(), size);
  Eigen::Map<OptionTable> option_values(plan.option_values.data.data(), size, count);
  while (!plan.settled && plan.sweeps < options.most_sweeps && values.allFinite()) {
    for (Eigen::Index i = 0; i < count; ++i) {
      const OptionModel& model = models.options[i];
      option_values.col(i) =
          Eigen::Map<const Eigen::VectorXd>(model.reward.data(), size) +
          Eigen::Map<const OptionTable>(model.transition.data.data(), size, size) * values;
    }
    const Eigen::VectorXd best = OptionTable(anchors * option_values).rowwise().maxCoeff();
    const Eigen::VectorXd fitted = fit.solve(Eigen::VectorXd(anchors.transpose() * best));
    const Eigen::VectorXd moved = anchors * (fitted - values);
    values = fitted;
    plan.settled = (moved.array().abs() <= options.tolerance).all();
    ++plan.sweeps;
  }
  return plan;
}

}  // namespace erelong
