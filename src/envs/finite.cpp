#include "erelong/envs/finite.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <limits>
#include <utility>

#include "erelong/base/error.h"
#include "erelong/linear/features.h"

namespace erelong {
namespace {

/// A short row is two runs of four that may overlap, which cost less than a call to memmove.
inline void copy_signals(const float* from, float* to, std::size_t count) {
  if (count == 1) {
    *to = *from;
  } else if (count >= 4 && count <= 8) {
    std::memcpy(to, from, 4 * sizeof(float));
    std::memcpy(to + count - 4, from + count - 4, 4 * sizeof(float));
  } else {
    std::copy_n(from, count, to);
  }
}

/// Samples an MDP by Walker's alias method: half of a draw's bits pick a slot, and the other half
/// pick one of its two arrivals. No branch depends on chance.
class FiniteDynamics final : public Dynamics {
 public:
  explicit FiniteDynamics(const FiniteMdp& mdp)
      : actions_(mdp.actions()), signals_(Matrix<float>::zeros(0, mdp.signals())) {
    std::vector<double> signals(mdp.signals());
    std::vector<double> probabilities;
    for (int state = 0; state < mdp.states(); ++state) {
      for (int action = 0; action < mdp.actions(); ++action) {
        probabilities.clear();
        for (std::size_t i = mdp.first(state, action); i < mdp.first(state, action + 1); ++i) {
          const Outcome& outcome = mdp.outcomes()[i];
          mdp.read_signals(i, signals);
          add_slot(outcome.state_next, signals, mdp.terminal(outcome.state_next));
          probabilities.push_back(outcome.probability);
        }
        deterministic_ &= probabilities.size() <= 1;
        // A planner may step from a terminal state. It stays there, and its signals are zero.
        if (mdp.terminal(state)) {
          add_slot(state, {}, true);
          probabilities.push_back(1);
        }
        close_distribution(probabilities);
      }
    }
    probabilities.clear();
    for (int state = 0; state < mdp.states(); ++state) {
      if (mdp.start()[state] == 0) continue;
      add_slot(state, {}, false);
      probabilities.push_back(mdp.start()[state]);
    }
    close_distribution(probabilities);
    // Spare slots keep `prefetch` within the tables.
    for (std::size_t i = 0; i < kPrefetchedSlots; ++i) add_slot(0, {}, false);
  }

  [[nodiscard]] int state_size() const override { return 1; }
  [[nodiscard]] bool deterministic() const override { return deterministic_; }

  void start(std::span<double> state, Random& random) const override {
    state[0] = draw(firsts_.size() - 2, random).state;
  }

  bool step(std::span<double> state, int action, std::span<float> signals,
            Random& random) const override {
    const Arrival arrival = draw(static_cast<std::int64_t>(state[0]) * actions_ + action, random);
    state[0] = arrival.state;
    prefetch(arrival.state);
    copy_signals(signals_.row(arrival.signals).data(), signals.data(),
                 std::min(signals_.columns, signals.size()));
    return arrival.terminal != 0;
  }

  bool recover(const Observation& x, std::span<double> state) const override {
    state[0] = x.indexes[0];
    return true;
  }

 private:
  static constexpr std::size_t kPrefetchedSlots = 16;

  struct Arrival {
    std::int32_t state;
    std::uint32_t signals : 31;
    std::uint32_t terminal : 1;
  };
  struct Slot {
    /// Draws above it give the second arrival.
    std::uint32_t threshold;
    std::array<Arrival, 2> arrivals;
  };

  [[nodiscard]] Arrival draw(std::size_t distribution, Random& random) const {
    const std::uint64_t bits = random.bits();
    const std::uint64_t first = firsts_[distribution];
    const Slot& slot = slots_[first + ((bits >> 32) * (firsts_[distribution + 1] - first) >> 32)];
    return slot.arrivals[static_cast<std::uint32_t>(bits) > slot.threshold ? 1 : 0];
  }

  /// A large table is out of the cache, and can be on its way while the agent chooses an action.
  /// GCC drops a call to a function that only prefetches.
  [[gnu::always_inline]] void prefetch(std::size_t state) const {
    constexpr std::size_t kSlotsInALine = 64 / sizeof(Slot);
    const std::size_t first = firsts_[state * actions_];
    for (std::size_t i = 0; i < kPrefetchedSlots; i += kSlotsInALine) {
      __builtin_prefetch(&slots_[first + i]);
      __builtin_prefetch(signals_.row(first + i).data());
    }
  }

  /// Each slot has a row of signals, which are zero unless they are given.
  void add_slot(int state, std::span<const double> signals, bool terminal) {
    const Arrival arrival{state, static_cast<std::uint32_t>(slots_.size()), terminal};
    signals_.data.insert(signals_.data.end(), signals.begin(), signals.end());
    signals_.data.resize(++signals_.rows * signals_.columns);
    slots_.push_back({std::numeric_limits<std::uint32_t>::max(), {arrival, arrival}});
  }

  /// Fills up each of the latest slots whose share is below the mean from one whose share is above.
  void close_distribution(std::span<double> shares) {
    const std::span<Slot> slots = std::span(slots_).last(shares.size());
    for (double& share : shares) share *= static_cast<double>(shares.size());
    std::size_t rich = 0;
    for (std::size_t next = 0; next < shares.size(); ++next) {
      // A donor that turns poor behind `next` is filled up at once; one ahead waits for its turn.
      for (std::size_t poor = next; poor <= next && shares[poor] < 1; poor = rich) {
        while (rich < shares.size() && shares[rich] < 1) ++rich;
        if (rich == shares.size()) break;
        slots[poor].threshold = static_cast<std::uint32_t>(shares[poor] * 0x1p32);
        slots[poor].arrivals[1] = slots[rich].arrivals[0];
        shares[rich] = (shares[rich] - 1) + shares[poor];
      }
    }
    firsts_.push_back(static_cast<std::uint32_t>(slots_.size()));
  }

  int actions_;
  bool deterministic_ = true;
  /// Where the slots of each state and action begin, and then those of the start.
  std::vector<std::uint32_t> firsts_ = {0};
  std::vector<Slot> slots_;
  Matrix<float> signals_;
};

Space finite_space(const FiniteMdp& mdp, const FiniteOptions& options) {
  if (mdp.signals() == 0) throw InputError("the MDP has no signals; give it a reward");
  const auto is_cell = [&](int state) { return state >= -1 && state < mdp.states(); };
  const Matrix<int>& grid = options.grid;
  if (grid.data.size() != grid.rows * grid.columns || !std::ranges::all_of(grid.data, is_cell)) {
    throw InputError("each cell of the grid must hold one of the MDP's states, or -1");
  }
  return {.actions = mdp.actions(),
          .states = mdp.states(),
          .signals = mdp.schema().signals,
          .discount = options.discount,
          .copies = options.copies,
          .features = features_of(mdp),
          .dynamics = std::make_shared<FiniteDynamics>(mdp)};
}

}  // namespace

FiniteEnvironment::FiniteEnvironment(FiniteMdp mdp, FiniteOptions options)
    : FiniteEnvironment(std::make_shared<const FiniteMdp>(std::move(mdp)), std::move(options)) {}

FiniteEnvironment::FiniteEnvironment(std::shared_ptr<const FiniteMdp> mdp, FiniteOptions options)
    : Simulation(finite_space(*mdp, options), options.time_limit),
      mdp_(std::move(mdp)),
      options_(std::move(options)) {}

FeatureMap features_of(const FiniteMdp& mdp) {
  const Matrix<double>& table = mdp.features();
  if (table.rows == 0) return OneHot{mdp.states()};
  const std::size_t active = std::ranges::count(table.row(0), 1.0);
  Matrix<std::int32_t> indexes{table.rows, active, {}};
  bool binary = active > 0;
  for (std::size_t state = 0; state < table.rows && binary; ++state) {
    for (std::size_t i = 0; i < table.columns; ++i) {
      if (table(state, i) == 0) continue;
      binary &= table(state, i) == 1;
      indexes.data.push_back(static_cast<std::int32_t>(i));
    }
    binary &= indexes.data.size() == (state + 1) * active;
  }
  if (binary) return IndexTable{std::move(indexes), static_cast<int>(table.columns)};
  return FeatureTable{{table.rows, table.columns, {table.data.begin(), table.data.end()}}};
}

}  // namespace erelong
