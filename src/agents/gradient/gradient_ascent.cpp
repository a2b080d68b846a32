#include "agents/gradient/gradient_ascent.h"

#include "erelong/linear/horde.h"
#include "linear/dispatch.h"

namespace erelong::gradient {

GradientAscent::GradientAscent(int features, int actions, bool may_wait)
    : weights_(features, 1, features * actions),
      may_wait_(may_wait),
      is_wide_(instruction_set() != "baseline"),
      pushes_(actions),
      answer_(weights_.width()),
      change_(weights_.width()),
      marks_(features) {}

void GradientAscent::step_narrowly(const TdStep& td, std::span<const double> push, double rate,
                                   LinearFunction<>& policy) {
  if (!is_known_) weights_.predict(td.x, answer_);
  const double length = squared_length(td.x);
  marks_.add(td.x, 1);
  const double overlap = marks_.value(td.x_next);
  marks_.add(td.x, -1);
  is_known_ = may_wait_ && td.ending == Ending::continues && overlap == length &&
              squared_length(td.x_next) == length;

  const double share_next = td.step_size * td.bootstrap();
  const double kept = 1 + share_next * overlap - td.step_size * length;
  share_ = kept * share_ - td.step_size + (is_known_ ? share_next : 0);
  for (std::size_t a = 0; a < push.size(); ++a)
    pushes_[a] = kept * pushes_[a] + td.step_size * push[a];

  const std::span<double> parameters = policy.weights().data;
  add_scaled(parameters.data(), rate * (1 + length * share_), answer_.data(), parameters.size());
  policy.add(td.x, rate * length, pushes_);
  if (!is_known_) settle(td, share_next, rate * length, parameters);
}

void GradientAscent::settle(const TdStep& td, double share_next, double rate,
                            std::span<double> parameters) {
  const NoSubnormals flushing;
  std::ranges::fill(change_, 0.0F);
  weights_.accumulate(td.x_next, static_cast<float>(share_next), change_);
  add_scaled(parameters.data(), rate, change_.data(), change_.size());
  add_scaled(change_.data(), static_cast<float>(share_), answer_.data(), change_.size());
  for_each_feature(td.x, [&](std::size_t k, float value) {
    add_scaled(&change_[k * pushes_.size()], value, pushes_.data(), pushes_.size());
  });
  weights_.add(td.x, 1, change_);
  interrupt();
}

void GradientAscent::step_widely(const TdStep& td, std::span<const double> push, double rate,
                                 LinearFunction<>& policy) {
  step_narrowly(td, push, rate, policy);
}

void GradientAscent::step(const TdStep& td, std::span<const double> push, double rate,
                          LinearFunction<>& policy) {
  is_wide_ ? step_widely(td, push, rate, policy) : step_narrowly(td, push, rate, policy);
}

void GradientAscent::interrupt() {
  share_ = 0;
  std::ranges::fill(pushes_, 0.0);
  is_known_ = false;
}

void GradientAscent::carry(const Fields& fields) {
  weights_.carry(fields);
  fields("share", share_);
  fields("pushes", pushes_);
  is_known_ = false;
}

}  // namespace erelong::gradient
