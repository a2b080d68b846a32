// Predicts a swinging sensor at three horizons, one step at a time, as a control loop would.

#include <erelong/erelong.h>

#include <array>
#include <cmath>
#include <iostream>
#include <vector>

int main() {
  using namespace erelong;
  std::vector<Gvf> gvfs;
  for (const int horizon : {2, 8, 32}) {
    gvfs.push_back(
        questions::fading_average("angle@" + std::to_string(horizon), signal(0), horizon));
  }
  Horde horde(gvfs, TileCoding{.low = {-1, -1}, .high = {1, 1}});

  const auto observe = [](int step) {
    const float phase = 0.05F * static_cast<float>(step);
    return std::array{std::sin(phase), std::cos(phase)};
  };
  constexpr int kSteps = 20'000;
  for (int step = 0; step < kSteps; ++step) {
    const std::array x_next = observe(step + 1);
    horde.learn(observe(step), std::array{x_next[0]}, x_next);
  }

  std::cout << "the angle is " << observe(kSteps)[0] << '\n';
  const std::span<const float> predictions = horde.predict(observe(kSteps));
  for (std::size_t i = 0; i < gvfs.size(); ++i) {
    std::cout << gvfs[i].name << " will average " << predictions[i] << '\n';
  }
}
