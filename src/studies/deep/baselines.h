#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "erelong/deep/sfdqn.h"
#include "erelong/studies/study.h"

/// The amortised rivals of a learned model, where every learner gets the same random steps.
namespace erelong::baselines {

enum class Method : std::uint8_t {
  gpi,         ///< SFDQN
  single,      ///< SFDQN with one frozen ψ
  relabelled,  ///< deep Q-learning that is told the held-out tasks
};

enum class Domain : std::uint8_t { axes, reacher };

/// The updates for which the stored settings were tuned.
inline constexpr int kUpdates = 8000;

/// What `search` found for the number of steps nearest to `steps`, such as "step_size=0.003, ...".
std::string_view stored(Method method, Domain domain, int steps);

/// An agent after so many updates on a tape, over which its step size decays.
std::unique_ptr<ReplayAgent> trained(Method method, std::string_view settings, const Space& space,
                                     const Tape& tape, int updates, std::uint64_t seed);

/// The domain with other goals in place of the held-out ones: those, turned by a sixteenth of a
/// circle about the middle. Tuning on it never sees a held-out task.
Space validation_space(Domain domain);

/// Gives the transitions to learn from.
using Collect = std::function<Tape(const Space&, std::uint64_t seed)>;

/// The best settings on the validation tasks, from about forty runs on tuning seeds.
std::string search(const Laboratory& laboratory, Method method, Domain domain,
                   const Collect& collect, int updates = kUpdates);

}  // namespace erelong::baselines
