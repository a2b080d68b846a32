#include "erelong/agents/behaviour.h"

namespace erelong {

Behaviour::Behaviour(int actions, std::uint64_t seed, Matrix<double> table)
    : actions_(actions), random_(seed), table_(std::move(table)) {}

Behaviour::Behaviour(const Environment& environment, std::uint64_t seed)
    : Behaviour(environment.space().actions, seed) {
  if (const auto mdp = environment.mdp()) table_ = mdp->behaviour();
}

void Behaviour::act(std::span<const Observation> xs, std::span<Choice> choices) {
  for (std::size_t copy = 0; copy < xs.size(); ++copy) {
    if (table_.rows == 0) {
      choices[copy] = {random_.below(actions_), 1 / static_cast<float>(actions_)};
    } else {
      const std::span<const double> row = table_.row(xs[copy].indexes[0]);
      const int action = random_.choice(row);
      choices[copy] = {action, static_cast<float>(row[action])};
    }
  }
}

}  // namespace erelong
