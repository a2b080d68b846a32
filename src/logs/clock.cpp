#include "logs/clock.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "erelong/base/error.h"
#include "logs/choices.h"

namespace erelong::logs {
namespace {

/// A gap is longer than this many usual steps.
constexpr double kGapSteps = 10;
/// The usual step is an average over about this many rows, so a new rate is soon no gap.
constexpr double kUsualRows = 16;

bool differ(const Readings& times) {
  return std::ranges::any_of(times, [&](double time) {
    return time != times.front() && !(std::isnan(time) && std::isnan(times.front()));
  });
}

}  // namespace

Clock::Clock(const Sample& sample, const LogOptions& options)
    : columns_(sample, options), gap_(options.gap.value_or(kMissing)) {
  const int order = choose("--date-order", options.date_order, kDateOrders);
  for (std::size_t i = 0; i < tracks_.size(); ++i) {
    tracks_[i].live = order < 0 || static_cast<std::size_t>(order) == i;
    tracks_[i].period = tracks_[i].usual = options.period.value_or(kMissing);
  }
  if (columns_.exists()) rule_out_orders(sample);
}

void Clock::rule_out_orders(const Sample& sample) {
  std::vector<Readings> times;
  for (const Cells& row : sample.rows) {
    times.push_back(columns_.read(row, sample.layout.decimal));
    order_matters_ = order_matters_ || differ(times.back());
  }
  // For each order, how many steps of each kind it sees, the worst kind first.
  std::array<std::array<int, 3>, kDateOrders.size()> faults{};
  std::optional<std::array<int, 3>> fewest;
  for (std::size_t order = 0; order < tracks_.size(); ++order) {
    Track& track = tracks_[order];
    if (!track.live) continue;
    std::vector<double> steps;
    double last = kMissing;
    for (const Readings& row : times) {
      if (std::isnan(row[order])) {
        ++faults[order][0];
        continue;
      }
      if (!std::isnan(last) && row[order] != last) steps.push_back(row[order] - last);
      last = row[order];
    }
    std::ranges::sort(steps);
    const std::span<const double> forward(std::ranges::upper_bound(steps, 0.0), steps.end());
    if (std::isnan(track.period) && !forward.empty()) {
      track.period = track.usual = forward[(forward.size() - 1) / 2];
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
  if (step < 0) return Step::back;
  // Days that are read as years run on evenly too.
  const bool by_years = orders_differ && step >= 365 * kSecondsInDay;
  const double longest = std::isnan(gap_) ? kGapSteps * track.usual : gap_;
  return by_years || step > longest ? Step::gap : Step::even;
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
  return read(cells, decimal)[likeliest_order()] - likeliest().last;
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
    if (!track.live) continue;
    if (const double step = times[order] - track.last; step > 0) {
      if (std::isnan(track.usual)) track.period = track.usual = step;
      track.usual += (std::min(step, kGapSteps * track.usual) - track.usual) / kUsualRows;
    }
    if (std::isnan(track.first)) track.first = times[order];
    track.last = times[order];
  }
  row.time = times[best];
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
  gaps_.report(notes, "gaps in the clock", "nothing is learned across them (--gap)");
  steps_back_.report(notes, "steps back in the clock", "nothing is learned across them");
  unread_.report(notes, "times that could not be read", "their rows are kept");
}

void Clock::transfer(Archive& archive, std::size_t width) {
  columns_.transfer(archive, width);
  for (Track& track : tracks_) {
    archive(track.live, track.first, track.last, track.period, track.usual);
  }
  archive(gap_, order_matters_);
  Archive::expect(likeliest_order() < tracks_.size());
}

}  // namespace erelong::logs
