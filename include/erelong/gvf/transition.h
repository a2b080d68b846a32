#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <span>

namespace erelong {

/// How a transition ends. Termination makes every value at S' zero. Truncation (a time limit, a
/// gap in a log) still bootstraps from S'. Both clear traces.
enum class Ending : std::uint8_t { continues, terminates, truncated };

/// What is seen in one state: a dense vector, the indexes of the entries that are 1, or indexes
/// with values. A discrete state is one index. A repeated index adds up. The data is borrowed.
template <class T>
struct BasicObservation {
  std::span<const T> values;
  std::span<const std::int32_t> indexes;
  bool sparse = false;

  BasicObservation() = default;

  template <std::convertible_to<std::span<const T>> Dense>
  BasicObservation(const Dense& dense) : values(dense) {}

  template <std::convertible_to<std::span<const std::int32_t>> Active>
  BasicObservation(const Active& active) : indexes(active), sparse(true) {}

  BasicObservation(std::span<const std::int32_t> at, std::span<const T> entries)
      : values(entries), indexes(at), sparse(true) {}

  /// The value that goes with `indexes[i]`.
  [[nodiscard]] T entry(std::size_t i) const { return values.empty() ? T{1} : values[i]; }
};

/// Spreads an observation over a dense vector, which for a sparse one must start as zeros.
template <class T>
void spread(const BasicObservation<T>& observation, T* dense) {
  if (!observation.sparse) std::copy(observation.values.begin(), observation.values.end(), dense);
  for (std::size_t i = 0; i < observation.indexes.size(); ++i) {
    dense[observation.indexes[i]] += observation.entry(i);
  }
}

inline constexpr int kNoAction = -1;

/// One step from S to S'. It carries its own cumulants and the continuation at S', in `signals`.
template <class T>
struct BasicTransition {
  /// The ending has no default, so that a time limit is never mistaken for a true end.
  BasicTransition(BasicObservation<T> from, std::span<const T> carried, BasicObservation<T> to,
                  Ending how, int taken = kNoAction, T probability = 0)
      : x(from), signals(carried), x_next(to), ending(how), action(taken), behaviour(probability) {}

  BasicObservation<T> x;
  std::span<const T> signals;
  BasicObservation<T> x_next;
  Ending ending;
  int action;
  /// The probability with which the behaviour chose `action`; 0 when it is not given.
  T behaviour;
};

/// Learners work in single precision; the exact solver works in double.
using Observation = BasicObservation<float>;
using Transition = BasicTransition<float>;

}  // namespace erelong
