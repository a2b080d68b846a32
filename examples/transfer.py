"""Trains on three rewards, and then solves a task that it never saw, with no more training."""

import gymnasium as gym

import erelong as el


def phi(observation: int, action: int, observation_next: int) -> list[float]:
    """Whether each of the three exits was reached, and a 1 for the step that it took."""
    return [observation_next == 0, observation_next == 4, observation_next == 19, 1]


lake = gym.make("FrozenLake-v1", desc=["GFFFG", "FSFHF", "FHFFF", "FFFFG"], is_slippery=False)
env = el.make(lake, phi=phi, tasks=[[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]])
run = el.train("sfql", env, steps=20_000)

# The exits now pay -5, 9 and 10, and a step costs 2. The best is the second exit: 9 - 4 * 2 = 1.
print(run.evaluate(episodes=10, task=[-5, 9, 10, -2]))
