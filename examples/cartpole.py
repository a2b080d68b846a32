"""Balances Gymnasium's pole with default settings, while a Horde learns from the same steps."""

import numpy as np

import erelong as el

env = el.make("CartPole-v1")
cart, angle = (el.next(el.observation())[i] for i in (0, 2))
horde = el.make_horde(
    [
        el.questions.fading_average("cart", cart, horizon=10),
        el.questions.fading_average("lean", abs(angle), horizon=10),
        el.questions.value("steps up if pushed right", 1, 1, policy=[0, 1]),
    ],
    env,
)

run = el.train("default", env, steps=100_000, horde=horde)
print(run.evaluate(episodes=100))
for name, answer in zip(horde.columns, horde.predict(np.zeros(4)), strict=True):
    print(f"{name}, from rest: {answer:.3g}")
