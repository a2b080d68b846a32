// Ridge regression on the return seen so far:
//
//     A += x xᵀ,    z = γ z + x,    b += z C,    w = (A + R)⁻¹ b
//
// A depends on no question, so a panel holds GVFs of any banks, each lane with its own z and b.
// The inverse follows A by rank one, and is refreshed now and then, which is also when R is set
// and the past fades. A prediction is b · gain, with gain = (A + R)⁻¹ x, so w is never formed.
// A lane that is settled or frozen holds w instead, and gets its b back when it next learns.

#include "linear/kernels/each_entry.h"
#include "linear/kernels/kernels.h"
#include "linear/kernels/td_error.h"

namespace erelong::kernels::ERELONG_ISA {
namespace {

using Block [[gnu::vector_size(kLeastSquaresBlock * sizeof(double)), gnu::aligned(sizeof(double)),
              gnu::may_alias]] = double;

ERELONG_INLINE Block& block(double* numbers) { return *reinterpret_cast<Block*>(numbers); }

ERELONG_INLINE void add_multiple(double* to, double factor, double* from, int count) {
  for (int i = 0; i < count; i += kLeastSquaresBlock) block(to + i) += factor * block(from + i);
}

ERELONG_INLINE void scale(double* numbers, double factor, int count) {
  for (int i = 0; i < count; i += kLeastSquaresBlock) block(numbers + i) *= factor;
}

ERELONG_INLINE void clear(double* numbers, int count) {
  // Clearing by a loop would become a call to memset, which is slower for a few numbers.
  for (int i = 0; i < count; i += kLeastSquaresBlock) {
    *reinterpret_cast<volatile Block*>(numbers + i) = Block{};
  }
}

constexpr double kLongestRefresh = 128;
/// R is renewed once a feature's sum of squares has grown by this factor.
constexpr double kGrowth = 4;
/// A feature whose sum of squares has faded to this is off.
constexpr double kFaded = 1e-100;
/// The least share of A's diagonal in R, which keeps the inverse accurate.
constexpr double kLeastRidge = 1e-10;

/// What the weights say about one vector of features.
struct Look {
  double* x;
  double* gain;
  /// w · x for each lane.
  double* values;
};

class LeastSquares {
 public:
  ERELONG_INLINE explicit LeastSquares(Panel& panel)
      : panel_(panel),
        width_(panel.width),
        size_(round_up(panel.features)),
        own_(static_cast<double*>(panel.own)),
        shared_(static_cast<double*>(panel.traces)),
        holds_weights_(lane_row(0)),
        continuations_(lane_row(1)),
        cumulants_(lane_row(2)),
        here_{shared_row(0), shared_row(1), lane_row(3)},
        scratch_{shared_row(2), shared_row(3), lane_row(4)},
        refreshed_(shared_row(4)),
        ridge_(shared_row(5)),
        rows_(shared_row(kLeastSquaresVectors)[0]),
        fresh_rows_(shared_row(kLeastSquaresVectors)[1]),
        extent_(shared_row(kLeastSquaresVectors)[2]),
        active_(extent_ >= 0 && extent_ < size_ ? round_up(static_cast<int>(extent_)) : size_) {}

  void settle() const {
    for (int lane = 0; lane < panel_.used; ++lane) hold_weights(lane);
    here_.x[0] = __builtin_nan("");
  }

  ERELONG_INLINE void answer(const Slot& slot, float* predictions) const {
    if (is_here(slot)) return write(here_, predictions);
    look(slot, scratch_);
    write(scratch_, predictions);
    clear_scratch();
  }

  ERELONG_INLINE void step(const Tick& tick, const Slot& slot, const Slot& next) {
    if (!is_here(slot)) look(slot, here_);
    write(here_, tick.predictions);
    const bool all_learn = read_cumulants(tick);

    const bool due = add_to_products();
    const double fade = due ? refresh() : 1;
    load(next, scratch_.x);
    // The inverse takes its rank-one change in the same pass that finds the next gain.
    const double change = due ? 0 : -1 / (1 + leverage(here_));
    for (int i = 0; i < active_; ++i) {
      double* const row = inverse(i);
      const double factor = change * here_.gain[i];
      const double x = scratch_.x[i];
      for (int j = 0; j < active_; j += kLeastSquaresBlock) {
        block(row + j) += factor * block(here_.gain + j);
        block(scratch_.gain + j) += x * block(row + j);
      }
    }
    add_to_returns(fade);

    for (int i = 0; i < size_; i += kLeastSquaresBlock) {
      block(here_.x + i) = block(scratch_.x + i);
      block(here_.gain + i) = block(scratch_.gain + i);
    }
    clear_scratch();
    if (!all_learn) use_held_weights(here_);
    const float* const continuations = tick.inputs + panel_.continuations;
    for (int lane = 0; lane < panel_.used; ++lane) {
      continuations_[lane] = tick.clears_traces ? 0 : known(continuations[lane]);
    }
  }

 private:
  static int round_up(int count) {
    return (count + kLeastSquaresBlock - 1) / kLeastSquaresBlock * kLeastSquaresBlock;
  }

  // Rows of `width_`.
  [[nodiscard]] double* weights(std::ptrdiff_t i) const { return own_ + i * width_; }
  [[nodiscard]] double* returns(std::ptrdiff_t i) const { return weights(size_ + i); }
  [[nodiscard]] double* trace(std::ptrdiff_t i) const { return returns(size_ + i); }
  [[nodiscard]] double* lane_row(std::ptrdiff_t i) const { return trace(size_ + i); }
  // Rows of `size_`. Only the lower triangle of A is kept up.
  [[nodiscard]] double* products(std::ptrdiff_t i) const { return shared_ + i * size_; }
  [[nodiscard]] double* inverse(std::ptrdiff_t i) const { return products(size_ + i); }
  [[nodiscard]] double* shared_row(std::ptrdiff_t i) const { return inverse(size_ + i); }
  [[nodiscard]] double product(int i, int j) const {
    return j <= i ? products(i)[j] : products(j)[i];
  }

  /// `x` must be zero.
  ERELONG_INLINE void load(const Slot& slot, double* x) const {
    if (slot.dense == nullptr) {
      each_entry(slot, panel_.features, [&](std::ptrdiff_t i, float value) { x[i] = value; });
      return;
    }
    const int count = panel_.features;
#pragma omp simd simdlen(4)
    for (int i = 0; i < count; ++i) x[i] = slot.dense[i];
  }

  /// Whether the last step has already looked at these features.
  [[nodiscard]] ERELONG_INLINE bool is_here(const Slot& slot) const {
    if (slot.dense == nullptr) return false;
    const int count = panel_.features;
    int differences = 0;
#pragma omp simd simdlen(4) reduction(| : differences)
    for (int i = 0; i < count; ++i) differences |= static_cast<float>(here_.x[i]) != slot.dense[i];
    return differences == 0;
  }

  ERELONG_INLINE void clear_scratch() const {
    clear(scratch_.x, 2 * size_);
    clear(scratch_.values, width_);
  }

  void look(const Slot& slot, const Look& at) const {
    clear(at.x, 2 * size_);
    clear(at.values, width_);
    load(slot, at.x);
    for (int i = 0; i < active_; ++i) add_multiple(at.gain, at.x[i], inverse(i), active_);
    for (int i = 0; i < active_; ++i) add_multiple(at.values, at.gain[i], returns(i), width_);
    use_held_weights(at);
  }

  void use_held_weights(const Look& at) const {
    for (int lane = 0; lane < panel_.used; ++lane) {
      if (holds_weights_[lane] == 0) continue;
      at.values[lane] = 0;
      for (int i = 0; i < panel_.features; ++i) at.values[lane] += weights(i)[lane] * at.x[i];
    }
  }

  [[nodiscard]] ERELONG_INLINE double leverage(const Look& at) const {
    Block sum{};
    for (int i = 0; i < active_; i += kLeastSquaresBlock)
      sum += block(at.x + i) * block(at.gain + i);
    return (sum[0] + sum[1]) + (sum[2] + sum[3]);
  }

  ERELONG_INLINE void write(const Look& at, float* predictions) const {
    const double shrink = 1 / (1 + panel_.settings.caution * leverage(at));
    for (int lane = 0; lane < panel_.used; ++lane) {
      predictions[panel_.columns[lane]] = static_cast<float>(shrink * at.values[lane]);
    }
  }

  void hold_weights(int lane) const {
    if (holds_weights_[lane] != 0) return;
    holds_weights_[lane] = 1;
    for (int i = 0; i < size_; ++i) {
      weights(i)[lane] = 0;
      for (int j = 0; j < active_; ++j) weights(i)[lane] += inverse(i)[j] * returns(j)[lane];
    }
  }

  void release_weights(int lane) const {
    holds_weights_[lane] = 0;
    for (int i = 0; i < active_; ++i) {
      returns(i)[lane] = ridge_[i] * weights(i)[lane];
      for (int j = 0; j < active_; ++j) returns(i)[lane] += product(i, j) * weights(j)[lane];
    }
  }

  /// Returns whether no lane is frozen.
  [[nodiscard]] ERELONG_INLINE bool read_cumulants(const Tick& tick) const {
    const float* const cumulants = tick.inputs + panel_.cumulants;
    const float* const continuations = tick.inputs + panel_.continuations;
    bool all_learn = true;
    for (int lane = 0; lane < panel_.used; ++lane) {
      const bool learns =
          magnitude(cumulants[lane] + 0 * continuations[lane]) <= panel_.limits[lane];
      cumulants_[lane] = learns ? cumulants[lane] : 0;
      if (!learns) [[unlikely]] {
        freeze(panel_, lane, tick);
        hold_weights(lane);
        all_learn = false;
      } else if (holds_weights_[lane] != 0) [[unlikely]] {
        release_weights(lane);
      }
    }
    return all_learn;
  }

  /// Returns whether the inverse is due to be refreshed.
  ERELONG_INLINE bool add_to_products() {
    // Features that have always been zero cost next to nothing if they come last.
    for (int i = active_; i < panel_.features; ++i) {
      if (here_.x[i] != 0) extent_ = active_ = round_up(i + 1);
    }
    bool grown = false;
    for (int i = 0; i < active_; ++i) {
      add_multiple(products(i), here_.x[i], here_.x, i + 1);
      grown |= products(i)[i] > kGrowth * refreshed_[i];
    }
    rows_ += 1;
    fresh_rows_ += 1;
    return grown || fresh_rows_ >= kLongestRefresh || 4 * fresh_rows_ >= rows_;
  }

  ERELONG_INLINE void add_to_returns(double fade) const {
    for (int lane = 0; lane < width_; lane += kLeastSquaresBlock) {
      const Block continuation = block(continuations_ + lane);
      const Block cumulant = block(cumulants_ + lane);
      Block value{};
      for (int i = 0; i < active_; ++i) {
        Block z = continuation * block(trace(i) + lane) + here_.x[i];
        Block b = block(returns(i) + lane) + z * cumulant;
        if (fade != 1) [[unlikely]] {
          z *= fade;
          b *= fade;
        }
        block(trace(i) + lane) = z;
        block(returns(i) + lane) = b;
        value += scratch_.gain[i] * b;
      }
      block(here_.values + lane) = value;
    }
  }

  /// Fades A, sets R and inverts their sum. Returns the factor by which the past faded.
  double refresh() const {
    const double fade = __builtin_pow(1 - panel_.settings.forgetting, fresh_rows_);
    const double share = __builtin_fmax(panel_.settings.ridge / rows_, kLeastRidge);
    rows_ *= fade;
    fresh_rows_ = 0;
    for (int i = 0; i < active_; ++i) {
      scale(products(i), fade, i + 1);
      refreshed_[i] = products(i)[i];
      ridge_[i] = share * refreshed_[i];
      for (int j = 0; j < i; ++j) {
        const bool on = refreshed_[i] > kFaded && refreshed_[j] > kFaded;
        inverse(i)[j] = inverse(j)[i] = on ? products(i)[j] : 0;
      }
      inverse(i)[i] = refreshed_[i] > kFaded ? refreshed_[i] + ridge_[i] : 0;
    }
    // Gauss and Jordan's elimination, in place. A positive definite matrix needs no pivoting.
    for (int k = 0; k < active_; ++k) {
      const double pivot = inverse(k)[k];
      if (pivot == 0) continue;
      inverse(k)[k] = 1;
      scale(inverse(k), 1 / pivot, active_);
      for (int i = 0; i < active_; ++i) {
        if (i == k) continue;
        const double factor = inverse(i)[k];
        add_multiple(inverse(i), -factor, inverse(k), active_);
        inverse(i)[k] = -factor * inverse(k)[k];
      }
    }
    return fade;
  }

  Panel& panel_;
  int width_;
  /// The number of features, in whole blocks.
  int size_;
  double* own_;
  double* shared_;
  double* holds_weights_;
  double* continuations_;
  double* cumulants_;
  Look here_;
  /// Zero between calls, so that predicting changes no saved byte.
  Look scratch_;
  /// A's diagonal at the last refresh.
  double* refreshed_;
  double* ridge_;
  double& rows_;
  double& fresh_rows_;
  /// Only the features before this one have ever been other than zero.
  double& extent_;
  int active_;
};

void learn(Panel& panel, const Stream& stream, std::int64_t until) {
  LeastSquares learner(panel);
  for (; panel.now < until; ++panel.now) {
    const Tick& tick = stream.ticks[panel.now & stream.mask];
    if (!tick.learns) continue;
    learner.step(tick, stream.slots[panel.now & stream.mask],
                 stream.slots[(panel.now + 1) & stream.mask]);
  }
}

}  // namespace

Kernel least_squares_kernel(const Panel& /*panel*/) {
  return {[](Panel& panel) { LeastSquares(panel).settle(); }, learn,
          [](Panel& panel, const Stream&, const Slot& slot, float* predictions) {
            LeastSquares(panel).answer(slot, predictions);
          },
          [](Panel& panel, const Stream&) { LeastSquares(panel).settle(); }};
}

}  // namespace erelong::kernels::ERELONG_ISA
