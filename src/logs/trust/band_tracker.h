#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "erelong/logs/scores.h"
#include "logs/archive.h"

namespace erelong::logs {

/// Gives one question its band, and checks past bands against their returns.
///
/// The half-width is the recent size of the TD errors, which is known at once, times a factor that
/// rises with each miss and falls with each hit until one return in ten misses.
class BandTracker {
 public:
  /// Takes the transition into a row.
  void follow(double td_error, double continuation);
  [[nodiscard]] Band around(const Forecast& forecast) const;
  /// Notes the band given on this row. Only a `scored` one counts towards the coverage.
  void open(double prediction, const Band& given, bool scored);
  /// Drops the bands whose returns are still open.
  void cut();
  /// Asks the processor for the probes that the next row will touch. Unless this is inlined, GCC
  /// drops the call as having no effect.
  [[gnu::always_inline]] void prefetch() const {
    for (const std::size_t index : {std::size_t{0}, early_, size_}) {
      __builtin_prefetch(&probes_[(first_ + index) % kCapacity]);
    }
  }
  void forget_coverage() { judged_ = missed_ = 0; }

  /// NaN while no band is judged.
  [[nodiscard]] double coverage() const;

  void transfer(Archive& archive);

 private:
  static constexpr std::size_t kCapacity = 128;

  /// A band that waits for its return. When too many wait, one stands for several rows.
  struct Probe {
    /// The return is in the band if `sum_` ends between these.
    double low = 0;
    double high = 0;
    double discount = 0;
    std::uint32_t rows = 0;
    bool scored = false;
    bool missed_early = false;

    void transfer(Archive& archive);
  };

  Probe& probe(std::size_t index) { return probes_[(first_ + index) % kCapacity]; }
  [[nodiscard]] bool misses(const Probe& probe) const {
    return sum_ < probe.low || sum_ > probe.high;
  }
  void track_volatility(double size, double continuation);
  void set_rates();
  void judge(double final_discount);
  void steer(double misses_now, double rows);
  void anchor();
  void thin();

  /// The transitions seen, and the sum of their 1 - γ: the ratio is the horizon in rows.
  std::int64_t steps_ = 0;
  double endings_ = 0;
  /// What follows from the horizon. It changes slowly, so it is not worked out on every row.
  double recent_rate_ = 0;
  double usual_rate_ = 0;
  double evidence_ = 0;
  double spread_ = 0;
  /// Mean sizes of the TD error.
  double recent_ = 0;
  double usual_ = 0;

  double log_factor_ = 0;
  /// The misses beyond one in ten, in units of evidence.
  double surplus_ = 0;
  /// The logarithm when the factor was last brought up to date, which saves most calls of exp.
  double applied_ = 0;
  double factor_ = 1;

  /// The discounted sum of the TD errors since the anchor, and the discount since then.
  double sum_ = 0;
  double discount_ = 1;
  double judged_ = 0;
  double missed_ = 0;

  /// A ring, oldest first. The first `early_` have had their early verdict.
  std::size_t first_ = 0;
  std::size_t size_ = 0;
  std::size_t early_ = 0;
  /// The mean rows from one probe to the next, and the rows until the next.
  std::uint32_t stride_ = 1;
  std::uint32_t wait_ = 0;
  std::array<Probe, kCapacity> probes_{};
};

}  // namespace erelong::logs
