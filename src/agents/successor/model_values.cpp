#include "agents/successor/model_values.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "agents/successor/rows.h"

namespace erelong::successor {
namespace {

/// Without a discount, values may never settle.
constexpr int kMostSweeps = 1000;

/// ψ of an action that was never tried.
std::vector<float> untried_psi(const Counts& counts, float discount) {
  std::vector<float> psi = counts.usual_phi();
  for (float& entry : psi) entry /= std::max(1 - discount, 1.0F / kMostSweeps);
  return psi;
}

/// Writes E[φ + γ ψ(S')] of one action. `psi` may lack the states that came after it was made.
void expect_psi(const Counts& counts, const Counts::Pair& pair, float discount,
                std::span<const float> psi, std::span<const float> untried, std::span<float> out) {
  if (pair.first == Counts::kNone) return void(std::ranges::copy(untried, out.begin()));
  std::ranges::fill(out, 0.0F);
  for (std::int32_t at = pair.first; at != Counts::kNone; at = counts.outcomes()[at].sibling) {
    const Counts::Outcome& outcome = counts.outcomes()[at];
    const std::size_t row = outcome.state_next * out.size();
    const float* after = &psi[row < psi.size() ? row : 0];
    const float share = outcome.count / pair.count;
    for (std::size_t k = 0; k < out.size(); ++k) {
      out[k] += share * (counts.phi(at)[k] + discount * after[k]);
    }
  }
}

class CountedLibrary final : public SuccessorLibrary {
 public:
  CountedLibrary(const Counts& counts, double discount,
                 std::shared_ptr<const SolvedPolicies> policies)
      : SuccessorLibrary(counts.sizes()),
        counts_(&counts),
        discount_(static_cast<float>(discount)),
        untried_(untried_psi(counts, discount_)),
        policies_(std::move(policies)) {}

  [[nodiscard]] int policies() const override { return static_cast<int>(policies_->size()); }

  std::span<const float> psi(std::span<const float> states) override {
    const std::span<float> all =
        room_in(psi_, states.size() * policies() * sizes().actions * sizes().features);
    std::size_t row = 0;
    for (const float state : states) {
      for (const std::vector<float>& policy : *policies_) {
        for (int action = 0; action < sizes().actions; ++action) {
          expect_psi(*counts_, counts_->pair(static_cast<std::size_t>(state), action), discount_,
                     policy, untried_, row_of(all, row++, sizes().features));
        }
      }
    }
    return all;
  }

 private:
  const Counts* counts_;
  float discount_;
  std::vector<float> untried_;
  std::shared_ptr<const SolvedPolicies> policies_;
  std::vector<float> psi_;
};

}  // namespace

ModelValues::ModelValues(const Counts& counts, double discount, double optimism, double tolerance)
    : counts_(&counts),
      discount_(static_cast<float>(discount)),
      optimism_(static_cast<float>(optimism)),
      tolerance_(static_cast<float>(tolerance)),
      task_(counts.sizes().features),
      values_(counts.states()),
      queued_(counts.states()) {}

void ModelValues::read_rewards() {
  rewards_.resize(counts_->outcomes().size());
  for (std::size_t at = 0; at < rewards_.size(); ++at)
    rewards_[at] = worth(counts_->phi(at), task_);
}

double ModelValues::rewards_in_a_return() const {
  double steps = 0;
  double paid = 0;
  for (std::size_t at = 0; at < rewards_.size(); ++at) {
    const double count = counts_->outcomes()[at].count;
    steps += count;
    if (rewards_[at] > 0) paid += count;
  }
  const double horizon = 1 / std::max(1.0 - discount_, 1.0 / kMostSweeps);
  return paid > 0 ? std::max(1.0, horizon * paid / steps) : 1;
}

void ModelValues::solve(std::span<const float> task) {
  std::ranges::copy(task, task_.begin());
  read_rewards();
  float largest = 0;
  for (const float reward : rewards_) largest = std::max(largest, std::abs(reward));
  scale_ = largest > 0 ? largest : 1;
  hope_ = optimism_ > 0 ? optimism_ * scale_ * rewards_in_a_return()
                        : worth(untried_psi(*counts_, discount_).data(), task_);
  const std::int32_t states = counts_->states();
  values_.assign(states, 0);
  queued_.assign(states, 0);
  queue_.clear();
  // Later states tend to lie downstream of earlier ones.
  for (std::int32_t state = states - 1; state > 0; --state) enqueue(state);
  sweep(std::int64_t{kMostSweeps} * states);
}

void ModelValues::update(std::int32_t outcome) {
  constexpr int kMostBackups = 200;
  rewards_.resize(counts_->outcomes().size());
  rewards_[outcome] = worth(counts_->phi(outcome), task_);
  values_.resize(counts_->states(), static_cast<float>(hope_));
  queued_.resize(counts_->states());
  back_up(counts_->outcomes()[outcome].state);
  sweep(kMostBackups);
}

inline float ModelValues::action_value(std::int32_t state, int action) const {
  const Counts::Pair& pair = counts_->pair(state, action);
  const auto hope = static_cast<float>(hope_);
  if (pair.first == Counts::kNone) return hope;
  const Counts::Outcome* outcomes = counts_->outcomes().data();
  if (!counts_->stochastic()) {
    return rewards_[pair.first] + discount_ * values_[outcomes[pair.first].state_next];
  }
  float sum = 0;
  for (std::int32_t at = pair.first; at != Counts::kNone; at = outcomes[at].sibling) {
    sum += outcomes[at].count * (rewards_[at] + discount_ * values_[outcomes[at].state_next]);
  }
  // Where chance plays a part, one more try might yet go well.
  const float mean = sum / pair.count;
  return optimism_ > 0 ? mean + std::max(0.0F, hope - mean) / (pair.count + 1) : mean;
}

void ModelValues::action_values(std::int32_t state, std::span<float> out) const {
  for (int action = 0; action < std::ssize(out); ++action)
    out[action] = action_value(state, action);
}

inline void ModelValues::enqueue(std::int32_t state) {
  if (std::exchange(queued_[state], 1) == 0) queue_.push_back(state);
}

void ModelValues::back_up(std::int32_t state) {
  float best = action_value(state, 0);
  for (int action = 1; action < counts_->sizes().actions; ++action) {
    best = std::max(best, action_value(state, action));
  }
  if (!(std::abs(best - std::exchange(values_[state], best)) > tolerance_ * scale_)) return;
  const Counts::Outcome* outcomes = counts_->outcomes().data();
  for (std::int32_t at = counts_->first_into(state); at != Counts::kNone;) {
    enqueue(outcomes[at].state);
    at = outcomes[at].next_into;
  }
}

void ModelValues::sweep(std::int64_t most) {
  for (; most > 0 && !queue_.empty(); --most) {
    const std::int32_t state = queue_.front();
    queue_.pop_front();
    queued_[state] = 0;
    back_up(state);
  }
}

std::vector<float> ModelValues::successor_features() const {
  const std::int32_t states = counts_->states();
  const std::size_t features = task_.size();
  std::vector<float> values(counts_->sizes().actions);
  std::vector<std::int32_t> greedy(states);
  for (std::int32_t state = 1; state < states; ++state) {
    action_values(state, values);
    greedy[state] = static_cast<std::int32_t>(std::ranges::max_element(values) - values.begin());
  }

  // Each state comes after the one that it most recently led to. Without chance or cycles, one
  // sweep in that order is exact.
  std::vector<std::int32_t> order;
  std::vector<bool> placed(states);
  placed[0] = true;
  for (std::int32_t from = 1; from < states; ++from) {
    const auto start = std::ssize(order);
    for (std::int32_t state = from; !placed[state];) {
      placed[state] = true;
      order.push_back(state);
      const std::int32_t at = counts_->pair(state, greedy[state]).first;
      state = at == Counts::kNone ? 0 : counts_->outcomes()[at].state_next;
    }
    std::reverse(order.begin() + start, order.end());
  }

  std::vector<float> psi(states * features);
  const std::vector<float> untried = untried_psi(*counts_, discount_);
  std::vector<float> row(features);
  bool settled = false;
  for (int pass = 0; pass < kMostSweeps && !settled; ++pass) {
    settled = true;
    for (const std::int32_t state : order) {
      expect_psi(*counts_, counts_->pair(state, greedy[state]), discount_, psi, untried, row);
      for (std::size_t k = 0; k < features; ++k) {
        const float before = std::exchange(psi[state * features + k], row[k]);
        settled &= !(std::abs(row[k] - before) > tolerance_ * std::abs(row[k]));
      }
    }
  }
  return psi;
}

void ModelValues::carry(const Fields& fields) {
  values_.resize(counts_->states());
  std::vector<std::int32_t> waiting(queue_.begin(), queue_.end());
  fields("task", task_);
  fields("scale", scale_);
  fields("hope", hope_);
  fields("values", values_);
  fields.resizable("queue", waiting);
  if (!fields.is_reading()) return;
  read_rewards();
  queue_.clear();
  queued_.assign(counts_->states(), 0);
  for (const std::int32_t state : waiting) {
    fields.expect(state > 0 && state < counts_->states(), "queue");
    enqueue(state);
  }
}

std::unique_ptr<SuccessorLibrary> counted_library(const Counts& counts, double discount,
                                                  std::shared_ptr<const SolvedPolicies> policies) {
  return std::make_unique<CountedLibrary>(counts, discount, std::move(policies));
}

}  // namespace erelong::successor
