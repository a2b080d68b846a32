#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "logs/cells.h"

// Headers, and what a column's name says about it.

namespace erelong::logs {

/// The cells of a header above rows of `width` cells. Where blanks separate, names such as
/// "Time (s)" are kept whole if that gives the right number.
Cells header_cells(std::string_view line, char separator, std::size_t width);

/// The same, for a line known to be the header: above rows with blanks, commas may part its names.
Cells header_names(std::string_view line, char separator, std::size_t width);

/// Gives each empty name one by its place, and each repeated name a number.
void make_distinct(std::vector<std::string>& names);

bool is_time_name(std::string_view name);
/// Whether a name's first word is a small t, which may be a time or a temperature.
bool is_bare_t(std::string_view name);
/// Whether a name such as "response time" tells how long something took.
bool is_duration_name(std::string_view name);
bool is_counter_name(std::string_view name);
bool is_unit(std::string_view cell);

}  // namespace erelong::logs
