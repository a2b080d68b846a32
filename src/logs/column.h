#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "erelong/logs/reader.h"
#include "logs/archive.h"
#include "logs/clock_columns.h"
#include "logs/layout.h"
#include "logs/missing_codes.h"
#include "logs/text.h"

namespace erelong::logs {

/// Whether a word, or a limit such as "<0.5", stands where a sensor or a spreadsheet failed to give
/// a number.
bool is_complaint(std::string_view cell);

/// Turns one column's cells into numbers, and changes its role as things turn up.
class Column {
 public:
  Column() = default;
  /// Takes its role from the sample, unless `role` gives one.
  Column(const Sample& sample, std::size_t index, const MissingRule& missing,
         std::optional<Role> role);

  /// A signal's value or a label's index; else NaN.
  double read(std::string_view cell, Decimal decimal, const MissingRule& missing,
              std::int64_t line);

  [[nodiscard]] const LogColumn& info() const { return info_; }
  [[nodiscard]] Role role() const { return info_.role; }
  /// Whether it has a place among a row's signals.
  [[nodiscard]] bool has_place() const { return has_place_; }
  /// Whether its cells are numbers or times, so that a word there is out of place.
  [[nodiscard]] bool holds_values() const;
  /// Why it is not a signal; empty for a signal and for the clock.
  [[nodiscard]] std::string reason() const;
  void report(std::vector<std::string>& notes) const;

  void transfer(Archive& archive);

 private:
  double screen(double number, std::string_view cell, const MissingRule& missing,
                std::int64_t line);
  double read_label(std::string_view cell, std::int64_t line);
  void become(Role role, std::int64_t line);

  LogColumn info_;
  bool has_place_ = false;
  /// A signal in which True, on and yes are 1, and their opposites 0.
  bool is_switch_ = false;
  /// Numbers that turn up later in a category are worth a note, unless it had some from the start.
  bool has_numeric_labels_ = false;
  /// A ramp's step, and its last value.
  double step_ = 0;
  double last_ = kMissing;
  CodeJudge judge_;
  /// The labels as the log spells them.
  std::vector<std::string> spellings_;

  std::int64_t changed_on_line_ = 0;
  Tally bad_;
  Tally codes_;
  Tally kept_codes_;
  Tally unused_;
};

/// A Column for each name of the sample. Throws InputError for options that name no column.
std::vector<Column> make_columns(const Sample& sample, const ClockColumns& clock,
                                 const MissingRule& missing, const LogOptions& options);

}  // namespace erelong::logs
