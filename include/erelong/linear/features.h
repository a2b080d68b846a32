#pragma once

#include <cstdint>
#include <vector>

#include "erelong/base/matrix.h"
#include "erelong/linear/feature_map.h"

// The built-in feature maps; docs/features.md has their equations. Each is a plain description.
// It is checked when it becomes a FeatureMap, which throws InputError.
//
// Where a map has a range, `low` and `high` give it for each input in the input's own units, and a
// value outside it reads as the nearest edge.

namespace erelong {

/// Lists of inputs. The inputs of a group are coded jointly, and the groups side by side, so that
/// the size grows with the number of groups and not exponentially. None means one group of all.
using InputGroups = std::vector<std::vector<int>>;

/// Every group of `size` out of `inputs`: 1 codes each input alone, and 2 codes all pairs.
InputGroups all_groups(int inputs, int size);

/// One binary feature for each discrete state.
struct OneHot {
  int states = 0;
  operator FeatureMap() const;
};

/// The features of discrete state s are row s.
struct FeatureTable {
  Matrix<float> rows{};
  operator FeatureMap() const;
};

/// Binary features of a discrete state: row s holds the indexes of those that are active in s.
struct IndexTable {
  Matrix<std::int32_t> rows{};
  /// The number of features.
  int size = 0;
  operator FeatureMap() const;
};

/// Grids laid over one another. One tile of each tiling of each group is active. Tiling t is
/// shifted by t/tilings of a tile times 1, 3, 5, ... along the inputs of a group.
struct TileCoding {
  std::vector<double> low{};
  std::vector<double> high{};
  int tilings = 8;
  /// Tiles across the range: one number for all inputs, or one for each.
  std::vector<int> tiles = {8};
  InputGroups groups{};
  /// 0 gives each tile a feature of its own. Otherwise there are this many features, and tiles
  /// share them.
  int hash_size = 0;
  /// Adds a last feature that is always active.
  bool bias = false;
  /// When positive, a bound may be infinite. Tiles then widen towards it, and half of them lie
  /// within this distance of the other bound, or of zero when both are infinite.
  double squash = 0;
  operator FeatureMap() const;
};

/// cos(π c·u) for each c in {0, ..., order}^d, where u is a group's inputs scaled to [0, 1]. The
/// constant comes first, and once.
struct Fourier {
  std::vector<double> low{};
  std::vector<double> high{};
  int order = 3;
  InputGroups groups{};
  operator FeatureMap() const;
};

/// Gaussian bumps on an even grid that includes both ends of each range.
struct RadialBasis {
  std::vector<double> low{};
  std::vector<double> high{};
  /// One number for all inputs, or one for each.
  std::vector<int> centres = {8};
  /// The standard deviation, in units of the distance between neighbouring centres.
  double width = 1;
  InputGroups groups{};
  /// Makes the features of each group sum to 1.
  bool normalise = false;
  operator FeatureMap() const;
};

/// The inputs, and then their moving averages at each time scale k: m += (x - m) / min(n, k) for
/// the nth observation. That is a plain mean until k have been seen.
struct MemoryTraces {
  int inputs = 0;
  std::vector<double> time_scales = {4, 16, 64};
  /// Adds a last feature that is always 1.
  bool bias = false;
  operator FeatureMap() const;
};

/// The features of `first` and then those of `second`, from the same observation. A number stands
/// for that many inputs, unchanged. Binary with dense features gives indexes with values.
FeatureMap operator+(const FeatureMap& first, const FeatureMap& second);

}  // namespace erelong
