#include "erelong/exact/gradient.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "conversions.h"
#include "erelong/gvf/questions.h"
#include "threads.h"

namespace erelong::python {
namespace {

using namespace nb::literals;

void bind_gradient_questions(nb::module_ standard) {
  standard.def(
      "linear_softmax",
      [](nb::handle parameters, nb::handle of) {
        const questions::Differentiable made =
            questions::linear_softmax(to_matrix<double>(parameters, "parameters"), or_features(of));
        return std::pair(made.policy, made.score);
      },
      "parameters"_a, "of"_a = nb::none(),
      "The policy softmax(features @ parameters), and its score: the gradient of log pi(A | S), "
      "flattened. `parameters` has a row for each feature, or entry of `of`, and a column for each "
      "action.");
  standard.def(
      "policy_gradient",
      [](std::string name, nb::handle critic, nb::handle score, nb::handle discount,
         nb::handle policy) {
        return questions::policy_gradient(std::move(name), to_signal(critic), to_signal(score),
                                          to_signal(discount), to_optional_signal(policy));
      },
      "name"_a, "critic"_a, "score"_a, "discount"_a, "policy"_a = nb::none(),
      "The gradient of each state's value: the discounted sum of `critic`, which is q(S, A), times "
      "the score.");
  standard.def(
      "two_level_gradients",
      [](const std::string& name, nb::handle reward, nb::handle discount, nb::handle manager,
         nb::handle worker, nb::handle of) {
        return questions::two_level_gradients(name, to_signal(reward), to_signal(discount),
                                              to_matrix<double>(manager, "manager"),
                                              to_matrix<double>(worker, "worker"), or_features(of));
      },
      "name"_a, "reward"_a, "discount"_a, "manager"_a, "worker"_a, "of"_a = nb::none(),
      "For a softmax manager that draws a latent and a softmax worker that then acts: the action "
      "values NAME, and the gradients NAME_manager and NAME_worker. Ask them of `with_latents`.");
}

}  // namespace

void bind_gradient(nb::module_& module) {
  bind_gradient_questions(nb::borrow<nb::module_>(module.attr("questions")));
  nb::class_<PolicyEvaluator>(module, "PolicyEvaluator",
                              "The true values of one reward under many policies, and gradients.")
      .def(
          "__init__",
          [](PolicyEvaluator* self, const FiniteMdp& mdp, nb::handle reward,
             nb::handle continuation) {
            new (self) PolicyEvaluator(mdp, to_signal(reward), to_signal(continuation));
          },
          "mdp"_a, "reward"_a, "continuation"_a, nb::keep_alive<1, 2>())
      .def(
          "values",
          [](const PolicyEvaluator& self, nb::handle policy) {
            const Matrix<double> table = to_matrix<double>(policy, "policy");
            return to_numpy(without_gil([&] { return self.values(table); }));
          },
          "policy"_a, "The value of each state, for a table of shape (states, actions).")
      .def(
          "softmax_policy",
          [](const PolicyEvaluator& self, nb::handle parameters) {
            return to_numpy(self.softmax_policy(to_matrix<double>(parameters, "parameters")));
          },
          "parameters"_a, "The table of softmax(features @ parameters), with the MDP's features.")
      .def(
          "gradient",
          [](const PolicyEvaluator& self, nb::handle parameters, nb::handle weights) {
            const Matrix<double> table = to_matrix<double>(parameters, "parameters");
            const std::vector<double> shares = to_optional_vector<double>(weights, "weights");
            const ExactGradient found = without_gil([&] { return self.gradient(table, shares); });
            return std::pair(found.objective, to_numpy(found.gradient));
          },
          "parameters"_a, "weights"_a = nb::none(),
          "That policy's objective, weights @ values, and its gradient in the shape of "
          "`parameters`. The weights are the start distribution by default.");
  module.def("with_latents", &with_latents, "mdp"_a, "latents"_a,
             "The same MDP, in which action z * actions + a does what a did, for each latent z.");
}

}  // namespace erelong::python
