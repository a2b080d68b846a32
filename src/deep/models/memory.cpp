#include "deep/models/memory.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace erelong::deep::models {
namespace {

Space stored_space(const Design& design) {
  Space space = design.reading;
  space.signals = {"reward", "back", {"targets", design.targets}};
  return space;
}

}  // namespace

Moments::Moments(int width)
    : sums_(Matrix<double>::zeros(width, sums)), means_(width), spreads_(width, 1) {}

void Moments::add(std::span<const float> numbers) {
  for (std::size_t i = 0; i < means_.size(); ++i) {
    if (!std::isfinite(numbers[i])) continue;
    const double gap = numbers[i] - sums_(i, mean);
    sums_(i, mean) += gap / ++sums_(i, count);
    sums_(i, squares) += gap * (numbers[i] - sums_(i, mean));
    refresh(i);
  }
}

void Moments::refresh(std::size_t index) {
  means_[index] = static_cast<float>(sums_(index, mean));
  const double spread = std::sqrt(sums_(index, squares) / std::max(sums_(index, count), 1.0));
  // A spread as small as a float's rounding is no variation.
  spreads_[index] =
      spread > 1e-6 * std::abs(means_[index]) + 1e-30 ? static_cast<float>(spread) : 1;
}

void Moments::standardise(std::span<float> rows) const {
  const std::size_t width = means_.size();
  for (std::size_t row = 0; width > 0 && row < rows.size(); row += width) {
    for (std::size_t i = 0; i < width; ++i)
      rows[row + i] = (rows[row + i] - means_[i]) / spreads_[i];
  }
}

void Moments::carry(const Fields& fields) {
  fields("sums", sums_);
  if (!fields.is_reading()) return;
  for (std::size_t i = 0; i < means_.size(); ++i) refresh(i);
}

Memory::Memory(const Design& design)
    : vectors_(design.vectors),
      map_(design.reading),
      tape_(stored_space(design), design.settings.replay),
      inputs_(vectors_ ? design.inputs : 0),
      changes_(vectors_ ? design.inputs : 0),
      targets_(design.targets),
      latest_(design.reading.copies) {}

void Memory::push(int copy, const Transition& transition, std::span<const float> targets) {
  if (vectors_) {
    row_.resize(map_.width());
    std::ranges::transform(transition.x_next.values, transition.x.values, row_.begin(),
                           std::minus());
    changes_.add(row_);
    inputs_.add(transition.x_next.values);
  }
  targets_.add(targets);
  saw_termination_ |= transition.ending == Ending::terminates;

  ++pushed_;
  row_ = {transition.signals[0],
          static_cast<float>(latest_[copy] > 0 ? pushed_ - latest_[copy] : 0)};
  row_.insert(row_.end(), targets.begin(), targets.end());
  latest_[copy] = transition.ending == Ending::continues ? pushed_ : 0;
  Transition stored = transition;
  stored.signals = row_;
  tape_.push(stored);
}

void Memory::interrupt() { std::ranges::fill(latest_, 0); }

void Memory::draw(int count, int length, Random& random, Windows& windows) const {
  const std::size_t rows = static_cast<std::size_t>(count) * length;
  std::vector<std::size_t>& indexes = windows.rows.indexes;
  indexes.resize(rows);
  windows.follows.assign(rows, 0);
  // Backwards in time. A window that meets its episode's start goes on in another episode.
  for (std::size_t row = rows; row-- > 0;) {
    const std::size_t later = row + count;
    const double gap = later < rows ? tape_[indexes[later]].signals[back] : 0;
    if (gap >= 1 && gap <= static_cast<double>(indexes[later])) {
      indexes[row] = indexes[later] - static_cast<std::size_t>(gap);
      windows.follows[later] = 1;
    } else {
      indexes[row] = random.below(static_cast<int>(tape_.size()));
    }
  }
  windows.rows.gather(tape_, map_);
  inputs_.standardise(windows.rows.x.data);
  inputs_.standardise(windows.rows.x_next.data);

  windows.targets.clear();
  windows.terminates.clear();
  for (std::size_t row = 0; row < rows; ++row) {
    const std::span<const float> seen = windows.rows.signals.row(row).subspan(first_target);
    windows.targets.insert(windows.targets.end(), seen.begin(), seen.end());
    windows.terminates.push_back(windows.rows.endings[row] == Ending::terminates ? 1 : 0);
  }
  targets_.standardise(windows.targets);
  const auto seen = std::ranges::count_if(windows.targets, [](float x) { return !std::isnan(x); });
  windows.share_seen = static_cast<double>(seen) / static_cast<double>(windows.targets.size());
  windows.seen.clear();
  if (windows.share_seen == 1) return;
  for (float& target : windows.targets) {
    windows.seen.push_back(std::isnan(target) ? 0 : 1);
    if (std::isnan(target)) target = 0;
  }
}

std::vector<Observation> Memory::arrivals(std::size_t most, std::vector<double>* rewards) const {
  std::vector<Observation> xs(std::min(most, tape_.size()));
  for (std::size_t i = 0; i < xs.size(); ++i) {
    const Transition transition = tape_[i * tape_.size() / xs.size()];
    xs[i] = transition.x_next;
    if (rewards != nullptr) rewards->push_back(transition.signals[reward]);
  }
  return xs;
}

std::vector<float> Memory::read(std::span<const Observation> xs) const {
  const std::size_t width = map_.width();
  std::vector<float> rows(xs.size() * width);
  for (std::size_t i = 0; i < xs.size(); ++i) map_.write(xs[i], {&rows[i * width], width});
  inputs_.standardise(rows);
  return rows;
}

std::vector<float> Memory::strides() const {
  std::vector<float> strides(map_.width(), 1);
  for (std::size_t i = 0; vectors_ && i < strides.size(); ++i) {
    const float stride = std::hypot(changes_.means()[i], changes_.spreads()[i]);
    strides[i] = std::clamp(stride / inputs_.spreads()[i], 1e-3F, 2.0F);
  }
  return strides;
}

void Memory::carry(const Fields& fields) {
  tape_.carry(fields.under("tape"));
  inputs_.carry(fields.under("inputs"));
  changes_.carry(fields.under("changes"));
  targets_.carry(fields.under("targets"));
  fields.bounded("saw_termination", saw_termination_, 0, 1);
  fields.bounded("pushed", pushed_);
  fields("latest", latest_);
}

}  // namespace erelong::deep::models
