#include "studies/successor/solved_rooms.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "erelong/envs/object_rooms.h"
#include "erelong/envs/simulation.h"

namespace erelong::successor {

class SolvedRooms::Library final : public SuccessorLibrary {
 public:
  Library(const SolvedRooms& rooms, const Matrix<double>& tasks)
      : SuccessorLibrary(rooms.sizes_), rooms_(&rooms) {
    for (std::size_t j = 0; j < tasks.rows; ++j) {
      const std::vector<float> paid = rewards(tasks.row(j));
      const std::vector<float> values = rooms.values(tasks.row(j));
      std::vector<Move>& policy = policies_.emplace_back(values.size());
      for (std::size_t state = 0; state < values.size(); ++state) {
        const auto moves =
            std::span(rooms.moves_).subspan(state * sizes().actions, sizes().actions);
        policy[state] = std::ranges::max(
            moves, {}, [&](Move move) { return rooms.value_of(move, paid, values); });
      }
    }
  }

  [[nodiscard]] int policies() const override { return static_cast<int>(policies_.size()); }

  std::span<const float> psi(std::span<const float> states) override {
    psi_.assign(states.size() * policies() * sizes().actions * sizes().features, 0);
    float* out = psi_.data();
    for (const float state : states) {
      for (const std::vector<Move>& policy : policies_) {
        for (int action = 0; action < sizes().actions; ++action, out += sizes().features) {
          follow(policy, rooms_->moves_[static_cast<std::size_t>(state) * sizes().actions + action],
                 out);
        }
      }
    }
    return psi_;
  }

 private:
  /// Nothing is left to chance, so ψ is the sum along one path.
  void follow(const std::vector<Move>& policy, Move move, float* psi) const {
    for (float weight = 1; weight > 1e-7F; weight *= rooms_->discount_) {
      for (int k = 0; move.phi >> k != 0; ++k) psi[k] += (move.phi >> k & 1) != 0 ? weight : 0;
      if (move.terminates != 0) return;
      move = policy[move.state_next];
    }
  }

  const SolvedRooms* rooms_;
  /// The move that each takes in each state.
  std::vector<std::vector<Move>> policies_;
  std::vector<float> psi_;
};

SolvedRooms::SolvedRooms(const Space& space)
    : sizes_(sizes_of(space)), discount_(static_cast<float>(space.discount)) {
  Random unused(0);
  std::vector<float> signals(space.signal_count());
  double state = 0;
  space.dynamics->start({&state, 1}, unused);
  start_ = static_cast<int>(state);
  moves_.resize(static_cast<std::size_t>(space.states) * space.actions);
  for (int row = 0; row < std::ssize(moves_); ++row) {
    const std::div_t pair = std::div(row, space.actions);
    state = pair.quot;
    Move& move = moves_[row];
    move.terminates = space.dynamics->step({&state, 1}, pair.rem, signals, unused) ? 1 : 0;
    move.state_next = static_cast<std::int32_t>(state);
    for (int k = 0; k < sizes_.features; ++k) move.phi |= (signals[1 + k] != 0 ? 1U : 0U) << k;
  }
}

std::vector<float> SolvedRooms::rewards(std::span<const double> task) {
  std::vector<float> paid(std::size_t{1} << task.size());
  for (std::size_t bits = 0; bits < paid.size(); ++bits) {
    for (std::size_t k = 0; k < task.size(); ++k) {
      if ((bits >> k & 1) != 0) paid[bits] += static_cast<float>(task[k]);
    }
  }
  return paid;
}

std::vector<float> SolvedRooms::values(std::span<const double> task) const {
  constexpr int kCells = ObjectRooms::kCells;
  const std::vector<float> paid = rewards(task);
  std::vector<float> values(moves_.size() / sizes_.actions);
  for (auto first = std::ssize(values) - kCells; first >= 0; first -= kCells) {
    // Moving about is free, so the values only rise from zero, and settle exactly.
    bool changed = true;
    for (bool forwards = true; std::exchange(changed, false); forwards = !forwards) {
      for (int i = 0; i < kCells; ++i) {
        const std::size_t state = first + (forwards ? i : kCells - 1 - i);
        float best = values[state];
        for (int action = 0; action < sizes_.actions; ++action) {
          best = std::max(best, value_of(moves_[state * sizes_.actions + action], paid, values));
        }
        changed |= best > values[state];
        values[state] = best;
      }
    }
  }
  return values;
}

std::unique_ptr<SuccessorLibrary> SolvedRooms::library(const Matrix<double>& tasks) const {
  return std::make_unique<Library>(*this, tasks);
}

}  // namespace erelong::successor
