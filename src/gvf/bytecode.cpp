#include "gvf/bytecode.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "erelong/base/error.h"
#include "gvf/terms.h"

namespace erelong {
namespace {

/// Lets `last` do the work of `added` as one more repeat, if their operands are evenly spaced.
bool absorb(Instruction& last, const Instruction& added) {
  const auto shape = [](const Instruction& of) {
    return std::tuple(of.op, of.width, of.first.width, of.second.width, of.next, of.fallible);
  };
  if (added.count != 1 || shape(last) != shape(added) ||
      added.result != last.result + last.count * last.width) {
    return false;
  }
  if (last.count == 1) {
    last.first.step = added.first.at - last.first.at;
    last.second.step = added.second.at - last.second.at;
  }
  const auto follows = [&](const Instruction::Operand& old, const Instruction::Operand& operand) {
    return operand.at == old.at + std::int64_t{last.count} * old.step;
  };
  if (!follows(last.first, added.first) || !follows(last.second, added.second)) return false;
  ++last.count;
  return true;
}

class Compiler {
 public:
  explicit Compiler(const Plan& plan) : plan_(plan), terms_(plan.terms()) {}

  Bytecode compile(std::span<const TermEntry> outputs, std::span<const TermId> checked) {
    for (const TermEntry& output : outputs) {
      if (output.term != kNoTerm) visit(output.term);
    }
    for (const TermId term : checked) visit(term);

    // Like operations of all GVFs come together, in the order of the outputs, so that they merge.
    std::ranges::stable_sort(order_, {}, [this](TermId id) {
      return std::tuple(terms_[id].varies, terms_[id].level, terms_[id].op, terms_[id].width);
    });
    place_signals();
    for (const TermId id : order_) homes_[id] = place(terms_[id]);
    route(outputs);
    return std::move(code_);
  }

 private:
  void visit(TermId id) {
    if (!homes_.try_emplace(id).second) return;
    for (const TermId argument : terms_[id].arguments) visit(argument);
    order_.push_back(id);
  }

  int allocate(int width) {
    if (width > std::numeric_limits<int>::max() / 2 - code_.registers) {
      throw InputError("the GVFs' signals need over a billion numbers to evaluate; use fewer");
    }
    return std::exchange(code_.registers, code_.registers + width);
  }

  int origin(const Term& term) {
    if (!term.fallible) return 0;
    code_.origins.push_back(fmt::format("gvfs.{}.{}", plan_.gvfs()[term.gvf].name, term.field));
    return static_cast<int>(code_.origins.size()) - 1;
  }

  void place_signals() {
    int count = 0;
    for (const TermId id : order_) {
      const Term& term = terms_[id];
      if (term.op == Op::signal) count = std::max(count, term.start + term.width);
    }
    signals_ = allocate(count);
    if (count > 0) code_.inputs.push_back({Op::signal, signals_, count, false, 0, 0});
  }

  /// Returns the register of the term's first entry.
  int place(const Term& term) {
    if (term.op == Op::signal) return signals_ + term.start;
    if (term.op == Op::slice) return homes_[term.arguments[0]] + term.start;
    const int home = allocate(term.width);
    if (term.op == Op::constant) {
      code_.constants.push_back({home, term.numbers});
    } else if (term.arguments.empty()) {
      code_.inputs.push_back({term.op, home, term.width, term.next, term.start, origin(term)});
    } else if (term.op == Op::concat) {
      int at = home;
      for (const TermId part : term.arguments) {
        const int width = terms_[part].width;
        emit(term, {.result = at, .count = width, .first = entry_by_entry(part)});
        at += width;
      }
    } else {
      emit(term, instruction(term, home));
    }
    return home;
  }

  Instruction::Operand entry_by_entry(TermId id) {
    return {.at = homes_[id], .step = terms_[id].width > 1 ? 1 : 0};
  }

  Instruction instruction(const Term& term, int home) {
    const bool elementwise = is_elementwise(term.op);
    const auto operand = [&](std::size_t i) -> Instruction::Operand {
      if (i >= term.arguments.size()) return {};
      const TermId id = term.arguments[i];
      return elementwise ? entry_by_entry(id) : Instruction::Operand{homes_[id], terms_[id].width};
    };
    return {.op = term.op,
            .result = home,
            .width = elementwise ? 1 : term.width,
            .count = elementwise ? term.width : 1,
            .first = operand(0),
            .second = operand(1),
            .next = term.next,
            .fallible = term.fallible,
            .origin = origin(term)};
  }

  void emit(const Term& term, const Instruction& added) {
    std::vector<Instruction>& list = term.varies ? code_.each_step : code_.once;
    if (list.empty() || !absorb(list.back(), added)) list.push_back(added);
  }

  void route(std::span<const TermEntry> outputs) {
    constexpr int kShortestRun = 16;
    std::vector<int> sources;
    sources.reserve(outputs.size());
    for (const TermEntry& output : outputs) {
      sources.push_back(output.term == kNoTerm ? 0 : homes_[output.term] + output.entry);
    }
    const auto size = static_cast<int>(sources.size());
    for (int start = 0, end = 0; start < size; start = end) {
      while (end < size && sources[end] == sources[start] + (end - start)) ++end;
      if (end - start >= kShortestRun) {
        code_.runs.push_back({start, sources[start], end - start});
      } else {
        for (int i = start; i < end; ++i) code_.singles.emplace_back(i, sources[i]);
      }
    }
  }

  const Plan& plan_;
  const Terms& terms_;
  std::unordered_map<TermId, int> homes_;
  std::vector<TermId> order_;
  int signals_ = 0;
  Bytecode code_;
};

}  // namespace

Bytecode compile(const Plan& plan, std::span<const TermEntry> outputs,
                 std::span<const TermId> checked) {
  return Compiler(plan).compile(outputs, checked);
}

}  // namespace erelong
