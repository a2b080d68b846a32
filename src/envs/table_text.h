#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "erelong/exact/finite_mdp.h"

namespace erelong {

/// A table of transitions as it was typed.
struct TypedTable {
  struct Row {
    std::int64_t line = 0;
    std::string state{};
    /// Empty when the table has no such column.
    std::string action{};
    /// It may be empty where the row ends the episode.
    std::string next{};
    double probability = 1;
    bool terminal = false;
  };

  std::vector<Row> rows{};
  /// The reward, and then each other column of numbers.
  std::vector<SignalTable> signals{};
  bool has_probabilities = false;
  bool has_terminals = false;
};

/// Throws InputError, naming the line at fault.
TypedTable read_table(std::string_view text);

}  // namespace erelong
