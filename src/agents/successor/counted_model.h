#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "agents/successor/key_index.h"
#include "erelong/agents/planner.h"

namespace erelong::successor {

/// Every outcome seen of each action in each state. States are numbered as they come, from 1;
/// state 0 stands for all that were never seen, and for the end of an episode.
class Counts {
 public:
  static constexpr std::int32_t kNone = -1;

  struct Outcome {
    std::int32_t state;
    std::int32_t action;
    std::int32_t state_next;
    float count;
    /// The next outcome of the same action, and the next that leads to the same state.
    std::int32_t sibling = kNone;
    std::int32_t next_into = kNone;
  };
  struct Pair {
    std::int32_t first = kNone;
    float count = 0;
  };

  /// An observed fraction is rounded to one of `cells` across its range.
  Counts(const Space& space, int cells);

  [[nodiscard]] const Sizes& sizes() const { return sizes_; }
  [[nodiscard]] std::int32_t states() const { return static_cast<std::int32_t>(into_.size()); }
  /// Whether any action has had two outcomes.
  [[nodiscard]] bool stochastic() const { return stochastic_; }
  [[nodiscard]] const std::vector<Outcome>& outcomes() const { return outcomes_; }
  [[nodiscard]] const Pair& pair(std::size_t state, int action) const {
    return pairs_[state * sizes_.actions + action];
  }
  [[nodiscard]] std::int32_t first_into(std::int32_t state) const { return into_[state]; }
  /// The mean φ of an outcome.
  [[nodiscard]] const float* phi(std::size_t outcome) const {
    return &phi_[outcome * sizes_.features];
  }

  [[nodiscard]] std::int32_t find(const Observation& x) const;
  /// Returns the outcome that it counted, or kNone once it holds as many states as it can.
  std::int32_t add(const Transition& transition, std::span<const float> phi);

  /// The median of each entry of φ over the outcomes. Beyond an action that was never tried, every
  /// step is taken to give this; with zero, any task of costs would seek out such actions.
  [[nodiscard]] std::vector<float> usual_phi() const;
  /// A view for the planner.
  [[nodiscard]] std::unique_ptr<Model> model() const;

  void carry(const Fields& fields);

 private:
  [[nodiscard]] std::uint64_t key_of(const Observation& x) const;
  std::int32_t admit(const Observation& x);
  void make_room();
  void link(Outcome outcome);

  Sizes sizes_;
  /// Where each input's cells start, and their width.
  std::vector<float> origins_;
  std::vector<float> widths_;
  KeyIndex index_;
  std::vector<Outcome> outcomes_;
  std::vector<float> phi_;
  std::vector<Pair> pairs_;
  std::vector<std::int32_t> into_;
  bool stochastic_ = false;
};

}  // namespace erelong::successor
