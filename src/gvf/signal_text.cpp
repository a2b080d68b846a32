// The text form of a Signal: one table of spellings, which the printer and the parser both read.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <iomanip>
#include <sstream>

#include "erelong/base/error.h"
#include "erelong/gvf/signal.h"
#include "gvf/node.h"

namespace erelong {
namespace {

constexpr int kComparison = 1;
constexpr int kTightest = 4;

struct Infix {
  std::string_view symbol;
  Op op;
  int precedence;
};

// A longer symbol stands before its own prefix, since the parser takes the first match.
constexpr std::array<Infix, 10> kInfixes{{{"<=", Op::less_equal, kComparison},
                                          {">=", Op::greater_equal, kComparison},
                                          {"==", Op::equal, kComparison},
                                          {"!=", Op::not_equal, kComparison},
                                          {"<", Op::less, kComparison},
                                          {">", Op::greater, kComparison},
                                          {"+", Op::add, 2},
                                          {"-", Op::subtract, 2},
                                          {"*", Op::multiply, 3},
                                          {"/", Op::divide, 3}}};

struct Function {
  std::string_view name;
  Op op;
  std::size_t fewest;
  std::size_t most;
  /// A whole number, the node's `count`, may follow the arguments.
  bool counted = false;
};

constexpr std::array<Function, 19> kFunctions{{{"signal", Op::signal, 0, 0, true},
                                               {"observation", Op::observation, 0, 0},
                                               {"features", Op::features, 0, 0},
                                               {"state", Op::state, 0, 0},
                                               {"action", Op::action, 0, 0},
                                               {"value", Op::value, 0, 0},
                                               {"action_values", Op::action_values, 0, 0},
                                               {"next", Op::next, 1, 1},
                                               {"lookup", Op::lookup, 2, 2, true},
                                               {"one_hot", Op::one_hot, 1, 1, true},
                                               {"concat", Op::concat, 1, Signal::kMaxOperations},
                                               {"dot", Op::dot, 2, 2},
                                               {"softmax", Op::softmax, 1, 1},
                                               {"greedy", Op::greedy, 0, 1},
                                               {"abs", Op::abs, 1, 1},
                                               {"exp", Op::exp, 1, 1},
                                               {"log", Op::log, 1, 1},
                                               {"minimum", Op::minimum, 2, 2},
                                               {"maximum", Op::maximum, 2, 2}}};

struct Printer {
  void print(const Signal& signal, int context);
  void print_call(const Signal::Node& node);

  const std::unordered_map<const Signal::Node*, int>& numbered;
  std::string text{};
};

void Printer::print_call(const Signal::Node& node) {
  const Function& function = *std::ranges::find(kFunctions, node.op, &Function::op);
  text.append(function.name).append("(");
  if (!node.name.empty()) {
    text += quote(node.name);
  } else if (node.op == Op::signal) {
    text += std::to_string(node.start);
  }
  for (const Signal& argument : node.arguments) {
    if (&argument != node.arguments.data()) text += ", ";
    print(argument, 0);
  }
  if (function.counted && node.count != 1) text += fmt::format(", {}", node.count);
  text += ')';
}

/// `context` is the loosest precedence that needs no brackets here.
void Printer::print(const Signal& signal, int context) {
  const Signal::Node& node = signal.node();
  const auto* infix = std::ranges::find(kInfixes, node.op, &Infix::op);
  if (const auto found = numbered.find(&node); found != numbered.end()) {
    text += fmt::format("${}", found->second);
  } else if (infix != kInfixes.end()) {
    const bool brackets = infix->precedence < context;
    if (brackets) text += '(';
    print(node.arguments[0], std::max(infix->precedence, kComparison + 1));
    text.append(" ").append(infix->symbol).append(" ");
    print(node.arguments[1], infix->precedence + 1);
    if (brackets) text += ')';
  } else if (node.op == Op::constant) {
    text += node.count == 1 ? fmt::format("{}", node.numbers[0])
                            : fmt::format("[{}]", fmt::join(node.numbers, ", "));
  } else if (node.op == Op::slice) {
    print(node.arguments[0], kTightest);
    text += node.count == 1
                ? fmt::format("[{}]", node.start)
                : fmt::format("[{}:{}]", node.start, std::int64_t{node.start} + node.count);
  } else {
    print_call(node);
  }
}

class Parser {
 public:
  Parser(std::string_view text, std::span<const Signal> numbered)
      : text_(text), numbered_(numbered) {}

  Signal whole() {
    Signal result = expression(kComparison);
    skip_spaces();
    if (at_ < text_.size()) fail("expected an operator or the end");
    return result;
  }

 private:
  [[noreturn]] void fail(std::string_view problem) const {
    constexpr std::size_t kShown = 30;
    const std::string place = at_ < text_.size() ? fmt::format("at character {} ({:?})", at_ + 1,
                                                               text_.substr(at_, kShown))
                                                 : "at its end";
    throw InputError(fmt::format("cannot read the signal {}: {}", place, problem));
  }

  [[nodiscard]] int current() const {
    return at_ < text_.size() ? static_cast<unsigned char>(text_[at_]) : 0;
  }

  void skip_spaces() {
    while (std::isspace(current()) != 0) ++at_;
  }

  bool sees(std::string_view token) {
    skip_spaces();
    return text_.substr(at_).starts_with(token);
  }

  bool takes(std::string_view token) {
    if (!sees(token)) return false;
    at_ += token.size();
    return true;
  }

  void expect(std::string_view token) {
    if (!takes(token)) fail(fmt::format("expected '{}'", token));
  }

  bool sees_number() {
    skip_spaces();
    const std::size_t digit = text_.find_first_not_of("-.", at_);
    return digit != std::string_view::npos && !sees("--") &&
           std::isdigit(static_cast<unsigned char>(text_[digit])) != 0;
  }

  template <class Number>
  Number number() {
    skip_spaces();
    Number result{};
    const auto [end, error] =
        std::from_chars(text_.data() + at_, text_.data() + text_.size(), result);
    if (error != std::errc()) {
      fail(std::is_integral_v<Number> ? "expected a whole number" : "expected a number");
    }
    at_ = end - text_.data();
    return result;
  }

  int index() {
    if (sees("-")) fail("indexes count from 0");
    return number<int>();
  }

  bool sees_quote() { return sees("\"") || sees("'"); }

  std::string quoted() {
    if (!sees_quote()) fail("expected a name in quotes");
    const char mark = text_[at_++];
    std::string name;
    for (; at_ < text_.size() && text_[at_] != mark; ++at_) {
      if (text_[at_] == '\\' && at_ + 1 < text_.size()) ++at_;
      name += text_[at_];
    }
    if (at_ == text_.size()) fail("the quotes are not closed");
    if (name.empty()) fail("the name is empty");
    ++at_;
    return name;
  }

  Signal expression(int loosest) {
    Signal left = operand();
    bool compared = false;
    while (true) {
      const auto* infix =
          std::ranges::find_if(kInfixes, [this](const Infix& each) { return sees(each.symbol); });
      if (infix == kInfixes.end() || infix->precedence < loosest) return left;
      if (compared) fail("comparisons do not chain; write (a < b) * (b < c)");
      compared = infix->precedence == kComparison;
      at_ += infix->symbol.size();
      left = make_signal({.op = infix->op, .arguments = {left, expression(infix->precedence + 1)}});
    }
  }

  Signal operand() {
    if (++depth_ > Signal::kMaxDepth) {
      fail(fmt::format("it nests more than {} deep", Signal::kMaxDepth));
    }
    Signal result = !sees_number() && takes("-") ? -operand() : primary();
    while (takes("[")) {
      const int start = index();
      const int count = takes(":") ? index() - start : 1;
      expect("]");
      result = result.slice(start, count);
    }
    --depth_;
    return result;
  }

  Signal primary() {
    if (sees_number()) return number<double>();
    if (sees_quote()) return signal(quoted());
    if (!numbered_.empty() && takes("$")) {
      const std::size_t which = index();
      if (which >= numbered_.size()) fail("there is no such expression");
      return numbered_[which];
    }
    if (takes("(")) {
      Signal inner = expression(kComparison);
      expect(")");
      return inner;
    }
    if (takes("[")) {
      std::vector<double> numbers{number<double>()};
      while (takes(",")) numbers.push_back(number<double>());
      expect("]");
      return constant(std::move(numbers));
    }
    const std::size_t start = at_;
    constexpr int kFirstNonAscii = 0x80;
    while (std::isalnum(current()) != 0 || current() == '_' || current() >= kFirstNonAscii) ++at_;
    if (at_ == start) fail("expected a number, a name or a bracket");
    const std::string_view word = text_.substr(start, at_ - start);
    return takes("(") ? call(function(word, start)) : signal(std::string(word));
  }

  const Function& function(std::string_view word, std::size_t start) {
    const auto* found = std::ranges::find(kFunctions, word, &Function::name);
    if (found != kFunctions.end()) return *found;
    std::vector<std::string> names;
    names.reserve(kFunctions.size());
    for (const Function& each : kFunctions) names.emplace_back(each.name);
    at_ = start;
    fail(fmt::format("there is no such function; {}", suggest(word, names)));
  }

  Signal call(const Function& function) {
    Signal::Node node{.op = function.op};
    if (function.op == Op::signal && !sees_quote()) {
      node.start = index();
    } else if (function.op == Op::signal || function.op == Op::value ||
               function.op == Op::action_values) {
      node.name = quoted();
    }
    for (std::size_t i = 0; i < function.most && (i < function.fewest || !sees(")")); ++i) {
      if (i > 0) expect(",");
      node.arguments.push_back(expression(kComparison));
    }
    if (function.counted && node.name.empty() && takes(",")) node.count = index();
    expect(")");
    return make_signal(std::move(node));
  }

  std::string_view text_;
  std::span<const Signal> numbered_;
  std::size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace

std::string quote(const std::string& name) {
  std::ostringstream text;
  text << std::quoted(name);
  return text.str();
}

std::string to_string(const Signal& signal,
                      const std::unordered_map<const Signal::Node*, int>& numbered) {
  Printer printer{numbered};
  printer.print(signal, 0);
  return std::move(printer.text);
}

std::string to_string(const Signal& signal) { return to_string(signal, {}); }

Signal parse_signal(std::string_view text, std::span<const Signal> numbered) {
  return Parser(text, numbered).whole();
}

Signal Signal::parse(std::string_view text) { return parse_signal(text, {}); }

}  // namespace erelong
