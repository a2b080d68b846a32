#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "erelong/base/checkpoint.h"
#include "erelong/logs/log_options.h"
#include "erelong/logs/source.h"

namespace erelong {

/// What a column is used for. The first three have a place among a row's signals.
enum class Role : std::uint8_t {
  signal,
  empty,     ///< no value so far; its first makes it a signal or a category
  ramp,      ///< has only counted upwards so far; a signal from the row where it stops
  category,  ///< a few labels
  clock,
  counter,
  text,      ///< too many labels to be a category
  excluded,  ///< by the options
  unused,    ///< no name and no values
};

struct LogColumn {
  /// The header's text, trimmed. The third column is "c3" when it has none, and the second "a" is
  /// "a.1".
  std::string name;
  Role role = Role::signal;
  /// A category's labels, in the order in which they turned up.
  std::vector<std::string> labels{};
};

/// One data row. NaN means missing. The spans last until the next row is read.
struct LogRow {
  /// One number for each of `signal_names()`.
  std::span<const double> signals;
  /// One number for each of `columns()`: a signal's value, or the index of a category's label.
  std::span<const double> cells;
  /// The line of the file, from 1.
  std::int64_t line = 0;
  /// Seconds; since 1970 when the clock has dates. Without a clock, rows are one period apart.
  double time = 0;
  /// Seconds since the row before. It is 0 at the first row, after a cut and for an unread time.
  double elapsed = 0;
  /// The clock jumped or stepped back: this row does not follow on from the one before.
  bool cut = false;
};

/// How a log is being read, in words.
struct LogDescription {
  struct LeftOut {
    std::string column;
    std::string reason;
  };

  std::string separator;
  std::string decimal;
  std::string header;
  std::string clock;
  /// The usual seconds between the first rows.
  std::optional<double> period;
  /// The columns that are neither signals nor the clock.
  std::vector<LeftOut> left_out;
};

/// Reads a sensor log as its logger saved it, a row at a time, in bounded memory (docs/logs.md).
///
/// The constructor settles the layout from the header and the first twenty rows. After those,
/// `next` waits for one line only, and no row depends on a later one. A log that cannot be read,
/// or can be read in two ways, throws InputError with the option that mends it.
class LogReader {
 public:
  static constexpr std::size_t kMaxLineBytes = std::size_t{4} << 20;
  static constexpr std::size_t kMaxColumns = 20'000;
  static constexpr std::size_t kMaxLabels = 64;

  explicit LogReader(LogSource source, const LogOptions& options = {});
  /// Reads on from a saved reader. `source` is the rest of the log, with or without its header,
  /// or the whole log, whose rows read before are skipped. Only the options `encoding` and
  /// `overlap` may differ from the saved ones. Changed columns throw InputError, which names them.
  LogReader(LogSource source, const Checkpoint& checkpoint, const std::string& prefix,
            const LogOptions& options = {});
  LogReader(LogReader&&) noexcept;
  LogReader& operator=(LogReader&&) noexcept;
  ~LogReader();

  /// The next row, or null at the end. Allocates only when something new turns up, such as a label.
  const LogRow* next();

  /// Every column, with its role as of the last row.
  [[nodiscard]] std::vector<LogColumn> columns() const;
  /// The columns that are or may become signals. The list never changes.
  [[nodiscard]] const std::vector<std::string>& signal_names() const;

  [[nodiscard]] LogDescription describe() const;
  /// What has turned up in the rows so far: bad cells, missing-value codes, gaps and the like,
  /// each with its count and first line.
  [[nodiscard]] std::vector<std::string> notes() const;
  /// The rows that a resumed reader passed over, since they had been read before.
  [[nodiscard]] std::int64_t skipped() const;

  /// Saves the state after the last row that `next` gave.
  void save(Checkpoint& checkpoint, const std::string& prefix) const;
  /// Whether a reader was saved under this prefix.
  static bool is_in(const Checkpoint& checkpoint, const std::string& prefix);
  /// How the log of a saved reader was read.
  static LogDescription describe(const Checkpoint& checkpoint, const std::string& prefix);

 private:
  class Engine;
  std::unique_ptr<Engine> engine_;
};

}  // namespace erelong
