#include "erelong/logs/log_options.h"

namespace erelong {

Options LogOptions::options() {
  constexpr Range kLine{.low = 1, .high = 1e9};
  return {
      {"encoding", &encoding, {}, "the text's encoding, such as latin1 or utf-16; else UTF-8"},
      {"separator", &separator, {}, "comma, semicolon, tab, blanks, or any one character"},
      {"decimal", &decimal, {}, "the decimal mark: point or comma"},
      {"header", &header, {}, "the line that names the columns, or none"},
      {"names", &names, {}, "names for the columns, in place of the header's"},
      {"first_row", &first_row, kLine, "the line where the data starts"},
      {"settle_rows", &settle_rows, {.low = 1, .high = 1000}, "the rows that settle the layout"},
      {"clock", &clock, {}, "the column or columns that hold the time, or none"},
      {"time_unit", &time_unit, {}, "the unit of a numeric clock: ns, us, ms, s, min, h or d"},
      {"time_format", &time_format, {}, "how times are written, such as '%Y-%j %H:%M'"},
      {"date_order", &date_order, {}, "how to read 03/04/05: dmy, mdy or ymd"},
      {"period", &period, kPositive, "the usual seconds between rows"},
      {"gap", &gap, kPositive, "a step of more seconds than this cuts the stream"},
      {"missing", &missing, {}, "the numbers and words that mean no value, or none"},
      {"exclude", &exclude, {}, "columns to leave out; * and ? match any text"},
      {"keep", &keep, {}, "columns to read as signals, whatever they look like"},
      {"categories", &categories, {}, "columns to read as labels"},
      {"overlap", &overlap, {}, "on resuming, rows no later than the last learned: skip or learn"},
  };
}

}  // namespace erelong
