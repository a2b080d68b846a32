#pragma once

#include <span>
#include <vector>

#include "erelong/agents/tape.h"
#include "erelong/envs/environment.h"
#include "erelong/linear/horde.h"

namespace erelong {

/// A Horde for an environment's steps: with its signals, actions and features.
Horde make_horde(std::vector<Gvf> gvfs, const Space& space, std::optional<Rule> rule = {});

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
