#pragma once

#include <numeric>
#include <valarray>

#include "linear/random_stream.h"

// Each rule as its paper prints it: one GVF, double precision, every weight updated at every step.

namespace erelong {

class PlainLearner {
 public:
  using Vector = std::valarray<double>;

  PlainLearner(const Subject& subject, int features)
      : subject_(subject), features_(features), w_(features * subject.heads()), z_(w_), h_(w_) {}

  /// A row of predictions for each transition.
  Matrix<float> run(const Rule& rule, const Recording& recording) {
    auto result = Matrix<float>::zeros(recording.size(), subject_.heads());
    for (std::size_t step = 0; step < recording.size(); ++step) {
      const Transition transition = recording[step];
      std::ranges::copy(values(transition.x), result.row(step).begin());
      observe(transition);
      std::visit([this](const auto& kind) { update(kind); }, rule);
      gamma_ = transition.ending == Ending::continues ? gamma_next_ : 0;
      rho_before_ = rho_;
    }
    return result;
  }

 private:
  static double dot(const Vector& a, const Vector& b) { return (a * b).sum(); }

  [[nodiscard]] Vector in_head(const Observation& x, int head) const {
    std::vector<float> dense(features_);
    spread(x, dense.data());
    Vector result(w_.size());
    std::ranges::copy(dense, &result[static_cast<std::size_t>(head) * features_]);
    return result;
  }

  [[nodiscard]] std::vector<double> values(const Observation& x) const {
    std::vector<double> result(subject_.heads());
    for (int head = 0; head < subject_.heads(); ++head) result[head] = dot(w_, in_head(x, head));
    return result;
  }

  [[nodiscard]] std::vector<double> policy(const Observation& x) const {
    if (subject_.policy != Subject::Policy::greedy) return subject_.probabilities();
    std::vector<double> q = values(x);
    const double best = std::ranges::max(q);
    const auto ties = static_cast<double>(std::ranges::count(q, best));
    for (double& each : q) each = each == best ? 1 / ties : 0;
    return q;
  }

  void observe(const Transition& transition) {
    const bool actions = subject_.heads() > 1;
    x_ = in_head(transition.x, actions ? transition.action : 0);
    x_next_ = Vector(w_.size());
    for (int head = 0; head < subject_.heads(); ++head) {
      x_next_ += in_head(transition.x_next, head) * (actions ? policy(transition.x_next)[head] : 1);
    }
    rho_ = subject_.policy == Subject::Policy::behaviour
               ? 1
               : policy(transition.x)[transition.action] / transition.behaviour;
    weight_ = actions ? 1 : rho_;
    gamma_next_ = transition.ending == Ending::terminates
                      ? 0
                      : subject_.discount() * transition.signals[kContinuation];
    delta_ = transition.signals[subject_.cumulant()] + gamma_next_ * dot(w_, x_next_) - dot(w_, x_);
    // The last update's effect on this value; nothing when the stream has jumped.
    const Vector seen = in_head(transition.x, 0);
    const bool follows = last_seen_.size() > 0 && std::abs(seen - last_seen_).max() == 0;
    drift_ = follows ? dot(w_ - w_before_, x_) : 0;
    last_seen_ = transition.ending == Ending::continues ? in_head(transition.x_next, 0) : Vector();
    w_before_ = w_;
  }

  void accumulate(double lambda, double emphasis = 1) {
    z_ = rho_ * gamma_ * lambda * z_ + weight_ * emphasis * x_;
  }

  void update(const Td& rule) {
    accumulate(rule.trace_decay);
    w_ += *rule.step_size * delta_ * z_;
  }

  void update(const TrueOnlineTd& rule) {
    const double alpha = *rule.step_size;
    accumulate(rule.trace_decay, alpha * (1 - rho_ * gamma_ * rule.trace_decay * dot(z_, x_)));
    w_ += delta_ * z_ + drift_ * (z_ - alpha * weight_ * x_);
  }

  void update(const EmphaticTd& rule) {
    followon_ = 1 + gamma_ * (subject_.heads() > 1 ? rho_ : rho_before_) * followon_;
    accumulate(rule.trace_decay, rule.trace_decay + (1 - rule.trace_decay) * followon_);
    w_ += *rule.step_size * delta_ * z_;
  }

  void update(const Retrace& rule) {
    z_ = gamma_ * rule.trace_decay * std::min(1.0, subject_.heads() > 1 ? rho_ : rho_before_) * z_ +
         x_;
    w_ += *rule.step_size * weight_ * delta_ * z_;
  }

  void gradient(double alpha, double lambda, double second_alpha, double penalty) {
    accumulate(lambda);
    w_ += alpha * (delta_ * z_ - gamma_next_ * (1 - lambda) * dot(h_, z_) * x_next_);
    h_ += Vector(second_alpha * (delta_ * z_ - dot(h_, x_) * x_ - penalty * h_));
  }
  void update(const Gtd& rule) {
    gradient(*rule.step_size, rule.trace_decay, *rule.second_step_size, 0);
  }
  void update(const Tdrc& rule) {
    gradient(*rule.step_size, rule.trace_decay, *rule.step_size, rule.regularisation);
  }

  void update(const SwiftTd& rule) {
    if (beta_.size() == 0) {
      beta_.resize(w_.size(), std::log(rule.step_size));
      p_ = z_bar_ = h_old_ = w_;
    }
    const double fade = gamma_ * rule.trace_decay;
    const double rate = dot(std::exp(beta_), x_ * x_);
    const double trace_x = fade * dot(z_, x_);
    for (std::size_t i = 0; i < w_.size(); ++i) {
      const double x = x_[i];
      const double z_delta = std::min(1.0, rule.max_rate / rate) * std::exp(beta_[i]) * x;
      z_[i] = fade * z_[i] + z_delta * (1 - trace_x);
      p_[i] = fade * p_[i] + h_old_[i] * x;
      z_bar_[i] = fade * z_bar_[i] + z_delta * (1 - trace_x - fade * z_bar_[i] * x);
      double h_temp = h_[i] - h_old_[i] * x * (z_[i] - z_delta) - h_[i] * z_delta * x;
      if (rate > rule.max_rate && x != 0) {
        h_temp = h_[i] = z_bar_[i] = 0;
        beta_[i] += std::log(rule.step_size_decay) * x * x;
      }
      w_[i] += (delta_ + drift_) * z_[i] - z_delta * drift_;
      beta_[i] = std::clamp(beta_[i] + rule.meta_step_size / std::exp(beta_[i]) * delta_ * p_[i],
                            std::log(rule.min_step_size), std::log(rule.max_rate));
      h_old_[i] = h_[i];
      h_[i] = h_temp + (delta_ + drift_) * z_bar_[i] - z_delta * drift_;
    }
  }

  /// Least squares is checked against a direct solve instead.
  template <class Other>
  void update(const Other& /*rule*/) {
    FAIL() << Other::kName << " has no plain form here";
  }

  Subject subject_;
  int features_;
  Vector w_, z_, h_, x_, x_next_, w_before_, last_seen_, beta_, p_, z_bar_, h_old_;
  double gamma_ = 0, gamma_next_ = 0, rho_ = 0, rho_before_ = 0, weight_ = 0;
  double delta_ = 0, drift_ = 0, followon_ = 0;
};

}  // namespace erelong
