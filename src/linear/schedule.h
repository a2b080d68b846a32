#pragma once

#include "linear/feature_stream.h"
#include "linear/panels.h"

namespace erelong {

/// The block and batch lengths that suit these panels, for features with `active` entries each.
/// They depend on nothing else, not even the processor, because the block affects rounding.
FeatureStream::Shape choose_shape(const Panels& panels, int features, bool sparse, int active);

/// About how many processor cycles a panel takes for one tick.
double tick_cost(const kernels::Panel& panel, int active);

}  // namespace erelong
