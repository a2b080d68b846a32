#pragma once

#include <span>
#include <vector>

#include "erelong/logs/question.h"
#include "erelong/logs/scores.h"
#include "logs/asking/rows.h"

namespace erelong::asking {

/// An answer made of learned ones. A GVF is linear in its cumulant, so GVFs with one continuation
/// and one policy answer every linear mix of their cumulants.
struct Mix {
  struct Term {
    int learned;
    double weight;
  };

  /// Never empty.
  std::vector<Term> terms;
  double offset = 0;

  [[nodiscard]] Forecast of(std::span<const Forecast> learned) const;
};

/// A Mix for each asked question. Throws InputError, which says what was learned.
std::vector<Mix> find_mixes(const std::vector<Question>& asked,
                            const std::vector<Question>& learned, const Sampling& sampling);

}  // namespace erelong::asking
