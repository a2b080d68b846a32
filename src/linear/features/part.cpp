#include "linear/features/part.h"

#include <fmt/format.h>

#include <array>
#include <limits>

#include "erelong/base/error.h"
#include "erelong/base/options.h"

namespace erelong::maps {

void check_setting(std::string_view owner, std::string_view name, double value, double low,
                   double high) {
  check_options(owner, std::array{Option{name, &value, {.low = low, .high = high}, ""}});
}

int checked_count(std::string_view owner, double count, std::string_view of_what, int most,
                  std::string_view advice) {
  if (count > most) {
    throw InputError(fmt::format("{} would have {:.10g} {}, and the limit is {}; {}", owner, count,
                                 of_what, most, advice));
  }
  return static_cast<int>(count);
}

int load_int(const Checkpoint& checkpoint, const std::string& name) {
  return static_cast<int>(checkpoint.integer(name, 0, std::numeric_limits<int>::max()));
}

}  // namespace erelong::maps
