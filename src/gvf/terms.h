#pragma once

#include <string>
#include <vector>

#include "erelong/gvf/plan.h"
#include "gvf/node.h"

namespace erelong {

/// One operation of a Plan. `next` and `value` are gone: each leaf knows which state it reads,
/// and `Op::action_values` is the whole answer of the GVF numbered `start`.
struct Term {
  Op op = Op::constant;
  int width = 1;
  std::vector<TermId> arguments{};
  std::vector<double> numbers{};
  int start = 0;
  bool next = false;

  // The rest follows from the above, or tells of the first GVF that used the term.
  int level = 0;
  bool varies = false;
  bool learned = false;
  /// It needs the observation in S', even when that is terminal.
  bool reads_arrival = false;
  /// Bad input can make it throw.
  bool fallible = false;
  int gvf = 0;
  const char* field = "";
};

/// The terms of a Plan, each after its arguments.
class Terms {
 public:
  std::vector<Term> list;
  /// One past the last signal that any term reads.
  int signals = 0;

  const Term& operator[](TermId id) const { return list[id]; }
};

/// Resolves the GVFs' signals to terms, and fills in `width` and the terms of each question.
/// Infers `schema.actions` from the policies when it is 0.
Terms bind_terms(const Plan& plan, Schema& schema, std::vector<Plan::Question>& questions);

}  // namespace erelong
