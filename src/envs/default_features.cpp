// Features for an environment that brings none, chosen from its space alone.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "erelong/base/error.h"
#include "erelong/envs/space.h"
#include "erelong/linear/features.h"

namespace erelong {
namespace {

constexpr int kMostDefaultFeatures = 8192;
constexpr int kMostDefaultInputs = 512;
/// A bound this large is a way to say that there is none.
constexpr double kHugeBound = 1e6;

/// The inputs that can vary, in groups of `size`.
InputGroups groups_among(const std::vector<int>& inputs, int size) {
  InputGroups groups = all_groups(static_cast<int>(inputs.size()), size);
  for (std::vector<int>& group : groups) {
    for (int& member : group) member = inputs[member];
  }
  return groups;
}

FeatureMap default_tiles(const Space& space) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  TileCoding coding{.low = space.low, .high = space.high, .squash = 1};
  std::vector<int> varying;
  for (int i = 0; i < space.inputs(); ++i) {
    if (std::min(space.high[i], 0.0) - space.low[i] >= kHugeBound) coding.low[i] = -kInfinity;
    if (space.high[i] - std::max(space.low[i], 0.0) >= kHugeBound) coding.high[i] = kInfinity;
    if (coding.low[i] == coding.high[i]) {
      coding.high[i] = kInfinity;
    } else {
      varying.push_back(i);
    }
  }
  if (varying.empty()) varying.push_back(0);

  const int count = static_cast<int>(varying.size());
  int together = 1;
  if (count <= 16) together = count <= 3 ? count : 2;
  coding.groups = groups_among(varying, together);
  coding.tilings = count <= 8 ? 8 : 4;
  int& tiles = coding.tiles.front();
  const double grids = coding.tilings * static_cast<double>(coding.groups.size());
  while (grids * std::pow(tiles + 1, together) > kMostDefaultFeatures) --tiles;
  return coding;
}

}  // namespace

FeatureMap features_of(const Space& space) {
  if (space.features) return *space.features;
  if (space.states > 0) return OneHot{space.states};
  if (space.shape.size() > 2 || space.inputs() > kMostDefaultInputs) {
    throw InputError(fmt::format(
        "observations are {} of {} numbers, and the default features of a linear learner take a "
        "vector of at most {}; use a deep agent, or make the environment give fewer numbers",
        space.shape.size() > 1 ? "images" : "vectors", fmt::join(space.shape, " x "),
        kMostDefaultInputs));
  }
  return default_tiles(space);
}

}  // namespace erelong
