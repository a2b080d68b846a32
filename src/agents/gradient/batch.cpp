#include <fmt/core.h>

#include <array>
#include <memory>
#include <string>
#include <utility>

#include "agents/gradient/rollout.h"
#include "erelong/agents/policy_gradient.h"
#include "erelong/base/error.h"
#include "erelong/gvf/questions.h"
#include "erelong/linear/horde.h"

namespace erelong {
namespace gradient {
namespace {

/// What the estimators of one agent have in common.
struct Setup {
  int features;
  int actions;
  double discount;
  double trace_decay;
  /// Already divided by φᵀφ.
  double step_size;

  [[nodiscard]] int parameters() const { return features * actions; }
};

/// A way to estimate the gradient from rollouts whose `rewards` have been replaced by the critic's
/// q(S, A), so that the cumulant of step t is that number times the score.
class Estimator {
 public:
  explicit Estimator(const Setup& setup) : setup_(setup), sum_(setup.features, setup.actions) {}
  Estimator(const Estimator&) = delete;
  Estimator& operator=(const Estimator&) = delete;
  virtual ~Estimator() = default;

  /// Returns a number that is not finite if it has diverged.
  virtual double learn(const Rollout& rollout) = 0;
  /// parameters += step · the gradient at `start`, the mean features of the first states.
  virtual void apply(const Observation& start, double step, std::span<double> parameters) = 0;
  virtual void carry(const Fields& fields) = 0;

 protected:
  /// Adds the cumulant of step t, times `weight`, to `sum_`.
  void add_cumulant(const Rollout& rollout, std::size_t t, double weight) {
    sum_.reinforce(rollout.features[t], rollout.policy(t, sum_.width()), rollout.actions[t],
                   weight * rollout.rewards[t]);
  }
  /// Calls `use` with the cumulant of step t as a dense vector.
  template <class Use>
  void with_cumulant(const Rollout& rollout, std::size_t t, Use use) {
    add_cumulant(rollout, t, 1);
    use(std::span<const double>(sum_.weights().data));
    for_each_feature(rollout.features[t],
                     [&](std::size_t k, float) { std::ranges::fill(sum_.weights().row(k), 0.0); });
  }
  void spend_sum(double step, std::span<double> parameters) {
    add_scaled(parameters.data(), step, sum_.weights().data.data(), parameters.size());
    std::ranges::fill(sum_.weights().data, 0.0);
  }

  Setup setup_;
  SoftmaxPolicy sum_;
};

/// The mean over rollouts of Σ γ^t Ĉ_t.
class Sampled final : public Estimator {
 public:
  Sampled(const Setup& setup, int rollouts) : Estimator(setup), share_(1.0 / rollouts) {}

  double learn(const Rollout& rollout) override {
    double weight = share_;
    for (std::size_t t = 0; t < rollout.size() && weight > 1e-100; ++t) {
      add_cumulant(rollout, t, weight);
      weight *= setup_.discount;
    }
    return 0;
  }
  void apply(const Observation& /*start*/, double step, std::span<double> parameters) override {
    spend_sum(step, parameters);
  }
  void carry(const Fields& fields) override { sum_.carry(fields); }

 private:
  double share_;
};

/// The gradient GVF, learned by a Horde.
class Bootstrapped final : public Estimator {
 public:
  explicit Bootstrapped(const Setup& setup)
      : Estimator(setup),
        horde_({questions::policy_gradient("gradient", signal("critic"), signal("score"),
                                           setup.discount)},
               setup.features, Td{setup.step_size, setup.trace_decay},
               {.signals = {"critic", {"score", setup.parameters()}}}),
        signals_(1 + setup.parameters()) {}

  double learn(const Rollout& rollout) override {
    const std::size_t actions = setup_.actions;
    for (std::size_t t = 0; t < rollout.size(); ++t) {
      const Observation x = rollout.features[t];
      const auto direction = sum_.direction(rollout.policy(t, actions), rollout.actions[t]);
      signals_[0] = static_cast<float>(rollout.rewards[t]);
      if (!std::isfinite(signals_[0])) return signals_[0];
      for_each_feature(x, [&](std::size_t k, float value) {
        add_scaled(&signals_[1 + k * actions], value, direction.data(), actions);
      });
      horde_.learn({x, signals_, rollout.features[t + 1], rollout.ending(t)});
      std::ranges::fill(signals_, 0.0F);
    }
    return horde_.diverged().empty() ? 0 : HUGE_VAL;
  }
  void apply(const Observation& start, double step, std::span<double> parameters) override {
    add_scaled(parameters.data(), step, horde_.predict(start).data(), parameters.size());
  }
  void carry(const Fields& fields) override {
    fields("horde", horde_);
    fields.expect(horde_.plan().columns() == setup_.parameters(), "horde");
  }

 private:
  Horde horde_;
  std::vector<float> signals_;
};

/// Successor features Ψ, and a regression Ĉ ≈ Wᵀφ. The gradient is WᵀΨᵀφ.
class ThroughSuccessors final : public Estimator {
 public:
  explicit ThroughSuccessors(const Setup& setup)
      : Estimator(setup),
        successors_(setup.features, 1, setup.features),
        regression_(setup.features, 1, setup.parameters()),
        trace_(setup.features),
        dense_(setup.features) {}

  double learn(const Rollout& rollout) override {
    double probe = 0;
    for (std::size_t t = 0; t < rollout.size(); ++t) {
      const Observation x = rollout.features[t];
      const Observation x_next = rollout.features[t + 1];
      std::ranges::fill(dense_, 0.0);
      for_each_feature(x, [&](std::size_t k, double value) { dense_[k] += value; });
      const auto errors = successors_.learn(
          {x, x_next, rollout.ending(t), setup_.discount, setup_.step_size, setup_.trace_decay},
          std::span<const double>(dense_), &trace_);
      for_each_feature(x, [&](std::size_t k, float) { probe += errors[k]; });
      with_cumulant(rollout, t, [&](std::span<const double> cumulant) {
        regression_.learn({x, x_next, Ending::terminates, 0, setup_.step_size}, cumulant);
      });
    }
    return probe;
  }
  void apply(const Observation& start, double step, std::span<double> parameters) override {
    successors_.predict(start, dense_);
    for (std::size_t k = 0; k < dense_.size(); ++k) {
      if (dense_[k] == 0) continue;
      add_scaled(parameters.data(), step * dense_[k], regression_.weights().row(k).data(),
                 parameters.size());
    }
  }
  void carry(const Fields& fields) override {
    successors_.carry(fields.under("successors"));
    regression_.carry(fields.under("regression"));
  }

 private:
  TdLearner<> successors_;
  TdLearner<> regression_;
  Trace trace_;
  std::vector<double> dense_;
};

/// TD(0) changes the gradient GVF's weights linearly. So their product with one vector can be found
/// by passing that vector back through the same updates, which gives each past cumulant a weight.
/// The weights fade, and those before the window are left out.
class Adjoint final : public Estimator {
 public:
  Adjoint(const Setup& setup, int rollouts)
      : Estimator(setup), window_(std::max(kWindow, rollouts)), adjoint_(setup.features) {}

  double learn(const Rollout& rollout) override {
    if (past_.size() >= window_) past_.erase(past_.begin());
    past_.push_back(rollout);
    return 0;
  }
  void apply(const Observation& start, double step, std::span<double> parameters) override {
    std::ranges::fill(adjoint_.weights().data, 0.0);
    adjoint_.add(start, 1);
    for (std::size_t i = past_.size(); i-- > 0;) {
      const Rollout& rollout = past_[i];
      for (std::size_t t = rollout.size(); t-- > 0;) {
        const double weight = setup_.step_size * adjoint_.value(rollout.features[t]);
        add_cumulant(rollout, t, weight);
        adjoint_.add(rollout.features[t], -weight);
        if (rollout.ending(t) == Ending::terminates) continue;
        adjoint_.add(rollout.features[t + 1], setup_.discount * weight);
      }
    }
    spend_sum(step, parameters);
  }
  void carry(const Fields& fields) override {
    carry_rollouts(fields, past_, setup_.features, setup_.actions);
  }

 private:
  static constexpr int kWindow = 32;

  std::size_t window_;
  std::vector<Rollout> past_;
  LinearFunction<> adjoint_;
};

/// A Horde's step size is fixed, so φᵀφ is taken from all discrete states, or else from the map.
double longest_features(const Space& space, const FeatureReader& features) {
  if (space.states == 0 || features.map().binary()) return features.map().active();
  FeatureBuffer buffer;
  double longest = 0;
  for (std::int32_t state = 0; state < space.states; ++state) {
    longest = std::max(longest, squared_length(features.of(std::span(&state, 1), buffer)));
  }
  return longest > 0 ? longest : 1;
}

std::unique_ptr<Estimator> make_estimator(const BatchGradient& settings, const Setup& setup) {
  if (settings.form == "critic") return std::make_unique<Sampled>(setup, settings.rollouts);
  if (settings.form == "adjoint") return std::make_unique<Adjoint>(setup, settings.rollouts);
  const std::array<std::string, 4> forms{"critic", "gvf", "successor", "adjoint"};
  if (std::ranges::count(forms, settings.form) == 0) {
    throw InputError(fmt::format("batch-gradient has no form \"{}\"; {}", settings.form,
                                 suggest(settings.form, forms)));
  }
  check_room(BatchGradient::kName, static_cast<double>(setup.features) * setup.parameters(),
             "use fewer features, or form=adjoint");
  if (settings.form == "gvf") return std::make_unique<Bootstrapped>(setup);
  return std::make_unique<ThroughSuccessors>(setup);
}

class BatchAgent final : public RolloutAgent {
 public:
  BatchAgent(const BatchGradient& settings, const Space& space, std::uint64_t seed)
      : RolloutAgent(space, seed, settings.discount, settings.rollout_length),
        settings_(settings),
        estimator_(make_estimator(settings,
                                  {features_.size(), space.actions, discount_, settings.trace_decay,
                                   settings.td_step_size / longest_features(space, features_)})),
        start_sums_(features_.size()),
        start_(features_.size()) {}

 private:
  void learn_rollout(const Rollout& rollout) override {
    start_sums_.add(rollout.features[0], 1);
    if (++rollouts_seen_; phase() < settings_.rollouts) {
      train_critic(rollout, settings_.td_step_size, settings_.trace_decay);
      return;
    }
    judged_ = rollout;
    const std::span<const double> deltas = errors(rollout);
    for (std::size_t t = 0; t < rollout.size(); ++t) {
      judged_.rewards[t] =
          deltas[t] + (settings_.baseline != 0 ? 0 : critic_.value(rollout.features[t]));
      largest_error_ = std::max(largest_error_, std::abs(judged_.rewards[t]));
    }
    if (diverged_ || !sound(estimator_->learn(judged_))) return;
    if (phase() + 1 == 2 * settings_.rollouts) improve();
  }

  /// The place of the latest rollout in its two sets.
  [[nodiscard]] int phase() const {
    return static_cast<int>((rollouts_seen_ - 1) % (std::int64_t{2} * settings_.rollouts));
  }

  void improve() {
    const double share = 1 / static_cast<double>(rollouts_seen_);
    for (std::size_t k = 0; k < start_.size(); ++k) {
      start_[k] = static_cast<float>(share * start_sums_.weights().data[k]);
    }
    // The gradient sums about 1 / (1 − γ) cumulants.
    const double fitting =
        largest_error_ > 0 ? std::clamp(10 * (1 - discount_), 0.02, 1.0) / largest_error_ : 0;
    std::vector<double>& parameters = actor_.weights().data;
    estimator_->apply(start_, per_feature(settings_.step_size.value_or(fitting)), parameters);
    for (const double parameter : parameters) sound(parameter);
  }

  void carry_state(const Fields& fields) override {
    RolloutAgent::carry_state(fields);
    estimator_->carry(fields.under("estimator"));
    start_sums_.carry(fields.under("starts"));
    fields.bounded("rollouts", rollouts_seen_);
  }

  BatchGradient settings_;
  std::unique_ptr<Estimator> estimator_;
  LinearFunction<> start_sums_;
  std::vector<float> start_;
  std::int64_t rollouts_seen_ = 0;
  Rollout judged_;
};

}  // namespace
}  // namespace gradient

Options BatchGradient::options() {
  return {
      {"form", &form, {}, "how the gradient is estimated: critic, gvf, successor or adjoint"},
      {"step_size", &step_size, kPositive, "the policy's step; auto follows the cumulant's size"},
      {"td_step_size", &td_step_size, kPositive, "the step of every TD learner"},
      {"trace_decay", &trace_decay, kUnitInterval, "lambda, for every TD learner"},
      {"rollouts", &rollouts, gradient::kCount,
       "rollouts for the critic, and as many for the gradient"},
      {"baseline", &baseline, gradient::kSwitch, "1 subtracts the state's value from q"},
      gradient::rollout_length_option(rollout_length),
      gradient::discount_option(discount)};
}

std::unique_ptr<Agent> BatchGradient::make(const Space& space, std::uint64_t seed) const {
  return std::make_unique<gradient::BatchAgent>(*this, space, seed);
}

}  // namespace erelong
