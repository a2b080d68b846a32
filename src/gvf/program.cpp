#include "erelong/gvf/program.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "erelong/base/error.h"
#include "gvf/bytecode.h"
#include "gvf/terms.h"

namespace erelong {
namespace {

std::string describe(const Instruction& instruction, double number) {
  if (instruction.op == Op::lookup || instruction.op == Op::one_hot) {
    const int size = instruction.op == Op::lookup ? instruction.first.width / instruction.width
                                                  : instruction.width;
    return fmt::format("has the index {:.9g}; it must be a whole number from 0 to {}", number,
                       size - 1);
  }
  if (instruction.op == Op::probability) {
    return fmt::format("is {:.7g}; it must lie in [0, 1]", number);
  }
  return fmt::format(
      "has an entry or a total of {:.7g}; its entries must lie in [0, 1] and sum to 1. For a row "
      "in each state, use lookup(table, state())",
      number);
}

}  // namespace

void append_entries(const Plan& plan, TermId term, std::vector<TermEntry>& outputs) {
  for (int entry = 0; entry < plan.terms()[term].width; ++entry) outputs.push_back({term, entry});
}

template <class T>
struct Program<T>::State {
  explicit State(Bytecode compiled) : code(std::move(compiled)), registers(code.registers) {
    for (const Bytecode::Constant& constant : std::exchange(code.constants, {})) {
      std::ranges::transform(constant.numbers, registers.begin() + constant.at,
                             [](double number) { return static_cast<T>(number); });
    }
    for (const Bytecode::Input& input : code.inputs) {
      if (input.op != Op::action_values) continue;
      reads.push_back({input.gvf, input.next, std::span(registers).subspan(input.at, input.width)});
    }
    execute_all(code.once, false);
  }

  void execute_all(const std::vector<Instruction>& instructions, bool terminal) {
    for (const Instruction& instruction : instructions) {
      const Fault fault = execute(instruction, registers.data(), terminal);
      if (fault.repeat >= 0 && instruction.fallible) {
        throw InputError(fmt::format("{} {}", code.origins[instruction.origin + fault.repeat],
                                     describe(instruction, fault.number)));
      }
    }
  }

  /// Puts back the zeros that `spread` needs, at the cost of only the entries.
  static void erase(const BasicObservation<T>& vector, T* home) {
    if (!vector.sparse) std::fill_n(home, vector.values.size(), T{0});
    for (const int index : vector.indexes) home[index] = 0;
  }

  void load(const Bytecode::Input& input, const BasicTransition<T>& transition) {
    T* const home = &registers[input.at];
    const BasicObservation<T>& seen = input.next ? transition.x_next : transition.x;
    if (input.op == Op::signal) {
      std::copy_n(transition.signals.data(), input.width, home);
    } else if (input.op == Op::state) {
      if (seen.indexes.size() != 1) {
        throw InputError(fmt::format(
            "{} reads state(), which needs an observation that is one integer; use observation()",
            code.origins[input.origin]));
      }
      *home = static_cast<T>(seen.indexes[0]);
      if (static_cast<double>(*home) != seen.indexes[0]) {
        throw InputError(
            fmt::format("{} reads state {}, which single precision cannot hold; use observation()",
                        code.origins[input.origin], seen.indexes[0]));
      }
    } else if (input.op == Op::action) {
      if (transition.action < 0) {
        throw InputError(
            fmt::format("{} needs the action taken; give `action`", code.origins[input.origin]));
      }
      *home = static_cast<T>(transition.action);
    } else if (input.op == Op::action_values && input.next &&
               transition.ending == Ending::terminates) {
      std::fill_n(home, input.width, T{0});
    }
  }

  Bytecode code;
  std::vector<T> registers;
  std::vector<Read> reads;
};

template <class T>
Program<T>::Program(std::unique_ptr<State> state) : state_(std::move(state)) {}

template <class T>
Program<T>::Program(const Plan& plan, std::span<const TermEntry> outputs)
    : Program(std::make_unique<State>(compile(plan, outputs, {}))) {}

template <class T>
Program<T> Program<T>::guard(const Plan& plan) {
  std::vector<TermId> checked;
  for (TermId id = 0; id < std::ssize(plan.terms().list); ++id) {
    if (plan.terms()[id].fallible) checked.push_back(id);
  }
  return Program(std::make_unique<State>(compile(plan, {}, checked)));
}

template <class T>
Program<T>::Program(Program&&) noexcept = default;
template <class T>
Program<T>& Program<T>::operator=(Program&&) noexcept = default;
template <class T>
Program<T>::~Program() = default;

template <class T>
auto Program<T>::reads() const -> std::span<const Read> {
  return state_->reads;
}

template <class T>
bool Program<T>::reads_features() const {
  return std::ranges::count(state_->code.inputs, Op::features, &Bytecode::Input::op) > 0;
}

template <class T>
bool Program<T>::varies() const {
  return !state_->code.inputs.empty();
}

template <class T>
void Program<T>::run(const BasicTransition<T>& transition, const BasicObservation<T>& features,
                     const BasicObservation<T>& features_next, T* outputs) {
  const Bytecode& code = state_->code;
  T* const registers = state_->registers.data();
  const auto each_vector = [&](auto action) {
    for (const Bytecode::Input& input : code.inputs) {
      if (input.op == Op::observation) {
        action(input.next ? transition.x_next : transition.x, registers + input.at);
      } else if (input.op == Op::features) {
        action(input.next ? features_next : features, registers + input.at);
      }
    }
  };
  for (const Bytecode::Input& input : code.inputs) state_->load(input, transition);
  each_vector(spread<T>);
  try {
    state_->execute_all(code.each_step, transition.ending == Ending::terminates);
  } catch (const InputError&) {
    each_vector(State::erase);
    throw;
  }
  for (const Bytecode::Run& run : code.runs) {
    std::copy_n(registers + run.source, run.count, outputs + run.output);
  }
  for (const auto& [output, source] : code.singles) outputs[output] = registers[source];
  each_vector(State::erase);
}

template class Program<float>;
template class Program<double>;

}  // namespace erelong
