#include "erelong/report/recorder.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "erelong/base/error.h"
#include "erelong/base/random.h"
#include "report/tracks.h"

namespace erelong::report {
namespace {

/// One of `count`, which is a power of two. Rows picked at even steps would turn a fast cycle in
/// the signal into a slow one.
std::int64_t pick(std::int64_t seed, std::int64_t count) {
  return static_cast<std::int64_t>(Random(seed).bits() % count);
}

/// Comparisons, since std::fmin is a call. NaN gives way to any number.
void widen(Recorder::Extremes& extremes, const Recorder::Extremes& other) {
  if (other.low < extremes.low || std::isnan(extremes.low)) extremes.low = other.low;
  if (other.high > extremes.high || std::isnan(extremes.high)) extremes.high = other.high;
  extremes.changed |= other.changed;
  extremes.unlike |= other.unlike;
}

void check_index(std::string_view what, std::size_t index, std::size_t count) {
  if (index >= count) {
    throw InputError(fmt::format("{} {} is not among the {} recorded", what, index, count));
  }
}

}  // namespace

void Recorder::Stretch::append(const Stretch& next) {
  sum += discount * next.sum;
  known += discount * next.known;
  discount *= next.discount;
  // Subnormal numbers are slow.
  if (discount < 1e-100) discount = 0;
}

Recorder::Recorder(std::size_t signals, std::size_t questions)
    : given_signals_(signals),
      given_questions_(questions),
      signals_(std::min(signals, kMaxSignals)),
      questions_(std::min(questions, kMaxQuestions)),
      capacity_(most_points(signals_, questions_)) {
  points_.reserve(capacity_);
  extremes_.reserve(capacity_ * signals_);
  slots_.reserve(capacity_ * questions_);
}

void Recorder::add(const Row& row) {
  if (row.readings.size() != given_signals_ || row.answers.size() != given_questions_) {
    throw InputError(fmt::format("a row to record must have {} readings and {} answers",
                                 given_signals_, given_questions_));
  }
  if (rows_ % stride_ == 0) start_point();
  Point& point = points_.back();
  point.cut |= row.cut;
  if (rows_ <= point.row) point.time = row.time;
  const auto extremes = std::span(extremes_).last(signals_);
  for (std::size_t i = 0; i < signals_; ++i) {
    const Reading& reading = row.readings[i];
    widen(extremes[i], {reading.value, reading.value, reading.changed, reading.unlike});
  }
  add_answers(row, rows_ == point.row);
  ++rows_;
}

void Recorder::start_point() {
  if (points_.size() == capacity_) halve();
  points_.push_back({.row = rows_ + (stride_ > 1 ? pick(rows_, stride_) : 0)});
  extremes_.resize(points_.size() * signals_);
  slots_.resize(points_.size() * questions_);
}

void Recorder::add_answers(const Row& row, bool picked) {
  // Up to its picked row, a point's transitions belong to the return of the point before.
  const std::size_t back = rows_ > points_.back().row ? 1 : 2;
  if (points_.size() >= back) {
    const auto slots = std::span(slots_).last(back * questions_);
    for (std::size_t i = 0; i < questions_; ++i) {
      const Answer& answer = row.answers[i];
      Stretch step{answer.cumulant, answer.continuation, 1 - answer.continuation};
      if (row.cut || answer.cut) {
        step = {.discount = 0};
      } else if (std::isnan(step.sum + step.discount)) {
        step = {.discount = std::isnan(step.discount) ? 1 : step.discount};
      }
      slots[i].ahead.append(step);
    }
  }
  if (!picked) return;
  const auto slots = std::span(slots_).last(questions_);
  for (std::size_t i = 0; i < questions_; ++i) {
    slots[i] = {row.answers[i].prediction, row.answers[i].low, row.answers[i].high};
  }
}

void Recorder::halve() {
  const std::size_t half = points_.size() / 2;
  for (std::size_t to = 0; to < half; ++to) {
    const std::size_t from = 2 * to;
    const bool second = pick(rows_ + static_cast<std::int64_t>(to), 2) == 1;
    const bool cut = points_[from].cut || points_[from + 1].cut;
    points_[to] = points_[second ? from + 1 : from];
    points_[to].cut = cut;
    for (std::size_t i = 0; i < signals_; ++i) {
      Extremes merged = extremes_[from * signals_ + i];
      widen(merged, extremes_[(from + 1) * signals_ + i]);
      extremes_[to * signals_ + i] = merged;
    }
    for (std::size_t i = 0; i < questions_; ++i) {
      const Slot early = slots_[from * questions_ + i];
      const Slot late = slots_[(from + 1) * questions_ + i];
      Slot& kept = slots_[to * questions_ + i];
      kept = second ? late : early;
      if (!second) {
        kept.ahead.append(late.ahead);
      } else if (to > 0) {
        slots_[(to - 1) * questions_ + i].ahead.append(early.ahead);
      }
    }
  }
  points_.resize(half);
  extremes_.resize(half * signals_);
  slots_.resize(half * questions_);
  stride_ *= 2;
}

std::vector<Recorder::Extremes> Recorder::extremes(std::size_t signal) const {
  check_index("signal", signal, signals_);
  std::vector<Extremes> extremes(points_.size());
  for (std::size_t i = 0; i < extremes.size(); ++i) extremes[i] = extremes_[i * signals_ + signal];
  return extremes;
}

std::vector<Recorder::Sample> Recorder::samples(std::size_t question) const {
  constexpr double kLeastKnown = 0.9;
  check_index("question", question, questions_);
  std::vector<Sample> samples(points_.size());
  Stretch rest;
  for (std::size_t i = samples.size(); i-- > 0;) {
    Slot slot = slots_[i * questions_ + question];
    slot.ahead.append(rest);
    rest = slot.ahead;
    samples[i] = {slot.prediction, slot.low, slot.high,
                  rest.known >= kLeastKnown ? rest.sum / rest.known : kNone};
  }
  return samples;
}

}  // namespace erelong::report
