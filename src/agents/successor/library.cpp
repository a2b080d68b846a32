#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <utility>

#include "agents/successor/rows.h"
#include "erelong/agents/successor.h"
#include "erelong/base/error.h"

namespace erelong::successor {

std::vector<Gvf> library_gvfs(const Matrix<double>& tasks, const Signal& phi, double discount) {
  if (tasks.rows == 0) throw InputError("tasks is empty; a library needs at least one");
  std::vector<Gvf> gvfs;
  for (std::size_t j = 0; j < tasks.rows; ++j) {
    const std::string q = fmt::format("q{}", j);
    const std::vector<double> task(tasks.row(j).begin(), tasks.row(j).end());
    gvfs.push_back({q, dot(phi, constant(task)), discount, greedy()});
    gvfs.push_back({fmt::format("psi{}", j), phi, discount, greedy(action_values(q)), true});
    check(gvfs.back());
  }
  return gvfs;
}

void gpi(std::span<const float> psi, std::span<const float> task, std::span<float> values,
         std::span<std::int32_t> sources) {
  const float* row = psi.data();
  for (std::int32_t policy = 0; row != psi.data() + psi.size(); ++policy) {
    for (std::size_t action = 0; action < values.size(); ++action, row += task.size()) {
      const float value = worth(row, task);
      if (policy > 0 && !(value > values[action])) continue;
      values[action] = value;
      if (!sources.empty()) sources[action] = policy;
    }
  }
}

int best_action(std::span<const float> values, Random& random) {
  float best = -std::numeric_limits<float>::infinity();
  for (const float value : values) best = std::max(best, value);
  const auto ties = static_cast<int>(std::ranges::count(values, best));
  if (ties == 0) return random.below(static_cast<int>(values.size()));
  int skip = ties > 1 ? random.below(ties) : 0;
  int action = 0;
  while (values[action] != best || skip-- > 0) ++action;
  return action;
}

RolloutPolicy repeat_first_action() {
  return [](const Paths& paths, std::span<std::int32_t> actions, Random& /*random*/) {
    std::ranges::copy(paths.first_actions, actions.begin());
  };
}

RolloutPolicy follow_gpi(SuccessorLibrary& library, std::vector<float> tasks) {
  return [&library, tasks = std::move(tasks), values = std::vector<float>(library.sizes().actions)](
             const Paths& paths, std::span<std::int32_t> actions, Random& random) mutable {
    const std::size_t features = library.sizes().features;
    if (tasks.size() != features && tasks.size() < (paths.roots.back() + 1) * features) {
      throw InputError("follow_gpi needs one task, or one for each root");
    }
    const std::span<const float> psi = library.psi(paths.states);
    for (std::size_t i = 0; i < actions.size(); ++i) {
      gpi(row_of(psi, i, psi.size() / actions.size()), task_at(tasks, paths.roots[i], features),
          values);
      actions[i] = best_action(values, random);
    }
  };
}

}  // namespace erelong::successor
