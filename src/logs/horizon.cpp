#include "erelong/logs/horizon.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "erelong/base/error.h"
#include "logs/cells.h"
#include "logs/horizon_units.h"
#include "logs/text.h"

namespace erelong {
namespace {

/// The number at the start of a horizon, and the unit after it. The number is 0 if there is none.
std::pair<double, std::string_view> split_horizon(std::string_view text) {
  double number = 0;
  const char* const end = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  return {number, logs::trim(text.substr(end - text.data()))};
}

}  // namespace

double Horizon::unit() const {
  return timed ? logs::seconds_in(split_horizon(label).second).value_or(1) : 1;
}

Horizon parse_horizon(std::string_view text) {
  text = logs::trim(text);
  const auto [number, unit] = split_horizon(text);
  if (const std::optional<double> seconds = logs::seconds_in(unit)) {
    const double length = number * *seconds;
    if (length >= Horizon::kMinSeconds && length <= Horizon::kMaxSeconds) {
      return {std::string(text), length, true};
    }
    throw InputError(fmt::format("{} is not a time from 1us to 30 years", logs::excerpt(text)));
  }
  if ((unit.empty() || logs::counts_rows(unit)) && number >= 1 && number <= Horizon::kMaxRows) {
    return {std::string(text), number};
  }
  throw InputError(fmt::format(
      "{} is neither a number of rows from 1 to {} nor a time in us, ms, s, min, h, d or w",
      logs::excerpt(text), Horizon::kMaxRows));
}

std::vector<Horizon> parse_horizons(std::string_view list) {
  constexpr std::size_t kMost = 100;
  const std::vector<std::string> labels = logs::split_list(list);
  if (labels.empty() || labels.size() > kMost) {
    throw InputError(fmt::format("horizons: give from 1 to {} of them, such as 4,16,64", kMost));
  }
  std::vector<Horizon> horizons;
  for (const std::string& label : labels) {
    try {
      horizons.push_back(parse_horizon(label));
    } catch (const InputError& error) {
      throw InputError(fmt::format("horizons: {}", error.what()));
    }
    const auto repeats = [&](const Horizon& other) { return other.same_as(horizons.back()); };
    if (std::ranges::count_if(horizons, repeats) > 1) {
      throw InputError(fmt::format("horizons: {} is given twice", label));
    }
  }
  return horizons;
}

std::string to_string(const std::vector<Horizon>& horizons) {
  std::string list;
  for (const Horizon& horizon : horizons) list += (list.empty() ? "" : ",") + horizon.label;
  return list;
}

}  // namespace erelong
