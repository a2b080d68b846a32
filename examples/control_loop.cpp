// A thermostat that asks, at each tick, where the temperature is heading and when it will be hot.

#include <erelong/erelong.h>

#include <array>
#include <cmath>
#include <iostream>

int main() {
  using namespace erelong;
  Forecaster forecaster({.signals = {"temperature", "heater"}, .clock = true},
                        {"avg temperature over 10s", "time until temperature > 61 within 1min"});
  Random random(0);
  double temperature = 60;
  double element = 0;
  double heating = 0;
  for (int second = 0; second < 5000; ++second) {
    element += (heating - element) / 8;
    temperature += 0.4 * element - 0.2 + 0.03 * random.normal();
    const std::span<const double> answers =
        forecaster.learn(std::array{temperature, heating}, {.time = static_cast<double>(second)});
    // The element lags, so switch on what is coming and not on the reading.
    if (std::abs(answers[0] - 60) > 1) heating = answers[0] < 60 ? 1 : 0;
  }

  std::cout << "the temperature is " << temperature << '\n';
  for (std::size_t i = 0; i < forecaster.questions().size(); ++i) {
    const Band band = forecaster.bands()[i];
    std::cout << forecaster.questions()[i].name() << ": " << forecaster.predictions()[i]
              << ", nine times in ten from " << band.low << " to " << band.high << '\n';
  }
}
