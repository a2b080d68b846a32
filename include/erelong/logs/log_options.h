#pragma once

#include <optional>
#include <string>
#include <vector>

#include "erelong/base/options.h"

namespace erelong {

/// Overrides for what the reader works out by itself; docs/logs.md explains each. An empty text
/// leaves the choice to the reader. Lists are comma-separated, with awkward names in double quotes.
struct LogOptions {
  std::string encoding{};
  std::string separator{};
  std::string decimal{};
  std::string header{};
  std::string names{};
  std::optional<double> first_row{};
  std::optional<double> settle_rows{};
  std::string clock{};
  std::string time_unit{};
  std::string time_format{};
  std::string date_order{};
  std::optional<double> period{};
  std::optional<double> gap{};
  std::string missing{};
  std::string exclude{};
  std::string keep{};
  std::string categories{};
  std::string overlap{};

  /// Columns that a model needs. They are read as signals, and a log without them is refused.
  std::vector<std::string> required{};

  Options options();
};

}  // namespace erelong
