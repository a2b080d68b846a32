#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "erelong/gvf/signal.h"

namespace erelong {

enum class Op : std::uint8_t {
  constant,
  signal,
  observation,
  features,
  state,
  action,
  value,
  action_values,
  next,
  lookup,
  one_hot,
  concat,
  slice,
  dot,
  softmax,
  greedy,
  abs,
  exp,
  log,
  minimum,
  maximum,
  add,
  subtract,
  multiply,
  divide,
  less,
  less_equal,
  greater,
  greater_equal,
  equal,
  not_equal,
  // Users cannot write these. Each passes its argument on, the last two after checking it.
  copy,
  probability,
  distribution,
};

constexpr bool is_elementwise(Op op) { return op >= Op::abs && op <= Op::copy; }

struct Signal::Node {
  Op op = Op::constant;
  std::vector<Signal> arguments{};
  std::vector<double> numbers{};
  std::string name{};
  int start = 0;
  int count = 1;

  // These sum up the whole tree.
  int depth = 1;
  std::int64_t operations = 1;
  bool reads_others = false;
  bool reads_itself = false;
};

/// Checks a node, sums up its tree and wraps it.
Signal make_signal(Signal::Node node);

/// Text in which `$k` stands for an expression that is written elsewhere.
std::string to_string(const Signal& signal,
                      const std::unordered_map<const Signal::Node*, int>& numbered);
Signal parse_signal(std::string_view text, std::span<const Signal> numbered);

/// A name in double quotes, as `Signal::parse` reads it.
std::string quote(const std::string& name);

}  // namespace erelong
