#include "erelong/report/page.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <string_view>

#include "erelong/base/error.h"
#include "erelong/base/version.h"
#include "page_text.h"
#include "report/tracks.h"

namespace erelong::report {
namespace {

constexpr std::size_t kMaxListed = 1000;
constexpr std::size_t kMaxNamed = 5;

/// Writes the contents as JSON that is safe inside a script element.
class ContentsWriter {
 public:
  /// Texts are cut to `text_limit` bytes, and the figures that go with them are not.
  ContentsWriter(const Recorder& recorder, std::size_t text_limit)
      : recorder_(recorder), text_limit_(text_limit) {}

  [[nodiscard]] std::string write(const Contents& contents) const {
    const auto quote = [&](const std::string& text) { return quoted(text); };
    const auto write_fact = [&](const Fact& fact) {
      return fmt::format("[{},{}]", quoted(fact.label), quoted(fact.text));
    };
    return fmt::format(
        R"({{"version":"{}","title":{},"firstRow":{},"dated":{},"rows":{},"rowsPerPoint":{},)"
        R"("points":{},"warnings":{},"facts":{},"signals":{},"questions":{},"alarms":{}}})",
        version(), quoted(contents.title), contents.first_row, contents.dated, recorder_.rows(),
        recorder_.rows_per_point(), recorder_.points().size(),
        list(contents.warnings, kMaxListed, quote), list(contents.facts, kMaxListed, write_fact),
        list(contents.signals, recorder_.signals(), quote),
        list(contents.questions, recorder_.questions(),
             [&](const Question& question) { return write_question(question); }),
        list(contents.alarms, kMaxListed, write_alarm));
  }

 private:
  /// The first items, and how many there were.
  template <class Item, class Write>
  static std::string list(const std::vector<Item>& items, std::size_t most, const Write& write) {
    std::string text = fmt::format(R"({{"count":{},"items":[)", items.size());
    for (std::size_t i = 0; i < std::min(most, items.size()); ++i) {
      if (i > 0) text += ',';
      text += write(items[i]);
    }
    return text + "]}";
  }

  static std::string number(double value, int digits) {
    return std::isfinite(value) ? fmt::format("{:.{}g}", value, digits) : "null";
  }

  static std::string write_alarm(const Alarm& alarm) {
    return fmt::format(
        "[{:d},{},{},{},{},{},{},{}]", alarm.lasting, alarm.first_row, alarm.last_row,
        number(alarm.first_time, 15), number(alarm.last_time, 15), number(alarm.peak, 3),
        alarm.signal_count,
        list(alarm.signals, kMaxNamed, [](std::size_t signal) { return std::to_string(signal); }));
  }

  [[nodiscard]] std::string write_question(const Question& question) const {
    const bool charted = question.signal && *question.signal < recorder_.signals();
    return fmt::format("[{},{},{:d},{},{},{},{},{},{}]", quoted(question.name),
                       charted ? std::to_string(*question.signal) : "null",
                       question.in_signal_units, question.rows, number(question.error, 3),
                       number(question.ratio, 3), number(question.baseline_ratio, 3),
                       number(question.coverage, 3), quoted(question.evidence));
  }

  [[nodiscard]] std::string quoted(const std::string& text) const {
    std::string shown = text;
    if (text.size() > text_limit_) {
      // The end of a name often tells it from its neighbours.
      const auto inside_letter = [&](std::size_t at) {
        return at < text.size() && (static_cast<unsigned char>(text[at]) & 0xC0) == 0x80;
      };
      std::size_t head = text_limit_ / 2;
      std::size_t tail = text.size() - head;
      while (head > 0 && inside_letter(head)) --head;
      while (inside_letter(tail)) ++tail;
      shown = text.substr(0, head) + "…" + text.substr(tail);
    }
    std::string safe;
    for (const char letter :
         nlohmann::json(shown).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)) {
      // Without this sign, no text can end the script element or start a comment in it.
      if (letter == '<') {
        safe += "\\u003c";
      } else {
        safe += letter;
      }
    }
    return safe;
  }

  const Recorder& recorder_;
  std::size_t text_limit_;
};

}  // namespace

std::string page(const Contents& contents, const Recorder& recorder) {
  if (std::min(contents.signals.size(), Recorder::kMaxSignals) != recorder.signals() ||
      std::min(contents.questions.size(), Recorder::kMaxQuestions) != recorder.questions()) {
    throw InputError(
        fmt::format("the report describes {} signals and {} questions, but {} and {} were recorded",
                    contents.signals.size(), contents.questions.size(), recorder.signals(),
                    recorder.questions()));
  }
  const std::string tracks = encode_tracks(recorder);
  const std::size_t room =
      kMaxPageBytes - tracks.size() - kPageStart.size() - kPageMiddle.size() - kPageEnd.size();
  // With empty texts the longest lists take 1.1 MB, which always fits.
  std::size_t text_limit = 2000;
  std::string json = ContentsWriter(recorder, text_limit).write(contents);
  while (json.size() >= room && text_limit > 0) {
    text_limit /= 2;
    json = ContentsWriter(recorder, text_limit).write(contents);
  }
  return fmt::format("{}{}{}{}{}", kPageStart, json, kPageMiddle, tracks, kPageEnd);
}

}  // namespace erelong::report
