#pragma once

#include <cstddef>

#include "linear/kernels/lanes.h"
#include "linear/kernels/panel.h"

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

}  // namespace erelong::kernels::ERELONG_ISA
