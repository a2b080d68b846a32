#include <algorithm>
#include <cmath>
#include <set>

#include "base/helpers.h"
#include "erelong/base/error.h"
#include "erelong/base/random.h"
#include "erelong/report/page.h"

namespace erelong::report {
namespace {

using testing::HasSubstr;
using testing::Not;

/// Records constant rows until one more would merge the points, when the page is at its largest.
Recorder full_recorder(std::size_t signals, std::size_t questions) {
  const std::vector<Reading> readings(signals, {1});
  const std::vector<Answer> answers(questions, {0.5, 0.5, 1, 0, 2});
  Recorder probe(signals, questions);
  while (probe.rows_per_point() == 1) probe.add({readings, answers});
  Recorder recorder(signals, questions);
  while (recorder.rows() + 1 < probe.rows()) recorder.add({readings, answers});
  return recorder;
}

TEST(Recorder, KeepsExtremesAlarmsAndExactReturnsOfALongLog) {
  constexpr int kRows = 150'001;
  Random random(1);
  Recorder recorder(1, 1);
  std::vector<double> values;
  std::vector<Answer> answers;
  for (int row = 0; row < kRows; ++row) {
    values.push_back(random.normal());
    const double continuation = row + 1 == kRows ? 0 : random.uniform(0.8, 1);
    answers.push_back({values.back(), continuation, 1.0 * row, row - 1.0, row + 1.0});
    const Reading reading{values.back(), row == 777, false};
    recorder.add({{&reading, 1}, {&answers.back(), 1}, 2.0 * row});
  }
  std::vector<double> returns(kRows);
  for (int row = kRows - 2; row >= 0; --row) {
    returns[row] = answers[row + 1].cumulant + answers[row + 1].continuation * returns[row + 1];
  }
  ASSERT_EQ(recorder.rows_per_point(), 8);
  const auto extremes = recorder.extremes(0);
  const auto samples = recorder.samples(0);
  std::set<std::int64_t> offsets;
  for (std::size_t i = 0; i < kRows / 8; ++i) {
    const Recorder::Point point = recorder.points()[i];
    const auto [low, high] = std::ranges::minmax(std::span(values).subspan(8 * i, 8));
    ASSERT_EQ(std::pair(extremes[i].low, extremes[i].high), std::pair(low, high));
    ASSERT_EQ(extremes[i].changed, i == 777 / 8);
    ASSERT_EQ(point.row / 8, i);
    ASSERT_EQ(point.time, 2 * point.row);
    ASSERT_EQ(samples[i].prediction, point.row);
    ASSERT_NEAR(samples[i].realised, returns[point.row], 1e-12);
    offsets.insert(point.row % 8);
  }
  EXPECT_EQ(offsets.size(), 8);
}

TEST(Recorder, GivesNoReturnThatACutAGapOrTheEndLeavesOpen) {
  Recorder recorder(0, 1);
  for (int row = 0; row < 60; ++row) {
    const Answer answer{row == 40 ? kNone : 1.5, 0.5};
    recorder.add({.answers = {&answer, 1}, .cut = row == 20});
  }
  const auto samples = recorder.samples(0);
  const std::set<int> open = {16, 17, 18, 19, 37, 38, 39, 56, 57, 58, 59};
  for (int row = 0; row < 60; ++row) {
    EXPECT_THAT(samples[row].realised,
                testing::NanSensitiveDoubleEq(open.contains(row) ? kNone : 3))
        << row;
  }
  EXPECT_THAT([&] { recorder.add({}); }, throws<InputError>("1 answers"));
  EXPECT_THAT([&] { return page({}, recorder); }, throws<InputError>("0 questions"));
}

TEST(Page, StaysUnderItsLimitWithTheWidestLogAndTheLongestTexts) {
  for (const std::size_t signals : {60, 2600}) {
    const std::string text(signals > 60 ? 40 : 3000, '<');
    constexpr double kLong = -1.23456789012345e-200;
    constexpr std::int64_t kMany = std::int64_t{1} << 53;
    const Contents contents{
        .title = text,
        .warnings = std::vector(20, text),
        .facts = std::vector(signals, Fact{text, text}),
        .signals = std::vector(signals, text),
        .questions = std::vector(3 * signals, Question{text, signals / 2, true, kMany, kLong, kLong,
                                                       kLong, kLong, text}),
        .alarms = std::vector(1100, Alarm{true, kMany, kMany, kLong, kLong, kLong,
                                          std::vector(9, signals), signals})};
    const std::size_t size = page(contents, full_recorder(signals, 3 * signals)).size();
    EXPECT_LT(size, kMaxPageBytes);
    EXPECT_GT(size, kMaxPageBytes * 0.7);
  }
}

TEST(Page, NoTextEndsItsScriptOrSpoilsItsEncoding) {
  const std::string html = page({.signals = {"</script><!--\"\xff"}}, Recorder(1, 0));
  EXPECT_THAT(html, HasSubstr("\\u003c/script>\\u003c!--\\\"\xEF\xBF\xBD"));
  EXPECT_THAT(html, Not(HasSubstr("\xff")));
}

}  // namespace
}  // namespace erelong::report
