#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "agents/successor/key_index.h"
#include "erelong/envs/space.h"

namespace erelong::successor {

/// Turns observations into sparse features that are numbered as they first appear, so that weights
/// take memory only for what was visited. In a table, each distinct observation is one feature.
class VisitedFeatures {
 public:
  /// What a result borrows from.
  struct Room {
    std::optional<FeatureBuffer> buffer{};
    std::vector<std::int32_t> rows{};
    std::vector<float> values{};
  };

  /// `store` is as in TdSettings.
  VisitedFeatures(const Space& space, const std::string& store);

  [[nodiscard]] std::size_t size() const { return index_.size(); }

  /// Leaves out the features that are new.
  Observation find(const Observation& x, Room& room) const;
  Observation add(const Observation& x, Room& room);
  /// Gives up a provisional table, and every feature so far, if `x` holds a fraction. Returns
  /// whether it did.
  bool outgrown_by(const Observation& x);

  void carry(const Fields& fields);

 private:
  template <class Number>
  Observation renumber(const Observation& x, Room& room, Number number) const;
  void use_features();

  const Space* space_;
  /// Empty for a table.
  std::optional<FeatureMap> map_;
  bool provisional_ = false;
  KeyIndex index_;
};

}  // namespace erelong::successor
