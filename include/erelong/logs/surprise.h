#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "erelong/base/checkpoint.h"
#include "erelong/base/options.h"
#include "erelong/logs/horizon.h"

namespace erelong {

struct SurpriseOptions {
  int reference = 400;
  int reference_memory = 3000;
  double alarm_limit = 6;

  Options options();
};

/// Each score is in units of its limit: from 1 up, it is an alarm. It is 0 while it cannot be told.
struct SurpriseScores {
  /// "Changed just now": a move far larger than this signal has lately made.
  double changed = 0;
  /// "Unlike the reference period": a level or a roughness far from that of the first rows.
  double unlike = 0;
};

/// A stretch of rows in which one of the two scores was in alarm, with only short breaks.
struct Alarm {
  enum class Kind : std::uint8_t { changed, unlike };

  Kind kind = Kind::changed;
  /// Rows count from 1, and the last is included. Times are those of the rows' moments.
  std::int64_t first_row = 0;
  std::int64_t last_row = 0;
  double first_time = 0;
  double last_time = 0;
  /// The highest score.
  double peak = 0;
  /// Up to five of the signals in alarm, highest score first, and how many there were in all.
  std::vector<std::size_t> signals{};
  std::size_t signal_count = 0;
};

/// "changed just now" or "unlike the reference period".
std::string_view to_string(Alarm::Kind kind);
/// The alarm's signals in words, such as "Flow, Pressure and 3 more". `names` has one a signal.
std::string name_signals(const Alarm& alarm, std::span<const std::string> names);

/// Watches every signal for sudden changes and for lasting ones (docs/trust.md).
///
/// Nothing looks ahead, memory is bounded, and a row allocates nothing and costs the same for each
/// signal.
class Surprise {
 public:
  /// Past this many alarms of a kind, those with the lowest peaks are only counted.
  static constexpr std::size_t kMaxAlarms = 500;

  /// Throws InputError.
  explicit Surprise(std::size_t signals = 0, const SurpriseOptions& options = {});
  Surprise(Surprise&&) noexcept;
  Surprise& operator=(Surprise&&) noexcept;
  ~Surprise();

  /// Takes a row as it was read, with NaN for a missing value. Without `learning`, a complete
  /// reference stays as it is. Throws InputError unless there is one value for each signal.
  void add(std::span<const double> values, const Moment& moment, bool learning = true);

  /// The last row's scores: the highest of any signal, and each signal's own.
  [[nodiscard]] SurpriseScores scores() const { return highest_; }
  [[nodiscard]] std::span<const SurpriseScores> signal_scores() const { return scores_; }

  /// In the order of their first rows, with any that is still going on.
  [[nodiscard]] std::vector<Alarm> alarms() const;
  /// How many there have been, listed or not.
  [[nodiscard]] std::int64_t alarm_count() const;
  /// Whether most rows have been unlike the reference for so long that it says little any more.
  [[nodiscard]] bool stale() const;
  /// Sentences for the user: that the reference went stale or is not yet complete, and that the
  /// list of alarms is not whole. `names` has one for each signal.
  [[nodiscard]] std::vector<std::string> warnings(std::span<const std::string> names) const;

  /// The number of the last row.
  [[nodiscard]] std::int64_t rows() const { return rows_; }
  [[nodiscard]] const SurpriseOptions& options() const { return options_; }
  /// Forgets the recent rows and the alarms, for another stream. The reference stays.
  void restart();

  void save(Checkpoint& checkpoint, const std::string& prefix) const;
  /// Takes on what was saved by a Surprise of as many signals, with its options. Throws
  /// CheckpointError.
  void restore(const Checkpoint& checkpoint, const std::string& prefix);

 private:
  struct Watch;
  class Intervals;

  SurpriseOptions options_;
  std::int64_t rows_ = 0;
  /// Where the reference was first stale, or 0.
  std::int64_t stale_row_ = 0;
  std::vector<Watch> watches_;
  /// One for each kind of alarm.
  std::vector<Intervals> intervals_;
  std::vector<SurpriseScores> scores_;
  SurpriseScores highest_;
};

}  // namespace erelong
