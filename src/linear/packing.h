#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "erelong/gvf/plan.h"
#include "erelong/linear/rules.h"
#include "linear/kernels/panel.h"

namespace erelong {

/// How one GVF of a Horde is learned.
struct Member {
  Rule rule;
  /// The step at which it was added. Only GVFs added together have seen the same trace.
  std::int64_t joined = 0;
};

/// One entry of one GVF's cumulant.
struct Lane {
  int gvf;
  int entry;
};

/// Which lanes a panel holds; `width` includes its padding.
struct Blueprint {
  int width = 0;
  int trace_width = 0;
  std::vector<Lane> lanes;
};

/// Throws InputError for a GVF that its rule cannot learn.
void check_members(const Plan& plan, std::span<const Member> members);

/// Deals all lanes into panels. A large bank gets panels with one trace. Small banks are pooled
/// into panels with a trace for each lane, which fills the registers.
std::vector<Blueprint> pack(const Plan& plan, std::span<const Member> members);

/// Whether the kernels can run these blueprints, and they hold each lane once.
bool is_sound(const Plan& plan, std::span<const Member> members, std::span<const Blueprint> packed);

/// The panel for a blueprint, without its memory.
kernels::Panel outline(const Plan& plan, std::span<const Member> members,
                       const Blueprint& blueprint);

}  // namespace erelong
