#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace erelong::logs {

/// The separator that stands for any run of spaces and tabs.
inline constexpr char kBlanks = ' ';

using Cells = std::vector<std::string_view>;

/// Cuts a line into cells, trimmed and without their outer quotes. Stray separators of another
/// kind at its end are dropped. It stops one cell past the limit on columns.
void split(std::string_view line, char separator, Cells& cells);
Cells split(std::string_view line, char separator);

/// The number of cells up to the last that is not empty.
std::size_t filled_width(std::span<const std::string_view> cells);

/// A cell as a name or label: doubled quotes made single, and control characters made blanks.
std::string cell_text(std::string_view cell);

/// The items of a comma-separated option.
std::vector<std::string> split_list(std::string_view list);

}  // namespace erelong::logs
