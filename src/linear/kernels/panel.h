#pragma once

#include <compare>
#include <cstdint>

// What the Horde and its kernels share. The kernels are compiled once for each instruction set,
// so this is plain data: the linker would pick any one build of an inline function for all.

namespace erelong::kernels {

struct Entry {
  std::int32_t index;
  float value;
};

struct Entries {
  const Entry* first = nullptr;
  int count = 0;
};

/// The features x(s) at one point of the stream.
struct Slot {
  /// Null in a sparse stream.
  const float* dense = nullptr;
  /// No index is repeated.
  Entries entries;
  /// x(s) − x(s−1), when `relative`: it is then exact, and shorter than `entries`.
  Entries changes;
  bool relative = false;
  /// gram[j] = x(s) · x(s−j), for j up to the block length.
  const float* gram = nullptr;
};

/// The move from slot t to slot t + 1.
struct Tick {
  /// False for a jump to features that no transition led to, such as an episode's first.
  bool learns = false;
  bool terminates = false;
  bool clears_traces = false;
  int action = 0;
  float inverse_behaviour = 1;
  /// For rules that were given no step size: α, and the α by which second weights decay.
  float step_size = 0;
  float second_decay = 0;
  std::int64_t step = 0;
  const float* inputs = nullptr;
  float* predictions = nullptr;
};

/// Rings of slots and ticks: number t is at `t & mask`.
struct Stream {
  const Slot* slots = nullptr;
  const Tick* ticks = nullptr;
  std::int64_t mask = 0;
  /// How many ticks' updates are deferred at most; a power of two.
  int block = 1;
  bool sparse = false;
};

enum class Method : std::uint8_t {
  td,
  emphatic,
  retrace,
  true_online,
  gradient,
  swift,
  lstd,
  least_squares
};

/// A step size of 0 means that of the tick.
struct Settings {
  Method method = Method::td;
  float step_size = 0;
  float trace_decay = 0;
  float second_step_size = 0;
  float regularisation = 0;
  float meta_step_size = 0;
  float max_rate = 0;
  float log_step_size_decay = 0;
  float min_step_size = 0;
  float trace_cutoff = 0;
  double ridge = 0;
  double forgetting = 0;
  double caution = 0;
  /// The features that are read: all, except for least squares. In a panel the count is never 0.
  int first_feature = 0;
  int feature_count = 0;

  auto operator<=>(const Settings&) const = default;
};

/// A TD error beyond this is divergence.
inline constexpr float kErrorLimit = 1e15F;
inline constexpr float kFrozen = -1;

inline constexpr int kLongestBlock = 64;

// The memory of a deferred panel is made of tables: a row for each feature, then a few rows of
// scalars, then a record for each tick of the longest block and two more.
inline constexpr int kTableScalars = 7;
inline constexpr int kRecordRows = 3;
inline constexpr int kSpareRecords = 2;
// SwiftTD keeps this many rows for each feature, the weight first, and then two more.
inline constexpr int kSwiftFields = 8;
// LSTD's traces are its inverse matrix, this many vectors, and one number.
inline constexpr int kLstdVectors = 4;
// Least squares pads its features and lanes to whole blocks. Its own rows are three for each
// feature, the weights first, and a few more. Its traces are two matrices, some vectors and a
// block.
inline constexpr int kLeastSquaresBlock = 4;
inline constexpr int kLeastSquaresRows = 4;
inline constexpr int kLeastSquaresVectors = 4;
/// Refreshing the inverse then takes a good part of a second.
inline constexpr int kMostLeastSquaresFeatures = 1024;

/// Some predictions, learned side by side in the lanes of vector registers. A panel shares only
/// the stream with others, so threads can take panels in any order.
struct Panel {
  Settings settings;
  int features = 0;
  int longest_block = 0;
  std::int64_t table_rows = 0;
  /// The number of lanes, of which the first `used` are real.
  int width = 0;
  int used = 0;
  /// 1 when the lanes are of one bank and share a trace, else `width`.
  int trace_width = 0;
  /// One set of weights for each action, or just one for state values.
  int heads = 1;
  bool action_values = false;
  bool greedy = false;
  /// Importance ratios enter the update.
  bool weighted = false;

  /// Where its inputs start in a tick's row: `width` cumulants, and `trace_width` of γ(S'), or
  /// `width` of them for least squares.
  int cumulants = 0;
  int continuations = 0;
  /// With a policy that is not greedy: `trace_width` of π(A|S), then for action values as many of
  /// π(a|S') for each a.
  int policies = 0;
  /// For each head and lane, the column of its prediction.
  const std::int32_t* columns = nullptr;
  /// Every lane is used, and each head's columns are consecutive.
  bool consecutive = false;

  /// Rows of `width` and of `trace_width` numbers: doubles for LSTD and least squares, else floats.
  void* own = nullptr;
  void* traces = nullptr;
  /// For each head, a bit for each feature whose trace may not be zero.
  std::uint64_t* live = nullptr;
  /// For each lane, kErrorLimit or kFrozen.
  float* limits = nullptr;
  int frozen = 0;
  /// By column, the step at which a lane froze. `alarm` is set with it.
  std::int64_t* frozen_at = nullptr;
  bool alarm = false;

  /// The slot that it has reached, and that at which its block began.
  std::int64_t now = 0;
  std::int64_t block_start = 0;
  /// Staggers the ends of blocks, so that no step pays for every panel.
  int phase = 0;
  /// The second weights are this times what is stored, so that decaying them costs nothing.
  float second_scale = 1;
};

/// The code for one kind and width of panel.
struct Kernel {
  /// Sets up zeroed memory.
  void (*initialise)(Panel&);
  /// Runs the ticks up to slot `until`.
  void (*learn)(Panel&, const Stream&, std::int64_t until);
  /// Writes the predictions for the current slot, or for one staged to follow it.
  void (*answer)(Panel&, const Stream&, const Slot&, float* predictions);
  /// Applies all deferred updates.
  void (*settle)(Panel&, const Stream&);
};

/// The code for one instruction set.
struct KernelSet {
  Kernel (*deferred)(const Panel&);
  Kernel (*swift)(const Panel&);
  Kernel (*lstd)(const Panel&);
  Kernel (*least_squares)(const Panel&);
  /// gram[j] = x · (slot `newest` − j), for j below `count`.
  void (*dense_gram)(const Stream&, std::int64_t newest, int count, const float* x, int features,
                     float* gram);
};

}  // namespace erelong::kernels
