#include "erelong/gvf/questions.h"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "erelong/base/error.h"

namespace erelong::questions {
namespace {

/// A question that lasts while `stop`, read on arrival, is 0. With `next`, a named signal that has
/// no twin for S' is refused here, as it is in the cumulant.
Gvf until(std::string name, const Signal& cumulant, const Signal& stop, double discount,
          const Signal& policy) {
  if (!(discount >= 0 && discount <= 1)) {
    throw InputError(fmt::format("{}: discount is {}; it must lie in [0, 1]", name, discount));
  }
  return value(std::move(name), cumulant, discount * (1 - next(stop)), policy);
}

}  // namespace

Gvf value(std::string name, const Signal& reward, const Signal& discount,
          std::optional<Signal> policy) {
  Gvf gvf{std::move(name), reward, discount, std::move(policy)};
  check(gvf);
  return gvf;
}

Gvf fading_average(std::string name, const Signal& of, double horizon) {
  if (!(horizon >= 1 && std::isfinite(horizon))) {
    throw InputError(
        fmt::format("{}: horizon is {}; it must be finite and at least 1 step", name, horizon));
  }
  return value(std::move(name), (1 / horizon) * of, 1 - 1 / horizon);
}

Gvf successor_features(std::string name, const Signal& discount, std::optional<Signal> policy,
                       const Signal& of) {
  return value(std::move(name), of, discount, std::move(policy));
}

Gvf option_reward(std::string name, const Option& option, const Signal& reward, double discount) {
  return until(std::move(name), reward, option.termination, discount, option.policy);
}

Gvf option_transition(std::string name, const Option& option, double discount, const Signal& of) {
  return option_reward(std::move(name), option, next(discount * option.termination * of), discount);
}

std::vector<Gvf> option_values(const std::vector<Option>& options, const Signal& reward,
                               double discount, const std::optional<Signal>& policy) {
  if (options.empty()) throw InputError("options is empty; option values need at least one");
  std::vector<Signal> each;
  each.reserve(options.size());
  for (const Option& option : options) each.push_back(erelong::value(option.name));
  const Signal all = concat(std::move(each));
  const Signal chosen = dot(policy ? *policy : greedy(all), all);

  std::vector<Gvf> gvfs;
  gvfs.reserve(options.size());
  for (const Option& option : options) {
    const Signal handover = next(discount * option.termination * chosen);
    gvfs.push_back(option_reward(option.name, option, reward + handover, discount));
  }
  return gvfs;
}

Gvf goal_value(std::string name, const Signal& at_goal, double discount) {
  return until(std::move(name), next(at_goal), at_goal, discount, greedy());
}

}  // namespace erelong::questions
