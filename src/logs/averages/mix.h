#pragma once

#include <array>

#include "logs/archive.h"
#include "logs/averages/history.h"

namespace erelong::logs::averaging {

/// Mixes several answers to one question, each given as its distance r from the signal's level.
///
/// The weights w are not negative and sum to at most 1; the rest goes to persistence. They minimise
/// wᵀSw − 2wᵀb, with S = Σ r rᵀ and b = Σ r · (the return so far), as in the least-squares rule.
/// The current row is already in S, so answers far larger than any before get little weight.
class Mix {
 public:
  /// The moving averages come first.
  static constexpr int kLearners = 3;
  static constexpr int kExperts = kSpans + kLearners;
  using Answers = std::array<double, kExperts>;

  /// Takes the transition into a row, whose cumulant is the change of level.
  void observe(double change, double continuation);
  /// Takes the answers given in that row.
  void add(const Answers& answers);
  /// Moves the weights towards their best.
  void improve();
  void fade(double factor);
  void clear_traces();

  /// The mixed answer, and that of the moving averages alone. `counts` says that they were added.
  double answer(const Answers& answers, bool counts);
  double baseline(const Answers& answers, bool counts);

  void transfer(Archive& archive);

 private:
  /// Sums over all rows of the return so far, G.
  struct Returns {
    void observe(double change, double continuation);

    double rows = 0;
    /// Σ G².
    double square = 0;
    /// Σ d G and Σ d², where d is the discount from a row to now.
    double trace = 0;
    double overlap = 0;
  };

  /// Weights for the first experts, and the same three sums for the answers that they really gave.
  /// Weights fit the past better than they predicted it, so an answer shrinks as that record says.
  template <int kCount>
  struct Blend {
    void exchange(const Mix& mix);
    double answer(const Answers& answers, bool counts, const Returns& returns);
    void transfer(Archive& archive);

    std::array<double, kCount> weights{};
    double persistence = 1;
    double square = 0;
    double product = 0;
    double trace = 0;
  };

  /// Its upper triangle is filled in only when the weights are improved.
  std::array<Answers, kExperts> squares_{};
  Answers products_{};
  Answers traces_{};
  Returns returns_;
  Blend<kExperts> all_;
  Blend<kSpans> plain_;
};

}  // namespace erelong::logs::averaging
