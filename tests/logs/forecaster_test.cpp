#include "erelong/logs/forecaster.h"

#include "logs/read.h"

namespace erelong {
namespace {

TEST(Forecaster, NamesPlainAveragesBySignalAndHorizon) {
  EXPECT_EQ(Forecaster({{"a", "b"}}, {"avg * over 4, 2.50"}).names(),
            (Names{"a@4", "a@2.50", "b@4", "b@2.50"}));
}

}  // namespace
}  // namespace erelong
