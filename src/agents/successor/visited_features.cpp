#include "agents/successor/visited_features.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "agents/successor/rows.h"
#include "erelong/base/error.h"
#include "erelong/linear/td_learner.h"

namespace erelong::successor {

VisitedFeatures::VisitedFeatures(const Space& space, const std::string& store) : space_(&space) {
  const std::array<std::string, 3> stores = {"auto", "table", "features"};
  if (std::ranges::find(stores, store) == stores.end()) {
    throw InputError(fmt::format("store is \"{}\"; {}", store, suggest(store, stores)));
  }
  if (store == "features" || (store == "auto" && space.features)) use_features();
  provisional_ = store == "auto" && !map_ && space.states == 0;
}

void VisitedFeatures::use_features() {
  const FeatureMap map = features_of(*space_);
  if (map.memory_size() > 0) {
    throw InputError(
        "this agent replays steps and plans from single observations, so its features cannot "
        "remember the past; put what must be remembered in the observation");
  }
  map_ = map;
  provisional_ = false;
  index_ = {};
}

template <class Number>
Observation VisitedFeatures::renumber(const Observation& x, Room& room, Number number) const {
  room.rows.clear();
  room.values.clear();
  const auto put = [&](std::uint64_t key, float value) {
    const std::int32_t row = number(key);
    if (row == KeyIndex::kAbsent) return;
    room.rows.push_back(row);
    room.values.push_back(value);
  };
  if (map_) {
    if (!room.buffer) room.buffer = map_->buffer();
    for_each_feature(map_->encode(x, {}, *room.buffer), put);
  } else {
    put(x.sparse ? x.indexes[0] : fingerprint(x.values), 1);
  }
  return {room.rows, room.values};
}

Observation VisitedFeatures::find(const Observation& x, Room& room) const {
  return renumber(x, room, [this](std::uint64_t key) { return index_.find(key); });
}

Observation VisitedFeatures::add(const Observation& x, Room& room) {
  return renumber(x, room, [this](std::uint64_t key) { return index_.add(key); });
}

bool VisitedFeatures::outgrown_by(const Observation& x) {
  const auto whole = [](float value) { return value == std::floor(value); };
  if (!provisional_ || std::ranges::all_of(x.values, whole)) return false;
  use_features();
  return true;
}

void VisitedFeatures::carry(const Fields& fields) {
  bool table = !map_;
  fields.bounded("table", table, 0, 1);
  if (!table && provisional_) use_features();
  fields.expect(table == !map_, "table");
  index_.carry(fields);
}

}  // namespace erelong::successor
