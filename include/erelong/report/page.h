#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "erelong/report/recorder.h"

namespace erelong::report {

/// A line of the table of questions. NaN means that there is no figure.
struct Question {
  std::string name;
  /// The signal that it is charted with.
  std::optional<std::size_t> signal{};
  /// Whether the answer is in that signal's units, so that the two can share an axis.
  bool in_signal_units = true;
  std::int64_t rows = 0;
  double error = kNone;
  /// The error over that of persistence, and over that of the moving averages.
  double ratio = kNone;
  double baseline_ratio = kNone;
  double coverage = kNone;
  /// What the answer rests on, or why there is none.
  std::string evidence{};
};

struct Alarm {
  /// "Unlike the reference period", or else "changed just now".
  bool lasting = false;
  /// The last row is included. Times are NaN without a clock.
  std::int64_t first_row = 0;
  std::int64_t last_row = 0;
  double first_time = kNone;
  double last_time = kNone;
  double peak = 0;
  /// The strongest of the signals in alarm, and how many there were in all.
  std::vector<std::size_t> signals{};
  std::size_t signal_count = 0;
};

/// A line about how the log was read, such as "Separator" and "semicolon".
struct Fact {
  std::string label;
  std::string text;
};

/// All that a page says beside its charts. Any bytes may stand in a text, and are shown as text.
struct Contents {
  std::string title{};
  /// The number that the first recorded row goes by.
  std::int64_t first_row = 1;
  /// Whether times are seconds since 1970.
  bool dated = false;
  std::vector<std::string> warnings{};
  std::vector<Fact> facts{};
  /// One for each signal and each question that the recorder was made for.
  std::vector<std::string> signals{};
  std::vector<Question> questions{};
  std::vector<Alarm> alarms{};
};

inline constexpr std::size_t kMaxPageBytes = 5'000'000;

/// One HTML page that needs no other file and no network, of less than kMaxPageBytes. Where texts
/// or lists must be cut short for that, it says so. Throws InputError when `contents` does not
/// match the recorder.
std::string page(const Contents& contents, const Recorder& recorder);

}  // namespace erelong::report
