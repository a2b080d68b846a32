#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "erelong/base/checkpoint.h"
#include "erelong/linear/horde.h"
#include "erelong/logs/horizon.h"

namespace erelong::logs {

/// The fading average of one signal over one horizon.
struct Average {
  int signal = 0;
  Horizon horizon;
};

/// Learns fading averages of a log's signals, a row at a time (docs/forecaster.md).
///
/// Every signal informs the answers, whether or not it is asked about. Results last until the next
/// step, which allocates nothing once two rows have been learned.
class Averages {
 public:
  /// The length of `features(signal)`.
  static constexpr int kFeatures = 4;

  /// `averages` may be empty. Throws InputError.
  Averages(int signals, std::vector<Average> averages);
  Averages(Averages&&) noexcept;
  Averages& operator=(Averages&&) noexcept;
  ~Averages();

  /// Takes one value for each signal, with NaN for a missing one. Without `learning` it follows
  /// the stream with frozen weights.
  void step(std::span<const double> values, const Moment& moment, bool learning);
  /// Forgets the recent rows, for another stream. What was learned stays.
  void restart();

  /// One for each average, in its signal's units; NaN until the signal has had a value.
  [[nodiscard]] std::span<const double> predictions() const;
  /// The same from the mix of moving averages alone.
  [[nodiscard]] std::span<const double> baselines() const;

  /// The gaps between the signal's value, its averages over 3, 12 and 48 rows, and its mean. They
  /// are bounded, add up to the value's distance from the mean, and are in units of its spread.
  [[nodiscard]] std::span<const float> features(int signal) const;
  /// The last value, held while it is missing and tamed if it is wild; NaN before the first.
  [[nodiscard]] double cleaned(int signal) const;

  /// Each GVF is named by the index of its average.
  [[nodiscard]] std::vector<Divergence> diverged() const;
  /// 0 means one for each core. Only wide logs use more than one. Results do not depend on it.
  void set_threads(int threads);

  void save(Checkpoint& checkpoint, const std::string& prefix) const;
  /// Takes up what was saved by one made with the same arguments. Throws CheckpointError.
  void load(const Checkpoint& checkpoint, const std::string& prefix);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace erelong::logs
