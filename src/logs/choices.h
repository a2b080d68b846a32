#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// Reads the text-valued options of LogOptions.

namespace erelong::logs {

/// The place of `text` among `choices`, or -1 when it is empty. Throws InputError otherwise.
int choose(std::string_view flag, const std::string& text,
           std::span<const std::string_view> choices);

/// The columns that a list of names and patterns matches, in the list's order. Throws InputError,
/// with near names, for an item that matches none.
std::vector<std::size_t> match_columns(std::string_view flag, const std::string& list,
                                       const std::vector<std::string>& names);

}  // namespace erelong::logs
