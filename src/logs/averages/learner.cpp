#include "logs/averages/learner.h"

#include <algorithm>
#include <utility>

#include "logs/archive.h"

namespace erelong::logs::averaging {

Learner::Learner(Horde horde, int signals)
    : horde_(std::move(horde)),
      features_(horde_.features().inputs()),
      signals_(signals),
      last_(features_),
      next_(features_) {
  left_out_.reserve(signals);
}

void Learner::leave_out(int first, int count) { left_out_.emplace_back(first, count); }

std::span<const float> Learner::step(bool learning, bool follows) {
  next_ = features_;
  for (const auto& [first, count] : left_out_) std::fill_n(next_.begin() + first, count, 0.0F);
  left_out_.clear();
  if (learning && linked_ && follows) {
    horde_.learn(last_, signals_, next_);
  } else if (learning) {
    // With no features and no cumulants, this only clears the traces.
    std::ranges::fill(last_, 0);
    std::ranges::fill(signals_, 0);
    horde_.learn(Transition(last_, signals_, last_, Ending::truncated));
  }
  linked_ = learning;
  last_.swap(next_);
  return horde_.predict(features_);
}

void Learner::save(Checkpoint& checkpoint, const std::string& prefix) const {
  horde_.save(checkpoint, prefix + "horde.");
  checkpoint.put_tensor<float>(prefix + "last", last_);
  checkpoint.put_integer(prefix + "linked", linked_ ? 1 : 0);
}

void Learner::load(const Checkpoint& checkpoint, const std::string& prefix) {
  Horde saved = Horde::load(checkpoint, prefix + "horde.");
  Archive::expect(saved.plan().columns() == horde_.plan().columns() &&
                  saved.plan().signals() == horde_.plan().signals() &&
                  saved.features().inputs() == horde_.features().inputs());
  horde_ = std::move(saved);
  std::ranges::copy(checkpoint.tensor<float>(prefix + "last", last_.size()), last_.begin());
  linked_ = checkpoint.integer(prefix + "linked", 0, 1) == 1;
}

}  // namespace erelong::logs::averaging
