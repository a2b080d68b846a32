"""A thermostat that asks at each tick where the temperature is heading and when it will be hot."""

import numpy as np

import erelong as el

forecaster = el.Forecaster(
    ["temperature", "heater"],
    ["avg temperature over 10s", "time until temperature > 61 within 1min"],
    clock=True,
)
random = np.random.default_rng(0)
temperature, element, heating = 60.0, 0.0, False
for second in range(5000):
    element += (heating - element) / 8
    temperature += 0.4 * element - 0.2 + random.normal(scale=0.03)
    answers = forecaster.learn({"temperature": temperature, "heater": heating}, time=second)
    # The element lags, so switch on what is coming and not on the reading.
    if abs(answers[0] - 60) > 1:
        heating = bool(answers[0] < 60)

print(f"the temperature is {temperature:.2f}")
for name, answer, (low, high) in zip(forecaster.names, answers, forecaster.bands, strict=True):
    print(f"{name}: {answer:.2f}, nine times in ten from {low:.2f} to {high:.2f}")
