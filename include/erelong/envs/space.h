#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "erelong/base/fields.h"
#include "erelong/base/matrix.h"
#include "erelong/gvf/plan.h"
#include "erelong/linear/feature_map.h"

namespace erelong {

class Dynamics;

/// All that an agent is told about an environment.
struct Space {
  /// The channel that holds the features of a transition in which every task's reward is linear.
  static constexpr std::string_view kPhi = "phi";

  int actions = 0;
  /// The number of discrete states, each observed as one index. 0 when observations are vectors.
  int states = 0;
  /// The shape of an observed vector, such as {4}, or {channels, height, width} for an image.
  std::vector<int> shape{};
  /// The range of each of its entries. A bound may be infinite.
  std::vector<double> low{};
  std::vector<double> high{};
  /// What a transition carries. The first signal is the reward.
  std::vector<Channel> signals = {"reward"};
  /// The discount that the environment is meant for.
  double discount = 0.99;
  /// How many copies of the environment step together.
  int copies = 1;
  /// What a linear learner reads. When it is empty, `features_of` chooses.
  std::optional<FeatureMap> features{};
  /// Reward vectors over phi, one in each row: those to train on, and those held out.
  Matrix<double> training_tasks{};
  Matrix<double> test_tasks{};
  /// The true model, where there is one. Only agents that say so read it. It is not saved.
  std::shared_ptr<const Dynamics> dynamics{};

  /// The length of an observed vector; 0 for discrete states.
  [[nodiscard]] int inputs() const;
  /// How many signals a transition carries.
  [[nodiscard]] int signal_count() const;

  struct Slice {
    int start = 0;
    int width = 0;
  };
  /// Where a channel lies among the signals. Its width is 0 when there is none.
  [[nodiscard]] Slice channel(std::string_view name) const;

  /// Throws InputError for sizes that disagree or are out of range.
  void check() const;
  void carry(const Fields& fields);
};

/// The space's own features; else one-hot for discrete states, and for vectors at most 8,192 tile
/// features. Throws InputError for an image, and for more than 512 inputs.
FeatureMap features_of(const Space& space);

}  // namespace erelong
