#include "agents/successor/counted_model.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "agents/successor/rows.h"

namespace erelong::successor {
namespace {

/// A planner's states are floats, which count exactly this far.
constexpr std::int32_t kMostCountedStates = 1 << 24;

class CountedModel final : public Model {
 public:
  explicit CountedModel(const Counts& counts)
      : Model(counts.sizes()),
        counts_(&counts),
        usual_(counts.usual_phi()),
        pays_(std::ranges::any_of(usual_, [](float entry) { return entry != 0; })) {}

  void encode(std::span<const Observation> xs, std::span<float> states) override {
    for (std::size_t i = 0; i < xs.size(); ++i)
      states[i] = static_cast<float>(counts_->find(xs[i]));
  }

  void step(std::span<const float> states, std::span<const std::int32_t> actions,
            const Arrivals& out, Random& random) override {
    const std::size_t features = sizes().features;
    for (std::size_t i = 0; i < actions.size(); ++i) {
      const std::int32_t at =
          draw(counts_->pair(static_cast<std::size_t>(states[i]), actions[i]), random);
      const bool tried = at != Counts::kNone;
      out.states[i] = tried ? static_cast<float>(counts_->outcomes()[at].state_next) : 0;
      out.stop[i] = out.states[i] == 0 && (tried || !pays_) ? 1 : 0;
      for (std::size_t k = 0; k < features; ++k) {
        out.phi[i * features + k] = tried ? counts_->phi(at)[k] : usual_[k];
      }
    }
  }

  [[nodiscard]] bool stochastic() const override { return counts_->stochastic(); }

 private:
  std::int32_t draw(const Counts::Pair& pair, Random& random) const {
    std::int32_t at = pair.first;
    if (at == Counts::kNone || !counts_->stochastic()) return at;
    const std::vector<Counts::Outcome>& outcomes = counts_->outcomes();
    double left = random.uniform() * pair.count - outcomes[at].count;
    while (left >= 0 && outcomes[at].sibling != Counts::kNone) {
      at = outcomes[at].sibling;
      left -= outcomes[at].count;
    }
    return at;
  }

  const Counts* counts_;
  std::vector<float> usual_;
  /// Whether a path into the unknown has anything left to add.
  bool pays_;
};

}  // namespace

Counts::Counts(const Space& space, int cells) : sizes_{space.actions, 1, sizes_of(space).features} {
  // An input with no range is taken to be mostly within ±2.
  constexpr double kUnknownRange = 4;
  for (int i = 0; i < space.inputs(); ++i) {
    const double range = space.high[i] - space.low[i];
    const bool known = range > 0 && range < 1e30;
    origins_.push_back(known ? static_cast<float>(space.low[i]) : 0);
    widths_.push_back(static_cast<float>((known ? range : kUnknownRange) / cells));
  }
  make_room();
}

std::uint64_t Counts::key_of(const Observation& x) const {
  if (x.sparse) return x.indexes[0];
  std::uint64_t key = 0;
  for (std::size_t i = 0; i < x.values.size(); ++i) {
    const float value = x.values[i];
    const float cell =
        value == std::floor(value) ? value : std::floor((value - origins_[i]) / widths_[i]) + 0.5F;
    key = key * 0x100000001B3 + fingerprint({&cell, 1});
  }
  return key;
}

std::int32_t Counts::find(const Observation& x) const { return index_.find(key_of(x)) + 1; }

void Counts::make_room() {
  into_.resize(index_.size() + 1, kNone);
  pairs_.resize(into_.size() * sizes_.actions);
}

std::int32_t Counts::admit(const Observation& x) {
  if (states() == kMostCountedStates) return find(x);
  const std::int32_t state = index_.add(key_of(x)) + 1;
  if (state == states()) make_room();
  return state;
}

void Counts::link(Outcome outcome) {
  const auto at = static_cast<std::int32_t>(outcomes_.size());
  Pair& from = pairs_[static_cast<std::size_t>(outcome.state) * sizes_.actions + outcome.action];
  stochastic_ |= from.first != kNone;
  from.count += outcome.count;
  outcome.sibling = std::exchange(from.first, at);
  outcome.next_into = std::exchange(into_[outcome.state_next], at);
  outcomes_.push_back(outcome);
}

std::int32_t Counts::add(const Transition& transition, std::span<const float> phi) {
  const std::int32_t state = admit(transition.x);
  if (state == 0) return kNone;
  const std::int32_t state_next =
      transition.ending == Ending::terminates ? 0 : admit(transition.x_next);
  Pair& from = pairs_[static_cast<std::size_t>(state) * sizes_.actions + transition.action];
  std::int32_t at = from.first;
  while (at != kNone && outcomes_[at].state_next != state_next) at = outcomes_[at].sibling;
  if (at == kNone) {
    link({state, transition.action, state_next, 1});
    phi_.insert(phi_.end(), phi.begin(), phi.end());
    return from.first;
  }
  // A float stops counting at 2^24, and the shares are well known by then.
  if (from.count >= kMostCountedStates) return at;
  ++from.count;
  const float count = ++outcomes_[at].count;
  float* mean = &phi_[at * phi.size()];
  for (std::size_t k = 0; k < phi.size(); ++k) mean[k] += (phi[k] - mean[k]) / count;
  return at;
}

std::vector<float> Counts::usual_phi() const {
  // A median needs no more outcomes than these, taken evenly from all.
  constexpr std::size_t kEnough = 1024;
  std::vector<float> usual(sizes_.features);
  std::vector<float> entries;
  for (std::size_t k = 0; k < usual.size() && !outcomes_.empty(); ++k) {
    entries.clear();
    for (std::size_t at = 0; at < outcomes_.size(); at += outcomes_.size() / kEnough + 1) {
      entries.push_back(phi(at)[k]);
    }
    const auto middle = entries.begin() + std::ssize(entries) / 2;
    std::ranges::nth_element(entries, middle);
    usual[k] = *middle;
  }
  return usual;
}

std::unique_ptr<Model> Counts::model() const { return std::make_unique<CountedModel>(*this); }

void Counts::carry(const Fields& fields) {
  index_.carry(fields);
  std::vector<std::int32_t> rows;
  for (const Outcome& each : outcomes_) {
    rows.insert(rows.end(),
                {each.state, each.action, each.state_next, static_cast<std::int32_t>(each.count)});
  }
  fields.resizable("outcomes", rows);
  fields.resizable("phi", phi_);
  if (!fields.is_reading()) return;
  fields.expect(index_.size() < kMostCountedStates, "keys");
  fields.expect(rows.size() % 4 == 0 && phi_.size() == rows.size() / 4 * sizes_.features, "phi");
  outcomes_.clear();
  pairs_.clear();
  into_.clear();
  stochastic_ = false;
  make_room();
  for (std::size_t i = 0; i < rows.size(); i += 4) {
    const Outcome outcome{rows[i], rows[i + 1], rows[i + 2], static_cast<float>(rows[i + 3])};
    fields.expect(outcome.state > 0 && outcome.state < states() && outcome.action >= 0 &&
                      outcome.action < sizes_.actions && outcome.state_next >= 0 &&
                      outcome.state_next < states() && outcome.count > 0 &&
                      outcome.count <= kMostCountedStates,
                  "outcomes");
    link(outcome);
  }
}

}  // namespace erelong::successor
