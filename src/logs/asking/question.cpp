#include "erelong/logs/question.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

#include "erelong/base/error.h"
#include "gvf/node.h"
#include "logs/asking/compile.h"
#include "logs/asking/phrases.h"
#include "logs/horizon_units.h"

namespace erelong {
namespace asking {
namespace {

using Kind = Question::Kind;

constexpr std::size_t kMaxTextBytes = 100'000;
constexpr std::size_t kMaxQuestions = 200'000;
constexpr std::size_t kMaxGiven = 32;

/// What a question is about: an amount, or an event and perhaps its rival.
struct Topic {
  Phrase subject;
  std::optional<Phrase> rival{};
};

/// Reads one Ask.
class Sentence {
 public:
  Sentence(std::string_view text, const Channels& channels)
      : words_(text), phrases_(words_, channels), channels_(channels), bytes_(text.size()) {
    if (text.size() > kMaxTextBytes) {
      words_.fail(fmt::format("it is longer than {} bytes", kMaxTextBytes));
    }
  }

  std::vector<Question> read() {
    name_ = words_.take_label();
    read_kind();
    if (kind_ == Kind::raw) return {read_raw()};
    read_topics();
    read_horizons();
    if (words_.takes_word("if")) policy_ = phrases_.policy();
    const std::size_t start = words_.place();
    if (words_.takes_word("given")) read_given();
    if (given_ && !policy_ && kind_ <= Kind::total) {
      words_.fail_at(start, "given is for events and for questions with if");
    }
    if (!words_.ended())
      words_.fail(policy_ || given_ ? "expected the end" : "expected if or the end");
    std::vector<Question> questions;
    for (const Topic& topic : topics_) {
      for (const std::optional<Horizon>& horizon : horizons_) {
        questions.push_back(question(topic, horizon));
      }
    }
    return questions;
  }

 private:
  /// Each question keeps its own words, so long ones count as several.
  void check_size(std::size_t questions) {
    constexpr std::size_t kUsualBytes = 500;
    const std::size_t most = kMaxQuestions / (1 + bytes_ / kUsualBytes);
    if (questions > most) words_.fail_at(0, fmt::format("it stands for over {} questions", most));
  }

  void read_kind() {
    if (words_.takes_word("avg average mean")) {
      kind_ = Kind::average;
    } else if (words_.takes_word("total")) {
      kind_ = Kind::total;
    } else if (words_.takes_word("time")) {
      if (!words_.takes_word("until")) words_.fail("expected until");
      kind_ = Kind::time_until;
    } else if (words_.takes_word("chance")) {
      kind_ = Kind::chance;
    } else if (words_.takes_word("cumulant")) {
      kind_ = Kind::raw;
    } else {
      const std::array<std::string, 5> starts{"avg", "total", "time until", "chance", "cumulant"};
      words_.fail("expected the kind of question; " + suggest(words_.word(), starts));
    }
  }

  void read_topics() {
    do {
      phrases_.for_each_match([&] {
        const std::size_t start = words_.place();
        Topic topic{kind_ <= Kind::total ? phrases_.amount() : phrases_.condition()};
        if (channels_in(topic.subject.signal).empty()) words_.fail_at(start, "it reads no column");
        if (kind_ == Kind::chance && words_.takes_word("before"))
          topic.rival = phrases_.condition();
        topics_.push_back(std::move(topic));
        check_size(topics_.size());
      });
    } while (kind_ <= Kind::total && words_.takes(","));
  }

  void read_horizons() {
    if (!words_.takes_word(kind_ <= Kind::total ? "over" : "within")) {
      if (topics_.front().rival) return void(horizons_.emplace_back());
      words_.fail(kind_ <= Kind::total ? "expected over and a horizon, such as over 16"
                  : kind_ == Kind::chance
                      ? "expected before and a condition, or within and a horizon"
                      : "expected within and a horizon, such as within 100");
    }
    do {
      horizons_.emplace_back(read_horizon());
      check_size(topics_.size() * horizons_.size());
    } while (words_.takes(","));
  }

  Horizon read_horizon() {
    const std::size_t start = words_.place();
    std::string text(words_.take_run());
    if (text.empty()) words_.fail("expected a horizon, such as 16 or 2s");
    const std::string_view unit = words_.word();
    if (logs::seconds_in(unit) || logs::counts_rows(unit)) {
      words_.takes(unit);
      text.append(" ").append(unit);
    }
    Horizon horizon;
    try {
      horizon = parse_horizon(text);
    } catch (const InputError& error) {
      words_.fail_at(start, error.what());
    }
    if (horizon.timed && !channels_.columns().clock) {
      words_.fail_at(start,
                     "a time needs a clock, and the log has none; give the seconds between rows "
                     "with --period, name the time's column with --clock, or count rows");
    }
    return horizon;
  }

  void read_given() {
    const std::size_t start = words_.place();
    given_.emplace();
    do {
      phrases_.for_each_match([&] { given_->push_back(phrases_.column()); });
      if (given_->size() > kMaxGiven) {
        words_.fail_at(start, fmt::format("at most {} columns may be given", kMaxGiven));
      }
    } while (words_.takes(","));
  }

  Question read_raw() {
    Question raw{.kind = Kind::raw};
    Gvf& gvf = raw.gvf;
    const std::size_t start = words_.place();
    gvf.cumulant = words_.take_signal();
    if (!words_.takes(",") || !words_.takes_word("continuation")) {
      words_.fail("expected a comma and then continuation");
    }
    gvf.continuation = words_.take_signal();
    while (words_.takes(",")) {
      if (!gvf.policy && words_.takes_word("policy")) {
        gvf.policy = words_.take_signal();
      } else if (words_.takes_word("given")) {
        read_given();
      } else {
        words_.fail("expected policy or given; a log has no action values");
      }
    }
    if (!words_.ended()) words_.fail("expected the end");
    try {
      check_raw(gvf, channels_);
    } catch (const InputError& error) {
      words_.fail_at(start, error.what());
    }
    raw.given = given_;
    raw.words = to_string(gvf).substr(std::string_view(": ").size()) + given_words(",");
    gvf.name = name_.empty() ? "gvf" : name_;
    return raw;
  }

  [[nodiscard]] std::string given_words(std::string_view lead) const {
    std::string text;
    for (const std::string& column : given_.value_or(std::vector<std::string>{})) {
      text += (text.empty() ? fmt::format("{} given ", lead) : ", ") + spelled(column);
    }
    return text;
  }

  [[nodiscard]] Question question(const Topic& topic, const std::optional<Horizon>& horizon) const {
    const Signal::Node& subject = topic.subject.signal.node();
    Question result{.kind = kind_,
                    .words = fmt::format("{} {}", to_string(kind_), topic.subject.words),
                    .subject = topic.subject.signal,
                    .subject_name = topic.subject.name,
                    .signal = channels_.find_signal(subject.name),
                    .horizon = horizon,
                    .given = given_};
    if (topic.rival) {
      result.rival = topic.rival->signal;
      result.words += " before " + topic.rival->words;
    }
    if (horizon) result.words += (kind_ <= Kind::total ? " over " : " within ") + horizon->label;
    if (policy_) {
      result.gvf.policy = policy_->signal;
      result.words += " if " + policy_->words;
    }
    result.words += given_words("");
    result.gvf.name = name_of(result, topic);
    compile(result, channels_);
    return result;
  }

  [[nodiscard]] std::string name_of(const Question& asked, const Topic& topic) const {
    const std::string at = asked.horizon ? "@" + asked.horizon->label : "";
    if (!name_.empty()) {
      return name_ + (topics_.size() > 1 ? "." + topic.subject.name : "") +
             (horizons_.size() > 1 ? at : "");
    }
    const std::string about =
        topic.subject.name + (topic.rival ? " before " + topic.rival->name : "");
    const std::string stem =
        kind_ == Kind::average && asked.signal
            ? about
            : fmt::format("{}({})", kind_ == Kind::time_until ? "until" : to_string(kind_), about);
    return stem + at + (policy_ ? " if " + policy_->name : "");
  }

  Words words_;
  Phrases phrases_;
  const Channels& channels_;
  std::size_t bytes_;

  std::string name_;
  Kind kind_ = Kind::average;
  std::vector<Topic> topics_;
  std::vector<std::optional<Horizon>> horizons_;
  std::optional<Phrase> policy_;
  std::optional<std::vector<std::string>> given_;
};

}  // namespace
}  // namespace asking

Ask::Ask(std::string_view text, std::string_view called)
    : words(called.empty() ? std::string(text)
                           : fmt::format("{}: {}", asking::spelled(std::string(called)), text)) {}

Ask::Ask(const Gvf& gvf)
    : words(asking::spelled(gvf.name) + to_string(gvf).substr(gvf.name.size())) {}

Ask Ask::every_average(const std::vector<Horizon>& horizons) {
  return "avg * over " + to_string(horizons);
}

std::string_view to_string(Question::Kind kind) {
  constexpr std::array<std::string_view, 5> kNames{"avg", "total", "time until", "chance", "raw"};
  return kNames[static_cast<std::size_t>(kind)];
}

std::vector<Question> parse_questions(const std::vector<Ask>& asks, const Columns& columns) {
  const asking::Channels channels(columns);
  std::vector<Question> questions;
  std::unordered_map<std::string, std::size_t> places;
  for (const Ask& ask : asks) {
    for (Question& question : asking::Sentence(ask.words, channels).read()) {
      const auto [place, is_new] = places.try_emplace(question.name(), questions.size());
      if (is_new) {
        questions.push_back(std::move(question));
      } else if (const Question& other = questions[place->second]; other.words != question.words) {
        throw InputError(fmt::format(
            "the questions {} and {} are both named {}; write NAME: before one to rename it",
            logs::excerpt(other.words), logs::excerpt(question.words),
            logs::excerpt(other.name())));
      }
    }
    if (questions.size() > asking::kMaxQuestions) {
      throw InputError(
          fmt::format("there are over {} questions; ask fewer", asking::kMaxQuestions));
    }
  }
  if (questions.empty()) throw InputError("there is no question; ask one, such as avg * over 16");
  return questions;
}

}  // namespace erelong
