#include "erelong/gvf/signal.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "erelong/base/error.h"
#include "gvf/node.h"

namespace erelong {
namespace {

Signal apply(Op op, std::vector<Signal> arguments) {
  return make_signal({.op = op, .arguments = std::move(arguments)});
}

Signal named(Op op, std::string name) {
  if (name.empty()) throw InputError("a signal refers to an empty name; give the name");
  return make_signal({.op = op, .name = std::move(name)});
}

}  // namespace

Signal make_signal(Signal::Node node) {
  if (node.start < 0) {
    throw InputError(fmt::format("a signal has the index {}; indexes count from 0", node.start));
  }
  if (node.count < 1) {
    throw InputError(fmt::format("a signal has {} entries; it needs at least 1", node.count));
  }
  for (const double number : node.numbers) {
    if (!std::isfinite(number)) {
      throw InputError(fmt::format("a signal holds the constant {}; it must be finite", number));
    }
  }
  node.reads_others = node.op == Op::value || node.op == Op::action_values;
  node.reads_itself = node.op == Op::greedy && node.arguments.empty();
  for (const Signal& argument : node.arguments) {
    const Signal::Node& child = argument.node();
    node.depth = std::max(node.depth, child.depth + 1);
    node.operations += child.operations;
    node.reads_others |= child.reads_others;
    node.reads_itself |= child.reads_itself;
  }
  if (node.depth > Signal::kMaxDepth || node.operations > Signal::kMaxOperations) {
    throw InputError(fmt::format(
        "a signal may nest {} deep and hold {} operations; write a long sum with dot and concat",
        Signal::kMaxDepth, Signal::kMaxOperations));
  }
  return Signal(std::make_shared<const Signal::Node>(std::move(node)));
}

Signal::Signal(double number) : Signal(constant({number})) {}

Signal Signal::slice(int start, int count) const {
  return make_signal({.op = Op::slice, .arguments = {*this}, .start = start, .count = count});
}

Signal constant(std::vector<double> numbers) {
  const auto count = static_cast<int>(numbers.size());
  return make_signal({.numbers = std::move(numbers), .count = count});
}

Signal signal(int index, int count) {
  return make_signal({.op = Op::signal, .start = index, .count = count});
}
Signal signal(std::string name) { return named(Op::signal, std::move(name)); }
Signal observation() { return apply(Op::observation, {}); }
Signal features() { return apply(Op::features, {}); }
Signal state() { return apply(Op::state, {}); }
Signal action() { return apply(Op::action, {}); }
Signal value(std::string gvf) { return named(Op::value, std::move(gvf)); }
Signal action_values(std::string gvf) { return named(Op::action_values, std::move(gvf)); }
Signal next(const Signal& of) { return apply(Op::next, {of}); }

Signal lookup(const Signal& table, const Signal& index, int width) {
  return make_signal({.op = Op::lookup, .arguments = {table, index}, .count = width});
}
Signal one_hot(const Signal& index, int size) {
  return make_signal({.op = Op::one_hot, .arguments = {index}, .count = size});
}
Signal concat(std::vector<Signal> parts) {
  if (parts.empty()) throw InputError("concat has no parts; it needs at least 1");
  return apply(Op::concat, std::move(parts));
}
Signal dot(const Signal& left, const Signal& right) { return apply(Op::dot, {left, right}); }
Signal softmax(const Signal& preferences) { return apply(Op::softmax, {preferences}); }
Signal greedy(const Signal& preferences) { return apply(Op::greedy, {preferences}); }
Signal greedy() { return apply(Op::greedy, {}); }

Signal abs(const Signal& of) { return apply(Op::abs, {of}); }
Signal exp(const Signal& of) { return apply(Op::exp, {of}); }
Signal log(const Signal& of) { return apply(Op::log, {of}); }
Signal minimum(const Signal& left, const Signal& right) {
  return apply(Op::minimum, {left, right});
}
Signal maximum(const Signal& left, const Signal& right) {
  return apply(Op::maximum, {left, right});
}

Signal operator-(const Signal& of) {
  const std::vector<double>& numbers = of.node().numbers;
  return numbers.size() == 1 ? Signal(-numbers[0]) : -1.0 * of;
}
Signal operator+(const Signal& left, const Signal& right) { return apply(Op::add, {left, right}); }
Signal operator-(const Signal& left, const Signal& right) {
  return apply(Op::subtract, {left, right});
}
Signal operator*(const Signal& left, const Signal& right) {
  return apply(Op::multiply, {left, right});
}
Signal operator/(const Signal& left, const Signal& right) {
  return apply(Op::divide, {left, right});
}
Signal operator<(const Signal& left, const Signal& right) { return apply(Op::less, {left, right}); }
Signal operator<=(const Signal& left, const Signal& right) {
  return apply(Op::less_equal, {left, right});
}
Signal operator>(const Signal& left, const Signal& right) {
  return apply(Op::greater, {left, right});
}
Signal operator>=(const Signal& left, const Signal& right) {
  return apply(Op::greater_equal, {left, right});
}
Signal operator==(const Signal& left, const Signal& right) {
  return apply(Op::equal, {left, right});
}
Signal operator!=(const Signal& left, const Signal& right) {
  return apply(Op::not_equal, {left, right});
}

}  // namespace erelong
