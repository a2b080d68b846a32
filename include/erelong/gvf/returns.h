#pragma once

#include <optional>
#include <span>

#include "erelong/base/matrix.h"
#include "erelong/gvf/transition.h"

namespace erelong {

/// T transitions, borrowed from the caller. Cumulants and values are row-major, with `width`
/// numbers in a row. Arrays that a return does not need stay empty. `T` is float or double.
template <class T>
struct Trajectory {
  /// T rows.
  std::span<const T> cumulants;
  /// γ at each arrival state S': T numbers, or one for all.
  std::span<const T> continuations;
  std::size_t width = 1;
  /// v(S), or q(S, A): T + 1 rows; or T rows, when `values_next` is given. Zero when empty.
  std::span<const T> values{};
  /// v(S'), or the mean of q(S', ·) under the target policy: T rows. It holds the value at the end
  /// of a truncated episode, which `values` alone cannot.
  std::span<const T> values_next{};
  /// When empty, every transition continues.
  std::span<const Ending> endings{};
  /// π(A | S) over the behaviour's probability of A. One when empty.
  std::span<const T> ratios{};
};

struct ReturnOptions {
  /// λ.
  double trace_decay = 1;
  /// n: bootstrap after at most so many transitions.
  std::optional<int> steps{};
  /// Ratios are cut here: 1 is Retrace, and infinity is per-decision importance sampling.
  double max_ratio = 1;
  /// Give each return less its `values`, which is the generalised advantage estimate.
  bool advantages = false;
};

/// A row for each transition, in time linear in T whatever `steps` is:
///
///     G[t] = C[t] + γ[t] (values_next[t] + λ min(max_ratio, ρ[t+1]) (G[t+1] − values[t+1]))
///
/// Termination leaves only C[t]. Truncation, the last row and the n-th step drop the λ term.
/// Throws InputError for arrays that disagree in length, and for numbers out of range.
template <class T>
Matrix<T> returns(const Trajectory<T>& trajectory, const ReturnOptions& options = {});

}  // namespace erelong
