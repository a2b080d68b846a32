#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "logs/asking/formula.h"

namespace erelong::asking {

/// The amount for each row or second of a total, in which every value counts once. A column that
/// comes at even spacings has each value spread over the rows since the last. In any other, an
/// empty cell adds nothing. Each term of a sum counts on its own, once all that it reads is new.
class Tally {
 public:
  /// Throws InputError. With `per_second`, amounts are divided by the time that they took.
  Tally(const Question& question, bool per_second, const Channels& channels, Rows& rows);

  /// NaN until the second value, while a value is awaited, and in a row that took no time.
  double step(const Rows& rows);

  void transfer(logs::Archive& archive);

 private:
  struct Term {
    /// Takes a row of this length, and says whether `pace` is new.
    bool step(const Rows& rows, double length);
    void count(double value);
    [[nodiscard]] bool awaited() const;

    Formula formula;
    std::int64_t values = 0;
    /// The rows since the last value, and from the one before to that.
    std::int64_t waited = 0;
    double spacing = 0;
    /// The recent share of spacings that were unlike the one before.
    double unevenness = 0;
    /// What has yet to go into a pace.
    double amount = 0;
    double span = 0;
    double pace = 0;
  };

  std::vector<Term> terms_;
  bool per_second_;
};

}  // namespace erelong::asking
