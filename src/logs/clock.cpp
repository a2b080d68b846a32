#include "logs/clock.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "erelong/base/error.h"
#include "logs/choices.h"

namespace erelong::logs {
namespace {

/// A gap is longer than this many usual steps.
constexpr double kGapSteps = 10;
/// The usual step is an average over about this many rows, so a new rate is soon no gap.
constexpr double kUsualRows = 16;
/// Pauses between bursts lie within this many rows of each other, and this factor in length.
constexpr std::int64_t kBurstRows = 64;
constexpr double kPauseFactor = 4;
/// So many such pauses are gaps, and the later ones are usual.
constexpr std::int64_t kPausesThatCut = 2;

bool differ(const Readings& times) {
  return std::ranges::any_of(times, [&](double time) {
    return time != times.front() && !(std::isnan(time) && std::isnan(times.front()));
  });
}

/// The steps under one order that are not 0, sorted. Rows that `lags` passes are left out.
template <class Test>
std::vector<double> sorted_steps(std::span<const Readings> times, std::size_t order, Test lags) {
  std::vector<double> steps;
  double last = kMissing;
  for (const Readings& row : times) {
    if (std::isnan(row[order]) || row[order] == last || lags(row[order] - last)) continue;
    if (!std::isnan(last)) steps.push_back(row[order] - last);
    last = row[order];
  }
  std::ranges::sort(steps);
  return steps;
}

std::vector<double> sorted_steps(std::span<const Readings> times, std::size_t order) {
  return sorted_steps(times, order, [](double) { return false; });
}

std::span<const double> forward_part(const std::vector<double>& steps) {
  return {std::ranges::upper_bound(steps, 0.0), steps.end()};
}

double median_forward(const std::vector<double>& steps) {
  const std::span<const double> forward = forward_part(steps);
  return forward.empty() ? kMissing : forward[(forward.size() - 1) / 2];
}

bool run_backwards(const std::vector<double>& steps) {
  const std::size_t forward = forward_part(steps).size();
  return steps.size() - forward > 2 * (forward + 1) &&
         std::accumulate(steps.begin(), steps.end(), 0.0) < 0;
}

}  // namespace

std::string warning_of_cuts(std::int64_t cuts, std::int64_t rows) {
  constexpr std::int64_t kFewCuts = 5;
  constexpr std::int64_t kShortStretch = 20;
  if (cuts <= kFewCuts || cuts * kShortStretch < rows) return "";
  return fmt::format(
      "the clock jumps or steps back at {} of {} rows, so little can be learned; give a longer "
      "--gap, sort the rows by time, or give --clock none",
      cuts, rows);
}

bool Clock::Track::is_jitter(double step) const {
  // A whole period stays a step back however it rounds, and so does another date.
  return step < 0 && -step < 0.99 * std::min(period, kSecondsInDay);
}

bool Clock::Track::is_like_last_pause(double step) const {
  return rows_since_pause < kBurstRows && step < kPauseFactor * pause &&
         pause < kPauseFactor * step;
}

void Clock::Track::advance(double time, Step kind) {
  const double step = time - last;
  ++rows_since_pause;
  if (is_jitter(step)) return;
  if (kind == Step::back) pauses = 0;
  if (step > kGapSteps * usual) {
    pauses = is_like_last_pause(step) ? pauses + 1 : 1;
    pause = step;
    rows_since_pause = 0;
  }
  if (step > 0) {
    if (std::isnan(usual)) period = usual = step;
    usual += (std::min(step, kGapSteps * usual) - usual) / kUsualRows;
  }
  if (kind == Step::even && std::isnan(first)) first = last;
  // After a jump it takes a second row to confirm the time: this is the median of three.
  reached = kind == Step::even
                ? time
                : std::max(std::min(reached, last), std::min(std::max(reached, last), time));
  last = time;
}

Clock::Clock(const Sample& sample, const LogOptions& options)
    : columns_(sample, options), gap_(options.gap.value_or(kMissing)) {
  const int order = choose("--date-order", options.date_order, kDateOrders);
  for (std::size_t i = 0; i < tracks_.size(); ++i) {
    tracks_[i].live = order < 0 || static_cast<std::size_t>(order) == i;
    tracks_[i].period = tracks_[i].usual = options.period.value_or(kMissing);
  }
  if (!columns_.exists()) return;
  std::vector<Readings> times;
  for (const Cells& row : sample.rows) {
    times.push_back(columns_.read(row, sample.layout.decimal));
    order_matters_ = order_matters_ || differ(times.back());
  }
  rule_out_orders(times);
  if (run_backwards(sorted_steps(times, likeliest_order()))) {
    throw InputError(fmt::format(
        "the newest row comes first: the clock runs backwards from {} on line {}. Reverse the "
        "rows, or give --clock none to learn them in this order",
        excerpt(columns_.text(sample.rows.front())), sample.lines.front().number));
  }
}

void Clock::rule_out_orders(std::span<const Readings> times) {
  // For each order, how many steps of each kind it sees, the worst kind first.
  std::array<std::array<int, 3>, kDateOrders.size()> faults{};
  std::optional<std::array<int, 3>> fewest;
  for (std::size_t order = 0; order < tracks_.size(); ++order) {
    Track& track = tracks_[order];
    if (!track.live) continue;
    for (const Readings& row : times) faults[order][0] += std::isnan(row[order]) ? 1 : 0;
    const std::vector<double> steps = sorted_steps(times, order);
    if (std::isnan(track.period)) {
      // A rough period tells jitter, which would lengthen the step after it.
      track.period = median_forward(steps);
      const auto lags = [&](double step) { return track.is_jitter(step); };
      track.period = track.usual = median_forward(sorted_steps(times, order, lags));
    }
    for (const double step : steps) {
      const Step kind = judge(track, step, order_matters_);
      if (kind != Step::even) ++faults[order][kind == Step::back ? 1 : 2];
    }
    fewest = std::min(fewest.value_or(faults[order]), faults[order]);
  }
  for (std::size_t order = 0; order < tracks_.size(); ++order) {
    tracks_[order].live = tracks_[order].live && faults[order] == fewest;
  }
}

Clock::Step Clock::judge(const Track& track, double step, bool orders_differ) const {
  if (step < 0) return track.is_jitter(step) ? Step::even : Step::back;
  // Days that are read as years run on evenly too.
  const bool by_years = orders_differ && step >= 365 * kSecondsInDay;
  const double longest = std::isnan(gap_) ? kGapSteps * track.usual : gap_;
  // Nights that are read as months recur too.
  const bool recurs = std::isnan(gap_) && track.pauses >= kPausesThatCut &&
                      track.is_like_last_pause(step) && !(orders_differ && step >= kSecondsInDay);
  return by_years || (step > longest && !recurs) ? Step::gap : Step::even;
}

std::size_t Clock::likeliest_order() const {
  return std::ranges::find(tracks_, true, &Track::live) - tracks_.begin();
}

Readings Clock::read(std::span<const std::string_view> cells, Decimal decimal) const {
  Readings times = columns_.read(cells, decimal);
  // A time of day belongs to the day that puts it nearest to the last one.
  if (const double last = likeliest().last;
      columns_.wraps() && last - times[0] > kSecondsInDay / 2) {
    times.fill(times[0] + kSecondsInDay * std::round((last - times[0]) / kSecondsInDay));
  }
  return times;
}

double Clock::ahead(std::span<const std::string_view> cells, Decimal decimal) const {
  if (!columns_.exists()) return kMissing;
  return read(cells, decimal)[likeliest_order()] - likeliest().reached;
}

bool Clock::has_covered(std::span<const std::string_view> cells, Decimal decimal) const {
  if (!columns_.has_dates()) return false;
  const Track& track = likeliest();
  const double time = read(cells, decimal)[likeliest_order()];
  return time >= track.first && time < track.reached &&
         judge(track, time - track.last, false) != Step::even;
}

void Clock::tick(std::span<const std::string_view> cells, Decimal decimal, LogRow& row) {
  row.elapsed = 0;
  row.cut = false;
  if (!columns_.exists()) {
    Track& track = tracks_[likeliest_order()];
    if (!std::isnan(track.last)) row.elapsed = period().value_or(1);
    row.time = track.last = std::isnan(track.last) ? 0 : track.last + row.elapsed;
    return;
  }

  ++ticks_;
  const Readings times = read(cells, decimal);
  const bool rivals = order_matters_ && std::ranges::count(tracks_, true, &Track::live) > 1;
  std::array<Step, kDateOrders.size()> kinds{};
  for (std::size_t order = 0; order < tracks_.size(); ++order) {
    const Track& track = tracks_[order];
    kinds[order] = track.live && !std::isnan(times[order])
                       ? judge(track, times[order] - track.last, rivals)
                       : Step::unread;
  }
  const std::size_t best = std::ranges::min_element(kinds) - kinds.begin();
  const Step kind = kinds[best];
  if (kind == Step::unread) {
    unread_.add(row.line, columns_.text(cells));
    row.time = likeliest().last;
    return;
  }

  const double elapsed = times[best] - tracks_[best].last;
  for (std::size_t order = best + 1; kind == Step::even && order < tracks_.size(); ++order) {
    // Different dates round differently, by far less than a day.
    if (kinds[order] == kind && std::abs(times[order] - tracks_[order].last - elapsed) > 1) {
      throw InputError(fmt::format(
          "line {}: dates such as {} can be read in two orders, which disagree on the time "
          "between rows; say which with --date-order {} or --date-order {}",
          row.line, excerpt(columns_.text(cells)), kDateOrders[best], kDateOrders[order]));
    }
  }
  for (std::size_t order = 0; order < tracks_.size(); ++order) {
    Track& track = tracks_[order];
    track.live = kinds[order] == kind;
    if (track.live) track.advance(times[order], kind);
  }
  row.time = tracks_[best].last;
  row.cut = kind != Step::even;
  if (row.cut) (kind == Step::gap ? gaps_ : steps_back_).add(row.line, columns_.text(cells));
  if (!row.cut && elapsed > 0) row.elapsed = elapsed;
}

std::optional<double> Clock::period() const {
  const double period = likeliest().period;
  return std::isnan(period) ? std::nullopt : std::optional(period);
}

std::string Clock::description() const {
  if (!order_matters_) return columns_.description();
  constexpr std::array<std::string_view, kDateOrders.size()> kFirsts{"day", "month", "year"};
  std::vector<std::string_view> firsts;
  for (std::size_t order = 0; order < tracks_.size(); ++order) {
    if (tracks_[order].live) firsts.push_back(kFirsts[order]);
  }
  return fmt::format("{}, {} first", columns_.description(), fmt::join(firsts, " or "));
}

void Clock::report(std::vector<std::string>& notes) const {
  for (const std::string& note :
       {columns_.doubt(), warning_of_cuts(gaps_.count + steps_back_.count, ticks_)}) {
    if (!note.empty()) notes.push_back(note);
  }
  gaps_.report(notes, "gaps in the clock", "nothing is learned across them (--gap)");
  steps_back_.report(notes, "steps back in the clock", "nothing is learned across them");
  unread_.report(notes, "times that could not be read", "their rows are kept");
}

void Clock::transfer(Archive& archive, std::size_t width) {
  columns_.transfer(archive, width);
  for (Track& track : tracks_) {
    archive(track.live, track.first, track.reached, track.last, track.period, track.usual,
            track.pause, track.rows_since_pause, track.pauses);
  }
  archive(gap_, order_matters_);
  Archive::expect(likeliest_order() < tracks_.size());
}

}  // namespace erelong::logs
