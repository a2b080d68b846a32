#include <cmath>
#include <limits>
#include <set>

#include "base/helpers.h"
#include "erelong/base/error.h"
#include "erelong/studies/catalog.h"
#include "erelong/studies/statistics.h"
#include "erelong/studies/tuning.h"

namespace erelong {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Statistics, IntervalsCoverTheTruth95TimesIn100) {
  Random random(3);
  for (const std::size_t count : {2, 5, 9, 10, 40}) {
    constexpr int kTrials = 4000;
    int covered = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      std::vector<double> samples(count);
      for (double& sample : samples) sample = 7 + 3 * random.normal();
      const Estimate mean = mean_of(samples);
      covered += static_cast<int>(mean.low < 7 && 7 < mean.high);
    }
    // Four standard errors.
    EXPECT_NEAR(static_cast<double>(covered) / kTrials, 0.95, 0.014) << count;
  }
}

TEST(Statistics, ARatioOfMediansIgnoresAFewRunsThatNeverFinished) {
  std::vector<double> slow;
  std::vector<double> fast;
  for (int i = 1; i <= 21; ++i) {
    slow.push_back(i > 19 ? std::numeric_limits<double>::infinity() : 3.0 * i);
    fast.push_back(i);
  }
  const Estimate ratio = median_ratio(slow, fast);
  EXPECT_EQ(ratio.value, 3);
  EXPECT_TRUE(ratio.low > 1 && ratio.low < 3 && ratio.high > 3 && ratio.high < 9)
      << to_string(ratio);
}

TEST(Laboratory, KeepsResultsInOrderAndPassesOnAnError) {
  const Laboratory laboratory{.threads = 2};
  const auto results = laboratory.map("", 50, [](int job) { return Laboratory::Result(1, job); });
  for (int job = 0; job < 50; ++job) EXPECT_EQ(results[job], Laboratory::Result(1, job));
  const auto fail = [](int job) {
    return job == 7 ? throw InputError("seven") : Laboratory::Result();
  };
  EXPECT_THAT([&] { laboratory.map("", 50, fail); }, throws<InputError>("seven"));
}

TEST(Tuning, FindsAMinimumWithoutTouchingAReportedSeed) {
  const Laboratory laboratory{.seed = 5, .threads = 1};
  double rate = 0;
  int length = 0;
  const Options options{{"rate", &rate, {}, {}}, {"length", &length, {}, {}}};
  std::set<std::uint64_t> seeds;
  const Cost cost = [&](const std::string& settings, std::uint64_t seed) {
    parse_options("", options, settings);
    seeds.insert(seed);
    return rate > 1 ? NAN : std::abs(std::log(rate / 0.02)) + std::abs(length - 30) / 10.0;
  };
  parse_options("", options,
                tune(laboratory, "", {{"rate", 1e-4, 10}, {"length", 1, 100, false, true}}, cost));
  EXPECT_NEAR(std::log(rate / 0.02), 0, 0.4);
  EXPECT_NEAR(length, 30, 4);
  for (int run = 0; run < 100; ++run) EXPECT_FALSE(seeds.contains(laboratory.report_seed(run)));
}

TEST(Catalog, ForgivesCaseAndOffersNearNames) {
  Catalog catalog = Catalog::built_in();
  EXPECT_EQ(catalog.environment("Four_Rooms").name(), "four-rooms");
  EXPECT_THAT([&] { catalog.environment("mase"); }, throws<InputError>("did you mean \"maze\""));
}

TEST(Document, KeepsEveryTextAsText) {
  const std::string text = "</title><script>&\"";
  const std::string html = document::to_html(
      text,
      {document::Heading{text}, document::Paragraph{text}, document::Table{{text}, {{text}}},
       document::Plot{text, text, text, {{text, {1}, {2}}}}, document::Bars{text, text, {{text}}},
       document::Map{text, Matrix<double>::zeros(1, 1), {text}, text, text}});
  EXPECT_THAT(html, Not(HasSubstr("<script")));
  EXPECT_THAT(html, HasSubstr("&#60;script&#62;&#38;&#34;"));
}

TEST(Document, DrawsOnlyFiniteCoordinates) {
  const double huge = std::numeric_limits<double>::infinity();
  const std::vector<std::vector<double>> awkward{
      {0, 0, 0}, {NAN, NAN, NAN}, {-huge, 1, huge}, {1e308, -1e308, 1e-320}, {5, 5 + 1e-15, 5}};
  for (const std::vector<double>& y : awkward) {
    for (const bool logarithmic : {false, true}) {
      const document::Plot plot{"",          "",         "", {{"", y, y, y, y}, {"", {1, 2, 3}, y}},
                                logarithmic, logarithmic};
      EXPECT_THAT(document::to_svg(plot), Not(testing::ContainsRegex("nan|inf")));
    }
    EXPECT_THAT(document::to_svg(document::Map{"", {1, 3, y}}),
                Not(testing::ContainsRegex("nan|inf")));
    EXPECT_THAT(document::to_svg(document::Bars{"", "", {{"", y[1], y[0], y[2]}}}),
                Not(testing::ContainsRegex("nan|inf")));
  }
}

}  // namespace
}  // namespace erelong
