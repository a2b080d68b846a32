#pragma once

#include <compare>
#include <memory>
#include <span>
#include <vector>

#include "erelong/gvf/plan.h"
#include "erelong/gvf/transition.h"

namespace erelong {

/// One entry of a term. With `kNoTerm` it is always zero.
struct TermEntry {
  TermId term = kNoTerm;
  int entry = 0;

  auto operator<=>(const TermEntry&) const = default;
};

/// Appends every entry of `term` to `outputs`.
void append_entries(const Plan& plan, TermId term, std::vector<TermEntry>& outputs);

/// Evaluates chosen terms of a Plan on transitions. Shared parts are evaluated once, like
/// operations of many GVFs run as one loop, and `run` allocates nothing. `T` is float or double.
template <class T>
class Program {
 public:
  /// An answer that the terms read. Fill `values` (heads × width) before each run.
  struct Read {
    int gvf;
    /// The answer in S' and not in S. The program zeroes it when S' is terminal.
    bool next;
    std::span<T> values;
  };

  /// Keeps no reference to `plan`.
  Program(const Plan& plan, std::span<const TermEntry> outputs);
  /// A program with no outputs, which throws for just the transitions on which a full one would.
  static Program guard(const Plan& plan);

  Program(Program&&) noexcept;
  Program& operator=(Program&&) noexcept;
  ~Program();

  [[nodiscard]] std::span<const Read> reads() const;
  [[nodiscard]] bool reads_features() const;
  /// Whether a run has any work that depends on the transition.
  [[nodiscard]] bool varies() const;

  /// Writes one number for each output. The caller has checked the sizes of the observations and
  /// signals, and the indexes in the observations.
  ///
  /// A continuation or policy out of range, or an index outside its table, throws InputError
  /// naming the GVF. It gives NaN instead when it came from a NaN or from a GVF's answer.
  void run(const BasicTransition<T>& transition, const BasicObservation<T>& features,
           const BasicObservation<T>& features_next, T* outputs);

 private:
  struct State;
  explicit Program(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace erelong
