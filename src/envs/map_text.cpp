#include "envs/map_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "erelong/base/error.h"

namespace erelong {

Matrix<char> read_map(std::string_view text) {
  Matrix<char> cells;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (cells.rows++ == 0) cells.columns = line.size();
    if (line.size() != cells.columns || line.find_first_not_of("#.SGH") != std::string_view::npos) {
      throw InputError(fmt::format("line {} is not {} cells of #.SGH", cells.rows, cells.columns));
    }
    cells.data.insert(cells.data.end(), line.begin(), line.end());
  }
  return cells;
}

}  // namespace erelong
