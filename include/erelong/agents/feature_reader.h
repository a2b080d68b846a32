#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "erelong/envs/environment.h"

namespace erelong {

/// The features, by `features_of`, of what each copy of an environment sees. An observation is
/// encoded once, though it is the end of one step and the start of the next.
class FeatureReader {
 public:
  FeatureReader(const Space& space, int copies);
  FeatureReader(const FeatureReader&) = delete;
  FeatureReader& operator=(const FeatureReader&) = delete;

  [[nodiscard]] const FeatureMap& map() const { return map_; }
  [[nodiscard]] int size() const { return size_; }

  /// For `act`. The features last until the copy's next `read`.
  const Observation& read(int copy, const Observation& x) {
    Copy& state = copies_[copy];
    state.now = table_.empty() ? encode_now(copy, x) : listed(x);
    return state.now;
  }
  /// For `learn`: what `read` gave.
  [[nodiscard]] const Observation& now(int copy) const { return copies_[copy].now; }
  /// For `learn`, once for each step: the features of where it arrived.
  const Observation& read_next(const Step& step) {
    Copy& state = copies_[step.copy];
    state.next = table_.empty() ? encode_next(step) : listed(step.transition.x_next);
    return state.next;
  }
  /// The features of an observation that has no past. They borrow from `buffer`, which may start
  /// empty.
  Observation of(const Observation& x, FeatureBuffer& buffer) const;

  /// The episodes under way were abandoned.
  void interrupt();
  void carry(const Fields& fields);

 private:
  struct Copy {
    Observation now{};
    Observation next{};
    /// `now` borrows from the first, and `next` from the second.
    std::array<FeatureBuffer, 2> buffers{};
    bool next_is_known = false;
  };

  [[nodiscard]] Observation listed(const Observation& x) const {
    return std::span(&table_[x.indexes[0] * active_], active_);
  }
  Observation encode_now(int copy, const Observation& x);
  Observation encode_next(const Step& step);

  FeatureMap map_;
  int size_;
  std::size_t active_;
  /// The active features of each discrete state, where they are binary.
  std::vector<std::int32_t> table_;
  std::vector<Copy> copies_;
  /// What the map remembers of each copy's episode, before the observation that it acts on.
  Matrix<double> memories_;
  std::vector<double> scratch_;
};

}  // namespace erelong
