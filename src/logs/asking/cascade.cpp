#include "logs/asking/cascade.h"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <utility>

namespace erelong::asking {
namespace {

constexpr Lstd kRule{.trace_decay = 0.8, .ridge = 3};
/// The features' scales move too fast at first, and LSTD forgets nothing.
constexpr std::int64_t kSettlingLessons = 30;

}  // namespace

Cascade::Cascade(const std::vector<int>& lengths, bool skips_base)
    : skips_base_(skips_base), features_before_(lengths.back()), zeros_(lengths.back()) {
  for (const int length : lengths) {
    stages_.push_back({Horde({{"answer", signal(0), signal(1)}}, length, kRule)});
  }
  // A Horde allocates in its first step, which for a rare condition could come at any row.
  end_traces();
}

// A step with no features and no continuation teaches nothing.
void Cascade::end_traces() {
  for (Stage& stage : stages_) {
    const auto none = std::span<const float>(zeros_).first(stage.horde.features().size());
    stage.horde.learn({none, std::array<float, 2>{}, none, Ending::truncated});
  }
}

double Cascade::step(const Lesson& lesson, std::span<const float> features,
                     const Outlook& outlook) {
  const auto possible = [&](double answer) {
    return std::fmin(std::fmax(answer, outlook.lowest), outlook.highest);
  };
  if (std::exchange(counted_before_, lesson.counts) && !lesson.counts) end_traces();
  lessons_ += lesson.counts ? 1 : 0;
  base_.step(lesson, 0, 1);
  base_rate_ = possible(base_.known() ? base_.weight() : outlook.anchor);

  const double residual = lesson.cumulant + lesson.continuation * outlook.anchor - anchor_before_;
  const std::array signals{static_cast<float>(residual), static_cast<float>(lesson.continuation)};
  double answer = base_rate_;
  for (Stage& stage : stages_) {
    const std::size_t length = stage.horde.features().size();
    const std::span<const float> x = features.first(length);
    if (lesson.counts && lessons_ > kSettlingLessons) {
      stage.horde.learn(std::span<const float>(features_before_).first(length), signals, x);
    }
    const double learned = possible(outlook.anchor + stage.horde.predict(x)[0]);
    stage.blend.step(lesson, skips_base_ && &stage == stages_.data() ? learned : answer, learned);
    answer = stage.blend.mixed();
  }
  other_.step(lesson, answer, std::isnan(outlook.other) ? answer : possible(outlook.other));

  std::ranges::copy(features, features_before_.begin());
  anchor_before_ = outlook.anchor;
  return possible(other_.mixed());
}

const Divergence* Cascade::diverged() const {
  for (const Stage& stage : stages_) {
    if (!stage.horde.diverged().empty()) return stage.horde.diverged().data();
  }
  return nullptr;
}

void Cascade::transfer(logs::Archive& archive) {
  archive(base_, other_, anchor_before_, counted_before_, lessons_);
  for (Stage& stage : stages_) archive(stage.blend);
  for (float& feature : features_before_) {
    double number = feature;
    archive(number);
    logs::Archive::expect(std::isfinite(static_cast<float>(number)));
    feature = static_cast<float>(number);
  }
}

void Cascade::save_weights(Checkpoint& checkpoint, const std::string& prefix) const {
  for (std::size_t i = 0; i < stages_.size(); ++i) {
    stages_[i].horde.save(checkpoint, fmt::format("{}{}.", prefix, i));
  }
}

void Cascade::load_weights(const Checkpoint& checkpoint, const std::string& prefix) {
  for (std::size_t i = 0; i < stages_.size(); ++i) {
    Horde saved = Horde::load(checkpoint, fmt::format("{}{}.", prefix, i));
    Horde& horde = stages_[i].horde;
    logs::Archive::expect(saved.plan().columns() == 1 &&
                          saved.features().size() == horde.features().size());
    horde = std::move(saved);
  }
}

}  // namespace erelong::asking
