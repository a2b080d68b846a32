#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "deep/batch.h"
#include "deep/models/design.h"

namespace erelong::deep::models {

/// The running mean and spread of each of several numbers. A NaN is skipped.
class Moments {
 public:
  explicit Moments(int width);

  void add(std::span<const float> numbers);
  [[nodiscard]] std::span<const float> means() const { return means_; }
  /// Standard deviations; 1 for a number that has not varied.
  [[nodiscard]] std::span<const float> spreads() const { return spreads_; }
  /// Makes rows of these numbers standard, in place.
  void standardise(std::span<float> rows) const;

  void carry(const Fields& fields);

 private:
  enum Sum : std::uint8_t { count, mean, squares, sums };

  void refresh(std::size_t index);

  Matrix<double> sums_;
  std::vector<float> means_;
  std::vector<float> spreads_;
};

/// Windows of transitions, standardised. Row `t × batch + i` is step t of window i.
struct Windows {
  Batch rows;
  /// 0 where a target was not seen.
  std::vector<float> targets;
  /// 1 where it was. Empty when all were.
  std::vector<float> seen;
  double share_seen = 1;
  std::vector<float> terminates;
  /// 1 where the row carries on from the window's step before.
  std::vector<float> follows;
};

/// What the agent has seen, and the scales of it. With learned features, φ never enters.
class Memory {
 public:
  explicit Memory(const Design& design);

  /// A target that was not seen is NaN.
  void push(int copy, const Transition& transition, std::span<const float> targets);
  /// No later transition carries on from one that is stored.
  void interrupt();
  void draw(int count, int length, Random& random, Windows& windows) const;

  [[nodiscard]] const Tape& tape() const { return tape_; }
  /// Up to `most` arrivals, evenly spaced in the tape, and the environment's reward at each.
  [[nodiscard]] std::vector<Observation> arrivals(std::size_t most,
                                                  std::vector<double>* rewards = nullptr) const;

  /// Observations as the networks read them, a row for each.
  [[nodiscard]] std::vector<float> read(std::span<const Observation> xs) const;
  [[nodiscard]] const Moments& inputs() const { return inputs_; }
  [[nodiscard]] const Moments& targets() const { return targets_; }
  /// How far each input usually moves in a step, as the networks read it.
  [[nodiscard]] std::vector<float> strides() const;
  [[nodiscard]] bool saw_termination() const { return saw_termination_; }

  void carry(const Fields& fields);

 private:
  /// A stored transition's signals. `back` says how many transitions earlier its episode's last
  /// step lies, or is 0.
  enum Signal : std::uint8_t { reward, back, first_target };

  bool vectors_;
  InputMap map_;
  Tape tape_;
  Moments inputs_;
  Moments changes_;
  Moments targets_;
  bool saw_termination_ = false;
  std::int64_t pushed_ = 0;
  /// For each copy, the value of `pushed_` after its episode's last step, or 0.
  std::vector<std::int64_t> latest_;
  std::vector<float> row_;
};

}  // namespace erelong::deep::models
