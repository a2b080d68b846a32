#include "erelong/gvf/gvf.h"

#include <fmt/format.h>

#include "erelong/base/error.h"
#include "gvf/node.h"

namespace erelong {

void check(const Gvf& gvf) {
  if (gvf.name.empty()) throw InputError("a GVF has an empty name; give it one");
  for (const double continuation : gvf.continuation.node().numbers) {
    if (continuation < 0 || continuation > 1) {
      throw InputError(
          fmt::format("gvfs.{}.continuation is {}; it must lie in [0, 1]", gvf.name, continuation));
    }
  }
}

std::string to_string(const Gvf& gvf) {
  std::string text = fmt::format("{}: cumulant {}, continuation {}", gvf.name,
                                 to_string(gvf.cumulant), to_string(gvf.continuation));
  if (gvf.policy) text += ", policy " + to_string(*gvf.policy);
  if (gvf.action_values) text += ", action values";
  return text;
}

}  // namespace erelong
