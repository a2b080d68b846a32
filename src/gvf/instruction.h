#pragma once

#include "gvf/node.h"

namespace erelong {

/// One operation on a Program's registers, repeated `count` times. Each repeat writes `width`
/// registers after those of the last, and moves each operand on by its step.
struct Instruction {
  struct Operand {
    int at = 0;
    int width = 1;
    int step = 0;
  };

  Op op = Op::copy;
  int result = 0;
  int width = 1;
  int count = 1;
  Operand first{};
  Operand second{};
  /// It checks something of S', which is moot when S' is terminal.
  bool next = false;
  /// A failed check is the input's fault. Then `origin + repeat` says where it was written.
  bool fallible = false;
  int origin = 0;
};

/// Where a check failed, and the number that it failed on.
struct Fault {
  int repeat = -1;
  double number = 0;
};

/// Runs one instruction. A check that fails writes NaN, and is returned unless it failed on a NaN.
template <class T>
Fault execute(const Instruction& instruction, T* registers, bool terminal);

}  // namespace erelong
