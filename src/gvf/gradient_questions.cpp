#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "erelong/base/error.h"
#include "erelong/gvf/questions.h"

namespace erelong::questions {
namespace {

void check_parameters(std::string_view name, const Matrix<double>& parameters) {
  if (parameters.data.empty() || parameters.data.size() != parameters.rows * parameters.columns) {
    throw InputError(
        fmt::format("{} needs a row for each feature and a column for each action", name));
  }
  if (!std::ranges::all_of(parameters.data, [](double x) { return std::isfinite(x); })) {
    throw InputError(fmt::format("{} must be finite", name));
  }
}

/// The softmax of `count` columns of θᵀφ, from `first`.
Signal softmax_of(const Matrix<double>& parameters, const Signal& of, int first, int count) {
  std::vector<double> transposed;
  for (int column = first; column < first + count; ++column) {
    for (std::size_t k = 0; k < parameters.rows; ++k) transposed.push_back(parameters(k, column));
  }
  // Adding zeros refuses features of another length, which `dot` could read as another shape.
  const Signal checked = of + constant(std::vector<double>(parameters.rows));
  return softmax(dot(constant(std::move(transposed)), checked));
}

/// φ directionᵀ, row after row.
Signal outer_product(const Signal& of, std::size_t rows, const Signal& direction) {
  std::vector<Signal> parts;
  parts.reserve(rows);
  for (std::size_t k = 0; k < rows; ++k) parts.push_back(of[static_cast<int>(k)] * direction);
  return concat(std::move(parts));
}

}  // namespace

Differentiable linear_softmax(const Matrix<double>& parameters, const Signal& of) {
  check_parameters("parameters", parameters);
  const auto actions = static_cast<int>(parameters.columns);
  const Signal policy = softmax_of(parameters, of, 0, actions);
  return {policy, outer_product(of, parameters.rows, one_hot(action(), actions) - policy)};
}

Gvf policy_gradient(std::string name, const Signal& critic, const Signal& score,
                    const Signal& discount, std::optional<Signal> policy) {
  return value(std::move(name), critic * score, discount, std::move(policy));
}

std::vector<Gvf> two_level_gradients(const std::string& name, const Signal& reward,
                                     const Signal& discount, const Matrix<double>& manager,
                                     const Matrix<double>& worker, const Signal& of) {
  check_parameters("manager", manager);
  check_parameters("worker", worker);
  if (worker.rows != manager.rows || worker.columns % manager.columns != 0) {
    throw InputError(fmt::format(
        "worker is {} x {}; it needs the manager's {} rows, and the same number of columns for "
        "each of its {} latents",
        worker.rows, worker.columns, manager.rows, manager.columns));
  }
  const auto latents = static_cast<int>(manager.columns);
  const auto actions = static_cast<int>(worker.columns / manager.columns);
  std::vector<double> latent_of_pair;
  for (int z = 0; z < latents; ++z) latent_of_pair.insert(latent_of_pair.end(), actions, z);
  const Signal latent = lookup(constant(latent_of_pair), action());

  const Signal upper = softmax_of(manager, of, 0, latents);
  std::vector<Signal> lowers;
  std::vector<Signal> joint;
  for (int z = 0; z < latents; ++z) {
    lowers.push_back(softmax_of(worker, of, z * actions, actions));
    joint.push_back(upper[z] * lowers.back());
  }
  const Signal policy = concat(std::move(joint));
  // π(· | S, Z) in the columns of the latent that was drawn, and zero in the others.
  const Signal lower = concat(std::move(lowers)) * (constant(latent_of_pair) == latent);

  Gvf critic = value(name, reward, discount, policy);
  critic.action_values = true;
  return {
      std::move(critic),
      policy_gradient(name + "_manager", dot(lower, action_values(name)),
                      outer_product(of, manager.rows, one_hot(latent, latents) - upper), discount,
                      policy),
      policy_gradient(name + "_worker", erelong::value(name),
                      outer_product(of, worker.rows, one_hot(action(), latents * actions) - lower),
                      discount, policy)};
}

}  // namespace erelong::questions
