#include "logs/asking/witness.h"

#include <fmt/core.h>

#include <cmath>

namespace erelong::asking {
namespace {

std::string counted(std::int64_t count, std::string_view one, std::string_view ending = "s") {
  return fmt::format("{} {}{}", count, one, count == 1 ? "" : ending);
}

}  // namespace

Witness::Witness(const Question& question)
    : has_event_(question.kind == Question::Kind::time_until ||
                 question.kind == Question::Kind::chance),
      has_rival_(question.rival.has_value()),
      has_condition_(question.gvf.policy.has_value()) {}

void Witness::see_policy(double policy) {
  if (!has_condition_ || std::isnan(policy)) return;
  if (policy == 1 && !holding_) ++counts_.stretches;
  holding_ = policy == 1;
  ever_failed_ = ever_failed_ || !holding_;
}

void Witness::see_lesson(double continuation, bool event, bool rival_event) {
  ++counts_.rows;
  spanned_ += 1 - continuation;
  if (event) ++counts_.events;
  if (rival_event && !event) ++counts_.rival_events;
}

bool Witness::suffices() const {
  return counts_.rows >= kFewestRows && spanned_ >= kFewestEpisodes &&
         (!has_event_ || counts_.events + counts_.rival_events >= kFewestEpisodes);
}

bool Witness::answers(bool condition_holds, bool familiar) {
  if (!suffices()) return false;
  if (condition_holds) return true;
  if (counts_.stretches < kFewestStretches) return false;
  if (!familiar) ++unfamiliar_rows_;
  return familiar;
}

Evidence Witness::evidence() const {
  Evidence evidence = counts_;
  evidence.text = counts();
  evidence.declined = reason();
  return evidence;
}

std::string Witness::counts() const {
  std::string text;
  if (has_event_) text = counted(counts_.events + counts_.rival_events, "episode");
  if (has_rival_) text += fmt::format(" ({} with the event first)", counts_.events);
  text += (has_event_ ? " in " : "") + counted(counts_.rows, "row");
  if (has_condition_)
    text += " under the condition, in " + counted(counts_.stretches, "stretch", "es");
  return text;
}

std::string Witness::reason() const {
  if (has_condition_ && counts_.stretches == 0) return "the condition has never held";
  if (const std::int64_t episodes = counts_.events + counts_.rival_events;
      has_event_ && episodes < kFewestEpisodes) {
    const std::string lost =
        lost_episodes_ == 0
            ? ""
            : fmt::format(", but {} of those came after a start, a cut or a missing value",
                          lost_episodes_);
    return fmt::format("{} has come {}{}{}, and it takes {}",
                       has_rival_ ? "either event" : "the event",
                       counted(episodes + lost_episodes_, "time"),
                       has_condition_ ? " under the condition" : "", lost, kFewestEpisodes);
  }
  if (!suffices()) {
    return fmt::format("it takes {} rows{} that span {} horizons", kFewestRows,
                       has_condition_ ? " under the condition" : "", kFewestEpisodes);
  }
  if (ever_failed_ && counts_.stretches < kFewestStretches) {
    return fmt::format("where the condition does not hold, since it has begun {} and it takes {}",
                       counted(counts_.stretches, "time"), kFewestStretches);
  }
  if (unfamiliar_rows_ == 0) return "";
  return fmt::format("in {} unlike any in which the condition had held",
                     counted(unfamiliar_rows_, "row"));
}

void Witness::transfer(logs::Archive& archive) {
  archive(counts_.rows, counts_.events, counts_.rival_events, counts_.stretches, spanned_, holding_,
          ever_failed_, unfamiliar_rows_, lost_episodes_);
}

}  // namespace erelong::asking
