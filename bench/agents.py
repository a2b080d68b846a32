"""Actor-critic and Algorithm 1 in the maze, against jitted JAX scans, in processor time."""

import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import product

import jax
import jax_agents
import numpy as np
from horde import ROUNDS, finished, one_core

import erelong as el

STEPS = 1_000_000
SETTINGS = {
    "actor-critic": {"step_size": 1.0, "critic_step_size": 0.3},
    "algorithm1": {"step_size": 0.01, "critic_step_size": 0.3, "gradient_step_size": 0.3},
}

# From a seed to the seconds that a run took, and the goals that it reached.
Contender = Callable[[int], tuple[float, float]]


def ours(agent: str) -> Contender:
    maze = el.make("maze")

    def run(seed: int) -> tuple[float, float]:
        training = el.train(agent, maze, 1, seed=seed, **SETTINGS[agent])  # type: ignore[arg-type]
        start = time.process_time()
        training.train(STEPS)
        seconds = time.process_time() - start
        history = training.history
        return seconds, float(np.nansum(history["return"] * history["episodes"]))

    return run


def peer(agent: str, one_kernel: bool) -> Contender:
    maze = jax_agents.maze_of(el.make("maze").grid)
    fresh, learn = jax_agents.learner(maze, SETTINGS[agent], STEPS, one_kernel)
    compiled = learn.lower(fresh(), jax.random.key(0)).compile()  # type: ignore[attr-defined]

    def run(seed: int) -> tuple[float, float]:
        state, key = finished((fresh(), jax.random.key(seed)))
        start = time.process_time()
        goals = int(compiled(state, key)[-1])
        return time.process_time() - start, goals

    return run


def race(agent: str, one_kernel: bool) -> str:
    """Take turns, and keep each side's median round. Setting up and compiling are left out.

    The two draw different chances, so the goals that they reach agree only roughly.
    """
    os.environ["XLA_FLAGS"] = jax_agents.ONE_KERNEL if one_kernel else ""
    with one_core():
        contenders = (ours(agent), peer(agent, one_kernel))
        rounds = [[run(seed) for run in contenders] for seed in range(ROUNDS)]
    (mine, my_goals), (theirs, their_goals) = np.median(rounds, axis=0)
    if not 0.5 < my_goals / their_goals < 2:
        raise RuntimeError(f"{agent} reached {my_goals} goals, but {their_goals} in JAX")
    times = f"{mine / STEPS * 1e9:,.0f} | {theirs / STEPS * 1e9:,.0f}"
    return f"{times} | {theirs / mine:.1f}× | {my_goals:,.0f} and {their_goals:,.0f}"


def main() -> None:
    print("| Agent in the maze | XLA | erelong, ns a step | JAX | Ratio | Goals reached by each |")
    print("|---|---|--:|--:|--:|--:|")
    # XLA reads its flags once in a process.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as processes:
        for agent, one_kernel in product(SETTINGS, (False, True)):
            cells = processes.submit(race, agent, one_kernel).result()
            xla = "one kernel" if one_kernel else "default"
            print(f"| {agent} | {xla} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
