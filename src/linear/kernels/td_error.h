#pragma once

#include <cstddef>

#include "linear/kernels/lanes.h"
#include "linear/kernels/panel.h"

// What every rule does with a tick: read its inputs, report its predictions, form the TD error,
// and freeze the lanes that have diverged.

namespace erelong::kernels::ERELONG_ISA {

template <class V, class S>
ERELONG_INLINE V td_error(const V& cumulant, const S& continuation, const V& value_next,
                          const V& value) {
  return cumulant + continuation * value_next - value;
}

/// A panel's part of a tick's inputs, with T lanes of traces.
template <int T>
class Inputs {
 public:
  ERELONG_INLINE Inputs(const Panel& panel, const Tick& tick) : panel_(panel), tick_(tick) {}

  [[nodiscard]] ERELONG_INLINE const float* cumulants() const {
    return tick_.inputs + panel_.cumulants;
  }
  [[nodiscard]] ERELONG_INLINE Lanes<T> continuation() const {
    return tick_.terminates ? Lanes<T>(0.0F) : load<T>(tick_.inputs + panel_.continuations);
  }
  [[nodiscard]] ERELONG_INLINE Lanes<T> probability() const {
    return load<T>(tick_.inputs + panel_.policies);
  }
  [[nodiscard]] ERELONG_INLINE Lanes<T> probability_next(std::ptrdiff_t action) const {
    return load<T>(tick_.inputs + panel_.policies + (1 + action) * T);
  }

 private:
  const Panel& panel_;
  const Tick& tick_;
};

/// Zero for NaN. A NaN freezes the lanes that it reaches, and must not stay in their traces.
template <class V>
ERELONG_INLINE V known(const V& number) {
  return if_at_most(number, number, number, 0.0F);
}

ERELONG_INLINE void freeze(Panel& panel, int lane, const Tick& tick) {
  if (panel.limits[lane] == kFrozen) return;
  panel.limits[lane] = kFrozen;
  panel.frozen_at[panel.columns[lane]] = tick.step;
  panel.alarm = true;
  ++panel.frozen;
}

/// Freezes each lane whose error is out of bounds. Returns false only if no lane is frozen.
template <int N>
ERELONG_INLINE bool watch(Panel& panel, const Tick& tick, const Lanes<N>& error) {
  if (panel.frozen == 0 && surely_within(error, kErrorLimit)) [[likely]]
    return false;
  float errors[N];
  store<N>(errors, error);
  for (int lane = 0; lane < panel.used; ++lane) {
    if (!(magnitude(errors[lane]) <= kErrorLimit)) freeze(panel, lane, tick);
  }
  return true;
}

template <int N>
ERELONG_INLINE Lanes<N> unless_frozen(const Panel& panel, const Lanes<N>& change) {
  return if_at_most(0.0F, load<N>(panel.limits), change, 0.0F);
}

template <int N>
ERELONG_INLINE void report(const Panel& panel, std::ptrdiff_t head, const float* values,
                           float* predictions) {
  const std::int32_t* const columns = panel.columns + head * N;
  if (panel.consecutive) return store<N>(predictions + columns[0], load<N>(values));
  const int used = panel.used;
  for (int lane = 0; lane < used; ++lane) predictions[columns[lane]] = values[lane];
}

}  // namespace erelong::kernels::ERELONG_ISA
