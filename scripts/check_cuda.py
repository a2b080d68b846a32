"""Checks the deep part on a CUDA device against the CPU, and times both: check_cuda.py [DEVICE]

Both start from the same weights and see the same random steps, so for a while only rounding parts
them. Exits with 1 if they disagree, or if a saved agent differs when it is loaded.
"""

import pickle
import sys
import time
from typing import Any

import numpy as np

import erelong as el

STEPS = 100
TIMED_STEPS = 100
# cuDNN's convolutions round to ten bits by default.
TOLERANCE = 0.02

JOBS: list[tuple[str, str, dict[str, Any], dict[str, Any]]] = [
    ("sfdqn", "reacher", {}, {}),
    ("sfdqn", "reacher", {}, {"width": 512, "batch": 128, "next_action": "gpi"}),
    ("sfdqn", "axes", {"observation": "pixels"}, {}),
    ("relabelled-dqn", "reacher", {}, {}),
    ("dynamic-sf", "reacher", {}, {}),
    ("dynamic-sf", "axes", {}, {"model": "recurrent", "features": "learned"}),
]


def values(agent: el.Agent, xs: np.ndarray) -> np.ndarray:
    """What it believes of each observation, or else the losses of its model."""
    if not agent.beliefs(xs[0]):
        return np.array([agent.metrics[name] for name in ("reward_loss", "model_loss")])
    return np.array([agent.beliefs(x)["value"] for x in xs])


def main(device: str = "cuda") -> int:
    print(f"| Agent | Values differ by | cpu, µs a step | {device}, µs a step |\n|---|--:|--:|--:|")
    sound = True
    for agent, name, world, settings in JOBS:
        xs = el.make(name, **world).sample(50).xs
        answers, times = [], []
        for where in ["cpu", device]:
            run = el.train(
                agent, el.make(name, **world), STEPS, device=where, epsilon=1, **settings
            )
            answers.append(values(run.agent, xs))
            sound &= np.allclose(values(pickle.loads(pickle.dumps(run.agent)), xs), answers[-1])
            start = time.perf_counter()
            run.train(TIMED_STEPS)
            times.append((time.perf_counter() - start) / TIMED_STEPS * 1e6)
        gap = np.abs(answers[1] - answers[0]).max() / np.abs(answers[0]).max()
        sound &= bool(gap <= TOLERANCE)
        job = f"{agent} on {name} {world | settings}"
        print(f"| {job} | {gap:.0e} | {times[0]:.0f} | {times[1]:.0f} |")
    return 0 if sound else 1


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except el.InputError as error:
        sys.exit(str(error))
