#include "logs/averages.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "logs/numbers.h"

namespace erelong::logs {

struct Averages::State {
  /// For each signal: count, value, four averages and the variance.
  static constexpr std::size_t kFields = 7;
  std::vector<Average> averages;
  std::vector<double> pasts;
  std::vector<float> features;
  std::vector<double> predictions;
};

Averages::Averages(int signals, std::vector<Average> averages) : state_(std::make_unique<State>()) {
  state_->predictions.assign(averages.size(), kMissing);
  state_->averages = std::move(averages);
  state_->pasts.resize(State::kFields * signals);
  state_->features.resize(std::size_t{kFeatures} * signals);
}
Averages::Averages(Averages&&) noexcept = default;
Averages& Averages::operator=(Averages&&) noexcept = default;
Averages::~Averages() = default;

void Averages::step(std::span<const double> values, const Moment& /*moment*/, bool /*learning*/) {
  constexpr std::array<double, kFeatures> kRows{3, 12, 48, 1e9};
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::isnan(values[i])) continue;
    double* const past = &state_->pasts[i * State::kFields];
    past[0] += 1;
    past[1] = values[i];
    for (int k = 0; k < kFeatures; ++k)
      past[2 + k] += (values[i] - past[2 + k]) / std::min(past[0], kRows[k]);
    past[6] += (std::pow(values[i] - past[5], 2) - past[6]) / past[0];
    for (int k = 0; k < kFeatures && past[6] > 0; ++k) {
      state_->features[i * kFeatures + k] =
          static_cast<float>((past[1 + k] - past[2 + k]) / std::sqrt(past[6]));
    }
  }
  for (std::size_t i = 0; i < state_->averages.size(); ++i) {
    const double* const past = &state_->pasts[state_->averages[i].signal * State::kFields];
    state_->predictions[i] = past[0] > 0 ? past[2] : kMissing;
  }
}

void Averages::restart() { std::ranges::fill(state_->pasts, 0); }
std::span<const double> Averages::predictions() const { return state_->predictions; }
std::span<const double> Averages::baselines() const { return state_->predictions; }
std::span<const float> Averages::features(int signal) const {
  return std::span(state_->features).subspan(std::size_t{kFeatures} * signal, kFeatures);
}
double Averages::cleaned(int signal) const {
  const double* const past = &state_->pasts[signal * State::kFields];
  return past[0] > 0 ? past[1] : kMissing;
}
std::vector<Divergence> Averages::diverged() const { return {}; }
void Averages::set_threads(int /*threads*/) {}

void Averages::save(Checkpoint& checkpoint, const std::string& prefix) const {
  checkpoint.put_tensor<double>(prefix + "pasts", state_->pasts);
  checkpoint.put_tensor<float>(prefix + "features", state_->features);
}

void Averages::load(const Checkpoint& checkpoint, const std::string& prefix) {
  std::ranges::copy(checkpoint.tensor<double>(prefix + "pasts", state_->pasts.size()),
                    state_->pasts.begin());
  std::ranges::copy(checkpoint.tensor<float>(prefix + "features", state_->features.size()),
                    state_->features.begin());
}

}  // namespace erelong::logs
