#include "logs/asking/inquiry.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "erelong/base/error.h"
#include "logs/numbers.h"
#include "logs/text.h"

namespace erelong::asking {

using Kind = Question::Kind;
using logs::kMissing;

Inquiry::Inquiry(const Question& question, std::optional<Series::Reading> plain,
                 const Channels& channels, const Series& series, Rows& rows)
    : name_(question.name()),
      kind_(question.kind),
      plain_(plain),
      condition_lags_(
          looks_at_next(question.gvf.policy.value_or(1)) ||
          std::ranges::count(channels_in(question.gvf.policy.value_or(1)), channels.elapsed()) > 0),
      situation_(question, channels, series),
      formula_(question.gvf, extras(question), channels, rows),
      // The mean amount in the rows under a condition says why they are, not what would follow.
      cascade_(situation_.lengths(), plain_.has_value()),
      witness_(question),
      lowest_(kind_ == Kind::time_until || kind_ == Kind::chance ? 0 : kMissing),
      highest_(kind_ == Kind::time_until ? question.horizon->length / question.horizon->unit()
               : kind_ == Kind::chance   ? 1
                                         : kMissing),
      first_amount_(kMissing) {
  const std::vector<std::string> actions = channels_in(question.gvf.policy.value_or(1));
  amount_is_action_ = std::ranges::any_of(
      channels_in(question.subject),
      [&](const std::string& name) { return std::ranges::count(actions, name) > 0; });
  for (const std::string& name : channels_in(question.gvf)) {
    const std::optional<Source> source = channels.find(name);
    if (source && source->label) labels_.push_back(*source);
  }
}

std::vector<Signal> Inquiry::extras(const Question& question) const {
  const bool has_event = kind_ == Kind::time_until || kind_ == Kind::chance;
  std::vector<Signal> signals{has_event ? question.subject : 0, question.rival.value_or(0),
                              condition_lags_ ? 1 : question.gvf.policy.value_or(1)};
  signals.insert(signals.end(), situation_.margins().begin(), situation_.margins().end());
  return signals;
}

void Inquiry::evaluate(const Rows& rows) {
  formula_.evaluate(rows);
  if (formula_.policy() > 0 && formula_.policy() < 1) {
    throw InputError(fmt::format(
        "the policy of {} is {}; a log does not say how likely its actions were, so it must be 0 "
        "or 1",
        logs::excerpt(name_), formula_.policy()));
  }
}

Cascade::Outlook Inquiry::follow_amount(const Series& series, const logs::Averages& averages,
                                        bool holds, Lesson& lesson, Forecast& forecast) {
  const Forecast plain = series.forecast(*plain_, averages);
  const double amount = plain_->scale * averages.cleaned(plain_->series);
  if (!std::isnan(plain.persistence)) reach_.add(amount);
  if (std::isnan(first_amount_)) first_amount_ = amount;
  // A wild value is learned from as the last sound one.
  if (!std::isnan(lesson.cumulant)) lesson.cumulant = (1 - plain.continuation) * amount;
  forecast.cumulant = plain.cumulant;
  forecast.persistence = plain.persistence;
  forecast.baseline = plain.prediction;
  return {amount_is_action_ ? first_amount_ : amount, reach_.lowest(), reach_.highest(),
          holds && !condition_lags_ ? plain.prediction : kMissing};
}

Forecast Inquiry::step(const Rows& rows, const Series& series, const logs::Averages& averages,
                       bool learning) {
  const std::span<const double> extras = formula_.extras();
  const bool settled = extras[event] == 1 || extras[rival] == 1;
  const bool holds = (condition_lags_ ? formula_.policy() : extras[condition]) == 1;
  Lesson lesson{.cumulant = formula_.cumulant(), .continuation = formula_.continuation()};
  Forecast forecast{.cumulant = lesson.cumulant, .continuation = lesson.continuation};
  const Cascade::Outlook outlook = plain_ ? follow_amount(series, averages, holds, lesson, forecast)
                                          : Cascade::Outlook{0, lowest_, highest_, kMissing};
  const bool known = !std::isnan(outlook.anchor + extras[event] + extras[rival]);
  const bool open = known && !settled;
  forecast.cut = !std::exchange(open_before_, open) || formula_.policy() != 1 ||
                 !std::isfinite(lesson.cumulant + lesson.continuation + outlook.anchor);
  lesson.counts = learning && rows.follows() && !forecast.cut;
  if (learning && rows.follows()) witness_.see_policy(formula_.policy());
  if (lesson.counts) {
    witness_.see_lesson(lesson.continuation, extras[event] == 1, extras[rival] == 1);
  } else if (learning && settled && !settled_before_ && formula_.policy() != 0) {
    witness_.see_lost_episode();
  }
  settled_before_ = settled;

  const std::span<const float> features =
      situation_.step(extras.subspan(margins), averages, rows.moment(), learning && open && holds);
  const double answer = cascade_.step(lesson, features, outlook);
  if (!plain_) forecast.persistence = forecast.baseline = cascade_.base_rate();
  forecast.lowest = std::fmax(outlook.lowest, forecast.lowest);
  forecast.highest = std::fmin(outlook.highest, forecast.highest);
  if (settled) {
    forecast.prediction = kind_ == Kind::chance && extras[event] == 1 ? 1 : 0;
    forecast.lowest = forecast.highest = forecast.prediction;
    forecast.persistence = forecast.baseline = forecast.prediction;
  } else if (known && witness_.answers(holds, situation_.familiar())) {
    forecast.prediction = answer;
  } else {
    forecast.persistence = forecast.baseline = kMissing;
    forecast.cut = true;
  }
  return forecast;
}

Evidence Inquiry::evidence(const Channels& channels, const Rows& rows) const {
  Evidence evidence = witness_.evidence();
  for (const Source& source : labels_) {
    const std::vector<std::string> seen = rows.labels_seen(source.column);
    if (witness_.suffices() || std::ranges::count(seen, *source.label) > 0) continue;
    evidence.declined +=
        fmt::format("; {} has never been {}; {}", logs::excerpt(channels.names()[source.column]),
                    logs::excerpt(*source.label), suggest(*source.label, seen));
  }
  return evidence;
}

void Inquiry::transfer(logs::Archive& archive) {
  archive(situation_, cascade_, witness_, reach_, first_amount_, open_before_, settled_before_);
}

}  // namespace erelong::asking
