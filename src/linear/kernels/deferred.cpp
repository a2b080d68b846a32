// The rules whose update is a sum of the trace and the features: TD(λ), emphatic TD, Retrace, true
// online TD(λ), GTD(λ) and TDRC. docs/rules.md has their equations.
//
// Action values have a head for each action, and the features of (S, A) are x in head A. The ratio
// of the action taken then weighs only the older part of the trace.

#include "linear/kernels/deferred_weights.h"
#include "linear/kernels/kernels.h"
#include "linear/kernels/td_error.h"

namespace erelong::kernels::ERELONG_ISA {
namespace {

template <int N, int T, Form kForm>
class Learner {
 public:
  static void learn(Panel& panel, const Stream& stream, std::int64_t until) {
    while (panel.now < until) {
      const std::int64_t block_end =
          ((panel.now + panel.phase) | (stream.block - 1)) + 1 - panel.phase;
      const std::int64_t stop = until < block_end ? until : block_end;
      for (int head = 0; head < panel.heads; ++head) {
        Head(panel, head).gather(stream, pending(panel) + 1, static_cast<int>(stop - panel.now));
      }
      bool faint = false;
      for (; panel.now < stop && !faint; ++panel.now) {
        Learner(panel, stream).step();
        faint = kGradient && magnitude(panel.second_scale) < kFaintestScale;
      }
      if (panel.now == block_end || faint) flush(panel, stream, kFaintScale);
    }
  }

  static void answer(Panel& panel, const Stream& stream, const Slot& slot, float* predictions) {
    const bool current = &slot == &stream.slots[panel.now & stream.mask];
    for (int head = 0; head < panel.heads; ++head) {
      const Head weights(panel, head);
      float values[N];
      store<N>(values, current ? load<N>(weights.w.here())
                               : weights.staged_value(pending(panel) + 1, slot));
      report<N>(panel, head, values, predictions);
    }
  }

  static void settle(Panel& panel, const Stream& stream) { flush(panel, stream, __builtin_inff()); }

 private:
  using Head = DeferredWeights<N, T, kForm>;
  using Products = typename Head::Products;
  using V = Lanes<N>;
  using S = Lanes<T>;
  static constexpr bool kGradient = Head::kGradient;
  static constexpr float kFaintScale = 1e-4F;
  static constexpr float kFaintestScale = 1e-12F;

  /// z ← decay z + gain x
  struct TraceUpdate {
    S decay;
    S gain;
    /// α, times any ratio that the rule keeps out of the trace.
    S rate;
  };

  ERELONG_INLINE Learner(Panel& panel, const Stream& stream)
      : panel_(panel),
        settings_(panel.settings),
        tick_(stream.ticks[panel.now & stream.mask]),
        slot_(stream.slots[panel.now & stream.mask]),
        gram_next_(stream.slots[(panel.now + 1) & stream.mask].gram),
        first_(panel, 0),
        k_(pending(panel)) {}

  static int pending(const Panel& panel) { return static_cast<int>(panel.now - panel.block_start); }

  // What the rules carry from tick to tick lives with the first head.
  [[nodiscard]] float* continuation_here() const { return first_.z.scalar(2); }
  [[nodiscard]] float* followon() const { return first_.z.scalar(3); }
  [[nodiscard]] float* peak_burden() const { return first_.z.scalar(4); }
  /// A bound on the sum of the trace's coefficients.
  [[nodiscard]] float* trace_size() const { return first_.z.scalar(6); }
  /// No rule has both this and a follow-on trace.
  [[nodiscard]] float* trace_squared() const { return followon(); }
  [[nodiscard]] static float* second_by_trace(const Head& first) { return first.h.scalar(2); }
  // Action values pass these along within a tick.
  [[nodiscard]] float* mean_value_next() const { return first_.w.scalar(3); }
  [[nodiscard]] static float* policy_next(const Head& head) { return head.z.scalar(5); }

  /// Ends the block, and multiplies the second weights out if their scale is below `faint`.
  static void flush(Panel& panel, const Stream& stream, float faint) {
    const bool rescales = kGradient && magnitude(panel.second_scale) < faint;
    const auto rescale = [&](float* row) { store<N>(row, load<N>(row) * panel.second_scale); };
    for (int head = 0; head < panel.heads; ++head) {
      const Head weights(panel, head);
      if (pending(panel) > 0) weights.flush(stream, pending(panel));
      if (!rescales) continue;
      for (std::ptrdiff_t f = 0; f < panel.features; ++f) rescale(weights.h.rows(panel) + f * N);
      rescale(weights.h.here());
      rescale(second_by_trace(weights));
    }
    if (rescales) panel.second_scale = 1;
    panel.block_start = panel.now;
  }

  ERELONG_INLINE void step() const {
    if (!tick_.learns) [[unlikely]]
      return jump();
    const int taken = panel_.action_values ? tick_.action : 0;
    const Head here(panel_, taken);
    report<N>(panel_, taken, here.w.here(), tick_.predictions);
    // The next panel writes just after this one, and most likely to memory that is not cached.
    for (int lane = 0; lane < N; lane += 16)
      __builtin_prefetch(tick_.predictions + panel_.columns[0] + N + lane, 1);
    // How far the last update moved this value, which `before` is about to forget.
    const V drift = load<N>(here.w.here()) - load<N>(here.w.before());
    const Products next = here.gathered_products(k_ + 1, gram_next_);
    if (kForm == Form::corrected || panel_.action_values) here.set_before(next);
    const Inputs<T> inputs(panel_, tick_);
    if (panel_.action_values) [[unlikely]]
      average_actions();
    const V value_next = panel_.action_values ? load<N>(mean_value_next()) : next.value;
    record_update(here, inputs, value_next, drift);
    if (panel_.action_values) [[unlikely]]
      share_update();
    here.move_on(next, k_, gram_next_);
  }

  [[gnu::noinline]] void look_ahead(const Head& weights) const {
    weights.set_before(weights.gathered_products(k_ + 1, gram_next_));
  }

  [[gnu::noinline]] void move_on(const Head& weights) const {
    weights.move_on(weights.before(), k_, gram_next_);
  }

  /// Reaches the next slot with no update.
  [[gnu::noinline]] void jump() const {
    for (int head = 0; head < panel_.heads; ++head) {
      const Head weights(panel_, head);
      look_ahead(weights);
      store<T>(weights.z.along_trace(k_), 1.0F);
      store<T>(weights.z.along_features(k_), 0.0F);
      std::memset(weights.w.along_trace(k_), 0, 2 * sizeof(V));
      std::memset(weights.h.along_trace(k_), 0, 2 * sizeof(V));
      move_on(weights);
    }
  }

  /// Reads the heads of the actions not taken, and finds Σ π(a|S') q(S', a).
  [[gnu::noinline]] void average_actions() const {
    for (int head = 0; head < panel_.heads; ++head) {
      if (head == tick_.action) continue;
      const Head weights(panel_, head);
      report<N>(panel_, head, weights.w.here(), tick_.predictions);
      look_ahead(weights);
    }
    const Greedy best = panel_.greedy ? greedy(true) : Greedy();
    V mean = 0.0F;
    for (int head = 0; head < panel_.heads; ++head) {
      const Head weights(panel_, head);
      const S probability = panel_.greedy ? best.probability(weights.w.before())
                                          : Inputs<T>(panel_, tick_).probability_next(head);
      store<T>(policy_next(weights), known(probability));
      mean = mul_add(load<N>(weights.w.before()), probability, mean);
    }
    store<N>(mean_value_next(), mean);
  }

  /// Gives the heads of the actions not taken the same update, but with x = 0 in them. The part
  /// along x' goes to each head by its probability.
  [[gnu::noinline]] void share_update() const {
    const Head here(panel_, tick_.action);
    const V along_next = load<N>(here.w.along_features(k_));
    for (int head = 0; head < panel_.heads; ++head) {
      const Head weights(panel_, head);
      if constexpr (kGradient) {
        store<N>(weights.w.along_features(k_), along_next * load<T>(policy_next(weights)));
      }
      if (head == tick_.action) continue;
      store<T>(weights.z.along_trace(k_), load<T>(here.z.along_trace(k_)));
      store<T>(weights.z.along_features(k_), 0.0F);
      store<N>(weights.w.along_trace(k_), load<N>(here.w.along_trace(k_)));
      store<N>(weights.h.along_trace(k_), load<N>(here.h.along_trace(k_)));
      store<N>(weights.h.along_features(k_), 0.0F);
      move_on(weights);
    }
  }

  /// The policy that shares its probability among the heads with the best value.
  struct Greedy {
    S best = 0.0F;
    S share = 0.0F;

    [[nodiscard]] ERELONG_INLINE S probability(const float* value) const {
      return if_at_most(best, load<T>(value), share, 0.0F);
    }
  };

  /// Each greedy GVF is a bank of its own, so its lane of values is its lane of traces.
  [[nodiscard]] [[gnu::noinline]] Greedy greedy(bool next) const {
    const auto value = [&](int head) {
      const Head weights(panel_, head);
      return next ? weights.w.before() : weights.w.here();
    };
    Greedy policy{load<T>(value(0)), 1.0F};
    for (int head = 1; head < panel_.heads; ++head) {
      policy.best = larger(policy.best, load<T>(value(head)));
    }
    S ties = 0.0F;
    for (int head = 0; head < panel_.heads; ++head) ties = ties + policy.probability(value(head));
    return {policy.best, 1.0F / ties};
  }

  [[nodiscard]] ERELONG_INLINE S ratio(const Head& here, const Inputs<T>& inputs) const {
    if (!panel_.weighted) return 1.0F;
    return (panel_.greedy ? greedy(false).probability(here.w.here()) : inputs.probability()) *
           tick_.inverse_behaviour;
  }

  /// What differs between the rules' traces. `weight` is the ratio for state values and 1 for
  /// action values.
  ERELONG_INLINE TraceUpdate trace_update(const Head& here, const S& rho, const S& weight) const {
    const float lambda = settings_.trace_decay;
    const S gamma = load<T>(continuation_here());
    const S decay = gamma * lambda * rho;
    if constexpr (kForm == Form::corrected) {
      const S alpha = step_size(rho, 1.0F);
      return {decay, weight * (1.0F - alpha * decay * load<T>(here.z.here())), alpha};
    }
    if (kForm == Form::plain && settings_.method != Method::td) {
      // For state values the ratio reaches the older terms one tick late.
      const S carried = load<T>(followon());
      if (settings_.method == Method::retrace) {
        store<T>(followon(), smaller(rho, 1.0F));
        return {gamma * lambda * (panel_.action_values ? smaller(rho, 1.0F) : carried), 1.0F,
                weight * step_size(rho, 1.0F)};
      }
      const S follow = 1.0F + gamma * carried * (panel_.action_values ? rho : S(1.0F));
      const S emphasis = lambda + (1 - lambda) * follow;
      store<T>(followon(), follow * weight);
      return {decay, weight * emphasis, step_size(rho, emphasis)};
    }
    return {decay, weight, step_size(rho, 1.0F)};
  }

  /// Clears a trace that has exploded, before it can turn the weights to NaN. Returns NaN for such
  /// a trace, which freezes its lanes, and else zero.
  ERELONG_INLINE S contain(TraceUpdate& trace) const {
    if (kForm != Form::corrected && !panel_.weighted) return 0.0F;
    const S size = mul_add(trace.decay, load<T>(trace_size()), magnitude(trace.gain));
    store<T>(trace_size(), size);
    if (surely_within(size, kErrorLimit)) [[likely]]
      return 0.0F;
    const auto unless_exploded = [&](const S& kept) {
      return if_at_most(size, kErrorLimit, kept, 0.0F);
    };
    trace.decay = unless_exploded(trace.decay);
    trace.gain = unless_exploded(trace.gain);
    store<T>(trace_size(), unless_exploded(size));
    store<T>(followon(), unless_exploded(load<T>(followon())));
    return if_at_most(size, kErrorLimit, 0.0F, __builtin_nanf(""));
  }

  /// Without a given one, α shrinks with the largest recent ratio and emphasis, so that a rare
  /// action does not overshoot. Following them slowly keeps α from favouring common actions.
  ERELONG_INLINE S step_size(const S& rho, const S& emphasis) const {
    if (settings_.step_size > 0) return settings_.step_size;
    if (!panel_.weighted && settings_.method != Method::emphatic) return tick_.step_size;
    constexpr float kFading = 1 - 1.0F / 4096;
    constexpr float kHarmlessRatio = 8;
    const S burden = smaller(emphasis * larger(rho * (1 / kHarmlessRatio), 1.0F), kErrorLimit);
    const S peak = larger(burden, kFading * load<T>(peak_burden()));
    store<T>(peak_burden(), peak);
    return tick_.step_size / peak;
  }

  ERELONG_INLINE void record_update(const Head& here, const Inputs<T>& inputs, const V& value_next,
                                    const V& drift) const {
    const S given_rho = ratio(here, inputs);
    const S rho = known(given_rho);
    const S weight = panel_.action_values ? S(1.0F) : rho;
    TraceUpdate trace = trace_update(here, rho, weight);
    // Both added terms are zero, or else NaN to freeze the lane.
    const S given_gamma = inputs.continuation() + (0.0F * given_rho + contain(trace));
    const V delta =
        td_error(load<N>(inputs.cumulants()), given_gamma, value_next, load<N>(here.w.here()));
    const S gamma_next = known(given_gamma);

    store<T>(continuation_here(), tick_.clears_traces ? S(0.0F) : gamma_next);
    store<T>(here.z.along_trace(k_), trace.decay);
    store<T>(here.z.along_features(k_), trace.gain);
    if constexpr (kForm == Form::corrected) {
      store<N>(here.w.along_trace(k_), (delta + drift) * trace.rate);
      store<N>(here.w.along_features(k_), drift * (0.0F - weight * trace.rate));
    } else {
      store<N>(here.w.along_trace(k_), delta * trace.rate);
    }
    if constexpr (kGradient) {
      const S correction = gamma_next * trace.rate * (settings_.trace_decay - 1);
      store<N>(here.w.along_features(k_), record_second(here, trace, delta) * correction);
    }
    if (watch<N>(panel_, tick_, delta)) [[unlikely]]
      cancel_frozen(here);
  }

  [[gnu::noinline]] void cancel_frozen(const Head& here) const {
    float* const changes[] = {here.w.along_trace(k_), here.w.along_features(k_),
                              here.h.along_trace(k_), here.h.along_features(k_),
                              second_by_trace(first_)};
    for (float* const row : changes) store<N>(row, unless_frozen<N>(panel_, load<N>(row)));
  }

  /// h ← (1 − α β) h + α (δ z − (h·x) x). Returns h·z from before that, which a recurrence carries
  /// from tick to tick along with z·z, so that neither needs a pass over the features.
  ERELONG_INLINE V record_second(const Head& here, const TraceUpdate& trace, const V& delta) const {
    constexpr float kLeastKept = 1e-6F;
    const float given =
        settings_.second_step_size > 0 ? settings_.second_step_size : settings_.step_size;
    const float rate = given > 0 ? given : tick_.step_size;
    const float kept = 1 - (given > 0 ? given : tick_.second_decay) * settings_.regularisation;
    const float scale = panel_.second_scale;
    panel_.second_scale *= magnitude(kept) < kLeastKept ? kLeastKept : kept;
    const float stored_rate = rate / panel_.second_scale;

    const V second_x = load<N>(here.h.here());
    const S old_trace_x = trace.decay * load<T>(here.z.here());
    const S trace_x = old_trace_x + trace.gain * slot_.gram[0];
    const S squared =
        trace.decay * trace.decay * load<T>(trace_squared()) + trace.gain * (old_trace_x + trace_x);
    const V second_z = load<N>(second_by_trace(first_)) * trace.decay + second_x * trace.gain;
    const V along_trace = delta * stored_rate;
    const V along_features = second_x * (-scale * stored_rate);
    store<T>(trace_squared(), squared);
    store<N>(second_by_trace(first_), second_z + along_trace * squared + along_features * trace_x);
    store<N>(here.h.along_trace(k_), along_trace);
    store<N>(here.h.along_features(k_), along_features);
    return second_z * scale;
  }

  Panel& panel_;
  const Settings& settings_;
  const Tick& tick_;
  const Slot& slot_;
  const float* gram_next_;
  Head first_;
  /// This tick's number in the block.
  int k_;
};

template <int N, int T>
Kernel kernel_of(Method method) {
  const auto of = []<Form kForm>() -> Kernel {
    using Code = Learner<N, T, kForm>;
    return {[](Panel&) {}, Code::learn, Code::answer, Code::settle};
  };
  if (method == Method::true_online) return of.template operator()<Form::corrected>();
  if (method == Method::gradient) return of.template operator()<Form::gradient>();
  return of.template operator()<Form::plain>();
}

}  // namespace

Kernel deferred_kernel(const Panel& panel) {
  const Method method = panel.settings.method;
  const bool shared = panel.trace_width == 1;
  switch (panel.width) {
    case 1:
      return kernel_of<1, 1>(method);
    case 16:
      return shared ? kernel_of<16, 1>(method) : kernel_of<16, 16>(method);
    case 32:
      return shared ? kernel_of<32, 1>(method) : kernel_of<32, 32>(method);
    case 64:
      return kernel_of<64, 1>(method);
    default:
      return shared ? kernel_of<8, 1>(method) : kernel_of<8, 8>(method);
  }
}

}  // namespace erelong::kernels::ERELONG_ISA
