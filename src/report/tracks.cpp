#include "report/tracks.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace erelong::report {
namespace {

constexpr std::size_t kBlockPoints = 64;
constexpr double kTopLevel = 254;
constexpr int kNoLevel = 255;

std::size_t encoded_size(std::size_t points, std::size_t signals, std::size_t questions) {
  const std::size_t ranges = (points + kBlockPoints - 1) / kBlockPoints * 2 * sizeof(double);
  const std::size_t bytes = points * (2 * sizeof(double) + 1) + signals * (3 * points + ranges) +
                            questions * (4 * points + ranges);
  return (bytes + 2) / 3 * 4;
}

void put_double(std::string& bytes, double number) {
  const auto bits = std::bit_cast<std::uint64_t>(number);
  for (int shift = 0; shift < 64; shift += 8) bytes += static_cast<char>(bits >> shift);
}

void put_track(std::string& bytes, std::span<const double> numbers, std::size_t per_point) {
  while (!numbers.empty()) {
    const auto block = numbers.first(std::min(numbers.size(), kBlockPoints * per_point));
    numbers = numbers.subspan(block.size());
    const auto drawable = [](double number) { return std::abs(number) < 1e300; };
    double low = kNone;
    double high = kNone;
    for (const double number : block) {
      if (!drawable(number)) continue;
      low = std::fmin(low, number);
      high = std::fmax(high, number);
    }
    put_double(bytes, low);
    put_double(bytes, high);
    for (const double number : block) {
      const double place = high > low ? (number - low) / (high - low) : 0;
      bytes += static_cast<char>(drawable(number) ? std::lround(place * kTopLevel) : kNoLevel);
    }
  }
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t start = 0; start < bytes.size(); start += 3) {
    const std::string_view group = bytes.substr(start, 3);
    std::uint32_t bits = 0;
    for (std::size_t i = 0; i < group.size(); ++i) {
      bits |= std::uint32_t{static_cast<unsigned char>(group[i])} << (16 - 8 * i);
    }
    for (std::size_t i = 0; i < 4; ++i) {
      text += i <= group.size() ? kDigits[(bits >> (18 - 6 * i)) & 63] : '=';
    }
  }
  return text;
}

}  // namespace

std::size_t most_points(std::size_t signals, std::size_t questions) {
  // More would only slow the page down.
  std::size_t points = 32768;
  while (encoded_size(points, signals, questions) > kMaxTrackBytes) points -= 2;
  return points;
}

std::string encode_tracks(const Recorder& recorder) {
  std::string bytes;
  for (const Recorder::Point& point : recorder.points()) {
    put_double(bytes, static_cast<double>(point.row));
    put_double(bytes, point.time);
    bytes += static_cast<char>(point.cut);
  }
  std::vector<double> numbers;
  for (std::size_t signal = 0; signal < recorder.signals(); ++signal) {
    const auto extremes = recorder.extremes(signal);
    numbers.clear();
    for (const auto& point : extremes) numbers.insert(numbers.end(), {point.low, point.high});
    put_track(bytes, numbers, 2);
    for (const auto& point : extremes) {
      bytes += static_cast<char>((point.changed ? 1 : 0) | (point.unlike ? 2 : 0));
    }
  }
  for (std::size_t question = 0; question < recorder.questions(); ++question) {
    numbers.clear();
    for (const auto& point : recorder.samples(question)) {
      numbers.insert(numbers.end(), {point.prediction, point.low, point.high, point.realised});
    }
    put_track(bytes, numbers, 4);
  }
  return base64(bytes);
}

}  // namespace erelong::report
