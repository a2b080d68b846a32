#include "logs/averages/learner.h"

#include <algorithm>
#include <utility>

#include "logs/archive.h"

namespace erelong::logs::averaging {

Learner::Learner(std::vector<Gvf> gvfs, int features, const LeastSquares& rule)
    : horde_(std::move(gvfs), features, rule),
      last_(features),
      next_(features),
      zeros_(std::max(features, horde_.plan().signals())) {}

void Learner::step(std::span<const float> signals, bool learning, bool follows, bool counts) {
  const auto none = std::span<const float>(zeros_).first(next_.size());
  if (learning && linked_ && follows) {
    horde_.learn(last_, signals, counts ? next_ : none);
  } else if (learning) {
    // With no features and no cumulants, this only clears the traces.
    horde_.learn(Transition(none, zeros_, none, Ending::truncated));
  }
  linked_ = learning;
  std::ranges::copy(counts ? next_ : none, last_.begin());
  answers_ = horde_.predict(next_);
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
