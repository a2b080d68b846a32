#include <gtest/gtest.h>

#include <array>
#include <limits>

#include "base/allocations.h"
#include "erelong/base/random.h"
#include "erelong/logs/forecaster.h"

namespace erelong {
namespace {

TEST(Forecaster, RowsAllocateNothing) {
  Forecaster forecaster({{"A", "B"}, {"Mode"}, true},
                        {"avg *, A - B over 4, 8s", "total A over 5s", "time until A > 1 within 9",
                         "avg A over 4 if Mode == late", "cumulant A * B, continuation 0.5"});
  const double early = forecaster.label("Mode", "early");
  const double late = forecaster.label("Mode", "late");
  Random random(1);
  std::int64_t settled = 0;
  for (int t = 0; t < 3000; ++t) {
    if (t == 2) settled = allocations;
    const double b = t < 700 ? std::numeric_limits<double>::quiet_NaN() : random.normal();
    const std::array row{t == 900 ? 9999 : random.normal(), b,
                         t > 1000 && t % 9 < 5 ? late : early};
    const Moment moment{.elapsed = 1, .cut = t % 500 == 499};
    t < 2500 ? forecaster.learn(row, moment) : forecaster.predict(row, moment);
  }
  EXPECT_GT(settled, 0);
  EXPECT_EQ(allocations - settled, 0);
}

}  // namespace
}  // namespace erelong
