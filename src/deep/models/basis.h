#pragma once

#include <array>
#include <span>
#include <vector>

#include "erelong/base/matrix.h"

namespace erelong::deep::models {

/// Learned reward features, wide enough that a smooth new reward is linear in them:
///
///     φ = [1, r̂, ρ(r̂ − c₁), ρ(r̂ − c₂), ..., x, ρ(x − d₁), ρ(x − d₂), ...],  ρ(u) = √(|u|² + ε²)
///
/// where x is the model's state and r̂ the training rewards that the head reads in it. The first
/// bank ignores all that no training task cares for, so it needs few labels; the second serves
/// tasks that are unlike those. Every feature but the first has mean 0 on the states given.
class Basis {
 public:
  /// A row for each of some typical states. Rows of `readings` are `rewards` + 1 wide. With no
  /// `centres`, φ is [1, x].
  Basis(std::span<const float> states, int state_width, std::span<const float> readings,
        int rewards, int centres);

  [[nodiscard]] int size() const { return 1 + banks_[0].size() + banks_[1].size(); }
  [[nodiscard]] Matrix<float> features(std::span<const float> states,
                                       std::span<const float> readings) const;
  /// φ·w for one state, skipping a bank to which `task` gives no weight.
  class Reward;

  /// Ridge regression on one bank, or on the state alone. That choice and the ridge are those with
  /// the least leave-one-out error. There is a row of `features` for each reward.
  [[nodiscard]] std::vector<double> fit(const Matrix<float>& features,
                                        std::span<const double> rewards) const;

 private:
  /// A point's coordinates, and then its radial functions.
  class Bank {
   public:
    Bank() = default;
    Bank(std::span<const float> points, std::size_t stride, std::size_t width, std::size_t centres);

    [[nodiscard]] int width() const { return static_cast<int>(width_); }
    [[nodiscard]] int size() const { return static_cast<int>(means_.size()); }
    void write(const float* point, float* out) const;

   private:
    std::size_t width_ = 0;
    /// It makes the points' mean squared distance from their mean 1.
    float scale_ = 1;
    /// A column for each centre.
    Matrix<float> centres_;
    std::vector<float> means_;
  };

  std::size_t state_width_;
  std::size_t reading_width_;
  std::array<Bank, 2> banks_;
};

class Basis::Reward {
 public:
  /// Throws InputError unless there is a finite weight for each feature.
  Reward(const Basis& basis, std::span<const double> task);

  [[nodiscard]] float mean() const { return weights_[0]; }
  float operator()(const float* state, const float* readings);

 private:
  const Basis* basis_;
  std::vector<float> weights_;
  std::array<bool, 2> used_{};
  std::vector<float> row_;
};

}  // namespace erelong::deep::models
