#include "erelong/logs/surprise.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "erelong/base/error.h"
#include "logs/archive.h"
#include "logs/trust/signal_watch.h"

namespace erelong {

struct Surprise::Watch : logs::SignalWatch {};

/// Joins the rows in one kind of alarm into intervals.
class Surprise::Intervals {
 public:
  Intervals(Alarm::Kind kind, std::size_t signals) : kind_(kind), peaks_(signals) {
    closed_.reserve(kMaxAlarms);
  }

  void add(std::span<const SurpriseScores> scores, double highest, std::int64_t row,
           const Moment& moment) {
    if (open_.first_row > 0 && (moment.cut || row > open_.last_row + kLongestBreak)) close();
    excess_ = std::max<std::int64_t>(0, excess_ + (highest >= 1 ? 1 : -1));
    if (highest < 1) return;
    if (open_.first_row == 0) {
      open_ = {.first_row = row, .first_time = moment.time};
      ++count_;
    }
    open_.last_row = row;
    open_.last_time = moment.time;
    open_.peak = std::max(open_.peak, highest);
    for (std::size_t i = 0; i < scores.size(); ++i) {
      const double score = kind_ == Alarm::Kind::changed ? scores[i].changed : scores[i].unlike;
      peaks_[i] = std::max(peaks_[i], score);
    }
  }

  void append_to(std::vector<Alarm>& alarms) const {
    for (const Interval& interval : closed_) alarms.push_back(to_alarm(interval));
    if (open_.first_row > 0) alarms.push_back(to_alarm(named(open_)));
  }

  [[nodiscard]] std::int64_t count() const { return count_; }
  /// By how many the rows in alarm outnumber the others, over the recent stretch where that is
  /// most.
  [[nodiscard]] std::int64_t excess() const { return excess_; }

  void transfer(logs::Archive& archive) {
    archive(open_, count_, excess_);
    for (double& peak : peaks_) archive(peak);
    archive.list(closed_, kMaxAlarms);
    for (const Interval& interval : closed_) {
      for (const std::int64_t signal : interval.signals) {
        logs::Archive::expect(static_cast<std::size_t>(signal) < peaks_.size());
      }
    }
  }

 private:
  static constexpr std::int64_t kLongestBreak = 16;
  static constexpr std::int64_t kNamed = 5;

  /// An Alarm that owns no memory.
  struct Interval {
    std::int64_t first_row = 0;
    std::int64_t last_row = 0;
    double first_time = 0;
    double last_time = 0;
    double peak = 0;
    std::int64_t signal_count = 0;
    std::array<std::int64_t, kNamed> signals{};

    void transfer(logs::Archive& archive) {
      archive(first_row, last_row, first_time, last_time, peak, signal_count);
      for (std::int64_t& signal : signals) archive(signal);
    }
  };

  [[nodiscard]] Interval named(Interval interval) const {
    interval.signal_count = 0;
    for (std::size_t signal = 0; signal < peaks_.size(); ++signal) {
      if (peaks_[signal] < 1) continue;
      std::int64_t place = std::min(interval.signal_count++, kNamed);
      for (; place > 0 && peaks_[interval.signals[place - 1]] < peaks_[signal]; --place) {
        if (place < kNamed) interval.signals[place] = interval.signals[place - 1];
      }
      if (place < kNamed) interval.signals[place] = static_cast<std::int64_t>(signal);
    }
    return interval;
  }

  [[nodiscard]] Alarm to_alarm(const Interval& interval) const {
    const auto* const first = interval.signals.data();
    return {.kind = kind_,
            .first_row = interval.first_row,
            .last_row = interval.last_row,
            .first_time = interval.first_time,
            .last_time = interval.last_time,
            .peak = interval.peak,
            .signals = {first, first + std::min(interval.signal_count, kNamed)},
            .signal_count = static_cast<std::size_t>(interval.signal_count)};
  }

  void close() {
    if (closed_.size() < kMaxAlarms) {
      closed_.push_back(named(open_));
    } else if (auto weakest = std::ranges::min_element(closed_, {}, &Interval::peak);
               weakest->peak < open_.peak) {
      *weakest = named(open_);
    }
    open_ = {};
    std::ranges::fill(peaks_, 0);
  }

  Alarm::Kind kind_;
  /// Its first row is 0 when no alarm is going on.
  Interval open_;
  /// Each signal's highest score in the open interval.
  std::vector<double> peaks_;
  std::vector<Interval> closed_;
  std::int64_t count_ = 0;
  std::int64_t excess_ = 0;
};

Options SurpriseOptions::options() {
  return {
      {"reference", &reference, {.low = 50, .high = 1e9}, "the first rows, which count as normal"},
      {"reference_memory",
       &reference_memory,
       {.low = 0, .high = 1e9},
       "the rows over which the reference follows a signal that is not in alarm; 0 freezes it"},
      {"alarm_limit",
       &alarm_limit,
       {.low = 1, .high = 1e3},
       "the standard deviations that raise an alarm"},
  };
}

std::string_view to_string(Alarm::Kind kind) {
  return kind == Alarm::Kind::changed ? "changed just now" : "unlike the reference period";
}

std::string name_signals(const Alarm& alarm, std::span<const std::string> names) {
  std::string text;
  for (std::size_t i = 0; i < alarm.signals.size(); ++i) {
    if (alarm.signals[i] >= names.size()) {
      throw InputError(
          fmt::format("there are {} names; signal {} has none", names.size(), alarm.signals[i]));
    }
    if (i > 0) text += i + 1 == alarm.signal_count ? " and " : ", ";
    text += names[alarm.signals[i]];
  }
  if (alarm.signal_count > alarm.signals.size()) {
    text += fmt::format(" and {} more", alarm.signal_count - alarm.signals.size());
  }
  return text;
}

Surprise::Surprise(std::size_t signals, const SurpriseOptions& options)
    : options_(options), watches_(signals), scores_(signals) {
  check_options("surprise", options_.options());
  restart();
}

Surprise::Surprise(Surprise&&) noexcept = default;
Surprise& Surprise::operator=(Surprise&&) noexcept = default;
Surprise::~Surprise() = default;

void Surprise::add(std::span<const double> values, const Moment& moment, bool learning) {
  if (values.size() != watches_.size()) {
    throw InputError(fmt::format("the row has {} numbers; it must have one for each of {} signals",
                                 values.size(), watches_.size()));
  }
  ++rows_;
  highest_ = {};
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (moment.cut) watches_[i].cut();
    scores_[i] = watches_[i].add(values[i], options_, learning);
    highest_.changed = std::max(highest_.changed, scores_[i].changed);
    highest_.unlike = std::max(highest_.unlike, scores_[i].unlike);
  }
  intervals_.front().add(scores_, highest_.changed, rows_, moment);
  intervals_.back().add(scores_, highest_.unlike, rows_, moment);
  if (stale_row_ == 0 && stale()) stale_row_ = rows_;
}

std::vector<Alarm> Surprise::alarms() const {
  std::vector<Alarm> alarms;
  for (const Intervals& intervals : intervals_) intervals.append_to(alarms);
  std::ranges::sort(alarms, {},
                    [](const Alarm& alarm) { return std::pair(alarm.first_row, alarm.kind); });
  return alarms;
}

std::int64_t Surprise::alarm_count() const {
  return intervals_.front().count() + intervals_.back().count();
}

bool Surprise::stale() const {
  constexpr int kLeastRows = 1000;
  return intervals_.back().excess() > std::max(kLeastRows, options_.reference);
}

std::vector<std::string> Surprise::warnings(std::span<const std::string> names) const {
  std::vector<std::string> warnings;
  const std::vector<Alarm> listed = alarms();
  if (stale_row_ > 0) {
    const auto last = std::find_if(listed.rbegin(), listed.rend(), [&](const Alarm& alarm) {
      return alarm.kind == Alarm::Kind::unlike && alarm.first_row <= stale_row_;
    });
    warnings.push_back(fmt::format(
        "the reference period had gone stale by row {}: most rows were unlike it{}. Either a fault "
        "lasted, or the first {} rows do not show all that is normal; if so, give a longer "
        "reference",
        stale_row_, last == listed.rend() ? "" : ", in " + name_signals(*last, names),
        options_.reference));
  }
  const auto complete = [&](const Watch& watch) { return watch.has_reference(options_); };
  if (!watches_.empty() && std::ranges::none_of(watches_, complete)) {
    warnings.push_back(
        fmt::format("nothing is compared with the reference period yet, since it takes {} rows",
                    options_.reference));
  }
  if (alarm_count() > std::ssize(listed)) {
    warnings.push_back(fmt::format("of {} alarms, only the {} strongest are listed", alarm_count(),
                                   listed.size()));
  }
  return warnings;
}

void Surprise::restart() {
  rows_ = stale_row_ = 0;
  highest_ = {};
  std::ranges::fill(scores_, highest_);
  for (Watch& watch : watches_) watch.cut();
  intervals_.clear();
  intervals_.emplace_back(Alarm::Kind::changed, watches_.size());
  intervals_.emplace_back(Alarm::Kind::unlike, watches_.size());
}

void Surprise::save(Checkpoint& checkpoint, const std::string& prefix) const {
  SurpriseOptions options = options_;
  checkpoint.put_text(prefix + "options", format_options(options.options()));
  checkpoint.put_integer(prefix + "rows", rows_);
  checkpoint.put_integer(prefix + "stale_row", stale_row_);
  logs::Archive archive;
  std::size_t count = watches_.size();
  archive.bounded(count, count, count);
  for (Watch watch : watches_) archive(watch);
  for (Intervals intervals : intervals_) archive(intervals);
  archive.put(checkpoint, prefix + "signals");
}

void Surprise::restore(const Checkpoint& checkpoint, const std::string& prefix) {
  SurpriseOptions options;
  try {
    parse_options("surprise", options.options(), checkpoint.text(prefix + "options"));
  } catch (const InputError& error) {
    checkpoint.refuse(prefix + "options", fmt::format("is not usable: {}", error.what()));
  }
  logs::Archive archive(checkpoint, prefix + "signals");
  std::size_t count = watches_.size();
  archive.bounded(count, count, count);
  Surprise saved(count, options);
  for (Watch& watch : saved.watches_) archive(watch);
  for (Intervals& intervals : saved.intervals_) archive(intervals);
  saved.rows_ = checkpoint.integer(prefix + "rows", 0, std::int64_t{1} << 53);
  saved.stale_row_ = checkpoint.integer(prefix + "stale_row", 0, saved.rows_);
  *this = std::move(saved);
}

}  // namespace erelong
