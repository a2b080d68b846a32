#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "erelong/logs/log_options.h"
#include "erelong/logs/reader.h"
#include "logs/clock.h"
#include "logs/column.h"
#include "logs/layout.h"
#include "logs/table_shape.h"

namespace erelong::logs {

/// All that a reader carries from one row to the next, and so all that it saves. It is the same
/// however the log was cut into files, which is why it holds no line numbers.
struct ReaderState {
  ReaderState(const Sample& sample, const LogOptions& given);
  ReaderState(const Checkpoint& checkpoint, const std::string& prefix);

  void save(Checkpoint& checkpoint, const std::string& prefix) const;
  [[nodiscard]] LogDescription describe() const;
  [[nodiscard]] RowTest row_test() const;

  /// Whether a line among the rows names columns: it is all text, and has the clock's name or a
  /// word of its own for each numeric column. `cells` has at least one for each column.
  [[nodiscard]] bool looks_like_header(const Cells& cells) const;
  /// Whether the numbers of a line that had `width` cells are sure to stand in their columns.
  [[nodiscard]] bool can_place(const Cells& cells, std::size_t width) const;

  /// Whether a line is the header, however it is spaced and quoted. Throws InputError when it
  /// names only some of the columns, or when `must_be` and it is not.
  [[nodiscard]] bool is_header(const Line& line, bool must_be) const;

  LogOptions options;
  Layout layout;
  Clock clock;
  MissingRule missing;
  std::vector<Column> columns;
  /// The rows given so far, and the first and last of them, by which a grown log is known.
  std::int64_t rows = 0;
  std::string first_line;
  std::string last_line;

 private:
  void transfer(Archive& archive);
};

}  // namespace erelong::logs
