#include "erelong/logs/reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <utility>

#include "erelong/base/error.h"
#include "logs/choices.h"
#include "logs/encoding.h"
#include "logs/reader_state.h"

namespace erelong {

using logs::Cells;
using logs::Column;
using logs::Decimal;
using logs::Line;
using logs::ReaderState;

namespace {

/// Runs `work`, and puts the log's name before the message of an InputError that lacks it.
template <class Work>
auto naming_errors(const std::string& name, Work work) {
  try {
    return work();
  } catch (const CheckpointError&) {
    throw;
  } catch (const InputError& error) {
    const std::string_view message = error.what();
    if (message.starts_with(name)) throw;
    throw InputError(fmt::format("{}: {}", name, message));
  }
}

logs::Lines open_lines(LogSource source, const std::string& encoding) {
  return logs::Lines(encoding.empty() ? std::move(source)
                                      : logs::decoded(std::move(source), encoding));
}

enum class Overlap : std::int8_t { guess = -1, skip, learn };

Overlap checked_overlap(LogOptions options) {
  check_options("", options.options());
  static constexpr std::array<std::string_view, 2> kChoices{"skip", "learn"};
  return static_cast<Overlap>(logs::choose("--overlap", options.overlap, kChoices));
}

void refuse_other_layout(LogOptions given, LogOptions saved) {
  const Options wanted = given.options();
  const Options kept = saved.options();
  LogOptions defaults;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const std::string value = to_string(wanted[i]);
    if (wanted[i].name == "encoding" || wanted[i].name == "overlap" ||
        value == to_string(defaults.options()[i]) || value == to_string(kept[i])) {
      continue;
    }
    throw InputError(fmt::format(
        R"({} is "{}", but a resumed run reads as the saved one did; leave it out or start anew)",
        wanted[i].name, value));
  }
}

}  // namespace

class LogReader::Engine {
 public:
  Engine(logs::Lines lines, ReaderState state)
      : lines_(std::move(lines)), state_(std::move(state)), row_test_(state_.row_test()) {
    for (std::size_t column = 0; column < state_.columns.size(); ++column) {
      if (!state_.columns[column].has_place()) continue;
      places_.push_back(column);
      signal_names_.push_back(state_.columns[column].info().name);
    }
    values_.resize(state_.columns.size());
    signals_.resize(places_.size());
    row_.cells = values_;
    row_.signals = signals_;
  }

  void hold(std::vector<Line> lines) {
    held_.assign(std::make_move_iterator(lines.begin()), std::make_move_iterator(lines.end()));
  }

  /// Passes over the header of a log that is read on, and over the rows that were read before.
  void resume(Overlap overlap) {
    skip_preamble();
    if (overlap == Overlap::learn || state_.rows == 0 || !next_row_line()) return;
    const bool asked = overlap == Overlap::skip;
    if (is_row(state_.first_line) && (asked || state_.clock.columns().exists())) {
      skip_by_count();
    } else if (asked || state_.clock.has_covered(cells_, state_.layout.decimal)) {
      skip_by_time();
    } else {
      held_.push_front({row_.line, std::string(text_)});
    }
  }

  const LogRow* next() {
    if (!next_row_line()) return nullptr;
    logs::Layout& layout = state_.layout;
    if (is_summary()) {
      summaries_.add(row_.line, cells_.front());
      std::ranges::fill(cells_, std::string_view());
    }
    screen_width();
    if (layout.decimal == Decimal::unknown || layout.points_may_group) settle_decimal();
    state_.clock.tick(cells_, layout.decimal, row_);
    for (std::size_t column = 0; column < values_.size(); ++column) {
      values_[column] =
          state_.columns[column].read(cells_[column], layout.decimal, state_.missing, row_.line);
    }
    for (std::size_t place = 0; place < places_.size(); ++place) {
      const std::size_t column = places_[place];
      const bool is_signal = state_.columns[column].role() == Role::signal;
      signals_[place] = is_signal ? values_[column] : logs::kMissing;
    }
    if (state_.rows++ == 0) state_.first_line = text_;
    state_.last_line = text_;
    if (lines_.lacks_ending(row_.line)) unended_.add(row_.line);
    return &row_;
  }

  [[nodiscard]] std::vector<std::string> notes() const {
    std::vector<std::string> notes;
    if (skipped_ > 0) notes.push_back(fmt::format("skipped {} rows already learned", skipped_));
    repeats_.report(notes, "repeated header lines and comments", "they are skipped");
    summaries_.report(notes, "rows of totals", "they are read as missing");
    short_rows_.report(notes, "rows with too few cells", "the rest are read as missing");
    long_rows_.report(notes, "rows with too many cells", "the last are ignored");
    shifted_rows_.report(notes, "rows with too many or too few cells to tell which is which",
                         "their signals are read as missing");
    unended_.report(notes, "rows with no line ending",
                    "it is read as whole, though the log may still be being written");
    grown_.report(notes, "rows that were learned before they were whole",
                  "the answers may differ a little from those of one run");
    state_.clock.report(notes);
    for (const Column& column : state_.columns) column.report(notes);
    return notes;
  }

  [[nodiscard]] const std::string& name() const { return lines_.name(); }
  [[nodiscard]] std::int64_t skipped() const { return skipped_; }
  [[nodiscard]] const ReaderState& state() const { return state_; }
  [[nodiscard]] const std::vector<std::string>& signal_names() const { return signal_names_; }

 private:
  /// Moves to the next line, and cuts it into a cell for each column.
  bool next_line() {
    if (held_.empty()) {
      const std::optional<std::string_view> line = lines_.next();
      if (!line) return false;
      text_ = *line;
      row_.line = lines_.number();
    } else {
      current_ = std::move(held_.front());
      held_.pop_front();
      text_ = current_.text;
      row_.line = current_.number;
    }
    logs::split(text_, state_.layout.separator, cells_);
    width_ = std::max(logs::filled_width(cells_), std::min(cells_.size(), values_.size()));
    cells_.resize(std::max(cells_.size(), values_.size()));
    return true;
  }

  bool next_row_line() {
    while (next_line()) {
      if (!is_repeat()) return true;
      repeats_.add(row_.line);
    }
    return false;
  }

  /// Whether the line holds the row of a saved one, even if its numbers were written anew.
  [[nodiscard]] bool is_row(const std::string& saved) const {
    Cells cells = logs::split(saved, state_.layout.separator);
    cells.resize(cells_.size());
    const Decimal decimal = state_.layout.decimal;
    return std::ranges::equal(cells, cells_, [&](std::string_view before, std::string_view now) {
      return before == now ||
             logs::parse_number(before, decimal) == logs::parse_number(now, decimal);
    });
  }

  void skip_by_count() {
    for (skipped_ = 1; skipped_ < state_.rows; ++skipped_) {
      if (!next_row_line()) return;
    }
    if (is_row(state_.last_line)) return;
    // The last line may have been read while it was still being written.
    if (!text_.starts_with(state_.last_line)) {
      throw InputError(fmt::format(
          "it starts like the log that was learned, but line {} differs; if it is another log, "
          "give --overlap learn",
          row_.line));
    }
    grown_.add(row_.line);
  }

  /// Skips up to the last row learned, or else up to two rows running that lie past it in time.
  void skip_by_time() {
    std::optional<Line> later;
    do {
      const bool is_last = is_row(state_.last_line);
      if (is_last || !(state_.clock.ahead(cells_, state_.layout.decimal) > 0)) {
        skipped_ += later ? 2 : 1;
        later.reset();
        if (is_last) return;
      } else if (later || skipped_ == 0) {
        held_.push_front({row_.line, std::string(text_)});
        break;
      } else {
        later = Line{row_.line, std::string(text_)};
      }
    } while (next_row_line());
    if (later) held_.push_front(std::move(*later));
  }

  [[nodiscard]] bool is_known_preamble() const {
    const logs::Layout& layout = state_.layout;
    return text_ == layout.header ||
           std::ranges::find(layout.preamble, text_) != layout.preamble.end();
  }

  /// Whether the line is a comment, or one from above the data again.
  [[nodiscard]] bool is_repeat() const {
    if (is_known_preamble()) return true;
    const std::string_view probe = cells_[places_.front()];
    const bool numeric = !probe.empty() && (logs::is_digit(probe.front()) || probe.front() == '-');
    if ((numeric && !text_.starts_with('#')) || row_test_.may_be_row(cells_)) return false;
    if (text_.starts_with("# ") || cells_.front() == "TOA5") return true;
    return !state_.layout.header.empty() &&
           state_.is_header({row_.line, std::string(text_)}, state_.looks_like_header(cells_));
  }

  /// Whether the row is a spreadsheet's line of totals, whose numbers are no readings.
  [[nodiscard]] bool is_summary() const {
    const std::string_view first = cells_.front();
    const Role role = state_.columns.front().role();
    return !first.empty() && logs::is_letter(first.front()) && role != Role::category &&
           logs::is_among(first, "total totals sum mean average avg min minimum max maximum");
  }

  void skip_preamble() {
    std::vector<Line> above;
    std::size_t bytes = 0;
    bool has_header = false;
    bool has_row = false;
    while (above.size() < logs::kMaxPreambleLines && bytes < logs::kMaxSampleBytes && next_line()) {
      has_row = !is_known_preamble() && row_test_.may_be_row(cells_);
      if (has_row) break;
      above.push_back({row_.line, std::string(text_)});
      bytes += text_.size();
      has_header = has_header || text_ == state_.layout.header ||
                   (!is_known_preamble() && state_.is_header(above.back(), false));
    }
    if (!has_header) {
      for (const Line& line : above) {
        const std::size_t width = logs::split(line.text, state_.layout.separator).size();
        const bool must_be = !has_row || width >= std::min(width_, values_.size());
        has_header = has_header || state_.is_header(line, must_be);
      }
      if (has_row && above.empty() && width_ != values_.size()) {
        throw InputError(fmt::format("line {} has {} cells, but the log that was learned had {}",
                                     row_.line, width_, values_.size()));
      }
    }
    // With no header, these lines stood in the middle of the log, and are read as they were there.
    if (!has_header) hold(std::move(above));
    if (has_row) held_.push_back({row_.line, std::string(text_)});
  }

  /// Counts a row of another width. Where its cells may have shifted, only a leading time is kept.
  void screen_width() {
    if (width_ == values_.size()) return;
    if (state_.can_place(cells_, width_)) {
      (width_ < values_.size() ? short_rows_ : long_rows_).add(row_.line);
      return;
    }
    shifted_rows_.add(row_.line);
    auto cell = cells_.begin();
    for (const Column& column : state_.columns) {
      if (column.role() != Role::clock && column.role() != Role::counter) break;
      ++cell;
    }
    std::fill(cell, cells_.end(), std::string_view());
  }

  void settle_decimal() {
    logs::DecimalEvidence evidence;
    for (std::size_t column = 0; column < values_.size(); ++column) {
      const Column& known = state_.columns[column];
      if (known.has_place() || known.role() == Role::clock) evidence.add(cells_[column], row_.line);
    }
    if (state_.layout.points_may_group) {
      state_.layout.check_points(evidence, row_.line);
    } else {
      state_.layout.take_decimal(evidence);
    }
  }

  logs::Lines lines_;
  ReaderState state_;
  logs::RowTest row_test_;
  /// The column of each signal.
  std::vector<std::size_t> places_;
  std::vector<std::string> signal_names_;
  /// Lines that were read ahead of their turn.
  std::deque<Line> held_;

  Line current_;
  std::string_view text_;
  Cells cells_;
  /// The cells that the line had, not counting empty ones past the last column.
  std::size_t width_ = 0;
  std::vector<double> values_;
  std::vector<double> signals_;
  LogRow row_;

  std::int64_t skipped_ = 0;
  logs::Tally unended_;
  logs::Tally grown_;
  logs::Tally repeats_;
  logs::Tally summaries_;
  logs::Tally short_rows_;
  logs::Tally long_rows_;
  logs::Tally shifted_rows_;
};

LogReader::LogReader(LogSource source, const LogOptions& options) {
  checked_overlap(options);
  logs::Lines lines = open_lines(std::move(source), options.encoding);
  naming_errors(std::string(lines.name()), [&] {
    logs::Sample sample = logs::settle(lines, options);
    engine_ = std::make_unique<Engine>(std::move(lines), ReaderState(sample, options));
    engine_->hold(std::move(sample.lines));
  });
}

LogReader::LogReader(LogSource source, const Checkpoint& checkpoint, const std::string& prefix,
                     const LogOptions& options) {
  const Overlap overlap = checked_overlap(options);
  ReaderState state(checkpoint, prefix);
  refuse_other_layout(options, state.options);
  if (!options.encoding.empty()) state.options.encoding = options.encoding;
  logs::Lines lines = open_lines(std::move(source), state.options.encoding);
  engine_ = std::make_unique<Engine>(std::move(lines), std::move(state));
  naming_errors(engine_->name(), [&] { engine_->resume(overlap); });
}

LogReader::LogReader(LogReader&&) noexcept = default;
LogReader& LogReader::operator=(LogReader&&) noexcept = default;
LogReader::~LogReader() = default;

const LogRow* LogReader::next() {
  return naming_errors(engine_->name(), [&] { return engine_->next(); });
}

std::vector<LogColumn> LogReader::columns() const {
  std::vector<LogColumn> columns;
  for (const Column& column : engine_->state().columns) columns.push_back(column.info());
  return columns;
}

const std::vector<std::string>& LogReader::signal_names() const { return engine_->signal_names(); }

LogDescription LogReader::describe() const { return engine_->state().describe(); }

std::vector<std::string> LogReader::notes() const { return engine_->notes(); }

std::int64_t LogReader::skipped() const { return engine_->skipped(); }

bool LogReader::is_in(const Checkpoint& checkpoint, const std::string& prefix) {
  const auto entry = checkpoint.tensors().lower_bound(prefix);
  return entry != checkpoint.tensors().end() && entry->first.starts_with(prefix);
}

void LogReader::save(Checkpoint& checkpoint, const std::string& prefix) const {
  engine_->state().save(checkpoint, prefix);
}

LogDescription LogReader::describe(const Checkpoint& checkpoint, const std::string& prefix) {
  return ReaderState(checkpoint, prefix).describe();
}

}  // namespace erelong
