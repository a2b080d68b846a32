#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "logs/lines.h"

namespace erelong::logs {

enum class CellKind : std::uint8_t {
  missing,
  value,  ///< a number with either decimal mark, a date or a time
  word,
};

CellKind kind_of(std::string_view cell);

/// Tells a data row from a title, a header or a row of units, by what it holds in the columns
/// where the table has values.
class RowTest {
 public:
  RowTest() = default;
  explicit RowTest(std::vector<bool> value_columns) : value_columns_(std::move(value_columns)) {}

  /// Values outnumber words, or nothing but missing values stands there.
  [[nodiscard]] bool is_row(std::span<const std::string_view> cells) const;
  /// The laxer test for a line under the header: a row with bad cells is still a row.
  [[nodiscard]] bool may_be_row(std::span<const std::string_view> cells) const;

 private:
  struct Counts {
    int values = 0;
    int words = 0;
    std::string_view first;
  };
  [[nodiscard]] Counts count(std::span<const std::string_view> cells) const;

  std::vector<bool> value_columns_;
};

/// Where the table lies among the first lines of a log, under one separator.
struct TableShape {
  char separator = ',';
  /// Indexes into the lines.
  std::optional<std::size_t> header;
  std::size_t first_row = 0;
  /// The usual number of cells in a row, and the most up to the last that is not empty.
  std::size_t width = 0;
  std::size_t filled_width = 0;
  /// Pairs such as "Rate,100", which may be a logger's settings above the real table.
  bool like_settings = false;
  /// Larger for a separator that explains the lines better.
  double fit = 0;
};

/// What the options say about the shape.
struct ShapeHints {
  std::optional<char> separator;
  /// A line's number; 0 for no header.
  std::optional<std::int64_t> header;
  std::optional<std::int64_t> first_row;
};

/// The shape under the separator that fits best; nothing when no line has a value.
std::optional<TableShape> find_table(std::span<const Line> lines, const ShapeHints& hints);

}  // namespace erelong::logs
