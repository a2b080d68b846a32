#include "gvf/instruction.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <span>

namespace erelong {
namespace {

template <class T>
constexpr T kNan = std::numeric_limits<T>::quiet_NaN();

// Room for rounding in a computed probability, and in a sum of them typed to five places.
constexpr double kProbabilitySlack = 1e-6;
constexpr double kTotalSlack = 1e-4;

template <class T, class Function>
void elementwise(const Instruction& instruction, T* registers, Function function) {
  T* const result = registers + instruction.result;
  const T* const first = registers + instruction.first.at;
  const T* const second = registers + instruction.second.at;
  const auto loop = [&](std::ptrdiff_t first_step, std::ptrdiff_t second_step) {
    for (int i = 0; i < instruction.count; ++i) {
      result[i] = function(first[i * first_step], second[i * second_step]);
    }
  };
  // Spelling out the common steps lets the compiler vectorise them.
  const std::pair steps(instruction.first.step, instruction.second.step);
  if (steps == std::pair(1, 1)) return loop(1, 1);
  if (steps == std::pair(0, 1)) return loop(0, 1);
  if (steps == std::pair(1, 0)) return loop(1, 0);
  loop(steps.first, steps.second);
}

/// NaN goes through comparisons too, so that a missing number is never taken for "false".
template <class T, class Compare>
void compare(const Instruction& instruction, T* registers, Compare holds) {
  elementwise(instruction, registers, [holds](T a, T b) {
    return std::isunordered(a, b) ? kNan<T> : static_cast<T>(holds(a, b));
  });
}

template <class T>
void execute_elementwise(const Instruction& instruction, T* registers) {
  const auto each = [&](auto function) { elementwise(instruction, registers, function); };
  switch (instruction.op) {
    case Op::abs:
      return each([](T a, T) { return std::abs(a); });
    case Op::exp:
      return each([](T a, T) { return std::exp(a); });
    case Op::log:
      return each([](T a, T) { return std::log(a); });
    case Op::minimum:
      return each([](T a, T b) { return std::isnan(b) ? b : std::min(a, b); });
    case Op::maximum:
      return each([](T a, T b) { return std::isnan(b) ? b : std::max(a, b); });
    case Op::add:
      return each(std::plus<T>());
    case Op::subtract:
      return each(std::minus<T>());
    case Op::multiply:
      return each(std::multiplies<T>());
    case Op::divide:
      return each(std::divides<T>());
    case Op::less:
      return compare(instruction, registers, std::less<T>());
    case Op::less_equal:
      return compare(instruction, registers, std::less_equal<T>());
    case Op::greater:
      return compare(instruction, registers, std::greater<T>());
    case Op::greater_equal:
      return compare(instruction, registers, std::greater_equal<T>());
    case Op::equal:
      return compare(instruction, registers, std::equal_to<T>());
    case Op::not_equal:
      return compare(instruction, registers, std::not_equal_to<T>());
    default:
      return each([](T a, T) { return a; });
  }
}

template <class T>
bool is_index(T number, std::size_t size) {
  return number >= 0 && number < static_cast<double>(size) &&
         static_cast<T>(static_cast<std::size_t>(number)) == number;
}

template <class T>
bool is_probability(T number) {
  return number >= static_cast<T>(-kProbabilitySlack) &&
         number <= static_cast<T>(1 + kProbabilitySlack);
}

template <class T>
void dot(std::span<const T> left, std::span<const T> right, std::span<T> result) {
  if (left.size() >= right.size()) {
    for (std::size_t row = 0; row < result.size(); ++row) {
      const T* const entries = &left[row * right.size()];
      result[row] = std::transform_reduce(right.begin(), right.end(), entries, T{0});
    }
    return;
  }
  std::ranges::fill(result, T{0});
  for (std::size_t row = 0; row < left.size(); ++row) {
    if (left[row] == 0) continue;  // sparse features are mostly zeros
    const T* const entries = &right[row * result.size()];
    for (std::size_t i = 0; i < result.size(); ++i) result[i] += left[row] * entries[i];
  }
}

/// Probabilities in proportion to `weight` of each preference less the largest.
template <class T, class Weight>
void normalise(std::span<const T> preferences, std::span<T> result, Weight weight) {
  const T largest = *std::ranges::max_element(preferences);
  T total = 0;
  for (std::size_t i = 0; i < result.size(); ++i) {
    total += result[i] = weight(preferences[i] - largest);
  }
  for (T& probability : result) probability /= total;
}

/// `operation` returns false, after setting `culprit`, when its check fails.
template <class T, class Operation>
Fault repeat(const Instruction& instruction, T* registers, Operation operation) {
  const auto operand = [&](const Instruction::Operand& of, std::ptrdiff_t i) {
    return std::span<const T>(registers + of.at + i * of.step, of.width);
  };
  Fault fault;
  for (int i = 0; i < instruction.count; ++i) {
    const std::span<T> result(
        registers + instruction.result + std::ptrdiff_t{i} * instruction.width, instruction.width);
    T culprit = 0;
    if (operation(operand(instruction.first, i), operand(instruction.second, i), result, culprit)) {
      continue;
    }
    std::ranges::fill(result, kNan<T>);
    if (fault.repeat < 0 && !std::isnan(culprit)) fault = {i, culprit};
  }
  return fault;
}

template <class T>
Fault execute_lookup(const Instruction& instruction, T* registers) {
  const std::size_t rows = instruction.first.width / instruction.width;
  const T index = registers[instruction.second.at];
  // Many policies read at one action: check it once, and copy a column.
  if (instruction.width == 1 && instruction.second.step == 0 && is_index(index, rows)) {
    Instruction column = instruction;
    column.first.at += static_cast<int>(index);
    elementwise(column, registers, [](T a, T) { return a; });
    return {};
  }
  return repeat(instruction, registers, [rows](auto table, auto at, auto result, T& culprit) {
    if (!is_index(culprit = at[0], rows)) return false;
    std::ranges::copy(table.subspan(static_cast<std::size_t>(at[0]) * result.size(), result.size()),
                      result.begin());
    return true;
  });
}

template <class T>
Fault execute_check(const Instruction& instruction, T* registers) {
  const bool whole = instruction.op == Op::distribution;
  return repeat(instruction, registers, [whole](auto numbers, auto, auto result, T& culprit) {
    T total = 0;
    for (std::size_t i = 0; i < result.size(); ++i) {
      if (!is_probability(culprit = numbers[i])) return false;
      total += result[i] = numbers[i];
    }
    culprit = total;
    return !whole || std::abs(total - 1) <= static_cast<T>(kTotalSlack);
  });
}

}  // namespace

template <class T>
Fault execute(const Instruction& instruction, T* registers, bool terminal) {
  const auto each = [&](auto operation) { return repeat(instruction, registers, operation); };
  switch (instruction.op) {
    case Op::lookup:
      return execute_lookup(instruction, registers);
    case Op::one_hot:
      return each([](auto index, auto, auto result, T& culprit) {
        if (!is_index(culprit = index[0], result.size())) return false;
        std::ranges::fill(result, T{0});
        result[static_cast<std::size_t>(index[0])] = 1;
        return true;
      });
    case Op::dot:
      return each([](auto left, auto right, auto result, T&) {
        dot(left, right, result);
        return true;
      });
    case Op::softmax:
      return each([](auto preferences, auto, auto result, T&) {
        normalise(preferences, result, [](T gap) { return std::exp(gap); });
        return true;
      });
    case Op::greedy:
      return each([](auto preferences, auto, auto result, T&) {
        normalise(preferences, result, [](T gap) { return gap < 0 ? 0 : 1 + gap; });
        return true;
      });
    case Op::probability:
    case Op::distribution:
      if (!(terminal && instruction.next)) return execute_check(instruction, registers);
      std::fill_n(registers + instruction.result, instruction.count * instruction.width, T{0});
      return {};
    default:
      execute_elementwise(instruction, registers);
      return {};
  }
}

template Fault execute(const Instruction&, float*, bool);
template Fault execute(const Instruction&, double*, bool);

}  // namespace erelong
