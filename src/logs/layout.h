#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "erelong/logs/log_options.h"
#include "logs/archive.h"
#include "logs/cells.h"
#include "logs/lines.h"
#include "logs/numbers.h"

namespace erelong::logs {

/// How a log's lines become cells.
struct Layout {
  char separator = ',';
  Decimal decimal = Decimal::unknown;
  /// The separator allows decimal commas, and every point seen could stand between thousands.
  bool points_may_group = false;
  /// Empty when there is none.
  std::string header;
  /// Where the names came from, in words.
  std::string header_origin;
  /// The lines above the data. They are skipped when they turn up again.
  std::vector<std::string> preamble;

  void take_decimal(const DecimalEvidence& evidence);
  /// While points may group, weighs a later row. Throws InputError when it has a decimal comma.
  void check_points(const DecimalEvidence& evidence, std::int64_t line);
  void transfer(Archive& archive);
};

/// The start of a log: its layout, and the rows that were read to settle it.
struct Sample {
  Layout layout;
  /// Distinct, and never empty.
  std::vector<std::string> names;
  std::vector<bool> named;
  /// The line under the header when it is not a row; else empty texts.
  std::vector<std::string> units;
  std::vector<Line> lines;
  /// The cells of `lines`, as many in each row as there are names.
  std::vector<Cells> rows;
};

/// Reads no more lines than it takes to settle the layout. Throws InputError.
Sample settle(Lines& lines, const LogOptions& options);

/// Bounds what may stand above the first row.
inline constexpr std::size_t kMaxPreambleLines = 1000;
inline constexpr std::size_t kMaxSampleBytes = std::size_t{128} << 20;

std::string separator_name(char separator);

}  // namespace erelong::logs
