#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "erelong/base/matrix.h"
#include "erelong/envs/space.h"
#include "erelong/exact/finite_mdp.h"
#include "erelong/gvf/questions.h"
#include "erelong/linear/horde.h"

namespace erelong {

/// Each action as an option that lasts one step, named "action 0", "action 1", ...
std::vector<questions::Option> primitive_options(int actions);

/// What an option does, as weights with a row for each feature of the state where it starts. Below,
/// it stops after k steps.
struct OptionModel {
  std::string name;
  /// E[R_1 + γ R_2 + ... + γ^(k−1) R_k].
  std::vector<double> reward;
  /// E[γ^k φ(S_k)], where the end of an episode has no features.
  Matrix<double> transition;
  /// E[φ(S_1) + γ φ(S_2) + ... + γ^(k−1) φ(S_k)]: the reward model of every reward that is linear
  /// in the features of the state entered.
  Matrix<double> arrivals;
};

/// The models of several options over one set of features. A new task needs no new experience.
struct OptionModels {
  /// Models of more numbers than this are refused: each option has two tables of K × K.
  static constexpr double kMostNumbers = 1 << 27;

  FeatureMap features;
  double discount;
  std::vector<OptionModel> options;

  /// The models if entering a state paid `weights` · φ in place of the reward.
  [[nodiscard]] OptionModels with_reward(std::span<const double> weights) const;
  /// The models if entering `state` ended the episode, even in the middle of an option. It is
  /// exact, and needs one-hot features.
  [[nodiscard]] OptionModels with_terminal(int state) const;
  /// Both: entering `state` pays 1 and ends the episode, and nothing else pays.
  [[nodiscard]] OptionModels with_goal(int state) const;

  /// Throws InputError for tables that do not fit the features.
  void check() const;
};

/// NAME.reward, NAME.transition and NAME.arrivals for each option, which share one trace, and then
/// "option_models.alive", which tells them where episodes end.
std::vector<Gvf> option_model_questions(const std::vector<questions::Option>& options,
                                        const Signal& reward, double discount,
                                        const Signal& of = features());

/// A Horde that learns those questions, for the space's reward, discount and features, from any
/// behaviour that tries every action.
Horde make_option_horde(const std::vector<questions::Option>& options, const Space& space,
                        std::optional<Rule> rule = {});

/// What a Horde has learned so far of `option_model_questions` with this discount.
OptionModels learned_models(const Horde& horde, const std::vector<questions::Option>& options,
                            double discount);

/// The true models, over one-hot features.
OptionModels exact_models(const FiniteMdp& mdp, const std::vector<questions::Option>& options,
                          const Signal& reward, double discount);

}  // namespace erelong
