#include <fmt/core.h>

#include <algorithm>

#include "agents/successor/rows.h"
#include "erelong/agents/planner.h"
#include "erelong/base/error.h"
#include "erelong/envs/simulation.h"

namespace erelong::successor {
namespace {

class TrueModel final : public Model {
 public:
  TrueModel(const Space& space, float tolerance)
      : Model({space.actions, space.dynamics->state_size(), sizes_of(space).features}),
        dynamics_(space.dynamics),
        tolerance_(space.states > 0 ? 0 : tolerance),
        inputs_(space.inputs()),
        phi_start_(space.channel(Space::kPhi).start),
        state_(sizes().state),
        signals_(space.signal_count()) {}

  void encode(std::span<const Observation> xs, std::span<float> states) override {
    for (std::size_t i = 0; i < xs.size(); ++i) {
      if (inputs_ == 0 && state_.size() == 1) {
        state_[0] = xs[i].indexes[0];
      } else if (!dynamics_->recover(xs[i], state_)) {
        throw InputError(
            "this environment's observations do not tell its state, so its true model cannot be "
            "used; learn a model instead");
      }
      store(row_of(states, i, state_.size()));
    }
  }

  void step(std::span<const float> states, std::span<const std::int32_t> actions,
            const Arrivals& out, Random& random) override {
    const std::size_t features = sizes().features;
    for (std::size_t i = 0; i < actions.size(); ++i) {
      load(row_of(states, i, state_.size()));
      out.stop[i] = dynamics_->step(state_, actions[i], signals_, random) ? 1 : 0;
      store(row_of(out.states, i, state_.size()));
      for (std::size_t k = 0; k < features; ++k) {
        out.phi[i * features + k] = signals_[phi_start_ + k];
      }
    }
  }

  std::span<const float> for_library(std::span<const float> states) override {
    const std::size_t count = states.size() / state_.size();
    const std::span<float> seen = room_in(seen_, count * std::max(inputs_, 1));
    for (std::size_t i = 0; i < count; ++i) {
      load(row_of(states, i, state_.size()));
      if (inputs_ == 0) {
        seen[i] = static_cast<float>(state_[0]);
      } else {
        dynamics_->observe(state_, row_of(seen, i, inputs_));
      }
    }
    return seen;
  }

  [[nodiscard]] bool stochastic() const override { return !dynamics_->deterministic(); }
  [[nodiscard]] float tolerance() const override { return tolerance_; }

 private:
  void load(std::span<const float> state) { std::ranges::copy(state, state_.begin()); }
  void store(std::span<float> state) const {
    for (std::size_t k = 0; k < state.size(); ++k) state[k] = static_cast<float>(state_[k]);
  }

  std::shared_ptr<const Dynamics> dynamics_;
  float tolerance_;
  int inputs_;
  int phi_start_;
  std::vector<double> state_;
  std::vector<float> signals_;
  std::vector<float> seen_;
};

}  // namespace

Sizes sizes_of(const Space& space) {
  constexpr int kMostStates = 1 << 24;
  if (space.states > kMostStates) {
    throw InputError(fmt::format("there are {} discrete states; successor features take at most {}",
                                 space.states, kMostStates));
  }
  return {space.actions, std::max(space.inputs(), 1),
          std::max(space.channel(Space::kPhi).width, 1)};
}

void StateReader::encode(std::span<const Observation> xs, std::span<float> states) {
  for (std::size_t i = 0; i < xs.size(); ++i) {
    if (xs[i].sparse) {
      states[i] = static_cast<float>(xs[i].indexes[0]);
    } else {
      std::ranges::copy(xs[i].values, row_of(states, i, sizes_.state).begin());
    }
  }
}

void Model::expand(std::span<const float> states, const Arrivals& out, Random& random) {
  const std::size_t width = sizes().state;
  const std::span<float> repeated = room_in(repeated_, out.states.size());
  const std::span<std::int32_t> actions = room_in(every_action_, out.stop.size());
  std::size_t row = 0;
  for (std::size_t from = 0; from < states.size(); from += width) {
    for (int action = 0; action < sizes().actions; ++action, ++row) {
      actions[row] = action;
      for (std::size_t k = 0; k < width; ++k) repeated[row * width + k] = states[from + k];
    }
  }
  step(repeated, actions, out, random);
}

std::unique_ptr<Model> true_model(const Space& space, float tolerance) {
  if (!space.dynamics) {
    throw InputError("this environment does not give its true model; learn a model instead");
  }
  return std::make_unique<TrueModel>(space, tolerance);
}

}  // namespace erelong::successor
