#include <algorithm>
#include <cmath>

#include "agents/successor/rows.h"
#include "agents/successor/td_agent.h"
#include "erelong/base/error.h"

namespace erelong {
namespace successor {
namespace {

/// An agent whose learners are successor features.
class PsiAgent : public TdAgent {
 public:
  [[nodiscard]] std::vector<double> fit_task(const Tape& samples,
                                             std::span<const double> rewards) const final {
    return curriculum_.fit(samples, rewards);
  }

 protected:
  PsiAgent(const Space& space, const TdSettings& settings, std::uint64_t seed)
      : TdAgent(space, settings, seed), values_next_(space.actions) {}

  [[nodiscard]] virtual std::span<const float> weights_of(int task) const {
    return curriculum_.weights().row(task);
  }
  [[nodiscard]] Evaluator evaluator() const override { return Evaluator(library(false)); }
  void write_task(int task, std::span<float> out) const final {
    std::ranges::copy(weights_of(task), out.begin());
  }
  [[nodiscard]] PolicyOptions translate(PolicyOptions options) const final {
    return curriculum_.with_task(std::move(options));
  }

  /// Moves each ψ_j towards φ + γ ψ_j(S', b), where b is best for task `first_task + j`: by ψ_j
  /// alone, or by GPI.
  void update_all(const Sample& sample, int first_task, bool by_gpi) {
    const std::size_t block = values_next_.size() * curriculum_.features();
    const std::span<float> psi_next = room_in(psi_next_, learners_.size() * block);
    for (std::size_t j = 0; j < learners_.size(); ++j) {
      learners_[j].predict(sample.x_next, row_of(psi_next, j, block));
    }
    for (int j = 0; j < std::ssize(learners_); ++j) {
      gpi(by_gpi ? psi_next : row_of(psi_next, j, block), weights_of(first_task + j), values_next_);
      learn_greedily(learners_[j], sample, curriculum_.phi(sample.transition), values_next_);
    }
  }

 private:
  std::vector<float> psi_next_;
  std::vector<float> values_next_;
};

class FrozenAgent final : public PsiAgent {
 public:
  FrozenAgent(const Space& space, const TdSettings& settings, std::uint64_t seed)
      : PsiAgent(space, settings, seed) {
    set_learners(1, curriculum_.features(), 1);
  }

 private:
  void update(const Sample& sample) override { update_all(sample, sample.task, false); }
};

class SfqlAgent : public PsiAgent {
 public:
  SfqlAgent(const Space& space, const Sfql& settings, std::uint64_t seed)
      : PsiAgent(space, settings, seed), gpi_targets_(settings.gpi_targets != 0) {
    set_learners(curriculum_.begun(), curriculum_.features(), curriculum_.count());
    if (settings.fit_tasks == 0) return;
    fits_.assign(curriculum_.count(), RewardFit(curriculum_.features()));
    fitted_ = Matrix<float>::zeros(curriculum_.count(), curriculum_.features());
  }

 protected:
  void update(const Sample& sample) override { update_all(sample, 0, gpi_targets_); }

 private:
  [[nodiscard]] std::span<const float> weights_of(int task) const final {
    return fits_.empty() ? PsiAgent::weights_of(task) : fitted_.row(task);
  }

  void observe(const Step& step) final {
    if (fits_.empty()) return;
    const int task = curriculum_.active(step.copy);
    const std::span<const float> phi = curriculum_.phi(step.transition);
    const float reward = curriculum_.reward(task, step.transition);
    RewardFit& fit = fits_[task];
    fit.add(phi, reward);
    // A solve costs features³, so it waits for a surprise, and longer where φ is wide.
    const bool surprised = std::abs(worth(phi.data(), fitted_.row(task)) - reward) > 1e-4;
    if (surprised && fit.samples() % (1 + std::ssize(phi) / 16) == 0) {
      std::ranges::copy(fit.weights(), fitted_.row(task).begin());
    }
  }

  /// A new task's ψ starts as a copy of the last.
  void begin_task() final {
    if (std::ssize(learners_) >= curriculum_.begun()) return;
    learners_.push_back(learners_.back());
    if (!fits_.empty()) guess_weights(learners_.size() - 1);
  }

  /// Each weight starts as the largest so far, so that GPI goes to try every feature. The guesses
  /// are faint samples, which the first real reward outweighs.
  void guess_weights(std::size_t task) {
    constexpr float kFaint = 0.01F;
    std::vector<float> phi(fitted_.columns);
    for (std::size_t k = 0; k < phi.size(); ++k) {
      float largest = fitted_(0, k);
      for (std::size_t j = 1; j < task; ++j) largest = std::max(largest, fitted_(j, k));
      fitted_(task, k) = largest;
      phi[k] = kFaint;
      fits_[task].add(phi, kFaint * largest);
      phi[k] = 0;
    }
  }

  void carry_state(const Fields& fields) final {
    PsiAgent::carry_state(fields);
    for (std::size_t j = 0; j < fits_.size(); ++j) {
      fits_[j].carry(fields.under("fit" + std::to_string(j)));
    }
    if (!fits_.empty()) fields("fitted", fitted_);
  }

  bool gpi_targets_;
  std::vector<RewardFit> fits_;
  Matrix<float> fitted_;
};

class TrueModelAgent final : public SfqlAgent {
 public:
  TrueModelAgent(const Space& space, const TrueModelSf& settings, std::uint64_t seed)
      : SfqlAgent(space, Sfql{settings}, seed),
        search_(settings.search),
        tail_(settings.tail != 0) {
    if (search_.depth == 0 && !tail_) throw InputError("depth 0 needs tail=1");
    true_model(space);
  }

  bool probabilities(const Observation& /*x*/, std::span<double> /*out*/) const override {
    return false;
  }

 private:
  [[nodiscard]] Evaluator evaluator() const override {
    return {true_model(space()), search_, discount_, tail_ ? library(false) : nullptr};
  }
  /// Training only teaches the tail, which GPI does for a small part of a search's cost.
  [[nodiscard]] Evaluator practising_evaluator() const override {
    return tail_ ? Evaluator(library(false)) : evaluator();
  }
  void update(const Sample& sample) override {
    if (tail_) SfqlAgent::update(sample);
  }

  Search search_;
  bool tail_;
};

}  // namespace
}  // namespace successor

Options Sfql::options() {
  return successor::joined(
      TdSettings::options(),
      {{"gpi_targets",
        &gpi_targets,
        {0, 1},
        "1: each psi follows GPI for its task, not its own greedy action"},
       {"fit_tasks",
        &fit_tasks,
        {0, 1},
        "1: each training task's weights are fitted from its rewards, not given"}});
}

std::unique_ptr<Agent> Sfql::make(const Space& space, std::uint64_t seed) const {
  check_options(kName, Sfql(*this).options());
  return std::make_unique<successor::SfqlAgent>(space, *this, seed);
}

std::unique_ptr<Agent> FrozenSf::make(const Space& space, std::uint64_t seed) const {
  check_options(kName, FrozenSf(*this).options());
  return std::make_unique<successor::FrozenAgent>(space, *this, seed);
}

Options TrueModelSf::options() {
  Options all = search.options();
  all.push_back({"tail", &tail, {0, 1}, "1: learn SFQL's library, and close each path with GPI"});
  return successor::joined(all, TdSettings::options());
}

std::unique_ptr<Agent> TrueModelSf::make(const Space& space, std::uint64_t seed) const {
  check_options(kName, TrueModelSf(*this).options());
  if (tail != 0) return std::make_unique<successor::TrueModelAgent>(space, *this, seed);
  TrueModelSf without_replay = *this;
  without_replay.replay = 0;
  return std::make_unique<successor::TrueModelAgent>(space, without_replay, seed);
}

}  // namespace erelong
