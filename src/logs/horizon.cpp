#include "erelong/logs/horizon.h"

#include <fmt/core.h>

#include <algorithm>

#include "erelong/base/error.h"
#include "logs/cells.h"
#include "logs/numbers.h"
#include "logs/text.h"

namespace erelong {

std::vector<Horizon> parse_horizons(std::string_view list) {
  constexpr std::size_t kMost = 100;
  std::vector<Horizon> horizons;
  for (const std::string& label : logs::split_list(list)) {
    const double rows = logs::parse_number(label, logs::Decimal::point);
    if (!(rows >= 1 && rows <= Horizon::kMaxRows) || !logs::is_digit(label.back()) ||
        label.find_first_of(", ") != std::string::npos) {
      throw InputError(fmt::format("horizons: {} is not a number of rows from 1 to {}",
                                   logs::excerpt(label), Horizon::kMaxRows));
    }
    if (std::ranges::count(horizons, rows, &Horizon::rows) > 0) {
      throw InputError(fmt::format("horizons: {} is given twice", label));
    }
    horizons.push_back({label, rows});
  }
  if (horizons.empty() || horizons.size() > kMost) {
    throw InputError(fmt::format("horizons: give from 1 to {} of them, such as 4,16,64", kMost));
  }
  return horizons;
}

std::string to_string(const std::vector<Horizon>& horizons) {
  std::string list;
  for (const Horizon& horizon : horizons) list += (list.empty() ? "" : ",") + horizon.label;
  return list;
}

}  // namespace erelong
