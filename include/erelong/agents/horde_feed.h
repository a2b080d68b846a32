#pragma once

#include <span>
#include <vector>

#include "erelong/agents/tape.h"
#include "erelong/envs/environment.h"
#include "erelong/linear/horde.h"

namespace erelong {

/// A Horde for an environment's steps: with its signals, actions and features.
///
/// By default it is for the steps of an agent that learns. That policy changes and grows nearly
/// certain, and under its large ratios TDRC all but stops, so off-policy GVFs get Retrace. For a
/// `fixed_behaviour` they get TDRC, and automatic step sizes fall so that the answers converge.
Horde make_horde(std::vector<Gvf> gvfs, const Space& space, std::optional<Rule> rule = {},
                 bool fixed_behaviour = false);

/// Lets a Horde, which it borrows, learn from the steps of a run: `run.on_steps = std::ref(feed)`.
///
/// A Horde keeps one trace. So with several copies of an environment, each copy's steps wait until
/// its episode ends or `kPiece` have come, and are then learned together as a truncated episode.
class HordeFeed {
 public:
  static constexpr std::size_t kPiece = 256;

  HordeFeed(Horde& horde, const Space& space);

  void operator()(std::span<const Step> steps);
  /// Learns the steps that wait.
  void flush();

 private:
  void learn(Tape& piece);

  Horde* horde_;
  std::vector<Tape> pieces_;
};

}  // namespace erelong
