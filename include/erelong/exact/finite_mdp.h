#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "erelong/base/matrix.h"
#include "erelong/gvf/plan.h"
#include "erelong/gvf/transition.h"

namespace erelong {

/// One thing that an action may do.
struct Outcome {
  int state;
  int action;
  int state_next;
  double probability;
};

/// What the rows of a signal's table stand for.
enum class Per : std::uint8_t {
  /// The state S. The channel NAME_next is added, with the row of S'.
  state,
  /// The pair (S, A), in row `S * actions + A`.
  action,
  /// Each outcome as it was given, or each entry of a dense table of probabilities.
  transition,
};

/// A named channel of signals, as wide as its table.
struct SignalTable {
  std::string name;
  Per per;
  Matrix<double> values;
};

struct MdpOptions {
  /// A transition carries these in order, and then the NAME_next channels.
  std::vector<SignalTable> signals{};
  /// States that end an episode. Their values are zero, and their outcomes are ignored.
  std::vector<int> terminal{};
  /// States × actions; uniform when empty.
  Matrix<double> behaviour{};
  /// A row for each state; one-hot when empty.
  Matrix<double> features{};
  /// A probability for each state; uniform over those that are not terminal when empty.
  std::vector<double> start{};
};

/// Transitions of the behaviour, in the types that a Recording borrows.
struct Experience {
  std::vector<std::int32_t> states;
  std::vector<std::int32_t> actions;
  /// The probability of each action taken.
  std::vector<float> behaviour;
  Matrix<float> signals;
  std::vector<std::int32_t> states_next;
  std::vector<Ending> endings;
};

/// A Markov decision process with numbered states and actions. Signals see a state as the sparse
/// observation that has its number as the one index.
///
/// Every distribution must sum to 1 within 1e-6, and is then scaled to sum to 1. Constructors throw
/// InputError, naming the state and action at fault.
class FiniteMdp {
 public:
  /// Outcomes come in any order. Several may lead to the same state, with different signals.
  FiniteMdp(int states, int actions, std::span<const Outcome> outcomes, MdpOptions options = {});
  /// From P[s][a][s'], row-major.
  static FiniteMdp dense(int states, int actions, std::span<const double> probabilities,
                         MdpOptions options = {});

  [[nodiscard]] int states() const { return schema_.observation; }
  [[nodiscard]] int actions() const { return schema_.actions; }
  [[nodiscard]] const Schema& schema() const { return schema_; }
  [[nodiscard]] bool terminal(int state) const { return terminal_[state]; }
  [[nodiscard]] const Matrix<double>& behaviour() const { return behaviour_; }
  /// Empty for one-hot features.
  [[nodiscard]] const Matrix<double>& features() const { return features_; }
  [[nodiscard]] const std::vector<double>& start() const { return start_; }

  /// The outcomes that can happen, in order of state and action.
  [[nodiscard]] const std::vector<Outcome>& outcomes() const { return outcomes_; }
  /// The outcomes of one action are those from `first(s, a)` up to `first(s, a + 1)`.
  [[nodiscard]] std::size_t first(int state, int action) const {
    return offsets_[static_cast<std::size_t>(state) * actions() + action];
  }

  /// How many signals a transition carries.
  [[nodiscard]] int signals() const { return signals_; }
  /// Writes the signals of `outcomes()[outcome]`.
  void read_signals(std::size_t outcome, std::span<double> signals) const;

  /// Follows the behaviour from the start distribution, and starts again when an episode ends or
  /// is truncated after `time_limit` steps.
  [[nodiscard]] Experience sample(std::size_t steps, std::uint64_t seed = 0,
                                  std::optional<int> time_limit = {}) const;

 private:
  /// Returns where each outcome that it kept stands in `given`.
  std::vector<std::size_t> set_outcomes(std::span<const Outcome> given);
  void set_signals(std::vector<SignalTable> tables, std::size_t given,
                   std::span<const std::size_t> kept);
  void set_behaviour(Matrix<double> behaviour);
  void set_features(Matrix<double> features);
  void set_start(std::vector<double> start);

  Schema schema_;
  std::vector<bool> terminal_;
  std::vector<Outcome> outcomes_;
  std::vector<std::size_t> offsets_;
  std::vector<SignalTable> tables_;
  int signals_ = 0;
  Matrix<double> behaviour_;
  Matrix<double> features_;
  std::vector<double> start_;
};

}  // namespace erelong
