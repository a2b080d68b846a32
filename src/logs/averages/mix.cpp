#include "logs/averages/mix.h"

#include <algorithm>
#include <limits>

namespace erelong::logs::averaging {
namespace {

// The factors are copies, so that the compiler knows that the sums do not overlap them.
void add_multiple(Mix::Answers& to, double factor, const Mix::Answers from) {
#pragma GCC unroll 8
  for (int i = 0; i < Mix::kExperts; ++i) to[i] += factor * from[i];
}

void scale(Mix::Answers& numbers, double factor) {
#pragma GCC unroll 8
  for (double& number : numbers) number *= factor;
}

}  // namespace

void Mix::Returns::observe(double change, double continuation) {
  square += change * (2 * trace + change * overlap);
  trace = continuation * (trace + change * overlap);
  overlap *= continuation * continuation;
}

void Mix::observe(double change, double continuation) {
  returns_.observe(change, continuation);
  add_multiple(products_, change, traces_);
  scale(traces_, continuation);
  const auto follow = [&](auto& blend) {
    blend.product += change * blend.trace;
    blend.trace *= continuation;
  };
  follow(all_);
  follow(plain_);
}

void Mix::add(const Answers& answers) {
  returns_.rows += 1;
  returns_.overlap += 1;
  const Answers copy = answers;
  add_multiple(traces_, 1, copy);
#pragma GCC unroll 8
  for (int i = 0; i < kExperts; ++i) {
    // Whole pairs, for the sake of vector registers.
#pragma GCC unroll 8
    for (int j = 0; j <= (i | 1); ++j) squares_[i][j] += copy[i] * copy[j];
  }
}

void Mix::improve() {
#pragma GCC unroll 8
  for (int i = 0; i < kExperts; ++i) {
#pragma GCC unroll 8
    for (int j = 0; j < i; ++j) squares_[j][i] = squares_[i][j];
  }
  all_.exchange(*this);
  plain_.exchange(*this);
}

void Mix::fade(double factor) {
  for (Answers& row : squares_) scale(row, factor);
  scale(products_, factor);
  scale(traces_, factor);
  for (double* sum :
       {&returns_.rows, &returns_.square, &returns_.trace, &returns_.overlap, &all_.square,
        &all_.product, &all_.trace, &plain_.square, &plain_.product, &plain_.trace}) {
    *sum *= factor;
  }
}

void Mix::clear_traces() {
  traces_ = {};
  all_.trace = plain_.trace = returns_.trace = returns_.overlap = 0;
}

double Mix::answer(const Answers& answers, bool counts) {
  return all_.answer(answers, counts, returns_);
}
double Mix::baseline(const Answers& answers, bool counts) {
  return plain_.answer(answers, counts, returns_);
}

/// Moves weight from the expert with the steepest loss to that with the least, as far as pays.
template <int kCount>
void Mix::Blend<kCount>::exchange(const Mix& mix) {
  Answers slopes{};
  add_multiple(slopes, -1, mix.products_);
  for (int i = 0; i < kCount; ++i) add_multiple(slopes, weights[i], mix.squares_[i]);

  // Persistence answers zero, so its slope and its sums are zero.
  constexpr int kPersistence = -1;
  int to = kPersistence;
  int from = kPersistence;
  double least = 0;
  double most = persistence > 0 ? 0 : -std::numeric_limits<double>::infinity();
  for (int i = 0; i < kCount; ++i) {
    if (slopes[i] < least) least = slopes[to = i];
    if (slopes[i] > most && weights[i] > 0) most = slopes[from = i];
  }
  const auto sum = [&](int i, int j) {
    return i == kPersistence || j == kPersistence ? 0 : mix.squares_[i][j];
  };
  const auto weight = [&](int i) -> double& {
    return i == kPersistence ? persistence : weights[i];
  };
  const double curvature = sum(to, to) + sum(from, from) - 2 * sum(to, from);
  if (curvature <= 0 || most <= least) return;
  const double moved = std::min(weight(from), (most - least) / curvature);
  weight(from) -= moved;
  weight(to) += moved;
}

template <int kCount>
double Mix::Blend<kCount>::answer(const Answers& answers, bool counts, const Returns& returns) {
  // The record is of younger weights, and its latest returns are not all in, so it understates.
  constexpr double kAllowance = 1.0 / 3;
  double mixed = 0;
#pragma GCC unroll 8
  for (int i = 0; i < kCount; ++i) mixed += weights[i] * answers[i];
  const double with_this = square + mixed * mixed;
  if (counts) {
    square = with_this;
    trace += mixed;
  }
  const double earned = std::min(product + kAllowance * with_this, with_this);
  if (earned <= 0 || returns.rows == 0) return 0;
  // Neighbouring returns overlap, so a long horizon has few independent ones. What the answers
  // leave unexplained, over that number, is the part of their size that chance would give.
  const double chance = std::max(returns.square - with_this, 0.0) * returns.overlap / returns.rows;
  return mixed * (earned / (with_this + chance));
}

template <int kCount>
void Mix::Blend<kCount>::transfer(Archive& archive) {
  for (double& weight : weights) archive(weight);
  archive(persistence, square, product, trace);
}

void Mix::transfer(Archive& archive) {
  for (int i = 0; i < kExperts; ++i) {
    for (double& square : squares_[i]) archive(square);
    archive(products_[i], traces_[i]);
  }
  archive(all_, plain_, returns_.rows, returns_.square, returns_.trace, returns_.overlap);
}

}  // namespace erelong::logs::averaging
