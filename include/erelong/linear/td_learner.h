#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "erelong/base/fields.h"
#include "erelong/base/matrix.h"
#include "erelong/gvf/transition.h"

// The Horde's `Td` rule for one GVF, small enough to inline into an agent's step, and with traces
// that the caller keeps: one for each copy of an environment. Arguments are trusted. Every
// Observation here is a vector of features, dense or sparse.

namespace erelong {

/// Calls `visit(feature, value)` for each feature that is not zero.
template <class Visit>
inline void for_each_feature(const Observation& x, Visit visit) {
  if (x.values.empty()) {
    for (const std::int32_t feature : x.indexes) visit(static_cast<std::size_t>(feature), 1.0F);
    return;
  }
  for (std::size_t i = 0; i < x.values.size(); ++i) {
    if (x.values[i] != 0) visit(x.sparse ? static_cast<std::size_t>(x.indexes[i]) : i, x.values[i]);
  }
}

/// φᵀφ, where no index repeats. A step size over this is the share of an error that a step removes.
inline double squared_length(const Observation& x) {
  if (x.values.empty()) return static_cast<double>(x.indexes.size());
  double sum = 0;
  for (const double value : x.values) sum += value * value;
  return sum;
}

/// Calls `run(width)`, with a constant for the short rows whose loops are worth unrolling.
template <class Run>
inline void with_width(std::size_t width, Run run) {
  switch (width) {
    case 1:
      return run(std::integral_constant<std::size_t, 1>{});
    case 2:
      return run(std::integral_constant<std::size_t, 2>{});
    case 4:
      return run(std::integral_constant<std::size_t, 4>{});
    default:
      return run(width);
  }
}

/// to += scale · from, for rows that do not overlap.
template <class T, class U, class Width>
inline void add_scaled(T* __restrict to, T scale, const U* __restrict from, Width width) {
  for (std::size_t i = 0; i < width; ++i) to[i] += scale * static_cast<T>(from[i]);
}

/// An accumulating eligibility trace, with `heads` numbers for each feature. It holds only the
/// features that were active lately, and so its cost does not grow with their total number.
class Trace {
 public:
  /// A feature is dropped once all its numbers have decayed below `cutoff`.
  explicit Trace(int features, int heads = 1, double cutoff = 1e-5)
      : heads_(heads), cutoff_(cutoff), places_(features, kAbsent) {}

  [[nodiscard]] bool empty() const { return features_.empty(); }
  [[nodiscard]] std::size_t heads() const { return heads_; }

  /// e[·, head] += scale · φ.
  void add(const Observation& x, double scale = 1, int head = 0) {
    for_each_feature(x, [&](std::size_t k, float value) { row(k)[head] += scale * value; });
  }
  /// e += φ amountsᵀ, with an amount for each head.
  void add(const Observation& x, std::span<const double> amounts) {
    with_width(heads_, [&](auto heads) {
      for_each_feature(x, [&](std::size_t k, double value) {
        add_scaled(row(k), value, amounts.data(), heads);
      });
    });
  }

  /// Calls `visit(feature, numbers, heads)` for each feature, and then multiplies by `factor`.
  template <class Visit>
  void use_and_decay(double factor, Visit visit) {
    with_width(heads_, [&](auto heads) {
      const double cutoff = cutoff_;
      for (std::size_t place = features_.size(); place-- > 0;) {
        double* numbers = &numbers_[place * heads];
        visit(static_cast<std::size_t>(features_[place]), numbers, heads);
        double largest = 0;
        for (std::size_t head = 0; head < heads; ++head) {
          numbers[head] *= factor;
          largest = std::max(largest, std::abs(numbers[head]));
        }
        if (largest <= cutoff) drop(place);
      }
    });
  }
  void decay(double factor) {
    use_and_decay(factor, [](auto...) {});
  }
  /// Calls `visit(feature, numbers)` for each feature.
  template <class Visit>
  void for_each(Visit visit) const {
    for (std::size_t place = 0; place < features_.size(); ++place) {
      visit(static_cast<std::size_t>(features_[place]), &numbers_[place * heads_]);
    }
  }
  void clear() {
    for (const std::int32_t feature : features_) places_[feature] = kAbsent;
    features_.clear();
    numbers_.clear();
  }

  void carry(const Fields& fields) {
    if (fields.is_reading()) clear();
    std::vector<std::int32_t> features = features_;
    fields.resizable("features", features);
    if (fields.is_reading()) {
      for (const std::int32_t k : features) {
        fields.expect(static_cast<std::size_t>(k) < places_.size() && places_[k] == kAbsent,
                      "features");
        row(k);
      }
    }
    fields("numbers", numbers_);
  }

 private:
  static constexpr std::int32_t kAbsent = -1;

  double* row(std::size_t feature) {
    if (places_[feature] == kAbsent) {
      places_[feature] = static_cast<std::int32_t>(features_.size());
      features_.push_back(static_cast<std::int32_t>(feature));
      for (std::size_t head = 0; head < heads_; ++head) numbers_.push_back(0);
    }
    return &numbers_[places_[feature] * heads_];
  }

  /// The last feature takes its place.
  void drop(std::size_t place) {
    const std::size_t last = features_.size() - 1;
    places_[features_[last]] = static_cast<std::int32_t>(place);
    places_[features_[place]] = kAbsent;
    features_[place] = features_[last];
    for (std::size_t head = 0; head < heads_; ++head) {
      numbers_[place * heads_ + head] = numbers_[last * heads_ + head];
    }
    features_.pop_back();
    numbers_.resize(last * heads_);
  }

  std::size_t heads_;
  double cutoff_;
  std::vector<std::int32_t> places_;
  std::vector<std::int32_t> features_;
  std::vector<double> numbers_;
};

/// Wᵀφ, in `heads` runs of `width` numbers: a head for each action or option, and the width of the
/// cumulant. The weights start at zero, and are laid out as `Horde::weights`.
template <class T = double>
class LinearFunction {
 public:
  explicit LinearFunction(int features, int heads = 1, int width = 1)
      : width_(width),
        weights_(Matrix<T>::zeros(features, static_cast<std::size_t>(heads) * width)) {}

  [[nodiscard]] std::size_t heads() const { return weights_.columns / width_; }
  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] const Matrix<T>& weights() const { return weights_; }
  Matrix<T>& weights() { return weights_; }

  /// One column. Where the width is 1, that is a head.
  [[nodiscard]] T value(const Observation& x, int column = 0) const {
    T sum = 0;
    for_each_feature(x, [&](std::size_t k, T value) { sum += value * weights_(k, column); });
    return sum;
  }
  /// As many columns as `out` holds, from the start of `head`.
  void predict(const Observation& x, std::span<T> out, int head = 0) const {
    with_width(out.size(), [&](auto width) { std::fill_n(out.data(), std::size_t{width}, T{0}); });
    accumulate(x, 1, out, head);
  }
  /// The same, scaled and added to `out`.
  void accumulate(const Observation& x, T scale, std::span<T> out, int head = 0) const {
    with_width(out.size(), [&](auto width) {
      for_each_feature(x, [&](std::size_t k, T value) {
        add_scaled(out.data(), scale * value, &weights_(k, head * width_), width);
      });
    });
  }

  /// W[·, column] += amount · φ.
  void add(const Observation& x, T amount, int column = 0) {
    for_each_feature(x, [&](std::size_t k, T value) { weights_(k, column) += amount * value; });
  }
  /// W += step · φ amountsᵀ, in as many columns as there are amounts, from the start of `head`.
  void add(const Observation& x, T step, std::span<const T> amounts, int head = 0) {
    with_width(amounts.size(), [&](auto width) {
      for_each_feature(x, [&](std::size_t k, T value) {
        add_scaled(&weights_(k, head * width_), step * value, amounts.data(), width);
      });
    });
  }
  /// W += amount · e, and then e *= decay. The trace has a head for each column.
  void add(Trace& trace, T amount, double decay) {
    T* weights = weights_.data.data();
    trace.use_and_decay(decay, [=](std::size_t k, const double* numbers, auto heads) {
      add_scaled(weights + k * heads, amount, numbers, heads);
    });
  }
  /// W[·, head] += step · e[·, head] amountsᵀ for every head, and then e *= decay.
  void add(Trace& trace, T step, std::span<const T> amounts, double decay) {
    trace.use_and_decay(decay, [&](std::size_t k, const double* numbers, auto heads) {
      for (std::size_t head = 0; head < heads; ++head) {
        if (numbers[head] == 0) continue;
        add_scaled(&weights_(k, head * width_), step * static_cast<T>(numbers[head]),
                   amounts.data(), width_);
      }
    });
  }

  void carry(const Fields& fields) { fields("weights", weights_); }

 private:
  std::size_t width_;
  Matrix<T> weights_;
};

/// What a TdLearner needs to know of one transition.
struct TdStep {
  const Observation& x;
  const Observation& x_next;
  Ending ending;
  /// γ(S').
  double continuation;
  double step_size;
  /// λ.
  double trace_decay = 0;
  /// The action or option taken.
  int head = 0;
  /// The weight of each head in the value at S'. When empty, `head` has it all.
  std::span<const double> policy_next{};
  /// ρ. With one head it scales the whole update; with several, the trace of earlier steps.
  double ratio = 1;

  /// The factor of the value at S'.
  [[nodiscard]] double bootstrap() const { return ending == Ending::terminates ? 0 : continuation; }
  /// What a trace is multiplied by after this step.
  [[nodiscard]] double decay() const {
    return ending == Ending::continues ? continuation * trace_decay : 0;
  }
};

/// Linear TD(λ) with accumulating traces:
///
///     δ = C + γ(S') Wᵀφ(S') − Wᵀφ(S)        e ← ρ (γ(S) λ e + φ(S))        W ← W + α e δᵀ
///
/// A trace needs the learner's number of heads. Without a trace, λ is 0. Nothing is checked for
/// divergence: the caller watches the errors that it gets back.
template <class T = double>
class TdLearner : public LinearFunction<T> {
 public:
  explicit TdLearner(int features, int heads = 1, int width = 1)
      : LinearFunction<T>(features, heads, width), errors_(width) {}

  /// δ, for a cumulant of one number. Nothing is learned.
  [[nodiscard]] T error(const TdStep& step, T cumulant) const {
    T value_next = step.policy_next.empty() ? this->value(step.x_next, step.head) : 0;
    for (std::size_t head = 0; head < step.policy_next.size(); ++head) {
      const auto share = static_cast<T>(step.policy_next[head]);
      if (share != 0) value_next += share * this->value(step.x_next, static_cast<int>(head));
    }
    return cumulant + static_cast<T>(step.bootstrap()) * value_next -
           this->value(step.x, step.head);
  }

  /// Learns from a cumulant of one number, and returns δ.
  T learn(const TdStep& step, T cumulant, Trace* trace = nullptr) {
    const T delta = error(step, cumulant);
    if (mark(step, trace)) {
      this->add(*trace, static_cast<T>(step.step_size) * delta, step.decay());
    } else {
      this->add(step.x, lone_step(step) * delta, step.head);
    }
    return delta;
  }

  /// Learns from a cumulant of `width` numbers, and returns δ, which lasts until the next call.
  template <class U>
  std::span<const T> learn(const TdStep& step, std::span<const U> cumulant,
                           Trace* trace = nullptr) {
    std::copy(cumulant.begin(), cumulant.end(), errors_.begin());
    const auto bootstrap = static_cast<T>(step.bootstrap());
    if (step.policy_next.empty()) this->accumulate(step.x_next, bootstrap, errors_, step.head);
    for (std::size_t head = 0; head < step.policy_next.size(); ++head) {
      const T share = bootstrap * static_cast<T>(step.policy_next[head]);
      if (share != 0) this->accumulate(step.x_next, share, errors_, static_cast<int>(head));
    }
    this->accumulate(step.x, -1, errors_, step.head);
    if (mark(step, trace)) {
      this->add(*trace, static_cast<T>(step.step_size), errors_, step.decay());
    } else {
      this->add(step.x, lone_step(step), errors_, step.head);
    }
    return errors_;
  }

 private:
  [[nodiscard]] bool has_one_head() const { return this->weights().columns == this->width(); }
  [[nodiscard]] T lone_step(const TdStep& step) const {
    return static_cast<T>(has_one_head() ? step.ratio * step.step_size : step.step_size);
  }

  /// Adds S to the trace. Returns false, having done nothing, when this step needs no trace.
  bool mark(const TdStep& step, Trace* trace) const {
    if (trace == nullptr || (trace->empty() && step.decay() == 0)) return false;
    if (step.ratio != 1) trace->decay(step.ratio);
    trace->add(step.x, has_one_head() ? step.ratio : 1, step.head);
    return true;
  }

  std::vector<T> errors_;
};

}  // namespace erelong
