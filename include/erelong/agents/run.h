#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "erelong/agents/agent.h"
#include "erelong/envs/environment.h"

namespace erelong {

struct Episode {
  int copy = 0;
  /// The steps that the run had taken when it ended.
  std::int64_t step = 0;
  std::int64_t length = 0;
  double reward = 0;
  /// The reward, discounted as the space says.
  double discounted_reward = 0;
  /// False when it was truncated.
  bool terminated = false;
};

/// The one loop in which an actor meets an environment. It borrows both.
class Run {
 public:
  /// Resets the environment. The seed that it gets differs from `seed`, which an agent may share.
  Run(Actor& actor, Environment& environment, std::uint64_t seed);

  /// Goes on until it has taken `total` steps in all, counting each copy's, or up to copies - 1
  /// more. It stops early when the actor has diverged.
  void until(std::int64_t total);
  /// One step of every copy.
  void step();

  [[nodiscard]] std::int64_t steps() const { return steps_; }
  [[nodiscard]] std::int64_t episodes() const { return episodes_; }
  /// The episode under way in one copy.
  [[nodiscard]] Episode episode(int copy) const;

  /// Carries the counts and the environment's state, but not the actor's, which must be read first.
  /// Where the environment's state is out of reach, reading starts new episodes.
  void carry(const Fields& fields);

  /// Called after the actor has learned the steps.
  std::function<void(std::span<const Step>)> on_steps;
  std::function<void(const Episode&)> on_episode;
  /// Weights over phi. When given, episodes add up this reward in place of the environment's.
  std::vector<double> task;

 private:
  /// The columns of `tallies_`.
  enum Tally : std::uint8_t { length, reward, discounted_reward, discount, tallies };

  void start(std::uint64_t seed);
  void clear(int copy);
  void finish(const Step& step);

  Actor* actor_;
  Environment* environment_;
  std::uint64_t seed_;
  int phi_start_;
  std::int64_t steps_ = 0;
  std::int64_t episodes_ = 0;
  std::vector<Choice> choices_;
  Matrix<double> tallies_;
};

/// Throws InputError unless an agent made for `trained` can act in `given`.
void check_fit(const Space& trained, const Space& given);

}  // namespace erelong
