#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "deep/models/memory.h"

namespace erelong::deep::models {

/// Fading averages over updates; NaN before the first.
struct Losses {
  enum Kind : std::uint8_t {
    reward,
    model,
    reconstruction,
    contrastive,
    foresight,
    /// The root-mean-square error of a predicted state, in strides.
    error,
    /// The head's loss once the model has corrected it for what a transition adds to its arrival.
    corrected,
    kinds
  };
  std::vector<double> values;
};

/// Where predictions go, a row for each step.
struct Predictions {
  /// The encoded state, and then a recurrent model's hidden one.
  std::vector<float> states;
  /// The standardised targets, and then the logit of termination.
  std::vector<float> readings;
  /// What the transition adds to the targets, and then the model's expected error, in strides.
  std::vector<float> extras;
};

/// The encoder, decoder, model and head, and their training. All that it answers comes from an
/// average of recent weights. Threads may share its const functions.
class Networks {
 public:
  /// It borrows the design and the memory.
  Networks(const Design& design, const Memory& memory, Random& random);
  ~Networks();

  /// One update on windows from the memory. Returns false when a gradient was not finite.
  bool update(Random& random);

  [[nodiscard]] std::vector<float> encode(std::span<const Observation> xs) const;
  /// Standardised observations, from encoded states.
  [[nodiscard]] std::vector<float> decode(std::span<const float> states) const;
  /// The head's readings of encoded states.
  [[nodiscard]] std::vector<float> read(std::span<const float> states) const;
  /// One step from each state. Only a generative model draws from `random`.
  void predict(std::span<const float> states, std::span<const int> actions, Random& random,
               Predictions& out) const;

  [[nodiscard]] const Losses& losses() const;
  [[nodiscard]] std::int64_t updates() const;
  [[nodiscard]] std::int64_t parameters() const;

  void carry(const Fields& fields);

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace erelong::deep::models
