#pragma once

#include <memory>
#include <span>
#include <vector>

#include "deep/models/basis.h"
#include "deep/models/networks.h"

namespace erelong::deep::models {

/// All that an agent has learned of its world.
struct World {
  World(const DynamicSf& settings, const Space& space, Random& random)
      : design(settings, space), memory(design), networks(design, memory, random) {}

  /// The learned features, as they stand now.
  [[nodiscard]] Basis basis() const;

  Design design;
  Memory memory;
  Networks networks;
};

/// A World as the planner's model. A state is the encoded observation, a recurrent model's hidden
/// state, and the weight that doubt has left to the path.
class Imagination final : public successor::Model {
 public:
  /// Its features are the head's targets, or else the reward of each row of `tasks` on learned
  /// features. A curious one adds the model's error as a last feature, in units of reward. It
  /// borrows the world.
  Imagination(const World& world, const DynamicSf::Planning& planning,
              const Matrix<double>& tasks = {}, bool curious = false);

  /// Observation i belongs to copy i, whose past `witness` was told.
  void encode(std::span<const Observation> xs, std::span<float> states) override;
  void step(std::span<const float> states, std::span<const std::int32_t> actions,
            const successor::Arrivals& out, Random& random) override;
  /// Decoded observations.
  std::span<const float> for_library(std::span<const float> states) override;
  [[nodiscard]] bool stochastic() const override { return design_->model == ModelKind::generative; }
  [[nodiscard]] float tolerance() const override { return static_cast<float>(planning_.tolerance); }

  /// Moves the hidden state of each copy along its real step.
  void witness(std::span<const Step> steps);
  /// The hidden states, a row for each copy.
  Matrix<float>& past(std::size_t copies);

 private:
  /// The first `width` numbers of each state.
  std::span<const float> leading(std::span<const float> states, std::size_t width);
  void write_features(std::size_t row, float trust, std::span<float> phi);

  const World* world_;
  const Design* design_;
  DynamicSf::Planning planning_;
  bool curious_;
  std::unique_ptr<Basis> basis_;
  std::vector<Basis::Reward> rewards_;
  Matrix<float> past_;
  Predictions predicted_;
  std::vector<float> rows_;
};

}  // namespace erelong::deep::models
