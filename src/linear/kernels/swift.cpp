// SwiftTD (Javed, Sharifnassab and Sutton, 2024). Its step sizes differ by weight, so nothing is
// shared or deferred: each lane is a whole learner. The fields have the paper's names, except that
// α is kept in place of β = ln α.

#include "linear/kernels/eager.h"
#include "linear/kernels/kernels.h"
#include "linear/kernels/products.h"
#include "linear/kernels/td_error.h"

namespace erelong::kernels::ERELONG_ISA {
namespace {

/// `fade` is how much of a trace is left since its feature was last active.
enum Field : std::uint8_t { w, z, z_bar, p, alpha, h, h_old, fade };

/// The `fade` of a feature that is active in this very tick.
constexpr float kFresh = 2;

template <int N>
class Swift {
 public:
  static void initialise(Panel& panel) {
    const Swift learner(panel);
    for (int f = 0; f < panel.features; ++f) learner.set(f, alpha, panel.settings.step_size);
  }

  static void learn(Panel& panel, const Stream& stream, std::int64_t until) {
    const Swift learner(panel);
    for (; panel.now < until; ++panel.now) {
      const Tick& tick = stream.ticks[panel.now & stream.mask];
      const Slot& next = stream.slots[(panel.now + 1) & stream.mask];
      const V value_next = learner.value(next);
      if (tick.learns) learner.step(tick, stream.slots[panel.now & stream.mask], value_next);
      store<N>(learner.before(), value_next);
      store<N>(learner.here(), tick.learns ? learner.value(next) : value_next);
    }
  }

  static void answer(Panel& panel, const Stream& /*stream*/, const Slot& slot, float* predictions) {
    float values[N];
    store<N>(values, Swift(panel).value(slot));
    report<N>(panel, 0, values, predictions);
  }

 private:
  using V = Lanes<N>;

  explicit Swift(Panel& panel)
      : panel_(panel), settings_(panel.settings), rows_(static_cast<float*>(panel.own)) {}

  [[nodiscard]] ERELONG_INLINE float* at(std::ptrdiff_t feature, int field) const {
    return rows_ + (feature * kSwiftFields + field) * N;
  }
  [[nodiscard]] ERELONG_INLINE V get(std::ptrdiff_t feature, Field field) const {
    return load<N>(at(feature, field));
  }
  ERELONG_INLINE void set(std::ptrdiff_t feature, Field field, const V& to) const {
    store<N>(at(feature, field), to);
  }
  /// The value of the current slot: now, and before the last update.
  [[nodiscard]] float* here() const { return at(panel_.features, 0); }
  [[nodiscard]] float* before() const { return at(panel_.features, 1); }

  [[nodiscard]] V value(const Slot& slot) const {
    V sum = 0.0F;
    each_entry(slot, panel_.features,
               [&](std::ptrdiff_t f, float x) ERELONG_LAMBDA { sum = mul_add(get(f, w), x, sum); });
    return sum;
  }

  void step(const Tick& tick, const Slot& slot, const V& value_next) const {
    report<N>(panel_, 0, here(), tick.predictions);
    const Inputs<N> inputs(panel_, tick);
    const V error =
        td_error(load<N>(inputs.cumulants()), inputs.continuation(), value_next, load<N>(here()));
    watch<N>(panel_, tick, error);
    const V drift = unless_frozen<N>(panel_, load<N>(here()) - load<N>(before()));
    enter(slot, drift);
    const V decay = known(inputs.continuation()) * (tick.clears_traces ? 0 : settings_.trace_decay);
    update(unless_frozen<N>(panel_, error), drift, decay);
  }

  /// Adds the active features to the traces, at rates that sum to at most `max_rate`.
  void enter(const Slot& slot, const V& drift) const {
    V rate = 0.0F;
    V trace_x = 0.0F;
    each_entry(slot, panel_.features, [&](std::ptrdiff_t f, float x) ERELONG_LAMBDA {
      rate = mul_add(get(f, alpha), x * x, rate);
      trace_x = mul_add(get(f, z), x, trace_x);
    });
    const V bound = smaller(settings_.max_rate / rate, 1.0F);
    const V within = if_at_most(rate, settings_.max_rate, 1.0F, 0.0F);
    const V unseen = 1.0F - trace_x;
    const float binary_decay = exponential(settings_.log_step_size_decay);
    const bool overshoots = differ(within, 1.0F);
    each_entry(slot, panel_.features, [&](std::ptrdiff_t f, float x) ERELONG_LAMBDA {
      const V z_delta = bound * get(f, alpha) * x;
      const V trace = mul_add(z_delta, unseen, get(f, z));
      const V sensitivity = get(f, h);
      const V h_temp =
          sensitivity - (get(f, h_old) * (trace - z_delta) + sensitivity * z_delta) * x;
      set(f, z, trace);
      set(f, p, mul_add(get(f, h_old), x, get(f, p)));
      set(f, z_bar, within * mul_add(z_delta, unseen - get(f, z_bar) * x, get(f, z_bar)));
      set(f, w, get(f, w) - z_delta * drift);
      set(f, h_old, within * sensitivity);
      set(f, h, within * h_temp - z_delta * drift);
      set(f, fade, kFresh);
      if (overshoots) {
        const float decay =
            x == 1 ? binary_decay : exponential(settings_.log_step_size_decay * x * x);
        set(f, alpha, get(f, alpha) * if_at_most(1.0F, within, 1.0F, decay));
      }
      panel_.live[f >> 6] |= std::uint64_t{1} << (f & 63);
    });
  }

  /// Updates every weight and step size that has a trace, then fades or drops the trace.
  void update(const V& delta, const V& drift, const V& decay) const {
    const V old_delta = delta + drift;
    const V meta = delta * settings_.meta_step_size;
    const Settings settings = settings_;
    for_live(panel_.live, panel_.features, [&](std::ptrdiff_t f) ERELONG_LAMBDA {
      const V rate = larger(get(f, alpha), settings.min_step_size);
      const V moved = rate * exponential(meta * get(f, p) / rate);
      const V sensitivity = mul_add(old_delta, get(f, z_bar), get(f, h));
      const V previous = if_at_most(kFresh, get(f, fade), get(f, h_old), get(f, h));
      const V left = smaller(get(f, fade), 1.0F) * decay;
      const V kept = if_at_most(left, settings.trace_cutoff, 0.0F, decay);
      set(f, w, mul_add(old_delta, get(f, z), get(f, w)));
      set(f, alpha, larger(smaller(moved, settings.max_rate), settings.min_step_size));
      set(f, h, sensitivity);
      set(f, h_old, previous);
      set(f, z, get(f, z) * kept);
      set(f, p, get(f, p) * kept);
      set(f, z_bar, get(f, z_bar) * kept);
      // A row stays for one tick after its trace has gone, in which `h_old` catches up.
      const bool stays = differ(get(f, fade), 0.0F);
      set(f, fade, if_at_most(left, settings.trace_cutoff, 0.0F, left));
      return stays;
    });
  }

  Panel& panel_;
  const Settings& settings_;
  float* rows_;
};

template <int N>
Kernel kernel_of() {
  return {Swift<N>::initialise, Swift<N>::learn, Swift<N>::answer, [](Panel&, const Stream&) {}};
}

}  // namespace

Kernel swift_kernel(const Panel& panel) {
  if (panel.width == 1) return kernel_of<1>();
  return panel.width == 8 ? kernel_of<8>() : kernel_of<16>();
}

}  // namespace erelong::kernels::ERELONG_ISA
