#pragma once

#include <cstddef>

#include "linear/kernels/lanes.h"
#include "linear/kernels/panel.h"

// Loops shared by the rules that defer nothing.

namespace erelong::kernels::ERELONG_ISA {

/// Calls `visit(feature, value)` for each feature of a slot that is not zero.
template <class Visit>
ERELONG_INLINE void each_entry(const Slot& slot, int features, Visit visit) {
  const int count = slot.dense != nullptr ? features : slot.entries.count;
  for (int i = 0; i < count; ++i) {
    const Entry entry = slot.dense != nullptr ? Entry{i, slot.dense[i]} : slot.entries.first[i];
    if (entry.value != 0) visit(std::ptrdiff_t{entry.index}, entry.value);
  }
}

/// For a rule that updates at once and keeps nothing across a jump: `Learner(panel).step(tick, x,
/// x_next)` for each transition.
template <class Learner>
void learn_eagerly(Panel& panel, const Stream& stream, std::int64_t until) {
  Learner learner(panel);
  for (; panel.now < until; ++panel.now) {
    const Tick& tick = stream.ticks[panel.now & stream.mask];
    if (!tick.learns) continue;
    learner.step(tick, stream.slots[panel.now & stream.mask],
                 stream.slots[(panel.now + 1) & stream.mask]);
  }
}

}  // namespace erelong::kernels::ERELONG_ISA
