#include "logs/missing_codes.h"

#include <algorithm>
#include <array>

#include "logs/cells.h"

namespace erelong::logs {
namespace {

/// A set point has few levels, or moves seldom; a sensor has many, or moves often.
constexpr std::size_t kFewLevels = 5;
constexpr std::size_t kManyLevels = 32;
constexpr double kOften = 0.1;
/// "Far outside" is this many standard deviations beyond every reading.
constexpr double kFar = 3;
/// Fewer readings than this say nothing about a column.
constexpr double kFewReadings = 8;
/// No set point begins this low, or drops this low from levels that are never negative.
constexpr double kNoLevel = -999;

}  // namespace

MissingRule::MissingRule(const std::string& list) : conventional(list.empty()) {
  if (list == "none") return;
  for (std::string& item : split_list(list)) {
    const double number = parse_number(item, Decimal::point);
    if (std::isnan(number)) {
      words.push_back(std::move(item));
    } else {
      numbers.push_back(number);
    }
  }
}

bool MissingRule::has_word(std::string_view cell) const {
  return says_missing(cell) || std::ranges::find(words, cell) != words.end();
}

bool MissingRule::has_number(double number) const {
  return std::ranges::find(numbers, number) != numbers.end();
}

bool is_conventional_code(double number) {
  static constexpr std::array kNegative{99.0, 99.9, 99.99, 200.0, 999.25};
  static constexpr std::array kEitherSign{999.0,  999.9,  999.99,  6999.0,  7999.0,
                                          9999.0, 9999.9, 9999.99, 99999.0, 999999.0};
  const double size = std::abs(number);
  if (size < kNegative.front()) return false;
  return std::ranges::binary_search(kEitherSign, size) ||
         (number < 0 && std::ranges::binary_search(kNegative, size));
}

void CodeJudge::add_reading(double number) {
  if (count_ == 0) first_ = number;
  count_ += 1;
  sum_ += number - first_;
  sum_of_squares_ += (number - first_) * (number - first_);
  if (number == last_) return;
  changes_ += 1;
  last_ = number;
  low_ = std::min(low_, number);
  high_ = std::max(high_, number);
  if (levels_.size() < kManyLevels && std::ranges::find(levels_, number) == levels_.end()) {
    levels_.reserve(kManyLevels);
    levels_.push_back(number);
  }
}

bool CodeJudge::varies_continuously() const {
  return levels_.size() >= kManyLevels ||
         (levels_.size() > kFewLevels && changes_ > kOften * count_);
}

// A sensor may be dead from the start, so a negative code is missing until the column rests at
// another level. The verdict binds no later row: a set point of -200 is kept once it has moved.
CodeJudge::Verdict CodeJudge::judge_early(double code) {
  if (code <= kNoLevel) return Verdict::missing;
  has_level_ = has_level_ || code > 0;
  const bool rests = has_level_ || changes_ < count_;
  return !rests && code < kFar * low_ ? Verdict::missing : Verdict::level;
}

CodeJudge::Verdict CodeJudge::judge(double code) {
  const double distance = std::max(low_ - code, code - high_);
  if (distance <= 0) return Verdict::reading;
  if (code <= kNoLevel && low_ >= 0) return Verdict::missing;
  if (count_ < kFewReadings && !varies_continuously()) return judge_early(code);
  const double mean = sum_ / count_;
  const double spread = std::sqrt(std::max(sum_of_squares_ / count_ - mean * mean, 0.0));
  const bool far = distance > kFar * spread || (code < 0 && low_ >= 0) || code == code_;
  if (!far) return Verdict::reading;
  if (code != code_ && !varies_continuously()) return Verdict::level;
  code_ = code;
  return Verdict::missing;
}

void CodeJudge::transfer(Archive& archive) {
  archive(count_, changes_, last_, low_, high_, first_, sum_, sum_of_squares_, code_, has_level_);
  archive.list(levels_, kManyLevels);
}

}  // namespace erelong::logs
