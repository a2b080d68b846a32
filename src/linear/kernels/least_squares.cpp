// Ridge regression on the return seen so far:
//
//     A += x xᵀ,    z = γ z + x,    b += z C,    w = (A + R)⁻¹ b
//
// A depends on no question, so a panel holds GVFs of any banks, each lane with its own z and b.
// The inverse follows A by rank one, and is refreshed now and then, which is also when R is set
// and the past fades. A prediction is b · gain, with gain = (A + R)⁻¹ x, so w is never formed.
// A lane that is settled or frozen holds w instead, and gets its b back when it next learns.

#include "linear/kernels/eager.h"
#include "linear/kernels/kernels.h"
#include "linear/kernels/td_error.h"

namespace erelong::kernels::ERELONG_ISA {
namespace {

using Block [[gnu::vector_size(kLeastSquaresBlock * sizeof(double)), gnu::aligned(sizeof(double)),
              gnu::may_alias]] = double;

constexpr int kBlock = kLeastSquaresBlock;
constexpr double kLongestRefresh = 128;
/// R is renewed once a feature's sum of squares has grown by this factor.
constexpr double kGrowth = 4;
/// A feature whose sum of squares has faded to this is off.
constexpr double kFaded = 1e-100;
/// The least share of A's diagonal in R, which keeps the inverse accurate.
constexpr double kLeastRidge = 1e-10;

ERELONG_INLINE Block& block(double* numbers) { return *reinterpret_cast<Block*>(numbers); }

ERELONG_INLINE int round_up(int count) { return (count + kBlock - 1) & -kBlock; }

ERELONG_INLINE void add_multiple(double* to, double factor, double* from, int count) {
  for (int i = 0; i < count; i += kBlock) block(to + i) += factor * block(from + i);
}

ERELONG_INLINE void scale(double* numbers, double factor, int count) {
  for (int i = 0; i < count; i += kBlock) block(numbers + i) *= factor;
}

ERELONG_INLINE double inner(double* a, double* b, int count) {
  Block sum{};
  for (int i = 0; i < count; i += kBlock) sum += block(a + i) * block(b + i);
  return (sum[0] + sum[1]) + (sum[2] + sum[3]);
}

class LeastSquares {
 public:
  ERELONG_INLINE explicit LeastSquares(Panel& panel)
      : panel_(panel),
        width_(panel.width),
        count_(panel.settings.feature_count),
        size_(round_up(count_)),
        own_(static_cast<double*>(panel.own)),
        shared_(static_cast<double*>(panel.traces)),
        holds_weights_(lane_row(0)),
        continuations_(lane_row(1)),
        cumulants_(lane_row(2)),
        x_(shared_row(0)),
        gain_(shared_row(1)),
        values_(lane_row(3)),
        refreshed_(shared_row(2)),
        ridge_(shared_row(3)),
        leverage_(shared_row(kLeastSquaresVectors)[0]),
        rows_(shared_row(kLeastSquaresVectors)[1]),
        fresh_rows_(shared_row(kLeastSquaresVectors)[2]),
        extent_(shared_row(kLeastSquaresVectors)[3]),
        active_(extent_ >= 0 && extent_ < size_ ? round_up(static_cast<int>(extent_)) : size_) {}

  void settle() const {
    for (int lane = 0; lane < panel_.used; ++lane) hold_weights(lane);
    x_[0] = __builtin_nan("");
  }

  ERELONG_INLINE void answer(const Slot& slot, float* predictions) const {
    if (is_here(slot)) return write(predictions);
    double x[kMostLeastSquaresFeatures];
    double gain[kMostLeastSquaresFeatures];
    const double factor = shrinkage(look(slot, x, gain));
    for (int lane = 0; lane < panel_.used; ++lane) {
      predictions[panel_.columns[lane]] = static_cast<float>(factor * value(lane, x, gain));
    }
  }

  ERELONG_INLINE void step(const Tick& tick, const Slot& slot, const Slot& next) {
    if (!is_here(slot)) {
      leverage_ = look(slot, x_, gain_);
      for (int lane = 0; lane < panel_.used; ++lane) values_[lane] = value(lane, x_, gain_);
    }
    write(tick.predictions);
    const bool all_learn = read_cumulants(tick);
    const bool due = add_to_products();
    const double fade = due ? refresh() : 1;

    double x_next[kMostLeastSquaresFeatures];
    double gain_next[kMostLeastSquaresFeatures];
    load(next, x_next);
    change_inverse(due ? 0 : -1 / (1 + leverage_), x_next, gain_next);
    add_to_returns(gain_next);
    if (fade != 1) scale(returns(0), fade, 2 * size_ * width_);

    for (int i = 0; i < size_; i += kBlock) {
      block(x_ + i) = block(x_next + i);
      block(gain_ + i) = i < active_ ? block(gain_next + i) : Block{};
    }
    leverage_ = inner(x_next, gain_next, active_);
    const float* const continuations = tick.inputs + panel_.continuations;
    for (int lane = 0; lane < panel_.used; ++lane) {
      if (due || !all_learn) [[unlikely]]
        values_[lane] = value(lane, x_, gain_);
      continuations_[lane] = tick.clears_traces ? 0 : known(continuations[lane]);
    }
  }

 private:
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

  ERELONG_INLINE void load(const Slot& slot, double* x) const {
    const int first = panel_.settings.first_feature;
    if (slot.dense == nullptr) {
      std::memset(x, 0, size_ * sizeof(double));
      each_entry(slot, panel_.features, [&](std::ptrdiff_t i, float value) {
        if (i >= first && i - first < count_) x[i - first] = value;
      });
      return;
    }
    const float* const from = slot.dense + first;
    int i = 0;
    for (; i + kBlock <= count_; i += kBlock) {
      block(x + i) = Block{from[i], from[i + 1], from[i + 2], from[i + 3]};
    }
    if (i == count_) return;
    const auto or_zero = [&](int j) { return j < count_ ? from[j] : 0; };
    block(x + i) = Block{from[i], or_zero(i + 1), or_zero(i + 2), 0};
  }

  /// Whether the last step arrived at these features.
  [[nodiscard]] ERELONG_INLINE bool is_here(const Slot& slot) const {
    double x[kMostLeastSquaresFeatures];
    load(slot, x);
    auto differs = Block{} != Block{};
    for (int i = 0; i < size_; i += kBlock) differs |= block(x + i) != block(x_ + i);
    return (differs[0] | differs[1] | differs[2] | differs[3]) == 0;
  }

  /// Finds a slot's features and their gain. Returns their leverage, x · gain.
  double look(const Slot& slot, double* x, double* gain) const {
    load(slot, x);
    std::memset(gain, 0, size_ * sizeof(double));
    for (int i = 0; i < active_; ++i) add_multiple(gain, x[i], inverse(i), active_);
    return inner(x, gain, active_);
  }

  /// w · x.
  [[nodiscard]] double value(int lane, const double* x, const double* gain) const {
    double sum = 0;
    if (holds_weights_[lane] != 0) {
      for (int i = 0; i < count_; ++i) sum += weights(i)[lane] * x[i];
    } else {
      for (int i = 0; i < active_; ++i) sum += returns(i)[lane] * gain[i];
    }
    return sum;
  }

  [[nodiscard]] double shrinkage(double leverage) const {
    return 1 / (1 + panel_.settings.caution * leverage);
  }

  ERELONG_INLINE void write(float* predictions) const {
    const double factor = shrinkage(leverage_);
    for (int lane = 0; lane < panel_.used; ++lane) {
      predictions[panel_.columns[lane]] = static_cast<float>(factor * values_[lane]);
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
    auto woken = Block{} != Block{};
    for (int i = active_; i < size_; i += kBlock) woken |= block(x_ + i) != Block{};
    if ((woken[0] | woken[1] | woken[2] | woken[3]) != 0) {
      for (int i = active_; i < count_; ++i) {
        if (x_[i] != 0) extent_ = active_ = round_up(i + 1);
      }
    }
    bool grown = false;
    for (int i = 0; i < active_; i += kBlock) {
      const Block factors = block(x_ + i);
      for (int j = 0; j <= i; j += kBlock) {
        const Block x = block(x_ + j);
        ERELONG_UNROLL for (int k = 0; k < kBlock; ++k) block(products(i + k) + j) +=
            factors[k] * x;
      }
      ERELONG_UNROLL for (int k = i; k < i + kBlock; ++k) grown |=
          products(k)[k] > kGrowth * refreshed_[k];
    }
    rows_ += 1;
    fresh_rows_ += 1;
    return grown || fresh_rows_ >= kLongestRefresh || 4 * fresh_rows_ >= rows_;
  }

  /// Adds `change` · gain gainᵀ to the inverse, and finds the next gain in the same pass.
  ERELONG_INLINE void change_inverse(double change, double* x_next, double* gain_next) const {
    for (int i = 0; i < active_; i += kBlock) {
      const Block factors = change * block(gain_ + i);
      const Block x = block(x_next + i);
      for (int j = 0; j < active_; j += kBlock) {
        const Block gain = block(gain_ + j);
        Block sum = i > 0 ? block(gain_next + j) : Block{};
        ERELONG_UNROLL for (int k = 0; k < kBlock; ++k) {
          sum += x[k] * (block(inverse(i + k) + j) += factors[k] * gain);
        }
        block(gain_next + j) = sum;
      }
    }
  }

  /// Also finds the next values, in the same pass.
  ERELONG_INLINE void add_to_returns(const double* gain_next) const {
    for (int lane = 0; lane < width_; lane += kBlock) {
      const Block continuation = block(continuations_ + lane);
      const Block cumulant = block(cumulants_ + lane);
      Block sum{};
#pragma GCC unroll 4
      for (int i = 0; i < active_; ++i) {
        const Block z = continuation * block(trace(i) + lane) + x_[i];
        block(trace(i) + lane) = z;
        sum += (block(returns(i) + lane) += z * cumulant) * gain_next[i];
      }
      block(values_ + lane) = sum;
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
  int count_;
  /// The number of features, in whole blocks.
  int size_;
  double* own_;
  double* shared_;
  double* holds_weights_;
  double* continuations_;
  double* cumulants_;
  /// The features that the last step arrived at, and what was found for them.
  double* x_;
  double* gain_;
  double* values_;
  /// A's diagonal at the last refresh.
  double* refreshed_;
  double* ridge_;
  double& leverage_;
  double& rows_;
  double& fresh_rows_;
  /// Only the features before this one have ever been other than zero.
  double& extent_;
  int active_;
};

}  // namespace

Kernel least_squares_kernel(const Panel& /*panel*/) {
  return {[](Panel& panel) { LeastSquares(panel).settle(); }, learn_eagerly<LeastSquares>,
          [](Panel& panel, const Stream&, const Slot& slot, float* predictions) {
            LeastSquares(panel).answer(slot, predictions);
          },
          [](Panel& panel, const Stream&) { LeastSquares(panel).settle(); }};
}

}  // namespace erelong::kernels::ERELONG_ISA
