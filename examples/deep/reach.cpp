// Trains SFDQN on four of Reacher's targets, and sends the arm to a fifth.

#include <erelong/deep/reacher.h>
#include <erelong/deep/sfdqn.h>
#include <erelong/studies/training.h>

#include <iostream>

int main() {
  erelong::Training training(erelong::Sfdqn{}, erelong::Reacher{}, /*copies=*/1, /*seed=*/0);
  const auto task = training.environment().space().test_tasks.row(0);
  const auto score = [&] {
    double total = 0;
    for (const auto& episode : training.evaluate({.task = {task.begin(), task.end()}})) {
      total += episode.reward;
    }
    return total;
  };

  const double before = score();
  training.until(4000);
  const double after = score();
  std::cout << "reward on a held-out target: " << before << " untrained, " << after << " trained\n";
  return after > before ? 0 : 1;
}
