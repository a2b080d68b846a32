#include "logs/asking/tally.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "gvf/node.h"
#include "logs/numbers.h"

namespace erelong::asking {
namespace {

/// Spacings within this factor are alike.
constexpr double kAlike = 1.25;

void split_sum(const Signal& sum, double factor, std::vector<Signal>& terms) {
  const Signal::Node& node = sum.node();
  const auto constant_at = [&](int place) {
    const Signal::Node& part = node.arguments[place].node();
    return part.op == Op::constant ? std::optional(part.numbers.front()) : std::nullopt;
  };
  if (node.op == Op::add || node.op == Op::subtract) {
    split_sum(node.arguments[0], factor, terms);
    split_sum(node.arguments[1], node.op == Op::add ? factor : -factor, terms);
  } else if (node.op == Op::multiply && constant_at(0)) {
    split_sum(node.arguments[1], factor * *constant_at(0), terms);
  } else if (node.op == Op::multiply && constant_at(1)) {
    split_sum(node.arguments[0], factor * *constant_at(1), terms);
  } else if (node.op == Op::divide && constant_at(1).value_or(0) != 0) {
    split_sum(node.arguments[0], factor / *constant_at(1), terms);
  } else {
    terms.push_back(factor * sum);
  }
}

}  // namespace

Tally::Tally(const Question& question, bool per_second, const Channels& channels, Rows& rows)
    : per_second_(per_second) {
  std::vector<Signal> terms;
  split_sum(question.subject, 1, terms);
  for (const Signal& term : terms) {
    terms_.push_back({{{question.name(), next(term), 0}, {}, channels, rows}});
  }
}

void Tally::Term::count(double value) {
  constexpr double kRate = 1.0 / 8;
  const auto latest = static_cast<double>(std::exchange(waited, 0) + 1);
  // Nothing says how long the first value took.
  if (++values == 1) return;
  if (values > 2) {
    const bool alike = std::max(latest, spacing) <= kAlike * std::min(latest, spacing);
    unevenness += kRate * ((alike ? 0 : 1) - unevenness);
  }
  spacing = latest;
  amount += value;
}

bool Tally::Term::awaited() const {
  // One skipped value makes two unlike spacings, which stay below this.
  constexpr double kUneven = 0.3;
  return values < 2 ||
         (spacing > 1 && unevenness < kUneven && static_cast<double>(waited) < kAlike * spacing);
}

bool Tally::Term::step(const Rows& rows, double length) {
  formula.evaluate(rows);
  const bool counts = formula.oldest() <= waited && std::isfinite(formula.cumulant());
  if (!counts) {
    ++waited;
    if (!awaited() && amount == 0) {
      pace = 0;
      return length > 0;
    }
  }
  if (values > 0) span += length;
  if (counts) count(formula.cumulant());
  // How long a row took is unknown at a cut.
  if (length == 0 && !rows.follows()) amount = span = 0;
  if (span == 0 || (!counts && awaited())) return false;
  pace = std::exchange(amount, 0) / std::exchange(span, 0);
  return true;
}

double Tally::step(const Rows& rows) {
  double sum = 0;
  bool is_new = false;
  for (Term& term : terms_) {
    is_new = term.step(rows, per_second_ ? rows.moment().elapsed : 1) || is_new;
    sum += term.pace;
  }
  return is_new ? sum : logs::kMissing;
}

void Tally::transfer(logs::Archive& archive) {
  for (Term& term : terms_) {
    archive(term.values, term.waited, term.spacing, term.unevenness);
    archive(term.amount, term.span, term.pace);
  }
}

}  // namespace erelong::asking
