#pragma once

#include <span>
#include <string>
#include <vector>

#include "erelong/gvf/program.h"
#include "gvf/instruction.h"

namespace erelong {

/// Terms laid out on an array of registers, whose first is always zero.
struct Bytecode {
  /// Registers that are filled from outside: a leaf term, or all of the signals.
  struct Input {
    Op op;
    int at;
    int width;
    bool next;
    int gvf;  ///< whose answer it is
    int origin;
  };

  struct Constant {
    int at;
    std::span<const double> numbers;  ///< borrowed from the Plan
  };

  /// `count` outputs from `output` on come from the registers from `source` on.
  struct Run {
    int output;
    int source;
    int count;
  };

  int registers = 1;
  std::vector<Constant> constants;
  std::vector<Input> inputs;
  std::vector<Instruction> once;
  std::vector<Instruction> each_step;
  std::vector<Run> runs;
  /// Outputs that are in no long run, as (output, source).
  std::vector<std::pair<int, int>> singles;
  /// Such as "gvfs.heat.continuation", for messages.
  std::vector<std::string> origins;
};

/// Code for `outputs`, which also evaluates the terms in `checked`.
Bytecode compile(const Plan& plan, std::span<const TermEntry> outputs,
                 std::span<const TermId> checked);

}  // namespace erelong
