#include "logs/choices.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

#include "erelong/base/error.h"
#include "logs/cells.h"

namespace erelong::logs {

int choose(std::string_view flag, const std::string& text,
           std::span<const std::string_view> choices) {
  if (text.empty()) return -1;
  const auto found = std::ranges::find(choices, text);
  if (found == choices.end()) {
    throw InputError(
        fmt::format(R"({} is "{}"; it must be one of {})", flag, text, fmt::join(choices, ", ")));
  }
  return static_cast<int>(found - choices.begin());
}

std::vector<std::size_t> match_columns(std::string_view flag, const std::string& list,
                                       const std::vector<std::string>& names) {
  std::vector<std::size_t> matches;
  for (const std::string& item : split_list(list)) {
    // A name such as "a[0]" means itself before it means a pattern.
    const bool exact = std::ranges::find(names, item) != names.end();
    const std::size_t before = matches.size();
    for (std::size_t column = 0; column < names.size(); ++column) {
      if (exact ? names[column] == item : fnmatch(item.c_str(), names[column].c_str(), 0) == 0) {
        matches.push_back(column);
      }
    }
    if (matches.size() == before) {
      throw InputError(
          fmt::format(R"({}: there is no column "{}"; {})", flag, item, suggest(item, names)));
    }
  }
  return matches;
}

}  // namespace erelong::logs
