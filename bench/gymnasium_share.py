"""How much of a run on a Python environment is spent in the environment itself.

The environment's time is that of a bare Python loop which repeats the run's own calls: the same
seeds, and the same actions. The cost of that loop with an empty environment is taken off.
"""

import time
from collections.abc import Callable
from typing import Any

import gymnasium as gym

import erelong as el

STEPS = 30_000
REPEATS = 5
ENVIRONMENTS = ["CartPole-v1", "MountainCar-v0", "FrozenLake-v1"]
QUESTIONS = 16

Call = tuple[bool, Any]


class Recorder(gym.Wrapper[Any, Any, Any, Any]):
    """Notes each call, as (whether it is a step, its action or seed)."""

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        super().__init__(env)
        self.calls: list[Call] = []

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        self.calls.append((False, seed))
        return self.env.reset(seed=seed)

    def step(self, action: Any) -> Any:
        self.calls.append((True, action))
        return self.env.step(action)


def repeat(calls: list[Call], step: Callable[..., Any], reset: Callable[..., Any]) -> None:
    for is_step, argument in calls:
        if is_step:
            step(argument)
        else:
            reset(seed=argument)


def seconds(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


def measure(name: str, questions: int) -> tuple[float, float]:
    """The microseconds of one step: in the environment, and in all."""
    env = gym.make(name, disable_env_checker=True)
    recorder = Recorder(env)
    el.train("default", recorder, 0).train(STEPS)

    def train() -> float:
        gvfs = [
            el.questions.fading_average(f"q{i}", el.signal("reward"), 2 + i)
            for i in range(questions)
        ]
        run = el.train("default", env, 0, horde=el.make_horde(gvfs, env) if gvfs else None)
        return seconds(lambda: run.train(STEPS))

    rounds = [
        (
            seconds(lambda: repeat(recorder.calls, env.step, env.reset)),
            seconds(lambda: repeat(recorder.calls, id, dict)),
            train(),
        )
        for _ in range(REPEATS)
    ]
    alone, loop, whole = (min(column) * 1e6 / STEPS for column in zip(*rounds, strict=True))
    return alone - loop, whole


def main() -> None:
    print("| Environment | Learning | Environment, µs | Whole step, µs | Environment's share |")
    print("|---|---|--:|--:|--:|")
    for name, questions in [*((name, 0) for name in ENVIRONMENTS), (ENVIRONMENTS[0], QUESTIONS)]:
        alone, whole = measure(name, questions)
        learning = "the default agent" + (f", and {questions} GVFs" if questions else "")
        print(f"| {name} | {learning} | {alone:.2f} | {whole:.2f} | {alone / whole:.0%} |")


if __name__ == "__main__":
    main()
