#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "logs/archive.h"

namespace erelong::asking {

/// What an amount could be under a policy that the log has not kept to for long. That is a little
/// more than has been seen, except at a limit: zero, or an extreme that it has come back to.
class Reach {
 public:
  void add(double value) {
    if (std::isnan(value)) return;
    low_.add(-value);
    high_.add(value);
  }

  [[nodiscard]] double lowest() const { return -low_.bound(span()); }
  [[nodiscard]] double highest() const { return high_.bound(span()); }

  void transfer(logs::Archive& archive) {
    archive(low_.most, low_.visits, high_.most, high_.visits);
  }

 private:
  struct End {
    static constexpr std::int64_t kVisitsToALimit = 3;

    double most = std::numeric_limits<double>::quiet_NaN();
    std::int64_t visits = 0;

    void add(double value) {
      if (value < most) return;
      visits = value == most ? visits + 1 : 1;
      most = value;
    }

    [[nodiscard]] double bound(double span) const {
      if (visits >= kVisitsToALimit) return most;
      return most <= 0 ? std::min(most + span / 2, 0.0) : most + span / 2;
    }
  };

  [[nodiscard]] double span() const { return high_.most + low_.most; }

  End low_;
  End high_;
};

}  // namespace erelong::asking
