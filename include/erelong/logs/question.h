#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "erelong/gvf/gvf.h"
#include "erelong/logs/horizon.h"

namespace erelong {

/// What the rows of a stream hold: a number for each signal, and then a label for each category.
/// A column that may yet turn out to be either is in both lists.
struct Columns {
  std::vector<std::string> signals;
  std::vector<std::string> categories{};
  /// Whether rows come with the time elapsed, which a horizon in time units needs.
  bool clock = false;

  bool operator==(const Columns&) const = default;
};

/// What a user asks: words such as `avg "Motor*" over 2s, 30s` (docs/asking.md), or a raw GVF.
struct Ask {
  /// A `called` that is not empty does the same as writing `called: ` before the words.
  Ask(std::string_view text, std::string_view called = {});
  Ask(const std::string& text) : words(text) {}
  Ask(const char* text) : words(text) {}
  /// Its Signals read the columns by name.
  Ask(const Gvf& gvf);

  /// `avg * over` these horizons.
  static Ask every_average(const std::vector<Horizon>& horizons);

  std::string words;

  bool operator==(const Ask&) const = default;
};

/// One number to predict. Words with a pattern or a list of horizons stand for several.
struct Question {
  enum class Kind : std::uint8_t { average, total, time_until, chance, raw };

  Kind kind = Kind::average;
  /// Words that ask just this.
  std::string words{};
  /// What is averaged or totalled, or the event. It is 0 for a raw question.
  Signal subject{};
  /// The subject as it stands in the name.
  std::string subject_name{};
  /// The subject's place among the signals, when it is just one of them.
  std::optional<int> signal{};
  /// The event after `before`.
  std::optional<Signal> rival{};
  std::optional<Horizon> horizon{};
  /// The columns after `given`.
  std::optional<std::vector<std::string>> given{};
  /// The same question for the engine; its name is that of the answer. It reads the channels NAME
  /// and NAME_next of a signal, COLUMN=LABEL of a category, and `elapsed`. Its policy is the
  /// condition after `if`.
  Gvf gvf{};

  [[nodiscard]] const std::string& name() const { return gvf.name; }
};

/// "avg", "total", "time until", "chance" or "raw".
std::string_view to_string(Question::Kind kind);

/// The questions that the words stand for, in order, each once. Throws InputError with the place of
/// the fault, what was expected, and near names.
std::vector<Question> parse_questions(const std::vector<Ask>& asks, const Columns& columns);

}  // namespace erelong
