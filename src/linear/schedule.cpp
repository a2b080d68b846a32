#include "linear/schedule.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace erelong {
namespace {

using kernels::Method;
using kernels::Panel;

constexpr double kLanesPerCycle = 8;
constexpr double kPanelOverhead = 100;
/// For about this many steps after it was active, a feature has a trace.
constexpr double kTraceLife = 200;

double registers(const Panel& panel) {
  const int vectors = panel.settings.method == Method::gradient ? 2 : 1;
  return panel.heads * (vectors * panel.width + panel.trace_width) / kLanesPerCycle;
}

/// A block of B ticks costs `once` + `each` × B for every tick, so the best B is √(once / each).
int choose_block(const Panels& panels, int features, bool sparse, int active) {
  const double rows = sparse ? std::min<double>(features, kTraceLife * active) : features;
  const double bitmap = sparse ? features / 64.0 : 0;
  double once = 0;
  double each = sparse ? active : features / 2.0;
  int longest = 1;
  for (const Panel& panel : panels.all()) {
    if (panel.settings.method >= Method::swift) continue;
    // A row's trip from memory and back takes about four times as long as a use of it.
    once += 4 * rows * registers(panel) + panel.heads * (bitmap + kPanelOverhead);
    each += std::max(2.0 * panel.heads, registers(panel) / 2);
    longest = panel.longest_block;
  }
  const auto best = static_cast<unsigned>(std::sqrt(2 * once / std::max(each, 1.0)));
  return std::clamp(static_cast<int>(std::bit_floor(best)), 1, longest);
}

}  // namespace

FeatureStream::Shape choose_shape(const Panels& panels, int features, bool sparse, int active) {
  const int block = choose_block(panels, features, sparse, active);
  // A long batch reuses a panel while it is in the cache, but has its own inputs to keep there.
  constexpr std::size_t kShortest = 24;
  constexpr std::size_t kLongest = 160;
  constexpr std::size_t kMostBytes = std::size_t{1} << 23;
  const std::size_t slot_bytes = sizeof(kernels::Entry) * (std::size_t{1} + active);
  const std::size_t tick_bytes = slot_bytes + sizeof(float) * panels.inputs().size();
  const std::size_t batch = std::clamp(panels.bytes() / (8 * tick_bytes), kShortest, kLongest);
  return {features, sparse, block, static_cast<int>(std::min(batch, 1 + kMostBytes / slot_bytes))};
}

double tick_cost(const Panel& panel, int active) {
  const double weights = static_cast<double>(panel.heads) * panel.settings.feature_count;
  if (panel.settings.method >= Method::lstd) return weights * (weights + panel.width);
  const double passes = panel.settings.method == Method::swift ? 20 : 2;
  return kPanelOverhead + passes * active * registers(panel);
}

}  // namespace erelong
