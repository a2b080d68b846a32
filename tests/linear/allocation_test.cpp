#include "base/allocations.h"
#include "erelong/linear/features.h"
#include "linear/random_stream.h"

namespace erelong {
namespace {

void expect_no_allocation(const FeatureMap& map, Kind kind, const Rule& rule) {
  std::vector<Gvf> gvfs = gvfs_of(subjects({20, 3}, Subject::Policy::behaviour));
  gvfs.push_back({"reader", next(value("0")) + features()[0], abs(features()[1]) < 9});
  const RandomStream stream(kind, map.inputs(), 400);
  const Recording rest = stream.part(200, 400);
  const std::int64_t at_start = allocations;
  Horde horde(gvfs, map, rule, {.threads = 2});
  std::vector<float> predictions(rest.size() * gvfs.size());
  horde.learn(stream.all()[0]);
  const std::int64_t after_first = allocations;
  ASSERT_GT(after_first, at_start);

  for (std::size_t step = 1; step < 200; ++step) {
    horde.learn(stream.all()[step]);
    horde.predict(rest.xs[step]);
  }
  horde.replay(rest, predictions);
  EXPECT_EQ(allocations - after_first, 0) << name(rule) << " on " << to_string(map);
}

TEST(Horde, StepsAllocateNothing) {
  const std::vector<double> low(2, -3);
  const std::vector<double> high(2, 3);
  const FeatureMap mixed = TileCoding{.low = low, .high = high, .tilings = 2, .tiles = {2}} +
                           Fourier{.low = low, .high = high} + MemoryTraces{.inputs = 2};
  for (const Rule& rule : all_rules()) {
    expect_no_allocation(30, Kind::dense, rule);
    expect_no_allocation(30, Kind::valued, rule);
    expect_no_allocation(mixed, Kind::dense, rule);
  }
}

}  // namespace
}  // namespace erelong
