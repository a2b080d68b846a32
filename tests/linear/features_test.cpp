#include "erelong/linear/features.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>
#include <set>

#include "base/helpers.h"
#include "erelong/base/error.h"
#include "erelong/base/random.h"

namespace erelong {
namespace {

using testing::ElementsAre;
using Floats = std::vector<float>;
using Indexes = std::vector<std::int32_t>;

const std::vector<double> kLow = {-1, 0, 100};
const std::vector<double> kHigh = {1, 49, 110};
constexpr float kInfinity = std::numeric_limits<float>::infinity();

/// A map with its own memory.
class Stream {
 public:
  explicit Stream(FeatureMap map)
      : map_(std::move(map)), buffer_(map_.buffer()), memory_(map_.memory_size()) {}

  Observation encode(const Observation& x) {
    map_.check(x, "x");
    return map_.encode(x, memory_, buffer_);
  }
  Indexes indexes(const Observation& x) {
    const Observation encoded = encode(x);
    EXPECT_TRUE(encoded.sparse && encoded.values.empty());
    return {encoded.indexes.begin(), encoded.indexes.end()};
  }
  Floats dense(const Observation& x) {
    const Observation encoded = encode(x);
    FeatureMap(map_.size()).check(encoded, "features");
    if (!encoded.sparse) return {encoded.values.begin(), encoded.values.end()};
    Floats all(map_.size());
    for (std::size_t i = 0; i < encoded.indexes.size(); ++i) {
      all[encoded.indexes[i]] += encoded.entry(i);
    }
    return all;
  }

 private:
  FeatureMap map_;
  FeatureBuffer buffer_;
  std::vector<double> memory_;
};

/// A point that is now and then outside the ranges.
Floats draw(Random& random) {
  Floats x;
  for (std::size_t i = 0; i < kLow.size(); ++i) {
    x.push_back(static_cast<float>(std::lerp(kLow[i], kHigh[i], random.uniform(-0.1, 1.1))));
  }
  return x;
}

double unit(const Floats& x, int input) {
  return std::clamp((x[input] - kLow[input]) / (kHigh[input] - kLow[input]), 0.0, 1.0);
}

std::vector<FeatureMap> maps_of_values() {
  return {
      TileCoding{.low = kLow, .high = kHigh, .tilings = 4, .tiles = {2, 3, 4}, .bias = true},
      Fourier{.low = kLow, .high = kHigh, .order = 2, .groups = {{2, 0}, {1}}},
      MemoryTraces{.inputs = 3, .time_scales = {2.5, 8}, .bias = true},
      TileCoding{.low = kLow, .high = kHigh, .groups = all_groups(3, 2), .hash_size = 50},
      RadialBasis{.low = kLow, .high = kHigh, .centres = {3}, .width = 0.7, .normalise = true},
      MemoryTraces{.inputs = 3, .time_scales = {3}},
      3,
  };
}

FeatureMap sum(std::span<const FeatureMap> maps) {
  FeatureMap total = maps.front();
  for (const FeatureMap& map : maps.subspan(1)) total = total + map;
  return total;
}

auto building(const auto& description) {
  return [description] { return FeatureMap(description); };
}

auto checking(const FeatureMap& map, const Observation& x) {
  return [map, x] { map.check(x, "x"); };
}

TEST(OwnFeatures, PassThroughWithoutACopy) {
  Stream stream(3);
  const Floats values = {1, 2, 3};
  const Indexes indexes = {2, 0, 2};
  EXPECT_EQ(stream.encode(values).values.data(), values.data());
  EXPECT_EQ(stream.encode(indexes).indexes.data(), indexes.data());
  EXPECT_THAT(stream.dense({indexes, values}), ElementsAre(2, 0, 4));
  EXPECT_THAT(stream.dense(Indexes{}), ElementsAre(0, 0, 0));
}

TEST(Check, FindsABadEntryInEveryPlace) {
  for (const int size : {1, 3, 4, 5, 33}) {
    for (int at = 0; at < size; ++at) {
      const std::string place = "x[" + std::to_string(at) + "] is";
      Floats values(size, -std::numeric_limits<float>::max());
      Indexes indexes(size, size - 1);
      FeatureMap(size).check({indexes, values}, "x");
      for (const float bad : {kInfinity, -kInfinity, std::nanf("")}) {
        values[at] = bad;
        EXPECT_THAT(checking(size, values), throws<InputError>(place));
      }
      for (const int bad : {-1, size, INT32_MIN, INT32_MAX}) {
        indexes[at] = bad;
        EXPECT_THAT(checking(size, indexes), throws<InputError>(place));
      }
    }
  }
}

TEST(Check, SaysWhatKindOfObservationIsWanted) {
  const Floats two_values = {0, 1};
  const Indexes one_index = {4};
  EXPECT_THAT(checking(5, two_values), throws<InputError>("x has 2 values, but there are 5"));
  EXPECT_THAT(checking(5, {one_index, two_values}), throws<InputError>("a value for each index"));
  EXPECT_THAT(checking(OneHot{2}, two_values), throws<InputError>("is not a state"));
  EXPECT_THAT(checking(OneHot{2}, Indexes{}), throws<InputError>("is not a state"));
  EXPECT_THAT(checking(OneHot{4}, one_index), throws<InputError>("x is 4; a state must"));
  EXPECT_THAT(checking(MemoryTraces{1}, one_index), throws<InputError>("give them as floats"));
  EXPECT_THAT(checking(MemoryTraces{1}, two_values), throws<InputError>("reads 1"));
}

TEST(States, GiveTheirIndexOrTheirRow) {
  const FeatureTable table{{3, 2, {1, 2, 3, 4, 5, 6}}};
  const Indexes state = {1};
  EXPECT_THAT(Stream(OneHot{3}).indexes(state), ElementsAre(1));
  EXPECT_THAT(Stream(table).dense(state), ElementsAre(3, 4));
  EXPECT_THAT(Stream(table + OneHot{3}).dense(state), ElementsAre(3, 4, 0, 1, 0));
}

TEST(TileCoding, PointsShareAFeatureExactlyWhenTheyShareATile) {
  const std::map<int, std::vector<int>> multipliers_by_tilings = {
      {1, {0, 0, 0}}, {8, {1, 3, 5}}, {10, {1, 3, 7}}};
  for (const auto& [tilings, multipliers] : multipliers_by_tilings) {
    const TileCoding coding{kLow, kHigh, tilings, {2, 3, 4}, {{0, 1, 2}, {2}}};
    Stream stream(coding);
    Random random(0);
    std::map<std::vector<int>, int> feature_of_tile;
    std::set<int> used;
    for (int n = 0; n < 300; ++n) {
      const Floats x = draw(random);
      const Indexes active = stream.indexes(x);
      ASSERT_EQ(active.size(), 2 * tilings);
      for (int slot = 0; slot < 2 * tilings; ++slot) {
        std::vector<int> tile = {slot};
        for (const int input : coding.groups[slot / tilings]) {
          const double shift = slot * multipliers[tile.size() - 1] % tilings / (1.0 * tilings);
          tile.push_back(
              static_cast<int>(std::min(unit(x, input), 1 - 1e-9) * coding.tiles[input] + shift));
        }
        EXPECT_EQ(feature_of_tile.try_emplace(tile, active[slot]).first->second, active[slot]);
        used.insert(active[slot]);
      }
    }
    EXPECT_EQ(used.size(), feature_of_tile.size());
    EXPECT_EQ(FeatureMap(coding).size(), tilings == 1 ? 24 + 4 : tilings * (3 * 4 * 5 + 5));
    EXPECT_LT(*used.rbegin(), FeatureMap(coding).size());
  }
}

TEST(TileCoding, WholeNumbersFallInTheirOwnTiles) {
  Stream stream(TileCoding{.low = {0}, .high = {49}, .tilings = 1, .tiles = {49}, .bias = true});
  for (int i = 0; i < 49; ++i) {
    EXPECT_THAT(stream.indexes(Floats{static_cast<float>(i)}), ElementsAre(i, 49));
  }
  EXPECT_THAT(stream.indexes(Floats{3e38F}), ElementsAre(48, 49));
  EXPECT_THAT(stream.indexes(Floats{-3e38F}), ElementsAre(0, 49));
}

TEST(TileCoding, HashingKeepsTilesAndCollidesNoMoreThanChance) {
  constexpr int kSize = 4000;
  Stream plain(TileCoding{.low = kLow, .high = kHigh});
  Stream hashed(TileCoding{.low = kLow, .high = kHigh, .hash_size = kSize});
  Random random(0);
  std::map<int, int> hash_of_tile;
  std::set<int> used;
  for (int n = 0; n < 1000; ++n) {
    const Floats x = draw(random);
    const Indexes tiles = plain.indexes(x);
    const Indexes hashes = hashed.indexes(x);
    for (std::size_t t = 0; t < tiles.size(); ++t) {
      EXPECT_EQ(hash_of_tile.try_emplace(tiles[t], hashes[t]).first->second, hashes[t]);
      used.insert(hashes[t]);
    }
  }
  EXPECT_LT(*used.rbegin(), kSize);
  // Balls in bins: the number of bins hit has a variance of at most kSize / 9.
  const double expected = kSize * -std::expm1(-static_cast<double>(hash_of_tile.size()) / kSize);
  EXPECT_NEAR(used.size(), expected, 5 * std::sqrt(kSize / 9.0));
}

// In the next two tests, 1e-6 is a few roundings of single precision.

TEST(Fourier, EqualsTheCosines) {
  Stream stream(Fourier{.low = kLow, .high = kHigh, .order = 6, .groups = {{0, 1, 2}, {1}}});
  Random random(0);
  for (int n = 0; n < 20; ++n) {
    const Floats x = draw(random);
    const Floats got = stream.dense(x);
    ASSERT_EQ(got.size(), 343 + 6);
    for (int i = 0; i < std::ssize(got); ++i) {
      const Indexes c = i < 343 ? Indexes{i % 7, i / 7 % 7, i / 49} : Indexes{0, i - 342, 0};
      const double phase = c[0] * unit(x, 0) + c[1] * unit(x, 1) + c[2] * unit(x, 2);
      EXPECT_NEAR(got[i], std::cos(std::numbers::pi * phase), 1e-6);
    }
  }
}

TEST(RadialBasis, EqualsTheGaussians) {
  Random random(0);
  for (const double width : {0.1, 1.0, 30.0}) {
    RadialBasis basis{kLow, kHigh, {5, 2, 40}, width, {{0, 2}}};
    Stream plain(basis);
    basis.normalise = true;
    Stream normalised(basis);
    for (int n = 0; n < 20; ++n) {
      const Floats x = draw(random);
      std::vector<double> bumps;
      double total = 0;
      for (int j = 0; j < 40; ++j) {
        for (int i = 0; i < 5; ++i) {
          const double distance = std::hypot(4 * unit(x, 0) - i, 39 * unit(x, 2) - j) / width;
          total += bumps.emplace_back(std::exp(-distance * distance / 2));
        }
      }
      EXPECT_THAT(plain.dense(x), testing::Pointwise(testing::DoubleNear(1e-6), bumps));
      for (double& bump : bumps) bump /= total;
      EXPECT_THAT(normalised.dense(x), testing::Pointwise(testing::DoubleNear(1e-6), bumps));
    }
  }
}

TEST(MemoryTraces, AreAPlainMeanAtFirstAndThenFade) {
  Stream stream(MemoryTraces{.inputs = 2, .time_scales = {2, 4}, .bias = true});
  EXPECT_THAT(stream.dense(Floats{8, 1}), ElementsAre(8, 1, 8, 1, 8, 1, 1));
  EXPECT_THAT(stream.dense(Floats{4, 1}), ElementsAre(4, 1, 6, 1, 6, 1, 1));
  EXPECT_THAT(stream.dense(Floats{0, 1}), ElementsAre(0, 1, 3, 1, 4, 1, 1));
  EXPECT_THAT(stream.dense(Floats{0, 1}), ElementsAre(0, 1, 1.5, 1, 3, 1, 1));
  EXPECT_THAT(stream.dense(Floats{7, 1}), ElementsAre(7, 1, 4.25, 1, 4, 1, 1));
  for (int n = 0; n < 400; ++n) {
    for (const float value : stream.dense(Floats{0, 1})) {
      ASSERT_NE(std::fpclassify(value), FP_SUBNORMAL);
    }
  }
}

TEST(Sum, EqualsItsPartsSideBySide) {
  const std::vector<FeatureMap> maps = maps_of_values();
  for (const std::vector<FeatureMap>& parts : {maps, {maps[0], maps[3]}, {maps[6], maps[2]}}) {
    Stream whole(sum(parts));
    std::vector<Stream> streams(parts.begin(), parts.end());
    Random random(0);
    for (int n = 0; n < 10; ++n) {
      const Floats x = draw(random);
      Floats expected;
      for (Stream& stream : streams) std::ranges::copy(stream.dense(x), back_inserter(expected));
      EXPECT_EQ(whole.dense(x), expected);
    }
  }
  EXPECT_TRUE((maps[0] + maps[3]).binary());
  EXPECT_FALSE(Stream(maps[1] + maps[2]).encode(Floats{0, 0, 0}).sparse);
}

FeatureMap saved_and_loaded(const FeatureMap& map) {
  Checkpoint checkpoint("features");
  map.save(checkpoint, "f.");
  return FeatureMap::load(Checkpoint::from_bytes(checkpoint.to_bytes()), "f.");
}

TEST(Saving, ALoadedMapGivesTheSameBits) {
  const FeatureMap map = sum(maps_of_values());
  Stream before(map);
  Stream after(saved_and_loaded(map));
  Random random(0);
  for (int n = 0; n < 10; ++n) {
    const Floats x = draw(random);
    EXPECT_EQ(after.dense(x), before.dense(x));
  }
  const FeatureMap discrete = OneHot{2} + FeatureTable{{2, 1, {5, 7}}};
  EXPECT_THAT(Stream(saved_and_loaded(discrete)).dense(Indexes{1}), ElementsAre(0, 1, 7));
  EXPECT_EQ(saved_and_loaded(4).input(), FeatureMap::Input::features);
}

TEST(Saving, SettingsAreCheckedAgainOnLoading) {
  Checkpoint checkpoint("features");
  maps_of_values().front().save(checkpoint, "");
  checkpoint.put_tensor("0.groups", Indexes{9, -1});
  EXPECT_THAT([&] { FeatureMap::load(checkpoint, ""); }, throws<CheckpointError>("names input 9"));
}

TEST(Settings, BadOnesAreRefusedByName) {
  const auto refused = throws<InputError>;
  EXPECT_THAT(building(0), refused("features is 0"));
  EXPECT_THAT(building(OneHot{-1}), refused("OneHot.states is -1"));
  EXPECT_THAT(building(FeatureTable{{1, 2, {0, kInfinity}}}), refused("rows[0][1] is inf"));
  EXPECT_THAT(building(TileCoding{{0, 0}, {1}}), refused("low has 2 numbers and high has 1"));
  EXPECT_THAT(building(TileCoding{{0, 1}, {1, 1}}), refused("input 1 has the range [1, 1]"));
  EXPECT_THAT(building(TileCoding{{0}, {3.4e38}}), refused("bounded range"));
  EXPECT_THAT(building(TileCoding{kLow, kHigh, 0}), refused("tilings is 0"));
  EXPECT_THAT(building(TileCoding{kLow, kHigh, 8, {4, 4}}), refused("tiles has 2 numbers"));
  EXPECT_THAT(building(TileCoding{kLow, kHigh, 8, {4}, {}, 1, true}), refused("hash_size is 1"));
  EXPECT_THAT(building(Fourier{kLow, kHigh, 3, {{0, 0}}}), refused("input 0 twice"));
  EXPECT_THAT(building(Fourier{kLow, kHigh, 3, {{0}, {}}}), refused("groups[1] is empty"));
  EXPECT_THAT(building(RadialBasis{kLow, kHigh, {4}, 0}), refused("width is 0"));
  EXPECT_THAT(building(MemoryTraces{2, {0.5}}), refused("time_scales is 0.5"));
  EXPECT_THAT([] { return OneHot{2} + 2; }, refused("2 values to one that reads one of 2 states"));
}

TEST(Settings, AbsurdSizesAreRefusedBeforeAnythingIsAllocated) {
  const std::vector<double> low(1000, 0);
  const std::vector<double> high(1000, 1);
  const auto refused = throws<InputError>("the limit is");
  EXPECT_THAT(building(TileCoding{low, high}), refused);
  EXPECT_THAT(building(Fourier{low, high}), refused);
  EXPECT_THAT(building(RadialBasis{low, high}), refused);
  EXPECT_THAT(building(MemoryTraces{1 << 22}), refused);
  EXPECT_THAT([] { return all_groups(1000, 500); }, refused);
  EXPECT_THAT([] { return OneHot{1 << 28} + OneHot{1 << 28}; }, refused);
  EXPECT_EQ(FeatureMap(TileCoding{.low = low, .high = high, .hash_size = 99}).size(), 99);
}

TEST(AllGroups, ListsEachChoiceOnce) {
  EXPECT_EQ(all_groups(4, 2), (InputGroups{{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}}));
  EXPECT_EQ(all_groups(2, 1), (InputGroups{{0}, {1}}));
}

}  // namespace
}  // namespace erelong
