#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "erelong/base/error.h"
#include "erelong/base/random.h"
#include "erelong/linear/horde.h"

namespace erelong {

enum class Kind : std::uint8_t { dense, binary, valued };

inline constexpr int kActions = 3;
inline constexpr int kCumulants = 5;
/// A transition's signals are the cumulants, and then this continuation.
inline constexpr int kContinuation = kCumulants;

/// A stream with all that can go wrong in a trace: continuations that vary and touch 0 and 1,
/// both endings, jumps, varying ratios, and sparse features that repeat, linger or are absent.
class RandomStream {
 public:
  RandomStream(Kind kind, int features, std::size_t steps, std::uint64_t seed = 1)
      : kind_(kind), features_(features), random_(seed) {
    Features current = draw({});
    for (std::size_t step = 0; step < steps; ++step) {
      append(xs_, current);
      current = draw(current);
      append(xs_next_, current);
      for (int i = 0; i < kCumulants; ++i) signals_.push_back(static_cast<float>(random_.normal()));
      signals_.push_back(static_cast<float>(std::clamp(random_.uniform(-0.1, 1.5), 0.0, 1.0)));
      const std::array odds{random_.uniform(1, 2), random_.uniform(1, 2), random_.uniform(1, 2)};
      actions_.push_back(random_.choice(odds));
      behaviour_.push_back(
          static_cast<float>(odds[actions_.back()] / (odds[0] + odds[1] + odds[2])));
      const int event = random_.below(60);
      endings_.push_back(event < 3 ? static_cast<Ending>(event) : Ending::continues);
      if (event < 3 && random_.below(4) > 0) current = draw({});
    }
  }

  [[nodiscard]] Recording all() const {
    return {view(xs_), signals_, view(xs_next_), endings_, actions_, behaviour_};
  }

  /// The transitions from `first` up to `last`.
  [[nodiscard]] Recording part(std::size_t first, std::size_t last) const {
    Recording whole = all();
    const std::size_t count = last - first;
    const auto rows = [&](Observations of) {
      return Observations{of.data, count, of.offsets.subspan(first, count + 1)};
    };
    return {rows(whole.xs),
            whole.signals.subspan(first * (kCumulants + 1), count * (kCumulants + 1)),
            rows(*whole.xs_next),
            whole.endings.subspan(first, count),
            whole.actions.subspan(first, count),
            whole.behaviour.subspan(first, count)};
  }

  float& signal_at(std::size_t step, int index) {
    return signals_[step * (kCumulants + 1) + index];
  }

 private:
  struct Features {
    std::vector<float> values;
    std::vector<std::int32_t> indexes;
    std::vector<std::int64_t> offsets{0};
  };

  Features draw(Features from) {
    constexpr std::size_t kActive = 6;
    if (kind_ == Kind::dense) {
      from.values.resize(features_);
      for (float& value : from.values)
        value = static_cast<float>(random_.normal() * std::sqrt(4.0 / features_));
      return from;
    }
    if (random_.below(50) == 0) return {};
    while (from.indexes.size() < kActive) from.indexes.push_back(random_.below(features_));
    from.indexes[random_.below(kActive)] = random_.below(features_);
    if (kind_ == Kind::valued) {
      from.values.resize(kActive, 1);
      from.values[random_.below(kActive)] = static_cast<float>(random_.uniform(-1, 1));
    }
    return from;
  }

  void append(Features& all, const Features& row) const {
    all.values.insert(all.values.end(), row.values.begin(), row.values.end());
    all.indexes.insert(all.indexes.end(), row.indexes.begin(), row.indexes.end());
    all.offsets.push_back(kind_ == Kind::dense ? std::ssize(all.values) : std::ssize(all.indexes));
  }

  [[nodiscard]] Observations view(const Features& all) const {
    return {kind_ == Kind::dense ? Observation(all.values) : Observation(all.indexes, all.values),
            all.offsets.size() - 1, all.offsets};
  }

  Kind kind_;
  int features_;
  Random random_;
  Features xs_;
  Features xs_next_;
  std::vector<float> signals_;
  std::vector<Ending> endings_;
  std::vector<std::int32_t> actions_;
  std::vector<float> behaviour_;
};

/// A GVF about a RandomStream, in plain numbers.
struct Subject {
  enum class Policy : std::uint8_t { behaviour, fixed, fixed_actions, greedy };

  int number;
  int bank;
  Policy policy;

  [[nodiscard]] int cumulant() const { return number % kCumulants; }
  [[nodiscard]] double discount() const { return 1 - 0.01 * (bank % 50); }
  [[nodiscard]] std::vector<double> probabilities() const {
    return {0.2 + 0.001 * bank, 0.3, 0.5 - 0.001 * bank};
  }
  [[nodiscard]] int heads() const { return policy >= Policy::fixed_actions ? kActions : 1; }

  [[nodiscard]] Gvf gvf() const {
    Gvf result{std::to_string(number), signal(cumulant()), discount() * signal(kContinuation)};
    if (policy != Policy::behaviour) {
      result.policy = policy == Policy::greedy ? greedy() : constant(probabilities());
    }
    result.action_values = heads() > 1;
    return result;
  }
};

/// Banks of these sizes, with their GVFs mixed up unless there is only one.
inline std::vector<Subject> subjects(std::vector<int> banks, Subject::Policy policy,
                                     int first = 0) {
  std::vector<Subject> result;
  while (std::ranges::max(banks) > 0) {
    for (int bank = 0; bank < std::ssize(banks); ++bank) {
      if (banks[bank]-- > 0)
        result.push_back({first + static_cast<int>(result.size()), bank, policy});
    }
  }
  return result;
}

inline std::vector<Gvf> gvfs_of(const std::vector<Subject>& all) {
  std::vector<Gvf> gvfs;
  gvfs.reserve(all.size());
  for (const Subject& subject : all) gvfs.push_back(subject.gvf());
  return gvfs;
}

inline std::string bytes_of(const Horde& horde) {
  Checkpoint checkpoint{std::string(Horde::kKind)};
  horde.save(checkpoint, "");
  return checkpoint.to_bytes();
}

inline Horde reloaded(const Horde& horde) {
  return Horde::load(Checkpoint::from_bytes(bytes_of(horde)), "");
}

/// The largest difference between a column of each; infinite when either has a NaN.
inline double gap(const Matrix<float>& a, std::size_t column_a, const Matrix<float>& b,
                  std::size_t column_b) {
  double largest = 0;
  for (std::size_t row = 0; row < a.rows; ++row) {
    const double difference = std::abs(a(row, column_a) - b(row, column_b));
    largest = std::isnan(difference) ? INFINITY : std::max(largest, difference);
  }
  return largest;
}

}  // namespace erelong
