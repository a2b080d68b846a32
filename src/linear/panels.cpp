#include "linear/panels.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <new>

#include "erelong/base/error.h"
#include "linear/dispatch.h"
#include "linear/panel_memory.h"

namespace erelong {
namespace {

using kernels::Method;
using kernels::Panel;

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kHugePage = std::size_t{1} << 21;

std::size_t round_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

/// Gives each of a panel's arrays its place from `offset` on. With a null `base` it only measures.
void lay_out(Panel& panel, std::byte* base, std::size_t& offset) {
  const PanelMemory memory(panel);
  const std::size_t number = panel.settings.method >= Method::lstd ? sizeof(double) : sizeof(float);
  const auto take = [&](std::size_t bytes) -> void* {
    const std::size_t start = offset;
    offset += round_up(bytes, kCacheLine);
    return base == nullptr ? nullptr : base + start;
  };
  panel.limits = static_cast<float*>(take(panel.width * sizeof(float)));
  panel.live = static_cast<std::uint64_t*>(take(memory.live_words * sizeof(std::uint64_t)));
  panel.own = take(memory.own_rows * panel.width * number);
  panel.traces = take(memory.trace_rows * panel.trace_width * number);
}

/// Marks every feature as possibly having a trace. The kernels soon clear those that have none.
void assume_live(Panel& panel) {
  const std::size_t words = PanelMemory(panel).live_words / panel.heads;
  const int spare_bits = static_cast<int>(words * 64) - panel.features;
  for (std::size_t head = 0; head < static_cast<std::size_t>(panel.heads); ++head) {
    std::fill_n(panel.live + head * words, words, ~std::uint64_t{0});
    panel.live[(head + 1) * words - 1] >>= spare_bits;
  }
}

kernels::Kernel kernel_for(const Panel& panel) {
  const kernels::KernelSet& set = kernel_set();
  if (panel.settings.method == Method::lstd) return set.lstd(panel);
  if (panel.settings.method == Method::least_squares) return set.least_squares(panel);
  return panel.settings.method == Method::swift ? set.swift(panel) : set.deferred(panel);
}

/// Calls `visit(weight, feature, head)` for each weight of one lane.
template <class Visit>
void each_weight(const Panel& panel, int lane, Visit visit) {
  const PanelMemory memory(panel);
  with_memory(panel, [&](auto own, auto /*traces*/) {
    for (int head = 0; head < panel.heads; ++head) {
      for (int feature = 0; feature < panel.settings.feature_count; ++feature) {
        const std::size_t row = head * memory.rows_per_head + feature * memory.rows_per_feature;
        visit(own[row * panel.width + lane], panel.settings.first_feature + feature, head);
      }
    }
  });
}

/// They estimate the TD error of weights that are being replaced.
void forget_second_weights(const Panel& panel, int lane) {
  if (panel.settings.method != Method::gradient) return;
  for (std::int64_t head = 0; head < panel.heads; ++head) {
    float* const table =
        static_cast<float*>(panel.own) + (2 * head + 1) * panel.table_rows * panel.width;
    for (std::int64_t row = 0; row < panel.table_rows; ++row) table[row * panel.width + lane] = 0;
  }
}

}  // namespace

Panels::Panels(const Plan& plan, std::span<const Member> members, std::vector<Blueprint> blueprints,
               std::int64_t now)
    : blueprints_(std::move(blueprints)),
      columns_(blueprints_.size()),
      places_(plan.columns()),
      frozen_at_(plan.columns(), kNotFrozen) {
  for (const Blueprint& blueprint : blueprints_) {
    Panel& panel = panels_.emplace_back(outline(plan, members, blueprint));
    panel.now = panel.block_start = now;
    kernels_.push_back(kernel_for(panel));
  }
  allocate();
  for (int index = 0; index < size(); ++index) {
    connect(plan, index);
    kernels_[index].initialise(panels_[index]);
  }
  choose_inputs(plan);
}

void Panels::allocate() {
  const auto installed = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  for (Panel& panel : panels_) {
    lay_out(panel, nullptr, bytes_);
    if (bytes_ > installed) {
      throw InputError(fmt::format(
          "the Horde needs more than this machine's {} MB of memory; use fewer GVFs or features",
          installed >> 20));
    }
  }
  // Sparse features jump all over the weights, which small pages would make miss the TLB.
  const std::size_t unit = bytes_ >= 4 * kHugePage ? kHugePage : kCacheLine;
  const std::size_t size = round_up(bytes_ + 1, unit);
  memory_.reset(std::aligned_alloc(unit, size));
  if (!memory_) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  if (unit == kHugePage) madvise(memory_.get(), size, MADV_HUGEPAGE);
#endif
  std::memset(memory_.get(), 0, bytes_);
  std::size_t offset = 0;
  for (Panel& panel : panels_) lay_out(panel, static_cast<std::byte*>(memory_.get()), offset);
}

void Panels::connect(const Plan& plan, int index) {
  Panel& panel = panels_[index];
  const std::vector<Lane>& lanes = blueprints_[index].lanes;
  std::vector<std::int32_t>& columns = columns_[index];
  columns.resize(static_cast<std::size_t>(panel.heads) * panel.width);
  panel.consecutive = panel.used == panel.width;
  for (int lane = 0; lane < panel.used; ++lane) {
    const Plan::Question& question = plan.questions()[lanes[lane].gvf];
    for (int head = 0; head < panel.heads; ++head) {
      std::int32_t* const row = &columns[static_cast<std::size_t>(head) * panel.width];
      row[lane] = question.column + head * question.width + lanes[lane].entry;
      panel.consecutive &= row[lane] == row[0] + lane;
    }
    places_[columns[lane]] = {index, lane};
  }
  panel.columns = columns.data();
  panel.frozen_at = frozen_at_.data();
  std::fill_n(panel.limits, panel.width, kernels::kFrozen);
  std::fill_n(panel.limits, panel.used, kernels::kErrorLimit);
}

void Panels::choose_inputs(const Plan& plan) {
  // Banks often ask about the same signals, and can then read the same inputs.
  std::map<std::vector<TermEntry>, int> known;
  std::vector<TermEntry> run;
  const auto place = [&](int Panel::*start, auto fill_run) {
    for (int index = 0; index < size(); ++index) {
      run.clear();
      fill_run(panels_[index], blueprints_[index].lanes);
      const auto [entry, is_new] = known.try_emplace(run, inputs_.size());
      if (is_new) inputs_.insert(inputs_.end(), run.begin(), run.end());
      panels_[index].*start = entry->second;
    }
  };
  using Question = Plan::Question;
  using Lanes = std::span<const Lane>;
  place(&Panel::cumulants, [&](const Panel& panel, Lanes lanes) {
    for (const Lane& lane : lanes) run.push_back({plan.questions()[lane.gvf].cumulant, lane.entry});
    run.resize(panel.width);
  });
  const auto add_for_traces = [&](const Panel& panel, Lanes lanes, TermId Question::*term,
                                  int entry) {
    const int count =
        panel.settings.method == Method::least_squares ? panel.width : panel.trace_width;
    for (const Lane& lane : lanes.first(std::min(panel.used, count))) {
      run.push_back({plan.questions()[lane.gvf].*term, entry});
    }
    run.resize(round_up(run.size(), count));
  };
  place(&Panel::continuations, [&](const Panel& panel, Lanes lanes) {
    add_for_traces(panel, lanes, &Question::continuation, 0);
  });
  place(&Panel::policies, [&](const Panel& panel, Lanes lanes) {
    if (panel.greedy || !(panel.weighted || panel.action_values)) return;
    add_for_traces(panel, lanes, &Question::probability, 0);
    for (int head = 0; panel.action_values && head < panel.heads; ++head) {
      add_for_traces(panel, lanes, &Question::policy_next, head);
    }
  });
}

void Panels::set_frozen_at(int column, std::int64_t step) {
  const auto [index, lane] = places_[column];
  Panel& panel = panels_[index];
  const bool frozen = step != kNotFrozen;
  panel.frozen += static_cast<int>(frozen) - static_cast<int>(frozen_at_[column] != kNotFrozen);
  panel.limits[lane] = frozen ? kernels::kFrozen : kernels::kErrorLimit;
  frozen_at_[column] = step;
}

void Panels::adopt(int column, const Panels& other, int other_column) {
  const Place to = places_[column];
  const Place from = other.places_[other_column];
  Panel& panel = panels_[to.panel];
  const Panel& source = other.panels_[from.panel];
  const auto copy = [&]<class Number>(std::span<Number> rows, int width, const void* old,
                                      int old_width) {
    if (to.lane >= width) return;  // a shared trace came with the first lane
    const Number* const numbers = static_cast<const Number*>(old) + (old_width > 1 ? from.lane : 0);
    for (std::size_t row = 0; row < rows.size() / width; ++row) {
      rows[row * width + to.lane] = numbers[row * old_width];
    }
  };
  with_memory(panel, [&](auto own, auto traces) {
    copy(own, panel.width, source.own, source.width);
    copy(traces, panel.trace_width, source.traces, source.trace_width);
  });
  assume_live(panel);
  set_frozen_at(column, other.frozen_at_[other_column]);
}

void Panels::stagger(int block) {
  for (int index = 0; index < size(); ++index) {
    panels_[index].phase = static_cast<int>(std::int64_t{index} * block / size());
  }
}

void Panels::settle(int panel, const kernels::Stream& stream) {
  const NoSubnormals fast;
  kernels_[panel].settle(panels_[panel], stream);
}

Matrix<float> Panels::weights(const Plan::Question& question, const kernels::Stream* stream) const {
  Matrix<float> result;
  std::vector<std::byte> scratch;
  Panel settled;
  for (int entry = 0, copied = -1; entry < question.width; ++entry) {
    const auto [index, lane] = places_[question.column + entry];
    if (index != copied) {
      copied = index;
      settled = panels_[index];
      // Settling the panel itself would change the rounding of all that follows.
      const Method method = settled.settings.method;
      if (stream != nullptr && (method < Method::swift || method == Method::least_squares)) {
        std::size_t bytes = 0;
        lay_out(settled, nullptr, bytes);
        const auto* const original = reinterpret_cast<const std::byte*>(panels_[index].limits);
        scratch.assign(original, original + bytes);
        lay_out(settled, scratch.data(), bytes = 0);
        const NoSubnormals fast;
        kernels_[index].settle(settled, *stream);
      }
    }
    if (entry == 0) {
      result = Matrix<float>::zeros(settled.features,
                                    static_cast<std::size_t>(question.heads) * question.width);
    }
    each_weight(settled, lane, [&](auto weight, int feature, int head) {
      result(feature, head * question.width + entry) = static_cast<float>(weight);
    });
  }
  return result;
}

void Panels::set_weights(const Plan::Question& question, const kernels::Stream* stream,
                         const Matrix<float>& weights) {
  for (int entry = 0; entry < question.width; ++entry) {
    const auto [index, lane] = places_[question.column + entry];
    if (stream != nullptr) settle(index, *stream);
    each_weight(panels_[index], lane, [&](auto& weight, int feature, int head) {
      weight = weights(feature, head * question.width + entry);
    });
    forget_second_weights(panels_[index], lane);
  }
}

// The columns of the saved table of panels.
enum Field : std::uint8_t { width, trace_width, used, pending };
constexpr std::size_t kFields = pending + 1;

void Panels::save(Checkpoint& checkpoint, const std::string& prefix) const {
  std::vector<std::int32_t> table;
  std::vector<std::int32_t> lanes;
  std::vector<float> scales;
  for (int index = 0; index < size(); ++index) {
    const Panel& panel = panels_[index];
    const bool defers = panel.settings.method < Method::swift;
    table.insert(table.end(), {panel.width, panel.trace_width, panel.used,
                               defers ? static_cast<int>(panel.now - panel.block_start) : 0});
    for (const Lane& lane : blueprints_[index].lanes)
      lanes.insert(lanes.end(), {lane.gvf, lane.entry});
    scales.push_back(panel.second_scale);
    with_memory(panel, [&]<class Number>(std::span<Number> own, std::span<Number> traces) {
      const auto put = [&](const char* name, std::span<const Number> rows, std::size_t count) {
        checkpoint.put_tensor(fmt::format("{}{}.{}", prefix, index, name), rows,
                              {rows.size() / count, count});
      };
      put("own", own, panel.width);
      put("traces", traces, panel.trace_width);
    });
  }
  checkpoint.put_tensor<std::int32_t>(prefix + "table", table, {panels_.size(), kFields});
  checkpoint.put_tensor<std::int32_t>(prefix + "lanes", lanes, {lanes.size() / 2, 2});
  checkpoint.put_tensor<float>(prefix + "second_scales", scales);
  checkpoint.put_tensor<std::int64_t>(prefix + "frozen_at", frozen_at_);
}

Panels Panels::load(const Checkpoint& checkpoint, const std::string& prefix, const Plan& plan,
                    std::span<const Member> members, std::int64_t now, int block) {
  const auto require = [](bool holds) {
    if (!holds) throw CheckpointError("the saved panels do not match the saved GVFs");
  };
  const auto scales = checkpoint.tensor<float>(prefix + "second_scales");
  const auto table = checkpoint.tensor<std::int32_t>(prefix + "table", scales.size() * kFields);
  const auto frozen_at = checkpoint.tensor<std::int64_t>(prefix + "frozen_at", plan.columns());
  auto lanes = checkpoint.tensor<std::int32_t>(prefix + "lanes");
  std::vector<Blueprint> blueprints;
  for (auto row = table; !row.empty(); row = row.subspan(kFields)) {
    Blueprint& blueprint = blueprints.emplace_back(Blueprint{row[width], row[trace_width], {}});
    for (int lane = 0; lane < row[used]; ++lane, lanes = lanes.subspan(2)) {
      require(lanes.size() >= 2);
      blueprint.lanes.push_back({lanes[0], lanes[1]});
    }
  }
  require(is_sound(plan, members, blueprints));

  const auto each_saved = [&](std::size_t index, const Panel& panel, auto action) {
    with_memory(panel, [&]<class Number>(std::span<Number> own, std::span<Number> traces) {
      action(checkpoint.tensor<Number>(fmt::format("{}{}.own", prefix, index), own.size()), own);
      action(checkpoint.tensor<Number>(fmt::format("{}{}.traces", prefix, index), traces.size()),
             traces);
    });
  };
  // The file must really hold this much before any of it is allocated.
  for (std::size_t index = 0; index < blueprints.size(); ++index) {
    each_saved(index, outline(plan, members, blueprints[index]), [](auto, auto) {});
  }
  Panels panels(plan, members, std::move(blueprints), now);
  panels.stagger(block);
  for (std::size_t index = 0; index < scales.size(); ++index) {
    Panel& panel = panels.panels_[index];
    each_saved(index, panel,
               [](auto saved, auto memory) { std::ranges::copy(saved, memory.begin()); });
    const int deferred = table[index * kFields + pending];
    require(block <= panel.longest_block && deferred >= 0 &&
            deferred <= (now + panel.phase) % block);
    panel.block_start = now - deferred;
    panel.second_scale = scales[index];
    assume_live(panel);
    for (int lane = 0; lane < panel.used; ++lane) {
      panels.set_frozen_at(panel.columns[lane], frozen_at[panel.columns[lane]]);
    }
  }
  return panels;
}

}  // namespace erelong
