#pragma once

#include <cstddef>
#include <span>

#include "linear/kernels/panel.h"

namespace erelong {

/// Rounds up to the whole blocks that least squares works in.
constexpr std::size_t in_blocks(std::size_t count) {
  constexpr std::size_t kBlock = kernels::kLeastSquaresBlock;
  return (count + kBlock - 1) / kBlock * kBlock;
}

/// The extent of a panel's memory, in rows, and where its weights lie.
struct PanelMemory {
  explicit PanelMemory(const kernels::Panel& panel) {
    const std::size_t features = panel.features;
    const std::size_t heads = panel.heads;
    if (panel.settings.method == kernels::Method::lstd) {
      const std::size_t weights = heads * features;
      own_rows = weights + 2;
      trace_rows = weights * (weights + kernels::kLstdVectors) + 1;
      rows_per_head = features;
    } else if (panel.settings.method == kernels::Method::least_squares) {
      const std::size_t size = in_blocks(panel.settings.feature_count);
      own_rows = 3 * size + kernels::kLeastSquaresRows;
      trace_rows = size * (2 * size + kernels::kLeastSquaresVectors) + kernels::kLeastSquaresBlock;
    } else if (panel.settings.method == kernels::Method::swift) {
      own_rows = features * kernels::kSwiftFields + 2;
      rows_per_feature = kernels::kSwiftFields;
    } else {
      const std::size_t table = panel.table_rows;
      rows_per_head = panel.settings.method == kernels::Method::gradient ? 2 * table : table;
      own_rows = heads * rows_per_head;
      trace_rows = heads * table;
    }
    live_words = heads * ((features + 63) / 64);
  }

  std::size_t own_rows = 0;
  std::size_t trace_rows = 0;
  std::size_t live_words = 0;
  std::size_t rows_per_head = 0;
  std::size_t rows_per_feature = 1;
};

/// Calls `action(own, traces)` with the panel's memory as spans of its own kind of number.
template <class Action>
void with_memory(const kernels::Panel& panel, Action action) {
  const PanelMemory memory(panel);
  const auto as = [&]<class Number>(Number) {
    action(std::span(static_cast<Number*>(panel.own), memory.own_rows * panel.width),
           std::span(static_cast<Number*>(panel.traces), memory.trace_rows * panel.trace_width));
  };
  panel.settings.method >= kernels::Method::lstd ? as(0.0) : as(0.0F);
}

}  // namespace erelong
