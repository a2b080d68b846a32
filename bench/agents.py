"""The linear agents: their speed against JAX, and with `defaults`, how well their defaults learn."""

import statistics
import sys
import time
from collections.abc import Callable

import jax
import jax_agents
from horde import finished, one_core

import erelong as el

STEPS = 1_000_000
ROUNDS = 3
SETTINGS = {
    "actor-critic": {"step_size": 1.0, "critic_step_size": 0.3},
    "algorithm1": {"step_size": 0.01, "critic_step_size": 0.3, "gradient_step_size": 0.3},
}

AGENTS = (
    "default",
    "adam-actor-critic",
    "natural-actor-critic",
    "ac-lambda",
    "actor-critic",
    "batch-gradient",
    "counted-model",
)
BUDGETS = {"rooms": 5_000, "maze": 200_000, "mountain-car": 40_000, "CartPole-v1": 20_000}
SEEDS = 10

# Seconds of processor time, and the goals reached.
Contender = Callable[[], tuple[float, float]]


def ours(agent: str) -> Contender:
    def run() -> tuple[float, float]:
        start = time.process_time()
        training = el.train(agent, "maze", STEPS, **SETTINGS[agent])  # type: ignore[arg-type]
        seconds = time.process_time() - start
        history = training.history
        ended = history["episodes"] - [0, *history["episodes"][:-1]]
        return seconds, float((history["return"] * ended)[ended > 0].sum())

    return run


def peer(agent: str, scatter: bool) -> Contender:
    maze = jax_agents.maze_of(el.make("maze").grid)
    fresh, learn = jax_agents.learner(maze, SETTINGS[agent], STEPS, scatter)
    compiled = learn.lower(fresh(), jax.random.key(0)).compile()  # type: ignore[attr-defined]

    def run() -> tuple[float, float]:
        state = finished(fresh())
        start = time.process_time()
        goals = int(compiled(state, jax.random.key(0))[-1])
        return time.process_time() - start, goals

    return run


def main() -> None:
    """Each side's median round, taking turns. Ours includes making the maze; JAX's compilation is
    left out. The two draw different chances, so the goals that they reach agree only roughly."""
    print("| Agent in the maze | erelong, ns a step | JAX scan | Ratio | Goals reached by each |")
    print("|---|--:|--:|--:|--:|")
    with one_core():
        for agent in SETTINGS:
            contenders = [ours(agent), peer(agent, scatter=True), peer(agent, scatter=False)]
            rounds = [[run() for run in contenders] for _ in range(ROUNDS)]
            mine, *others = (sorted(runs)[ROUNDS // 2] for runs in zip(*rounds, strict=True))
            best = min(others)
            if not 0.5 < mine[1] / best[1] < 2:
                raise RuntimeError(f"{agent} reached {mine[1]} goals, but {best[1]} in JAX")
            times = f"{mine[0] / STEPS * 1e9:,.0f} | {best[0] / STEPS * 1e9:,.0f}"
            goals = f"{mine[1]:,.0f} and {best[1]:,.0f}"
            print(f"| {agent} | {times} | {best[0] / mine[0]:.1f}× | {goals} |", flush=True)


def mean_return(agent: str, env: str) -> str:
    try:
        runs = [el.train(agent, env, BUDGETS[env], seed=seed) for seed in range(SEEDS)]
    except el.InputError:
        return "refused"
    episodes = 5 if env in ("mountain-car", "CartPole-v1") else 500
    return f"{statistics.mean(run.evaluate(episodes).returns.mean() for run in runs):.3g}"


def defaults() -> None:
    print("| Agent |", " | ".join(f"{env}, {steps:,}" for env, steps in BUDGETS.items()), "|")
    print("|---|" + "--:|" * len(BUDGETS))
    for agent in AGENTS:
        print(f"| {agent} |", " | ".join(mean_return(agent, env) for env in BUDGETS), "|", flush=True)


if __name__ == "__main__":
    defaults() if "defaults" in sys.argv[1:] else main()
