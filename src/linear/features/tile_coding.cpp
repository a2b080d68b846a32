// Tile coding (Sutton and Barto 2018, section 9.5.4).
//
// Along one input there are tiles * tilings steps. At step q, a tiling shifted by s steps is in
// tile (q + s) / tilings, which is q / tilings or the next. So one division serves every tiling.

#include <fmt/format.h>

#include <numeric>

#include "erelong/base/random.h"
#include "erelong/linear/features.h"
#include "linear/features/box.h"
#include "linear/features/part.h"

namespace erelong {
namespace maps {
namespace {

constexpr std::string_view kTileName = "TileCoding";
constexpr int kMostTilings = 1 << 10;
constexpr int kMostTiles = 1 << 20;

/// Row j holds each tiling's shift, in steps, along a group's jth input. The multipliers are the
/// odd numbers, less any with a factor in common with `tilings`, which would line some tilings up.
Matrix<int> shifts_for(int tilings, std::size_t most_rows) {
  Matrix<int> shifts{0, static_cast<std::size_t>(tilings), {}};
  for (int multiplier = 1; multiplier < 2 * tilings && shifts.rows < most_rows; multiplier += 2) {
    if (std::gcd(multiplier, tilings) != 1) continue;
    ++shifts.rows;
    for (int t = 0; t < tilings; ++t) shifts.data.push_back(t * multiplier % tilings);
  }
  return shifts;
}

/// MurmurHash3's finaliser, scaled to [0, count).
std::uint32_t hash_below(std::uint32_t key, std::uint32_t count) {
  key = (key ^ (key >> 16)) * 0x85ebca6bU;
  key = (key ^ (key >> 13)) * 0xc2b2ae35U;
  return static_cast<std::uint32_t>(std::uint64_t{key ^ (key >> 16)} * count >> 32);
}

class TilePart final : public Part {
 public:
  explicit TilePart(const TileCoding& coding)
      : box_(kTileName, coding.low, coding.high, coding.groups, coding.squash),
        tiles_(box_.for_each_input("tiles", coding.tiles, 1, kMostTiles)),
        tilings_(coding.tilings),
        hash_size_(coding.hash_size),
        bias_(coding.bias ? 1 : 0) {
    check_setting(kTileName, "tilings", tilings_, 1, kMostTilings);
    if (hashed()) {
      check_setting(kTileName, "hash_size", hash_size_, 1 + bias_, FeatureMap::kMostFeatures);
    }
    const auto groups = static_cast<double>(box_.groups().size());
    set_shape({.inputs = box_.inputs(),
               .size = hashed() ? hash_size_ : count_features(),
               .active = checked_count(kTileName, groups * tilings_ + bias_, "active features",
                                       FeatureMap::kMostActive, "use fewer tilings or groups"),
               .binary = true});
    shifts_ = shifts_for(tilings_, box_.inputs());
    number_tiles();
  }

  [[nodiscard]] std::string_view name() const override { return kTileName; }
  [[nodiscard]] std::string settings() const override {
    return fmt::format("{}, {} tilings{}{}", box_.describe(), tilings_, hashed() ? ", hashed" : "",
                       bias_ > 0 ? ", bias" : "");
  }

  void encode(const Observation& observation, const Room& room) const override {
    // Unsigned, since keys for hashing wrap around.
    auto* const all_keys = reinterpret_cast<std::uint32_t*>(room.indexes);
    std::ranges::copy(first_keys_, all_keys);
    const int tilings = tilings_;
    for (const Axis& axis : axes_) {
      const double position = box_.position(axis.input, observation.values[axis.input], axis.steps);
      const int step = std::min(static_cast<int>(position), axis.steps - 1);
      const std::uint32_t stride = axis.stride;
      const std::uint32_t unshifted = step / tilings * stride;
      const int to_next_tile = tilings - step % tilings;
      const int* const shifts = axis.shifts;
      std::uint32_t* const keys = all_keys + axis.first_tiling;
      for (int t = 0; t < tilings; ++t) {
        keys[t] += unshifted + (shifts[t] >= to_next_tile ? stride : 0);
      }
    }
    if (hashed()) {
      const std::uint32_t count = hash_size_ - bias_;
      for (std::uint32_t& key : std::span(all_keys, first_keys_.size())) {
        key = hash_below(key, count);
      }
    }
    if (bias_ > 0) room.indexes[first_keys_.size()] = shape().size - 1;
  }

  void save(Checkpoint& checkpoint, const std::string& prefix) const override {
    box_.save(checkpoint, prefix);
    checkpoint.put_tensor<std::int32_t>(prefix + "tiles", tiles_);
    checkpoint.put_integer(prefix + "tilings", tilings_);
    checkpoint.put_integer(prefix + "hash_size", hash_size_);
    checkpoint.put_integer(prefix + "bias", bias_);
  }

 private:
  /// One input of one group.
  struct Axis {
    int input;
    int steps;
    /// What moving on by one tile adds to a key.
    std::uint32_t stride;
    const int* shifts;
    /// The place of its group among the active features.
    std::size_t first_tiling;
  };

  [[nodiscard]] bool hashed() const { return hash_size_ != 0; }

  /// A shifted tiling needs one more tile to cover the range.
  [[nodiscard]] int tiles_along(int input) const { return tiles_[input] + (tilings_ > 1 ? 1 : 0); }

  [[nodiscard]] int count_features() const {
    double count = bias_;
    for (const std::vector<int>& group : box_.groups()) {
      double tiles = tilings_;
      for (const int input : group) tiles *= tiles_along(input);
      count += tiles;
    }
    return checked_count(kTileName, count, "features", FeatureMap::kMostFeatures,
                         "tile the inputs in smaller groups, use fewer tiles, or set hash_size");
  }

  // A tile's key is its tiling's first key plus a stride for each tile along each axis. Packed
  // strides make the key the feature's index; random ones make it a hash of the coordinates.
  void number_tiles() {
    Random random(0);
    const auto unless_hashed = [&](std::uint32_t number) {
      return hashed() ? static_cast<std::uint32_t>(random.bits()) | 1U : number;
    };
    std::uint32_t next_key = 0;
    for (const std::vector<int>& group : box_.groups()) {
      std::uint32_t stride = 1;
      for (std::size_t j = 0; j < group.size(); ++j) {
        axes_.push_back({.input = group[j],
                         .steps = tiles_[group[j]] * tilings_,
                         .stride = unless_hashed(stride),
                         .shifts = shifts_.row(j % shifts_.rows).data(),
                         .first_tiling = first_keys_.size()});
        stride *= tiles_along(group[j]);
      }
      for (int t = 0; t < tilings_; ++t, next_key += stride) {
        first_keys_.push_back(unless_hashed(next_key));
      }
    }
  }

  Box box_;
  std::vector<int> tiles_;
  int tilings_;
  int hash_size_;
  /// The number of bias features: 0 or 1.
  int bias_;
  Matrix<int> shifts_;
  std::vector<Axis> axes_;
  std::vector<std::uint32_t> first_keys_;
};

}  // namespace

FeatureMap load_tile_coding(const Checkpoint& checkpoint, const std::string& prefix) {
  auto coding = Box::load<TileCoding>(checkpoint, prefix);
  coding.tiles = load_list<std::int32_t>(checkpoint, prefix + "tiles");
  coding.tilings = load_int(checkpoint, prefix + "tilings");
  coding.hash_size = load_int(checkpoint, prefix + "hash_size");
  coding.bias = checkpoint.integer(prefix + "bias", 0, 1) == 1;
  if (checkpoint.has(prefix + "squash")) {
    coding.squash = checkpoint.tensor<double>(prefix + "squash", 1).front();
  }
  return coding;
}

}  // namespace maps

TileCoding::operator FeatureMap() const {
  return maps::to_map(std::make_shared<maps::TilePart>(*this));
}

}  // namespace erelong
