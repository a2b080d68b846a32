"""Trains on two tasks, and then solves a third that it never saw, with no more training."""

import gymnasium as gym

import erelong as el


def phi(observation: int, action: int, observation_next: int) -> list[float]:
    """Whether each of the three exits was reached, and a 1 for the step that it took."""
    return [observation_next == 0, observation_next == 4, observation_next == 19, 1]


lake = gym.make("FrozenLake-v1", desc=["GFFFG", "FSFHF", "FHFFF", "FFFFG"], is_slippery=False)
env = el.make(lake, phi=phi, tasks=[[1, 0, 0, 0], [0, 1, 0, 0]])
run = el.train("counted-sf", env, steps=2_000)

# The third exit has never paid. Now it pays 10 and a step costs 1, so the best is 10 - 5 = 5.
print(run.evaluate(episodes=10, task=[0, 0, 10, -1]))
