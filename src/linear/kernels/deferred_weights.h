#pragma once

#include <cstddef>

#include "linear/kernels/products.h"

// Weights whose updates are put off for a block of ticks. It is the same algorithm as updating at
// once, but the pass over every row happens once a block. With k running over the block so far,
//
//     z(k) = c(k) z(k−1) + r(k) x(k)
//     w    = W + Σ d(k) z(k) + p(k) x(k)
//
// Only the numbers c, r, d and p are recorded. For any x, the products x·z(k) follow the first
// recurrence from x·x(k), which the stream supplies, and so give x·w from one product with W.

namespace erelong::kernels::ERELONG_ISA {

/// Which terms a rule has, beyond d(k) z(k).
enum class Form : std::uint8_t {
  plain,
  corrected,  ///< p(k) x(k)
  gradient,   ///< p(k) x(k+1), and second weights h of the corrected form
};

/// A view of the memory of one vector (w, h or z) of one head.
template <int N>
class Table {
 public:
  ERELONG_INLINE Table(void* memory, std::ptrdiff_t index, const Panel& panel)
      : scalars_(static_cast<float*>(memory) + (index * panel.table_rows + panel.features) * N) {}

  /// The vector as it was when the block began.
  [[nodiscard]] ERELONG_INLINE float* rows(const Panel& panel) const {
    return scalars_ - std::ptrdiff_t{panel.features} * N;
  }
  /// The vector's product with the current slot: now, and before the last update.
  [[nodiscard]] ERELONG_INLINE float* here() const { return scalar(0); }
  [[nodiscard]] ERELONG_INLINE float* before() const { return scalar(1); }
  /// Rows 2 and on belong to the rule.
  [[nodiscard]] ERELONG_INLINE float* scalar(std::ptrdiff_t i) const { return scalars_ + i * N; }

  /// The product of `rows` with slot k of the block.
  [[nodiscard]] ERELONG_INLINE float* gathered(std::ptrdiff_t k) const {
    return scalar(kTableScalars) + k * kRecord<N>;
  }
  /// d(k); for the trace, c(k).
  [[nodiscard]] ERELONG_INLINE float* along_trace(std::ptrdiff_t k) const {
    return gathered(k) + N;
  }
  /// p(k); for the trace, r(k).
  [[nodiscard]] ERELONG_INLINE float* along_features(std::ptrdiff_t k) const {
    return along_trace(k) + N;
  }

 private:
  float* scalars_;
};

/// One head of a panel with N lanes of weights and T of traces.
template <int N, int T, Form kForm>
class DeferredWeights {
 public:
  static constexpr bool kGradient = kForm == Form::gradient;

  /// One slot's products with w, z and h.
  struct Products {
    Lanes<N> value;
    Lanes<T> trace;
    Lanes<N> second;
  };

  ERELONG_INLINE DeferredWeights(const Panel& panel, std::ptrdiff_t head)
      : w(panel.own, kGradient ? 2 * head : head, panel),
        h(panel.own, kGradient ? 2 * head + 1 : head, panel),
        z(panel.traces, head, panel),
        panel_(panel),
        head_(head) {}

  /// Fills `gathered` for `count` slots from slot k of the block.
  ERELONG_INLINE void gather(const Stream& stream, int k, int count) const {
    each_table([&]<int kLanes>(const Table<kLanes>& table) {
      gather_slots<kLanes>(table.rows(panel_), panel_.features, stream.slots, stream.mask,
                           panel_.block_start + k, count, k > 1 ? table.gathered(k - 1) : nullptr,
                           table.gathered(k));
    });
  }

  /// The products of slot k of the block, after the updates of the ticks before k − 1.
  [[nodiscard]] ERELONG_INLINE Products gathered_products(int k, const float* gram) const {
    return caught_up(read(w.gathered(k), z.gathered(k), h.gathered(k)), k, gram);
  }

  /// The same for a slot that is only staged as number k. Changes nothing.
  [[nodiscard]] ERELONG_INLINE Lanes<N> staged_value(int k, const Slot& slot) const {
    const auto product = [&]<int kLanes>(const Table<kLanes>& table) {
      float lanes[kLanes];
      gather_slots<kLanes>(table.rows(panel_), panel_.features, &slot, 0, 0, 1,
                           k > 1 ? table.gathered(k - 1) : nullptr, lanes);
      return load<kLanes>(lanes);
    };
    return caught_up({product(w), k > 1 ? product(z) : 0.0F, 0.0F}, k, slot.gram).value;
  }

  /// Moves the products past the update of tick k. `gram` points at their slot's product with x(k).
  ERELONG_INLINE void apply(Products& products, int k, const float* gram) const {
    products.trace =
        mul_add(load<T>(z.along_trace(k)), products.trace, load<T>(z.along_features(k)) * gram[0]);
    products.value = mul_add(load<N>(w.along_trace(k)), products.trace, products.value);
    if constexpr (kForm != Form::plain) {
      products.value =
          mul_add(load<N>(w.along_features(k)), gram[kGradient ? -1 : 0], products.value);
    }
    if constexpr (kGradient) {
      products.second = mul_add(load<N>(h.along_trace(k)), products.trace, products.second);
      products.second = mul_add(load<N>(h.along_features(k)), gram[0], products.second);
    }
  }

  ERELONG_INLINE void set_before(const Products& products) const {
    write(products, w.before(), z.before(), h.before());
  }
  [[nodiscard]] ERELONG_INLINE Products before() const {
    return read(w.before(), z.before(), h.before());
  }
  /// Ends tick k, once its update is recorded. `products` are those of the next slot.
  ERELONG_INLINE void move_on(Products products, int k, const float* gram) const {
    apply(products, k, gram + 1);
    write(products, w.here(), z.here(), h.here());
  }

  /// Applies the block's `count` updates to the tables.
  [[gnu::noinline]] void flush(const Stream& stream, int count) const {
    const Lanes<N> lead = unwind<kForm>(w, count, 0.0F);
    const Lanes<N> second_lead = kGradient ? unwind<Form::corrected>(h, count, 0.0F) : lead;
    const Lanes<T> fade = unwind<Form::plain, true>(z, count, 1.0F);
    const int slots = kGradient ? count + 1 : count;
    if (stream.sparse) {
      std::uint64_t* const live = panel_.live + head_ * ((panel_.features + 63) / 64);
      carry_trace(live, lead, second_lead, fade);
      const std::int64_t first = panel_.block_start;
      scatter_sparse<N>(w.rows(panel_), stream, first, slots, w.gathered(0), nullptr);
      if (kGradient)
        scatter_sparse<N>(h.rows(panel_), stream, first, count, h.gathered(0), nullptr);
      scatter_sparse<T>(z.rows(panel_), stream, first, count, z.gathered(0), live);
      return;
    }
    const float* xs[kLongestBlock + kSpareRecords];
    for (int k = 0; k < slots; ++k)
      xs[k] = stream.slots[(panel_.block_start + k) & stream.mask].dense;
    if constexpr (T > 1) carry_trace(nullptr, lead, second_lead, fade);
    // A shared trace is just one more vector of features to add.
    const auto scatter = [&]<int kLanes>(const Table<kLanes>& table, int last,
                                         const Lanes<kLanes>& of_trace) ERELONG_LAMBDA {
      xs[last] = z.rows(panel_);
      store<kLanes>(table.gathered(last), of_trace);
      scatter_dense<kLanes>(table.rows(panel_), panel_.features, xs, T == 1 ? last + 1 : last,
                            table.gathered(0));
    };
    scatter(w, slots, lead);
    if constexpr (kGradient) scatter(h, count, second_lead);
    if constexpr (T == 1) {
      float* const trace = z.rows(panel_);
      _Pragma("omp simd") for (int f = 0; f < panel_.features; ++f) trace[f] *= fade;
    }
    scatter_dense<T>(z.rows(panel_), panel_.features, xs, count, z.gathered(0));
  }

  Table<N> w;
  /// The same as `w` when the rule has no second weights.
  Table<N> h;
  Table<T> z;

 private:
  template <class Action>
  ERELONG_INLINE void each_table(Action action) const {
    action(w);
    action(z);
    if constexpr (kGradient) action(h);
  }

  ERELONG_INLINE static Products read(const float* value, const float* trace, const float* second) {
    return {load<N>(value), load<T>(trace), kGradient ? load<N>(second) : Lanes<N>(0.0F)};
  }

  ERELONG_INLINE static void write(const Products& products, float* value, float* trace,
                                   float* second) {
    store<N>(value, products.value);
    store<T>(trace, products.trace);
    if constexpr (kGradient) store<N>(second, products.second);
  }

  ERELONG_INLINE Products caught_up(Products products, int k, const float* gram) const {
    for (int tick = 0; tick + 1 < k; ++tick) apply(products, tick, gram + k - tick);
    return products;
  }

  /// Going backwards, finds how much of each x(k) the block adds to a vector, and leaves that in
  /// `gathered`, which is spent. Returns how much it adds of the trace from before the block.
  template <Form kTerms, bool kIsTrace = false, int kLanes>
  ERELONG_INLINE Lanes<kLanes> unwind(const Table<kLanes>& table, int count, float last) const {
    Lanes<kLanes> of_trace = last;
    if constexpr (kTerms == Form::gradient) store<kLanes>(table.gathered(count), 0.0F);
    for (int k = count - 1; k >= 0; --k) {
      if constexpr (!kIsTrace) of_trace = of_trace + load<kLanes>(table.along_trace(k));
      store<kLanes>(table.gathered(k), of_trace * load<T>(z.along_features(k)));
      if constexpr (kTerms != Form::plain) {
        float* const amount = table.gathered(kTerms == Form::gradient ? k + 1 : k);
        store<kLanes>(amount, load<kLanes>(amount) + load<kLanes>(table.along_features(k)));
      }
      of_trace = of_trace * load<T>(z.along_trace(k));
    }
    return of_trace;
  }

  /// The one pass over all rows with a trace: adds it to the weights, and fades it.
  ERELONG_INLINE void carry_trace(std::uint64_t* live, const Lanes<N>& lead,
                                  const Lanes<N>& second_lead, const Lanes<T>& fade) const {
    const auto carry = [&]<int kRun>(std::ptrdiff_t feature) ERELONG_LAMBDA {
      const Lanes<T* kRun> trace = load<T * kRun>(z.rows(panel_) + feature * T);
      const auto add = [&](float* row, const Lanes<N>& amount) ERELONG_LAMBDA {
        store<N * kRun>(row, mul_add(trace, amount, load<N * kRun>(row)));
      };
      add(w.rows(panel_) + feature * N, lead);
      if constexpr (kGradient) add(h.rows(panel_) + feature * N, second_lead);
      // Far below what a float can add to a weight; dropping it lets a sparse row leave the pass.
      constexpr float kNegligible = 1e-18F;
      const Lanes<T* kRun> faded = trace * fade;
      const Lanes<T* kRun> kept = if_at_most(magnitude(faded), kNegligible, 0.0F, faded);
      store<T * kRun>(z.rows(panel_) + feature * T, kept);
      return differ(kept, 0.0F);
    };
    const auto carry_row = [&](std::ptrdiff_t feature) ERELONG_LAMBDA {
      return differ(load<T>(z.rows(panel_) + feature * T), 0.0F) &&
             carry.template operator()<1>(feature);
    };
    const int features = panel_.features;
    int feature = 0;
    if constexpr (N == 1) {
      // A run of single lanes is cheaper to carry whole than to pick rows from.
      for (; feature + 64 <= features; feature += 64) {
        if (live[feature / 64] == 0) continue;
        const bool kept = carry.template operator()<64>(feature);
        live[feature / 64] = kept ? ~std::uint64_t{0} : 0;
      }
    } else if (live != nullptr) {
      return for_live(live, features, carry_row);
    }
    for (; feature < features; ++feature) carry_row(feature);
  }

  const Panel& panel_;
  std::ptrdiff_t head_;
};

}  // namespace erelong::kernels::ERELONG_ISA
