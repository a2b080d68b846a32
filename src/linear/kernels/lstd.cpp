// LSTD(λ): W = (A + ridge I)⁻¹ B, with A = Σ z (x − γ x')ᵀ and B = Σ z Cᵀ. The inverse follows each
// rank-one change of A (Sherman and Morrison), which turns the solution into a TD update:
//
//     W += gain δᵀ,    gain = (A + ridge I)⁻¹ z
//
// A panel is one whole bank, of any width, since the inverse depends on no cumulant.

#include "linear/kernels/eager.h"
#include "linear/kernels/kernels.h"
#include "linear/kernels/td_error.h"

namespace erelong::kernels::ERELONG_ISA {
namespace {

ERELONG_INLINE void add_multiple(double* to, double factor, const double* from, int count) {
#pragma omp simd
  for (int i = 0; i < count; ++i) to[i] += factor * from[i];
}

ERELONG_INLINE double inner(const double* a, const double* b, int count) {
  double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(8)
  for (int i = 0; i < count; ++i) sum += a[i] * b[i];
  return sum;
}

ERELONG_INLINE void clear(double* numbers, int count) {
  std::memset(numbers, 0, count * sizeof(double));
}

class Lstd {
 public:
  explicit Lstd(Panel& panel)
      : panel_(panel),
        size_(panel.heads * panel.features),
        weights_(static_cast<double*>(panel.own)),
        value_(weights(size_)),
        value_next_(weights(size_ + 1)),
        inverse_(static_cast<double*>(panel.traces)),
        trace_(inverse(size_)),
        difference_(inverse(size_ + 1)),
        gain_(inverse(size_ + 2)),
        response_(inverse(size_ + 3)),
        continuation_here_(*inverse(size_ + kLstdVectors)) {}

  void initialise() const {
    for (int i = 0; i < size_; ++i) inverse(i)[i] = 1 / panel_.settings.ridge;
  }

  void answer(const Slot& slot, float* predictions) const {
    for (int head = 0; head < panel_.heads; ++head) {
      add_value(slot, head, 1, value_);
      const std::int32_t* const columns = panel_.columns + std::ptrdiff_t{head} * panel_.width;
      for (int lane = 0; lane < panel_.used; ++lane) {
        predictions[columns[lane]] = static_cast<float>(value_[lane]);
      }
      clear(value_, panel_.width);
    }
  }

  void step(const Tick& tick, const Slot& slot, const Slot& next) const {
    answer(slot, tick.predictions);
    const Inputs<1> inputs(panel_, tick);
    const float rho = panel_.weighted ? inputs.probability() * tick.inverse_behaviour : 1;
    const float gamma = inputs.continuation() + 0 * rho;
    const int taken = panel_.action_values ? tick.action : 0;

    const double decay = continuation_here_ * panel_.settings.trace_decay * known(rho);
    for (int i = 0; i < size_; ++i) trace_[i] *= decay;
    add_features(slot, taken, panel_.action_values ? 1 : known(rho), trace_);
    continuation_here_ = tick.clears_traces ? 0 : known(gamma);

    clear(difference_, size_);
    add_features(slot, taken, 1, difference_);
    add_value(slot, taken, 1, value_);
    for (int head = 0; head < panel_.heads; ++head) {
      const double probability = panel_.action_values ? inputs.probability_next(head) : 1;
      add_features(next, head, -known(gamma * static_cast<float>(probability)), difference_);
      add_value(next, head, probability, value_next_);
    }
    double* const delta = value_;
    for (int lane = 0; lane < panel_.used; ++lane) {
      delta[lane] =
          td_error<double>(inputs.cumulants()[lane], gamma, value_next_[lane], value_[lane]);
      if (__builtin_fabs(delta[lane]) <= panel_.limits[lane]) continue;
      freeze(panel_, lane, tick);
      delta[lane] = 0;
    }
    solve(delta);
    clear(value_, panel_.width);
    clear(value_next_, panel_.width);
  }

 private:
  [[nodiscard]] double* weights(std::ptrdiff_t row) const { return weights_ + row * panel_.width; }
  [[nodiscard]] double* inverse(std::ptrdiff_t row) const { return inverse_ + row * size_; }

  void add_features(const Slot& slot, std::ptrdiff_t head, double factor, double* to) const {
    each_entry(slot, panel_.features,
               [&](std::ptrdiff_t f, float x) { to[head * panel_.features + f] += factor * x; });
  }

  void add_value(const Slot& slot, std::ptrdiff_t head, double factor, double* to) const {
    each_entry(slot, panel_.features, [&](std::ptrdiff_t f, float x) {
      add_multiple(to, factor * x, weights(head * panel_.features + f), panel_.width);
    });
  }

  void solve(const double* delta) const {
    clear(response_, size_);
    for (int i = 0; i < size_; ++i) {
      gain_[i] = inner(inverse(i), trace_, size_);
      if (difference_[i] != 0) add_multiple(response_, difference_[i], inverse(i), size_);
    }
    const double pivot = 1 + inner(difference_, gain_, size_);
    // A is not symmetric, so one transition can make it singular. That one is left out.
    constexpr double kSingular = 1e-9;
    if (__builtin_fabs(pivot) < kSingular) return;
    if (__builtin_isfinite(pivot) == 0) return clear(trace_, size_);  // the trace has exploded
    const double scale = 1 / pivot;
    for (int i = 0; i < size_; ++i) {
      if (gain_[i] == 0) continue;
      add_multiple(inverse(i), -gain_[i] * scale, response_, size_);
      add_multiple(weights(i), gain_[i] * scale, delta, panel_.width);
    }
  }

  Panel& panel_;
  int size_;
  double* weights_;
  double* value_;
  double* value_next_;
  double* inverse_;
  double* trace_;
  double* difference_;
  double* gain_;
  double* response_;
  double& continuation_here_;
};

}  // namespace

Kernel lstd_kernel(const Panel& /*panel*/) {
  return {[](Panel& panel) { Lstd(panel).initialise(); }, learn_eagerly<Lstd>,
          [](Panel& panel, const Stream&, const Slot& slot, float* predictions) {
            Lstd(panel).answer(slot, predictions);
          },
          [](Panel&, const Stream&) {}};
}

}  // namespace erelong::kernels::ERELONG_ISA
